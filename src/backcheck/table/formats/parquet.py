"""Parquet, a slice at a time. A file with a type that polars lacks goes to Arrow's reader."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from arro3.core import DataType, Table
from arro3.io import read_parquet

from backcheck.errors import InputError, containing_panics, first_line
from backcheck.table.arrow import (
    counts_a_day,
    from_arrow,
    is_native,
    reaches_midnight,
    without_extensions,
)
from backcheck.table.formats import base
from backcheck.table.formats.base import Block, Piece
from backcheck.table.formats.parquet_footer import Footer, pandas_index, with_microseconds
from backcheck.table.index import Index
from backcheck.table.limits import check_width
from backcheck.table.parse.values import texts_of
from backcheck.table.text import encodable

_FARTHEST = 2**63 // 1000  # microseconds from 1970 that nanoseconds can reach


class HasIntervals(InputError):
    """Of Parquet's own type, whose months neither reader keeps. The message names the column."""


class Parquet:
    unit = "row"

    def __init__(self, path: Path) -> None:
        self._path = path
        if encodable(str(path)) != str(path):
            raise InputError("Parquet can only be read at a path that is UTF-8; rename it")
        with _explaining("it cannot be read as Parquet"):
            footer = Footer(path)
            for name in footer.intervals:
                raise HasIntervals(name)
            schema: Any = footer.schema()
            self._written = [(field.type.tz, field.metadata) for field in schema or ()]
            late = self._times_to_midnight(schema, footer)
            suits_polars = _suits_polars(schema) and not late
            self._stored = self._types_in_polars(schema) if suits_polars else None
            self._far = [] if self._stored or schema is None else _far_int96(schema, footer)
            self._texts = [*late, *footer.json_places]
            self.dtypes = dict(self._with_texts(self._empty(schema)).schema)
            check_width(len(self.dtypes), "it")
            self._step = base.BLOCK_CELLS // max(len(self.dtypes), 1)
            self._rows = range(self._count_rows())
        self.notices: list[str] = []
        saved = pandas_index(schema, list(self.dtypes))
        self.index = Index(saved) if saved else None

    def blocks(self) -> Iterator[Block]:
        frames, start = self._slices() if self._stored else self._batches(), self._rows.start
        while start < self._rows.stop:
            with _explaining(f"it cannot be read after row {start:,}"):
                cells = self._with_texts(next(frames))
            stop = start + len(cells)
            yield Block(cells, np.arange(start, stop) + 1, stop / self._rows.stop)
            start = stop

    def pieces(self) -> list[Piece]:
        if not self._stored:  # Arrow's reader cannot start halfway
            return [self]
        step, pieces = self._step * base.BLOCKS_PER_PIECE, []
        for start in range(0, len(self._rows), step):
            pieces.append(copy(self))
            pieces[-1]._rows = self._rows[start : start + step]
        return [*pieces]

    def _slices(self) -> Iterator[pl.DataFrame]:
        for start in self._rows[:: self._step]:
            rows = min(self._step, self._rows.stop - start)
            yield without_extensions(self._scan(self._stored).slice(start, rows).collect())

    def _batches(self) -> Iterator[pl.DataFrame]:
        coarser = Footer(self._path).in_microseconds(self._far) if self._far else None
        for batch in read_parquet(coarser.path if coarser else self._path, batch_size=self._step):
            table = Table.from_batches([batch])
            for place, (zone, marks) in enumerate(self._written):
                cells = table.column(place)
                if zone != cells.type.tz:
                    cells = cells.cast(DataType.timestamp(cells.type.time_unit or "ms", tz=zone))
                field = table.schema.field(place).with_type(cells.type).with_metadata(marks)
                table = table.set_column(place, field, cells)
            yield from_arrow(table)

    def _times_to_midnight(self, schema: Any, footer: Footer) -> list[int]:
        """The places of the columns that hold 24:00, which polars would read as a blank."""
        doubtful = [
            place
            for place, field in enumerate(schema or ())
            if DataType.is_time(field.type)
            and footer.may_reach(field.name, counts_a_day(field.type))
        ]
        batches = read_parquet(self._path, batch_size=2**16) if doubtful else ()
        return list({at for one in batches for at in doubtful if reaches_midnight(one.column(at))})

    def _with_texts(self, cells: pl.DataFrame) -> pl.DataFrame:
        names = [cells.columns[place] for place in self._texts]
        return cells.with_columns(texts_of(cells[n]).alias(n) for n in names) if names else cells

    def _empty(self, schema: Any) -> pl.DataFrame:
        if self._stored is not None:
            return without_extensions(pl.DataFrame(schema=self._stored))
        return from_arrow(Table.from_batches([], schema=with_microseconds(schema, self._far)))

    def _count_rows(self) -> int:
        if self._stored:
            return self._scan().select(pl.len()).collect().item()
        return sum(batch.num_rows for batch in read_parquet(self._path, batch_size=self._step))

    def _types_in_polars(self, schema: Any) -> dict[str, pl.DataType] | None:
        """None for a file that polars cannot read."""
        try:
            types = dict(self._scan().collect_schema())
        except pl.exceptions.PolarsError:  # a type newer than polars, such as a geometry
            if schema is None:
                raise
            return None
        for place, (name, dtype) in enumerate(types.items()):
            coarser = types | {name: pl.Datetime("us")}
            if dtype == pl.Datetime("ns") and self._is_cut_off(place, coarser):
                types[name] = pl.Datetime("us")
        return types

    def _is_cut_off(self, place: int, coarser: dict[str, pl.DataType]) -> bool:
        """Whether a column is INT96, and has dates that nanoseconds cannot reach, such as 9999."""
        try:  # only INT96 can be read in another unit
            self._scan(coarser).select(pl.nth(place)).head(1).collect()
        except pl.exceptions.SchemaError:
            return False
        farthest = pl.nth(place).to_physical().abs().max()
        return (self._scan(coarser).select(farthest).collect().item() or 0) >= _FARTHEST

    def _scan(self, types: dict[str, pl.DataType] | None = None) -> pl.LazyFrame:
        return pl.scan_parquet(self._path, glob=False, hive_partitioning=False, schema=types)


def _far_int96(schema: Any, footer: Footer) -> list[int]:
    """The places of the columns with dates that nanoseconds cannot reach, such as 9999."""
    if not (
        places := [at for at in footer.int96_places if schema.field(at).type.time_unit == "ns"]
    ):
        return []
    coarser = footer.in_microseconds(places)
    batches = read_parquet(coarser.path, batch_size=base.BLOCK_CELLS // len(schema) + 1)
    counts = ((at, one.column(at).cast(DataType.int64())) for one in batches for at in places)
    return sorted({at for at, own in counts if (pl.Series(own).abs() >= _FARTHEST).any()})


def _suits_polars(schema: Any) -> bool:
    return schema is None or (len(set(schema.names)) == len(schema) and all(map(is_native, schema)))


@contextmanager
def _explaining(what: str) -> Iterator[None]:
    """In the library's words, since we cannot tell damage from a feature that it lacks."""
    try:
        with containing_panics(what):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Arrow's reader raises nothing narrower
        raise InputError(f"{what}: {first_line(error)}") from None
