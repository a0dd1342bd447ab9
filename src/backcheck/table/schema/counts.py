"""Counting levels over a whole table, in bounded memory."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import polars as pl
from msgspec.structs import replace

from backcheck.kernels.threads import in_threads
from backcheck.parts import Floats
from backcheck.table.distinct import FactoredColumns
from backcheck.table.limits import MAX_LEVELS
from backcheck.table.parse.dates import WEEKDAYS
from backcheck.table.parse.values import tally
from backcheck.table.schema.column_readers import DateReader, level_texts, weekday_of
from backcheck.table.schema.columns import Column, Feature
from backcheck.table.schema.levels import rank_levels


class Counts:
    """Starts from the levels of a sample, and admits others up to a limit."""

    def __init__(self, columns: Sequence[Column], features: Sequence[Feature]) -> None:
        self.rows = 0
        self._tallies = {f.column: dict.fromkeys(f.levels, 0) for f in features if f.is_coded}
        self._columns = [column for column in columns if column.name in self._tallies]

    def add_rows(self, rows: FactoredColumns) -> None:
        self.rows += rows.rows
        named = zip(self._columns, in_threads(partial(_counted, rows), self._columns), strict=True)
        for column, counted in named:
            if len(known := self._tallies[column.name]) > MAX_LEVELS:
                counted = counted.filter(pl.col("text").is_in(list(known)))
            self._admit(column.name, counted.iter_rows())

    def add(self, other: "Counts") -> None:
        self.rows += other.rows
        for name, tallies in other._tallies.items():
            self._admit(name, tallies.items())

    def recounted(self, feature: Feature) -> Feature:
        if not feature.is_coded:
            return feature
        tallies = {text: count for text, count in self._tallies[feature.column].items() if count}
        levels, counts = rank_levels(tallies)
        return replace(feature, levels=levels, counts=counts)

    def _admit(self, name: str, counted: Iterable[tuple[str, int]]) -> None:
        tallies = self._tallies[name]
        for text, count in counted:
            if text in tallies or len(tallies) <= MAX_LEVELS:
                tallies[text] = tallies.get(text, 0) + count


def _counted(rows: FactoredColumns, column: Column) -> pl.DataFrame:
    own = rows[column.name]
    if column.kind != "date":
        return tally(level_texts(own.cells, column.padded), own.counts)
    seconds, _ = DateReader(column, [Feature(column.name, "moment")]).seconds(own.cells, own.counts)
    days = weekday_tallies(own.by_row(seconds))
    return pl.DataFrame({"text": days.keys(), "count": days.values()})


def weekday_tallies(seconds: Floats) -> dict[str, int]:
    known = seconds[~np.isnan(seconds)].astype(np.int64)
    counted = pl.Series("day", weekday_of(known))
    days = zip(counted.unique(maintain_order=True), counted.unique_counts(), strict=True)
    return {"": len(seconds) - len(known)} | {WEEKDAYS[day]: count for day, count in days}
