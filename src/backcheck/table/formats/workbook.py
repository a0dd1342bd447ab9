"""One sheet of an Excel or OpenDocument workbook."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.table.formats.base import InMemory
from backcheck.table.formats.header import HEAD_ROWS, find_header
from backcheck.table.formats.options import ReadOptions
from backcheck.table.formats.workbook_archive import inspect_archive
from backcheck.table.parse.values import texts_of
from backcheck.table.text import listed, quoted

_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]*[1-9])?$"  # as the library spells a numeric cell
_STAMP = r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?$"
_NO_DAY = r"^1899-12-3[01] "  # a time of day is stored as a moment of day zero
_ERRORS = "cells that hold an error, such as #DIV/0!, were read as blank"


def read_workbook(path: Path, options: ReadOptions, expected: Sequence[str]) -> InMemory:
    try:
        has_errors = inspect_archive(path)
        book = fastexcel.read_excel(path.read_bytes())
        sheet, notices = _choose_sheet(book, options.sheet)
        texts, numbers = (_load(book, sheet, dtype) for dtype in ("string", "float"))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError("it is not a workbook, or is damaged or locked by a password") from None
    head = texts.head(HEAD_ROWS + (options.header_line or 0)).fill_null("").rows()
    header = find_header(head, range(1, len(head) + 1), options.header_line, expected)
    names = _with_late_columns(header.names, texts.slice(header.first_row))
    cells = pl.DataFrame(
        {
            name: _typed(texts[header.first_row :, place], numbers[header.first_row :, place])
            for place, name in enumerate(names)
        }
    )
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    table = InMemory(cells.filter(filled), np.flatnonzero(filled) + header.first_row + 1)
    table.notices = [*notices, *header.notices, *[_ERRORS] * has_errors]
    return table


def _load(book: fastexcel.ExcelReader, sheet: str, dtype: Any) -> pl.DataFrame:
    loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)
    return pl.DataFrame(loaded) if loaded.width else pl.DataFrame()


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | None) -> tuple[str, list[str]]:
    names = book.sheet_names
    if wanted is not None and wanted not in names:
        raise InputError(f"it has no sheet {quoted(str(wanted))}; it has {listed(names)}")
    if wanted is not None or len(names) == 1:
        return wanted or names[0], []
    sizes = {}
    for name in names:
        sheet = book.load_sheet(name, header_row=None, dtypes="string")
        if sheet.height:
            sizes[name] = sheet.visible == "visible", sheet.height * sheet.width
    if not sizes:
        raise InputError("it is empty")
    largest = max(sizes, key=lambda name: sizes[name])
    others = [name for name in sizes if name != largest]
    notice = f"its largest sheet, {quoted(largest)}, was read; the sheet option can pick "
    return largest, [notice + listed(others)] if others else []


def _with_late_columns(names: list[str], body: pl.DataFrame) -> list[str]:
    """Cells to the right of the header, further down than it was looked for, are kept too."""
    used = [place for place, cells in enumerate(body) if cells.count()]
    return [*names, *(f"x{place}" for place in range(len(names), max(used, default=0) + 1))]


def _typed(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """A column of numbers or dates as such, and any other as text with every digit kept."""
    texts = texts.replace("", None)
    if not texts.count():
        return texts
    is_number = texts.str.contains(_NUMBER) & numbers.is_not_null()
    if is_number.sum() == texts.count():
        return numbers.cast(pl.Int64) if (numbers == numbers.floor()).all() else numbers
    if texts.str.contains(_STAMP).all():
        stamps = texts.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
        if stamps.count() == texts.count():
            stamps = stamps.dt.round("1s")
            if texts.str.contains(_NO_DAY).all():
                return stamps.dt.time()
            return stamps.dt.date() if (stamps.dt.truncate("1d") == stamps).all() else stamps
    return texts_of(numbers).zip_with(is_number, texts.str.replace(_NO_DAY, ""))
