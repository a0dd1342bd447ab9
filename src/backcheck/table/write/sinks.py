"""One writer for each file format. Each takes frames in turn, and holds none of them."""

import datetime as dt
import io
import math
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from backcheck.errors import InputError
from backcheck.table.parse.values import text_of, texts_of
from backcheck.table.text import quoted

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
# A signed amount, or a bare sign, can call nothing.
_HARMLESS = r"^\s*[+\-]+\s?[$€£¥]?\s?([0-9.,' \u00a0\u202f]*([eE][+\-]?[0-9]+)?|inf)\s?[%$€£¥]?$"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767


class Sink(Protocol):
    def write(self, frame: pl.DataFrame) -> None: ...
    def finish(self) -> None: ...


class DelimitedSink:
    def __init__(self, file: Any, verbatim: bool, stack: ExitStack, separator: str = ",") -> None:
        self._file, self._verbatim, self._separator = file, verbatim, separator
        self._has_header = False

    def write(self, frame: pl.DataFrame) -> None:
        if not self._has_header:
            self._has_header = True
            self.write(pl.DataFrame([frame.columns], orient="row"))
        columns = [_flat(cells) for cells in frame.get_columns()]
        text = self._as_text(columns)
        if not self._verbatim:
            signs = [sign for sign in "=@" if sign.encode() in text]
            if any(len(_formulas(cells, signs)) for cells in columns):
                text = self._as_text([_defused(cells, signs) for cells in columns])
        self._file.write(text)

    def _as_text(self, columns: list[pl.Series]) -> bytes:
        """In memory first, so that a full disk or a closed pipe is Python's own error."""
        text = io.BytesIO()
        pl.DataFrame(columns).write_csv(text, include_header=False, separator=self._separator)
        return text.getvalue()

    def finish(self) -> None:
        self._file.flush()


class JsonLinesSink:
    def __init__(self, file: Any, verbatim: bool, stack: ExitStack) -> None:
        self._file = file

    def write(self, frame: pl.DataFrame) -> None:
        columns = [texts_of(c) if c.dtype in (pl.Binary, pl.Object) else c for c in frame]
        self._file.write(pl.DataFrame(columns).write_ndjson().encode())

    def finish(self) -> None:
        self._file.flush()


class ParquetSink:
    """polars cannot append to Parquet, so the frames wait on disk and are streamed together."""

    def __init__(self, file: Any, verbatim: bool, stack: ExitStack) -> None:
        self._file = file
        self._folder = _scratch_beside(file, stack)
        self._parts: list[Path] = []

    def write(self, frame: pl.DataFrame) -> None:
        self._parts.append(self._folder / f"{len(self._parts)}.parquet")
        packed = io.BytesIO()
        frame.write_parquet(packed, compression="lz4", statistics=False)
        self._parts[-1].write_bytes(packed.getbuffer())

    def finish(self) -> None:
        parts = [pl.scan_parquet(part, glob=False) for part in self._parts] or [pl.LazyFrame()]
        try:
            pl.concat(parts, how="vertical_relaxed").sink_parquet(self._file)
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error)) from error


class WorkbookSink:
    """Text is written as text, so no cell can become a formula or a link."""

    def __init__(self, file: Any, verbatim: bool, stack: ExitStack) -> None:
        from xlsxwriter import Workbook

        options = {"constant_memory": True, "tmpdir": _scratch_beside(file, stack)}
        self._book = Workbook(file, options | {"remove_timezone": True, "use_zip64": True})
        self._sheet = self._book.add_worksheet("rows")
        stack.callback(self._sheet.row_data_fh.close)
        self._sheet.freeze_panes(1, 0)
        shapes = {dt.datetime: "yyyy-mm-dd hh:mm:ss", dt.date: "yyyy-mm-dd", dt.time: "hh:mm:ss"}
        self._formats = {k: self._book.add_format({"num_format": v}) for k, v in shapes.items()}
        self._row = 0

    def write(self, frame: pl.DataFrame) -> None:
        if max(self._row, 1) + len(frame) > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
            raise InputError(
                f"a sheet holds {_SHEET_ROWS - 1:,} rows of {_SHEET_COLUMNS:,} columns; "
                "write .csv or .parquet"
            )
        for row in [frame.columns] * (not self._row) + frame.rows():
            for place, value in enumerate(row):
                if value is not None:
                    self._write_cell(place, value)
            self._row += 1

    def finish(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None

    def _write_cell(self, place: int, value: Any) -> None:
        kind = type(value)
        if kind is bool:
            self._sheet.write_boolean(self._row, place, value)
        elif (kind is float and math.isfinite(value)) or (kind is int and abs(value) < 1e15):
            self._sheet.write_number(self._row, place, value)
        elif kind in self._formats and getattr(value, "year", 1901) > 1900:
            self._sheet.write_datetime(self._row, place, value, self._formats[kind])
        elif len(text := text_of(value) or "") > _CELL_LENGTH:
            raise InputError(
                f"the cell {quoted(text, 20)} is longer than the {_CELL_LENGTH:,} characters "
                "that a sheet allows; write .csv or .parquet"
            )
        elif text.startswith("<r>") and text.endswith("</r>"):
            # The library would copy such text into the sheet as markup.
            self._sheet.write_rich_string(self._row, place, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, place, text)


SINKS: dict[str, Callable[[Any, bool, ExitStack], Sink]] = {
    ".csv": DelimitedSink,
    ".txt": DelimitedSink,
    ".tsv": partial(DelimitedSink, separator="\t"),
    ".jsonl": JsonLinesSink,
    ".ndjson": JsonLinesSink,
    ".parquet": ParquetSink,
    ".xlsx": WorkbookSink,
}


def _scratch_beside(file: Any, stack: ExitStack) -> Path:
    folder = tempfile.TemporaryDirectory(prefix=".backcheck-", dir=Path(file.name).parent)
    return Path(stack.enter_context(folder))


def _flat(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Datetime:
        zone = "%:z" if getattr(cells.dtype, "time_zone", None) else ""
        return cells.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}")
    if cells.dtype == pl.Time:
        return cells.dt.to_string("%H:%M:%S%.f")
    is_plain = cells.dtype.is_numeric() or cells.dtype == pl.Boolean
    return cells if is_plain else texts_of(cells)


def _defused(cells: pl.Series, signs: list[str]) -> pl.Series:
    formulas = _formulas(cells, signs)
    return cells.replace(formulas, "'" + formulas) if len(formulas) else cells


def _formulas(cells: pl.Series, signs: list[str]) -> pl.Series:
    """The distinct cells that a spreadsheet would run. Of = and @, only `signs` occur at all."""
    if cells.dtype != pl.String:
        return cells.clear()
    # Comparing is far quicker than matching, and spaces, + and - all sort before a full stop.
    suspect = cells < "."
    for sign in signs:
        suspect |= cells.str.starts_with(sign)
    if not suspect.any():
        return cells.clear()
    distinct = cells.filter(suspect).unique()
    return distinct.filter(distinct.str.contains(_FORMULA) & ~distinct.str.contains(_HARMLESS))
