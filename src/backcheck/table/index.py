"""A pandas index, which names each row: beside a frame, or in some columns of a Parquet file."""

from typing import Any, NamedTuple

import polars as pl

from backcheck.table.frames import as_frame, is_pandas
from backcheck.table.parse.values import texts_of


class Index(NamedTuple):
    columns: tuple[str, ...] = ()
    beside: pl.DataFrame | None = None  # a column for each level, and a row for each of the table's

    @classmethod
    def of(cls, table: Any) -> "Index | None":
        """None for one that only counts the rows."""
        if not is_pandas(table):
            return None
        import pandas as pd

        index = table.index
        if index.equals(pd.RangeIndex(len(index))):
            return None
        return cls(beside=as_frame(index.set_names([None] * index.nlevels).to_frame(index=False)))

    def labels(self, batch: pl.DataFrame, first_row: int, rows: pl.Series) -> pl.Series:
        """For these rows of the whole table, which lie in this batch."""
        beside = self.beside
        levels = batch[list(self.columns)][rows - first_row] if beside is None else beside[rows]
        texts = [texts_of(level).fill_null("") for level in levels]
        return pl.Series(map(", ".join, zip(*texts, strict=True)), dtype=pl.String)
