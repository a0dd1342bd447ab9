"""Splitting lines of delimited text into records, one at a time and with their line numbers."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

from backcheck.errors import InputError
from backcheck.table.formats.header import HEAD_ROWS, has_header
from backcheck.table.formats.streams import check_row_length, decoded_lines, read_lines
from backcheck.table.limits import MAX_ROW_BYTES
from backcheck.table.numbers import parse_number

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces
    quote: str = '"'
    spaced: bool = False  # spaces follow each separator, even before a quote
    arff: bool = False  # % starts a comment, and a backslash escapes

    @property
    def is_plain(self) -> bool:
        return not (self.spaced or self.arff or self.separator == " ")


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
            quotechar=dialect.quote,
            escapechar="\\" if dialect.arff else None,
            skipinitialspace=not dialect.is_plain,
            strict=not dialect.arff,
        )

    def _feed(self) -> Iterator[str]:
        tidy, arff = self._dialect.separator == " " or self._dialect.arff, self._dialect.arff
        while self._length <= MAX_ROW_BYTES and (self._next < len(self._lines) or self._extend()):
            line = self._lines[self._next]
            self._next += 1
            self._length += len(line)
            if tidy:
                line = line.strip() + "\n"
                if arff and line.startswith("{"):
                    raise InputError("sparse ARFF is not supported; save it in the dense form")
            yield "\n" if arff and line.startswith("%") else line
        check_row_length(len(self._lines[self._next - 1]))

    def _extend(self) -> bool:
        more = read_lines(self._file, 1) if self._file else b""
        self._lines += decoded_lines(more, self.next_line)
        return bool(more)


def guess_dialect(lines: list[str], separator: str | None, suffix: str) -> Dialect:
    """The separator that gives the most rows one same width. A single column has none."""
    if separator is None:
        fits = {mark: _fit(lines, mark) for mark in "\t;|,"}
        separator = max(fits, key=lambda mark: fits[mark])
        if fits[separator] < 0.5:
            separator = " " if _is_spaced_out(lines, suffix) else _unused_separator(lines)
    text = "".join(lines[:HEAD_ROWS])
    spaced = text.count(f'{separator} "') > max(text.count(f'{separator}"'), 1)
    return Dialect(separator, spaced=spaced)


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    records = Records(lines, 1, Dialect(separator, spaced=True))
    return [record.fields for record in islice(records, HEAD_ROWS) if any(record.fields)]


def _fit(lines: list[str], separator: str) -> float:
    if not any(separator in line for line in lines[:HEAD_ROWS]):
        return 0.0
    rows = _rows(lines, separator)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    ((width, count),) = widths.most_common(1)
    start = next(place for place, row in enumerate(rows) if len(row) > 1)
    if start and width == 2 and separator in ", " and not _names_two(rows[start:]):
        return 0.0  # a header, then one column of cells such as 1,5
    table = rows[start:] if 2 * start < len(rows) else rows
    titles = min(start, 40) / 1000  # of two that fit, the one that also splits the header wins
    return (count / len(table) + widths.total() / len(table)) / 2 - titles


def _names_two(rows: list[list[str]]) -> bool:
    is_even = sum(len(row) == 2 for row in rows) >= 0.9 * len(rows)
    return is_even and has_header(rows) and all(parse_number(name) is None for name in rows[0])


def _is_spaced_out(lines: list[str], suffix: str) -> bool:
    """Spaces also come inside cells, so they must split every row alike, header included."""
    lines = [line for line in lines if not line.startswith("#")]
    rows = _rows(lines, " ")
    if len(rows) < 2 or _fit(lines[1:], " ") < 0.95 or _fit(lines, " ") < 0.5:
        return False
    has_numbers = any(parse_number(cell) is not None for cell in rows[-1])
    if suffix == ".csv" and len(rows[-1]) <= 3:
        return has_numbers and len(rows[0]) >= max(len(rows[-1]) - 1, 2)
    return True


def _unused_separator(lines: list[str]) -> str:
    """For one column: a comma if it can be, so that a later row with two fields is reported."""
    return "," if all(len(row) == 1 for row in _rows(lines, ",")) else "\x1f"


def _unquoted(fields: list[str]) -> list[str]:
    return [
        field[1:-1] if len(field) > 1 and field[0] == field[-1] == '"' else field
        for field in fields
    ]
