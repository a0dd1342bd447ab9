"""Splitting lines of delimited text into records, one at a time and with their line numbers."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from backcheck.table.formats.streams import check_row_length, decoded_lines, read_lines
from backcheck.table.limits import MAX_ROW_BYTES

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces
    spaced: bool = False  # spaces follow each separator, even before a quote
    quotes: bool = True  # false where a quote may be a letter like any other, as in plain TSV

    @property
    def is_plain(self) -> bool:
        return not (self.spaced or self.separator == " ")


@dataclass(frozen=True, slots=True)
class Record:
    fields: list[str]
    line: int
    misquoted: bool = False
    is_open: bool = False  # a cell opens a quote, and nothing closes it


class Records:
    """The records that start in `lines`. One that runs past them takes more from `file`."""

    def __init__(
        self, lines: list[str], first_line: int, dialect: Dialect, file: IO[bytes] | None = None
    ) -> None:
        self._lines, self._first_line, self._dialect, self._file = lines, first_line, dialect, file
        self._next = self._length = 0

    @property
    def next_line(self) -> int:
        return self._first_line + self._next

    @property
    def is_cut_off(self) -> bool:
        """Whether the file ends with the record that was just read, and with no line end."""
        return not self._lines[self._next - 1].endswith("\n")

    def __iter__(self) -> Iterator[Record]:
        reader = self._reader()
        while (start := self._next) < len(self._lines):
            self._length = 0
            try:
                yield Record(next(reader), self._first_line + start)
            except csv.Error:
                # The quote opens no field after all, so it must not swallow the lines below.
                self._next = start + 1
                yield _loosely(self._lines[start], self._first_line + start, self._dialect)
                reader = self._reader()

    def _reader(self) -> Iterator[list[str]]:
        dialect = self._dialect
        return csv.reader(
            self._feed(),
            delimiter=dialect.separator,
            skipinitialspace=not dialect.is_plain,
            strict=True,
        )

    def _feed(self) -> Iterator[str]:
        tidy = self._dialect.separator == " "
        while self._length <= MAX_ROW_BYTES and (self._next < len(self._lines) or self._extend()):
            line = self._lines[self._next]
            self._next += 1
            self._length += len(line)
            yield line.strip() + "\n" if tidy else line
        check_row_length(len(self._lines[self._next - 1]))

    def _extend(self) -> bool:
        more = read_lines(self._file, 1) if self._file else b""
        self._lines += decoded_lines(more, self.next_line)
        return bool(more)


def _loosely(text: str, line: int, dialect: Dialect) -> Record:
    """A line that the csv module refuses. Its well-quoted cells still hold together."""
    mark, spaces = re.escape(dialect.separator), "" if dialect.is_plain else " *"
    cell = rf'{spaces}(?:"((?:[^"]|"")*+)"|"((?:[^"\\]|\\.)*+)"|([^{mark}]*)){mark}'
    fields, misquoted, is_open = [], False, False
    text = text.strip() if dialect.separator == " " else text.rstrip("\r\n")
    for found in re.finditer(cell, text + dialect.separator):
        doubled, escaped, bare = found.groups()
        if doubled is not None:
            fields.append(doubled.replace('""', '"'))
        elif escaped is not None:  # as Spark and MySQL write a quote
            fields.append(re.sub(r'\\(["\\])', r"\1", escaped))
        else:
            is_wrapped = len(bare) > 1 and bare[0] == bare[-1] == '"'
            fields.append(bare[1:-1] if is_wrapped else bare)
            misquoted |= bare.startswith('"')
            is_open |= bare.startswith('"') and '"' not in bare[1:].replace('""', "")
    return Record(fields, line, misquoted, is_open and dialect.quotes)
