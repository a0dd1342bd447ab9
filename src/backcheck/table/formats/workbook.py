"""One sheet of an Excel or OpenDocument workbook."""

import datetime as dt
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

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
from backcheck.table.formats.base import InMemory
from backcheck.table.formats.header import HEAD_ROWS, find_header
from backcheck.table.formats.options import ReadOptions
from backcheck.table.formats.workbook_archive import inspect_archive
from backcheck.table.objects import series_of
from backcheck.table.parse.values import text_of
from backcheck.table.text import listed, quoted

_EXACT = 1e15  # a sheet keeps 15 digits, so a longer number is likelier a code than an amount
# OpenDocument's form for a time. The library leaves it as text unless it lies within one day.
_DURATION = re.compile(r"(-?)PT([0-9]{1,9})H([0-9]{1,2})M([0-9]{1,2}(?:\.[0-9]+)?)S")


def read_workbook(path: Path, options: ReadOptions, expected: Sequence[str]) -> InMemory:
    try:
        caveats = inspect_archive(path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))  # whatever its suffix
        sheet, notices = _choose_sheet(book, options.sheet)
    except PasswordError:
        raise InputError("it is locked by a password") from None
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"it is a damaged workbook: {first_line(error)}") from None
    except (CalamineError, RuntimeError) as error:
        raise InputError(f"it is not a workbook that can be read: {first_line(error)}") from None
    rows = sheet.to_python()
    lines = np.arange(len(rows)) + (sheet.start or (0, 0))[0] + 1
    head = rows[: HEAD_ROWS + (options.header_line or 0)]
    texts = [[text_of(cell) or "" for cell in row] for row in head]
    header = find_header(texts, lines[: len(head)].tolist(), options.header_line, expected)
    columns = [_typed([row[at] for row in rows[header.first_row :]]) for at in range(sheet.width)]
    cells = pl.DataFrame(dict(zip(_with_late_names(header.names, columns), columns, strict=False)))
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    table = InMemory(cells.filter(filled), lines[header.first_row :][filled.to_numpy()])
    table.notices = [*notices, *header.notices, *caveats]
    return table


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[CalamineSheet, list[str]]:
    grids = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    names = [about.name for about in grids]
    if wanted is not None:
        if wanted not in names:
            raise InputError(f"it has no sheet {quoted(str(wanted))}; it has {listed(names)}")
        return book.get_sheet_by_name(wanted), []
    largest, most, filled = None, (False, 0), []
    for about in grids:
        if (sheet := book.get_sheet_by_name(about.name)).height:
            filled.append(about.name)
            size = about.visible == SheetVisibleEnum.Visible, sheet.height * sheet.width
            if size > most:
                largest, most = sheet, size
    if largest is None:
        raise InputError("it is empty")
    others = [name for name in filled if name != largest.name]
    notice = f"its largest sheet, {quoted(largest.name)}, was read; the sheet option can pick "
    return largest, [notice + listed(others)] if others else []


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
