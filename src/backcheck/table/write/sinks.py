"""One writer for each file format. Each takes frames in turn, and holds none of them."""

import io
import re
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from backcheck.table.names import workable
from backcheck.table.parse.typed import value_rows
from backcheck.table.write.cells import for_delimited, for_parquet, json_pairs
from backcheck.table.write.sheets import (
    SheetWriter,
    check_sheet_size,
    open_workbook,
    scratch_beside,
)

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
# A signed amount, or a bare sign, can call nothing.
_HARMLESS = r"^\s*[+\-]+\s?[$€£¥]?\s?([0-9.,' \u00a0\u202f]*([eE][+\-]?[0-9]+)?|inf)\s?[%$€£¥]?$"


def is_formula(text: str) -> bool:
    """Whether a spreadsheet may run it, if it finds it in delimited text."""
    return bool(re.match(_FORMULA, text)) and not re.fullmatch(_HARMLESS, text)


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
        columns = [for_delimited(workable(cells)) for cells in frame.get_columns()]
        text = self._as_text(columns)
        if not self._verbatim:
            signs = [sign for sign in "=@" if sign.encode() in text]
            if any(len(_formulas(cells, signs)) for cells in columns):
                text = self._as_text([_defused(cells, signs) for cells in columns])
        self._file.write(text)

    def _as_text(self, columns: list[pl.Series]) -> bytes:
        """In memory first, so that a full disk or a closed pipe is Python's own error."""
        text = io.BytesIO()
        frame = pl.DataFrame({str(at): cells for at, cells in enumerate(columns)})
        frame.write_csv(text, include_header=False, separator=self._separator)
        return text.getvalue()

    def finish(self) -> None:
        self._file.flush()


class JsonLinesSink:
    def __init__(self, file: Any, verbatim: bool, stack: ExitStack) -> None:
        self._file = file

    def write(self, frame: pl.DataFrame) -> None:
        pairs = pl.DataFrame({str(at): json_pairs(cells) for at, cells in enumerate(frame)})
        lines = pairs.select("{" + pl.concat_str(pl.all(), separator=",") + "}\n").to_series()
        self._file.write(lines.str.join().item().encode())

    def finish(self) -> None:
        self._file.flush()


class ParquetSink:
    """polars cannot append to Parquet, so the frames wait on disk and are streamed together."""

    def __init__(self, file: Any, verbatim: bool, stack: ExitStack) -> None:
        self._file = file
        self._folder = scratch_beside(file, stack)
        self._parts: list[Path] = []

    def write(self, frame: pl.DataFrame) -> None:
        self._parts.append(self._folder / f"{len(self._parts)}.parquet")
        packed = io.BytesIO()
        storable = {c.name: for_parquet(c) for c in frame}
        pl.DataFrame(storable).write_parquet(packed, compression="lz4", statistics=False)
        self._parts[-1].write_bytes(packed.getbuffer())

    def finish(self) -> None:
        parts = [pl.scan_parquet(part, glob=False) for part in self._parts] or [pl.LazyFrame()]
        try:
            pl.concat(parts, how="vertical_relaxed").sink_parquet(self._file)
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error)) from error


class WorkbookSink:
    def __init__(self, file: Any, verbatim: bool, stack: ExitStack) -> None:
        self._sheet, self._row = SheetWriter(open_workbook(file, stack), "rows", stack), 0

    def write(self, frame: pl.DataFrame) -> None:
        check_sheet_size(max(self._row - 1, 0) + len(frame), frame.width, "write .csv or .parquet")
        for row in [frame.columns] * (not self._row) + list(value_rows(frame)):
            for place, value in enumerate(row):
                self._sheet.cell(self._row, place, value)
            self._row += 1

    def finish(self) -> None:
        self._sheet.close_book()


SINKS: dict[str, Callable[[Any, bool, ExitStack], Sink]] = {
    ".csv": DelimitedSink,
    ".txt": DelimitedSink,
    ".tsv": partial(DelimitedSink, separator="\t"),
    ".jsonl": JsonLinesSink,
    ".ndjson": JsonLinesSink,
    ".parquet": ParquetSink,
    ".xlsx": WorkbookSink,
}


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
