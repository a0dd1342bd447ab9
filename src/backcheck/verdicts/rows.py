"""Some of a table's rows with what a scan found in them, which is all that verdicts work on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.evidence.suspects import blamed_column
from backcheck.parts import Mask
from backcheck.table.parse.values import texts_of
from backcheck.table.sources.sampling import detached
from backcheck.verdicts.traits import plain_texts


class Rows(NamedTuple):
    rows: pl.Series  # ascending positions
    written: pl.DataFrame
    suspects: pl.DataFrame  # row, column, severity, cause

    @classmethod
    def of(cls, written: pl.DataFrame, first_row: int, entries: pl.DataFrame) -> "Rows":
        rows = pl.int_range(first_row, first_row + len(written), eager=True)
        suspects = entries.filter("notable").select("row", blamed_column(), "severity", "cause")
        return cls(rows, written, suspects)

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> "Rows":
        rows, written, suspects = zip(*parts, strict=True)
        return cls(pl.concat(rows), pl.concat(written, how="vertical_relaxed"), pl.concat(suspects))

    def only(self, wanted: Mask) -> "Rows":
        rows = self.rows.filter(wanted)
        suspects = self.suspects.filter(pl.col("row").is_in(rows.implode()))
        return Rows(rows, detached(self.written.filter(wanted)), detached(suspects))

    @property
    def texts(self) -> dict[str, pl.Series]:
        flat = (cells for cells in self.written if not cells.dtype.is_nested())
        return {cells.name: plain_texts(texts_of(cells)) for cells in flat}

    def values(self, cells: pl.DataFrame) -> pl.Series:
        """As written, for each `row` and `column` of `cells`."""
        at, values = self.rows.search_sorted(cells["row"]).to_numpy(), np.full(len(cells), None)
        named = set(cells["column"].unique())
        for column in (one for one in self.written if one.name in named):
            own = (cells["column"] == column.name).fill_null(False).to_numpy()
            values[own] = texts_of(column.alias("")[at[own]]).to_list()
        return pl.Series("value", values.tolist(), pl.String)
