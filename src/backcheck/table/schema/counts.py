"""Counting levels over a whole table, in bounded memory."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from backcheck.parts import Floats
from backcheck.table.limits import MAX_LEVELS
from backcheck.table.names import workable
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

    def add_rows(self, frame: pl.DataFrame) -> None:
        self.rows += len(frame)
        for column in self._columns:
            name, cells = column.name, workable(frame[column.name])
            if column.kind == "date":
                reader = DateReader(column, [Feature(name, "moment")])
                self._admit(name, weekday_tallies(reader.seconds(cells)[0]).items())
                continue
            counted = tally(level_texts(cells, column.padded))
            if len(self._tallies[name]) > MAX_LEVELS:
                counted = counted.filter(pl.col("text").is_in(list(self._tallies[name])))
            self._admit(name, counted.iter_rows())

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


def weekday_tallies(seconds: Floats) -> dict[str, int]:
    known = seconds[~np.isnan(seconds)].astype(np.int64)
    counted = pl.Series("day", weekday_of(known))
    days = zip(counted.unique(maintain_order=True), counted.unique_counts(), strict=True)
    return {"": len(seconds) - len(known)} | {WEEKDAYS[day]: count for day, count in days}
