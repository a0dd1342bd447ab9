"""A batch in little memory, so that a table of some millions of rows is read only once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.table.distinct import MANY_ROWS, Factored, FactoredColumns
from backcheck.table.sources.batches import Batch

_BYTES_PER_CELL = 16  # what polars spends on a text cell, apart from long text


class Packed(NamedTuple):
    batch: Batch  # without its cells, if there are `columns`
    columns: dict[str, Factored]
    size: int  # in bytes

    @classmethod
    def of(cls, batch: Batch) -> "Packed":
        if len(batch) < MANY_ROWS or batch.table is not batch.written:
            return cls(batch, {}, sum(map(_size, batch.written)))
        columns = {name: _compact(batch.columns[name]) for name in batch.written.columns}
        size = sum(
            _size(cells) + (0 if codes is None else codes.nbytes)
            for cells, codes in columns.values()
        )
        bare = replace(batch, written=pl.DataFrame(), table=pl.DataFrame())
        return cls(bare, columns, size + int(batch.lines.estimated_size()))

    def only(self, names: Sequence[str]) -> pl.DataFrame:
        written = self.batch.written
        return pl.DataFrame(
            {n: self.columns[n].column() if self.columns else written.get_column(n) for n in names}
        )

    def unpacked(self) -> Batch:
        if not self.columns:
            return self.batch
        frame = self.only(list(self.columns))
        batch = replace(self.batch, written=frame, table=frame)
        vars(batch)["columns"] = FactoredColumns(frame, self.columns)
        return batch


def _compact(column: Factored) -> Factored:
    if column.codes is None:
        return column
    # A copy, or its text would keep the whole batch's text in memory.
    return Factored(column.cells + "", column.codes.astype(np.min_scalar_type(len(column.cells))))


def _size(cells: pl.Series) -> int:
    return int(cells.estimated_size()) + _BYTES_PER_CELL * len(cells)
