"""Telling from its first lines how a text file is separated.

csv.Sniffer, CleverCSV and DuckDB's sniffer all fail the tests of ordinary files: each splits a
single column of names, dates or decimal commas, and two are misled by a title above the header.
"""

import re
from collections import Counter
from itertools import islice
from statistics import mode

from backcheck.table.formats.header import HEAD_ROWS, has_header
from backcheck.table.formats.records import Dialect, Records
from backcheck.table.parse.numbers import parse_number

_MARKS = "\t;|,"


def guess_dialect(lines: list[str], separator: str | None, suffix: str) -> Dialect:
    """The separator that gives the most rows one same width. A single column has none."""
    if separator is None:
        fits = {mark: _fit(lines, mark) for mark in _MARKS}
        least = max(0.5, max(fits.values()) - 0.25)
        if close := [mark for mark in _MARKS if fits[mark] >= least]:
            separator = max(close, key=lambda mark: _merit(_rows(lines, mark), mark))
        else:
            separator = " " if _is_spaced_out(lines, suffix) else _unused_separator(lines)
    text = "".join(lines[:HEAD_ROWS])
    spaced = text.count(f'{separator} "') > max(text.count(f'{separator}"'), 1)
    quotes = separator != "\t" or bool(re.search(r'(?m)(^|\t)"[^"\t\n]*"(\t|\r?$)', text))
    return Dialect(separator, spaced, quotes)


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
    return (count / len(table) + widths.total() / len(table)) / 2


def _merit(rows: list[list[str]], separator: str) -> tuple[int, float]:
    """Of two that fit, the true one splits the header too, and leaves fewer others in the cells."""
    widths = [len(row) for row in rows]
    usual = mode(width for width in widths if width > 1)
    runs = (place for place in range(len(rows)) if set(widths[place : place + 3]) == {usual})
    cells = [cell for row in rows[-20:] for cell in row[:100]]
    others = set(_MARKS) - {separator}
    neat = sum(others.isdisjoint(cell) or parse_number(cell) is not None for cell in cells)
    return -next(runs, len(rows)), neat / len(cells)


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
