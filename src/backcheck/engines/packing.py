"""A batch in little memory, so that a table of some millions of rows is read only once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.kernels.threads import in_threads
from backcheck.table.distinct import MANY_ROWS, Factored, FactoredColumns
from backcheck.table.sources.batches import Batch

_BYTES_PER_CELL = 16  # what polars spends on a text cell, apart from long text
_NO_CELLS = FactoredColumns(pl.DataFrame())


class Packed(NamedTuple):
    batch: Batch  # with no cells, if there are `columns`
    columns: dict[str, Factored]
    size: int  # in bytes

    @classmethod
    def of(cls, batch: Batch) -> "Packed":
        if len(batch) < MANY_ROWS or batch.for_model is not batch.columns:
            return cls(batch, {}, sum(map(_size, batch.written)))
        names = batch.columns.names
        columns = in_threads(lambda name: _compact(batch.columns[name]), names)
        size = sum(
            _size(cells) + (0 if codes is None else codes.nbytes) for cells, codes in columns
        )
        bare = replace(batch, columns=_NO_CELLS, for_model=_NO_CELLS)
        return cls(
            bare, dict(zip(names, columns, strict=True)), size + batch.lines.to_numpy().nbytes
        )

    def unpacked(self) -> Batch:
        """Its frame is put together only if it is asked for, and is not kept here."""
        if not self.columns:
            return self.batch
        columns = FactoredColumns(self.columns)
        return replace(self.batch, columns=columns, for_model=columns)


def _compact(column: Factored) -> Factored:
    if column.codes is None:
        return column
    # A copy, or its text would keep the whole batch's text in memory.
    return Factored(column.cells + "", column.codes.astype(np.min_scalar_type(len(column.cells))))


def _size(cells: pl.Series) -> int:
    return int(cells.estimated_size()) + _BYTES_PER_CELL * len(cells)
