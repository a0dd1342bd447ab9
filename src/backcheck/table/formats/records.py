"""Splitting lines of delimited text into records, one at a time and with their line numbers."""

import csv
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

    @property
    def is_plain(self) -> bool:
        return not (self.spaced or self.separator == " ")


@dataclass(frozen=True, slots=True)
class Record:
    fields: list[str]
    line: int
    misquoted: bool = False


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

    def __iter__(self) -> Iterator[Record]:
        reader = self._reader()
        while (start := self._next) < len(self._lines):
            self._length = 0
            try:
                yield Record(next(reader), self._first_line + start)
            except csv.Error:
                # The quote opens no field after all, so it must not swallow the lines below.
                self._next = start + 1
                fields = self._lines[start].rstrip("\r\n").split(self._dialect.separator)
                yield Record(_unquoted(fields), self._first_line + start, misquoted=True)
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


def _unquoted(fields: list[str]) -> list[str]:
    return [
        field[1:-1] if len(field) > 1 and field[0] == field[-1] == '"' else field
        for field in fields
    ]
