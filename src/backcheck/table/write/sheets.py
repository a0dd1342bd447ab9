"""Writing a workbook's sheets row by row. Text stays text: no cell becomes a formula or a link."""

import datetime as dt
import math
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.errors import InputError
from backcheck.table.parse.values import text_of, texts_of
from backcheck.table.text import quoted

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767
_SHAPES = {dt.datetime: "yyyy-mm-dd hh:mm:ss", dt.date: "yyyy-mm-dd", dt.time: "hh:mm:ss"}


def scratch_beside(file: Any, stack: ExitStack) -> Path:
    folder = tempfile.TemporaryDirectory(prefix=".backcheck-", dir=Path(file.name).parent)
    return Path(stack.enter_context(folder))


def check_sheet_size(rows: int, columns: int, advice: str) -> None:
    if rows >= _SHEET_ROWS or columns > _SHEET_COLUMNS:
        raise InputError(
            f"a sheet holds {_SHEET_ROWS - 1:,} rows of {_SHEET_COLUMNS:,} columns; {advice}"
        )


def check_cell_lengths(frame: pl.DataFrame) -> None:
    for cells in frame:
        if not (cells.dtype.is_numeric() or cells.dtype.is_temporal()):
            texts = texts_of(cells)
            for text in texts.filter(texts.str.len_bytes() > _CELL_LENGTH):
                _fitting(text)


def _fitting(text: str) -> str:
    if len(text) > _CELL_LENGTH:
        raise InputError(
            f"the cell {quoted(text, 20)} is longer than the {_CELL_LENGTH:,} characters "
            "that a sheet allows; write .csv or .parquet"
        )
    return text


def open_workbook(file: Any, stack: ExitStack) -> Any:
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "tmpdir": scratch_beside(file, stack)}
    return Workbook(file, options | {"use_zip64": True})


def _suits_a_sheet(moment: Any) -> bool:
    """A sheet knows no zones, counts in milliseconds, and gets the year 1900 wrong."""
    is_coarse = getattr(moment, "microsecond", 0) % 1000 == 0
    is_late = getattr(moment, "year", 1901) > 1900
    return is_coarse and is_late and not getattr(moment, "tzinfo", None)


class _InFull(float):
    """The library formats a number to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()


class SheetWriter:
    """Its first row is frozen. Rows must come in order."""

    def __init__(self, book: Any, name: str, stack: ExitStack) -> None:
        self._book, self._sheet = book, book.add_worksheet(name)
        self._formats: dict[tuple, Any] = {(): None}
        stack.callback(self._sheet.row_data_fh.close)
        self._sheet.freeze_panes(1, 0)

    def heading(self, names: Sequence[str], widths: Sequence[int]) -> None:
        for place, (name, width) in enumerate(zip(names, widths, strict=True)):
            self._sheet.set_column(place, place, width)
            self.cell(0, place, name, {"bold": True})

    def filter(self, rows: int, columns: int) -> None:
        self._sheet.autofilter(0, 0, rows, columns - 1)

    def note(self, row: int, place: int, text: str) -> None:
        self._sheet.write_comment(row, place, text, {"x_scale": 2.5, "y_scale": 1.3})

    def cell(
        self, row: int, place: int, value: Any, style: Mapping[str, Any] | None = None
    ) -> None:
        kind, sheet, style = type(value), self._sheet, style or {}
        is_moment = kind in _SHAPES and _suits_a_sheet(value)
        look = self._format({"num_format": _SHAPES[kind], **style} if is_moment else style)
        if value is None:
            sheet.write_blank(row, place, None, look)
        elif kind is bool:
            sheet.write_boolean(row, place, value, look)
        elif (kind is float and math.isfinite(value)) or (kind is int and abs(value) < 1e15):
            sheet.write_number(row, place, _InFull(value), look)
        elif is_moment:
            sheet.write_datetime(row, place, value, look)
        elif (text := _fitting(text_of(value) or "")).startswith("<r>") and text.endswith("</r>"):
            # The library would copy such text into the sheet as markup.
            sheet.write_rich_string(row, place, text[0], text[1], text[2:], *filter(None, [look]))
        else:
            sheet.write_string(row, place, text, look)

    def close_book(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None

    def _format(self, style: Mapping[str, Any]) -> Any:
        if (key := tuple(style.items())) not in self._formats:
            self._formats[key] = self._book.add_format(dict(style))
        return self._formats[key]
