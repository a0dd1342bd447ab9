"""One sheet of an Excel or OpenDocument workbook."""

import datetime as dt
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from backcheck.errors import InputError, first_line
from backcheck.parts import Ints
from backcheck.table.formats.base import SHEET_DIGITS, InMemory
from backcheck.table.formats.damage import Damage
from backcheck.table.formats.foot import FOOT_ROWS, find_foot
from backcheck.table.formats.header import HEAD_ROWS, Header, find_header
from backcheck.table.formats.options import ReadOptions
from backcheck.table.formats.sheet_marks import Cell, Marks
from backcheck.table.formats.stacked_header import with_stacked_names
from backcheck.table.formats.workbook_archive import Archive
from backcheck.table.limits import check_span
from backcheck.table.objects import series_of
from backcheck.table.parse.values import text_of
from backcheck.table.text import listed, quoted

_EXACT = 10.0**SHEET_DIGITS  # a longer number is likelier a code than an amount
# OpenDocument's form for a time. The library leaves it as text unless it lies within one day.
_DURATION = re.compile(r"(-?)PT([0-9]{1,9})H([0-9]{1,2})M([0-9]{1,2}(?:\.[0-9]+)?)S")

_DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ParseError,
    struct.error,
    IndexError,
    ValueError,
)

Rows = list[list[Any]]


class Workbook(InMemory):
    """`header_line` is 0 if there is none. Column A is 0, and a row's line is its number."""

    digits = SHEET_DIGITS

    def __init__(self, path: Path, options: ReadOptions, expected: Sequence[str]) -> None:
        sheet, rows, marks, notices = _open(path, options.sheet)
        top, left = _widen(rows, sheet.start, marks)
        lines, width = np.arange(len(rows)) + top + 1, len(rows[0]) if rows else 0
        marks = marks.within(top, left, len(rows), width)
        for (row, column), (_, text) in marks.broken.items():
            rows[row][column] = text
        for row, column in marks.durations:
            if type(time := rows[row][column]) is dt.time:
                rows[row][column] = _since_midnight(time)
        head = _texts(rows[: HEAD_ROWS + (options.header_line or 0)])
        header = find_header(head, lines[: len(head)].tolist(), options.header_line, expected)
        header = with_stacked_names(header, head, lines[: len(head)].tolist(), marks.merged)
        stop, of_foot = _find_foot(rows, lines, header, head)
        broken = {row for row, _ in marks.broken}
        kept = [
            at for at in range(header.first_row, stop) if rows[at].count("") < width or at in broken
        ]
        _spread_merged(rows, marks, header)
        columns = [_typed([rows[row][at] for row in kept]) for at in range(width)]
        names = _with_late_names(header.names, columns)
        damage = [
            Damage(int(lines[row]), fault, names[column])
            for (row, column), (fault, _) in sorted(marks.broken.items())
            if header.first_row <= row < stop and column < len(names)
        ]
        super().__init__(pl.DataFrame(dict(zip(names, columns, strict=False))), lines[kept], damage)
        self.notices = [*notices, *header.notices, *of_foot]
        self.sheet, self.first_column = sheet.name, left
        self.header_line = 0 if header.row is None else int(lines[header.row])


def shown_sheets(path: Path) -> list[str]:
    """There are none if it is no workbook, and reading it will then say why."""
    try:
        sheets = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes())).sheets_metadata
    except (CalamineError, RuntimeError, OSError):
        return []
    wanted = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
    return [about.name for about in sheets if (about.typ, about.visible) == wanted]


def _open(path: Path, wanted: str | None) -> tuple[CalamineSheet, Rows, Marks, list[str]]:
    try:
        archive = Archive(path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))  # whatever its suffix
        sheet, notices = _choose_sheet(book, archive, wanted)
        rows = sheet.to_python()
        place = book.sheet_names.index(sheet.name)
        marks = archive.marks(sheet.name, place, has_blanks=any("" in row for row in rows))
    except InputError:
        raise
    except PasswordError:
        raise InputError("it is locked by a password") from None
    except _DAMAGED as error:
        raise InputError(f"it is a damaged workbook: {first_line(error)}") from None
    except (CalamineError, RuntimeError) as error:
        raise InputError(f"it is not a workbook that can be read: {first_line(error)}") from None
    marks.merged += sheet.merged_cell_ranges or []
    return sheet, rows, marks, notices


def _choose_sheet(
    book: CalamineWorkbook, archive: Archive, wanted: str | None
) -> tuple[CalamineSheet, list[str]]:
    """By default the visible one with the most filled cells."""
    grids = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    names, notices = [about.name for about in grids], []
    if wanted is None and len(grids) == 1:
        wanted = names[0]
    elif wanted is None:
        counts = {name: archive.part(name).cells or _filled(book, name) for name in names}
        shown = {about.name for about in grids if about.visible == SheetVisibleEnum.Visible}
        if not (filled := [name for name in names if counts[name]]):
            raise InputError("it is empty")
        wanted = max(filled, key=lambda name: (name in shown, counts[name]))
        if others := [name for name in filled if name != wanted]:
            notices = [
                f"its largest sheet, {quoted(wanted)}, was read; "
                f"the sheet option can pick {listed(others)}"
            ]
    elif wanted not in names:
        raise InputError(f"it has no sheet {quoted(str(wanted))}; it has {listed(names)}")
    check_span(archive.part(wanted).rows, archive.part(wanted).columns)
    return book.get_sheet_by_name(wanted), notices


def _filled(book: CalamineWorkbook, name: str) -> int:
    sheet = book.get_sheet_by_name(name)
    return sum(len(row) - row.count("") for row in sheet.iter_rows()) if sheet.height else 0


def _widen(rows: Rows, start: Cell | None, marks: Marks) -> Cell:
    """Take in the broken cells past the last value, where the library stops. Gives the corner."""
    top, left = start or (0, 0)
    if marks.broken:
        bottom, right = (max(places) + 1 for places in zip(*marks.broken, strict=True))
        width = max(right - left, len(rows[0]) if rows else 0)
        check_span(bottom - top, width)
        rows += [[] for _ in range(bottom - top - len(rows))]
        for row in rows:
            row += [""] * (width - len(row))
    return top, left


def _find_foot(
    rows: Rows, lines: Ints, header: Header, head: list[list[str]]
) -> tuple[int, list[str]]:
    """Where the table's own rows stop, and a notice of what lies under them."""
    filled = (at for at in reversed(range(len(rows))) if any(cell != "" for cell in rows[at]))
    start = max(min(islice(filled, FOOT_ROWS), default=0), header.first_row)

    def above(row: int) -> Iterator[pl.DataFrame]:
        own = _texts(rows[header.first_row : start + row])
        yield pl.DataFrame(own, orient="row", infer_schema_length=1)

    foot = find_foot(_texts(rows[start:]), head[header.first_row :], len(header.names), above)
    return start + foot.start, foot.notices(lines[start:].tolist())


def _spread_merged(rows: Rows, marks: Marks, header: Header) -> None:
    """Each cell of a merge gets the value that it shows. One as wide as the table is a heading."""
    for (top, left), (bottom, right) in marks.merged:
        if top >= header.first_row and not 1 < len(header.names) <= right + 1 - left:
            shown = [rows[top][left]] * (right + 1 - left)
            for row in rows[top : bottom + 1]:
                row[left : right + 1] = shown


def _texts(rows: Rows) -> list[list[str]]:
    return [[text_of(cell) or "" for cell in row] for row in rows]


def _with_late_names(names: list[str], columns: list[pl.Series]) -> list[str]:
    """Cells to the right of the header, further down than it was looked for, are kept too."""
    used = [place for place, cells in enumerate(columns) if cells.count()]
    return [*names, *(f"x{place}" for place in range(len(names), max(used, default=0) + 1))]


def _typed(cells: list[Any]) -> pl.Series:
    """A column of one type as such, and any other as text with every digit kept."""
    values = [_of_text(cell) if type(cell) is str else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    if types and types <= {int, float}:
        numbers = pl.Series(values, dtype=pl.Float64)
        if (numbers.abs() < _EXACT).all():
            return numbers.cast(pl.Int64) if (numbers == numbers.floor()).all() else numbers
    # A sheet does not tell a date from its midnight, nor always a short duration from a time.
    elif dt.datetime in types:
        values = [_at_midnight(one) if type(one) is dt.date else one for one in values]
    elif dt.timedelta in types:
        values = [_since_midnight(one) if type(one) is dt.time else one for one in values]
    if types <= {int, float}:
        return pl.Series([text_of(value) for value in values], dtype=pl.String)
    return series_of("", values)


def _of_text(text: str) -> str | dt.timedelta | None:
    if not (found := _DURATION.fullmatch(text)):
        return text or None
    hours, minutes, seconds = map(float, found.groups()[1:])
    return dt.timedelta(hours=hours, minutes=minutes, seconds=seconds) * (-1 if found[1] else 1)


def _at_midnight(day: dt.date) -> dt.datetime:
    return dt.datetime.combine(day, dt.time())


def _since_midnight(time: dt.time) -> dt.timedelta:
    return dt.datetime.combine(dt.date.min, time) - dt.datetime.min
