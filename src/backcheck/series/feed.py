"""The times of a table's rows, as the checks on a feed count them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from backcheck.parts import Floats, Ints
from backcheck.regularities.readings import days_in
from backcheck.table.schema.encoded import EncodedTable

_LEAST_ROWS = 50
_LEAST_A_DAY = 3  # rows; dates of birth and the like are spread far more thinly
_MINUTES = 1440  # a day; counting by minutes bounds a summary whatever the number of rows


class Tally(NamedTuple):
    times: Floats  # in days, ascending: the first in each minute that has a row
    lasts: Floats  # and the last
    counts: Ints

    @classmethod
    def of(cls, table: EncodedTable, column: str) -> "Tally":
        times = days_in(table, column)[0]
        times = times[np.isfinite(times)]
        return cls.merged([cls(times, times, np.ones(len(times), np.int64))])

    @classmethod
    def merged(cls, parts: Sequence["Tally"]) -> "Tally":
        times, lasts, counts = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(times, kind="stable")
        starts = np.flatnonzero(np.diff(np.floor(times[order] * _MINUTES + 1e-6), prepend=-np.inf))
        sums = np.maximum.reduceat(lasts[order], starts), np.add.reduceat(counts[order], starts)
        return cls(times[order][starts], *sums)

    def by_day(self) -> tuple[Floats, Floats]:
        """The days that have rows, and their counts."""
        days, places = np.unique(np.floor(self.times), return_inverse=True)
        return days, np.bincount(places, self.counts, len(days)).astype(np.float64)


def feed_of(table: EncodedTable) -> tuple[str, Tally] | None:
    """The first column of dates that says when a row came about: it is filled, and dense."""
    for column in table.columns:
        own = table.features_of[column.name]
        if own and table.features[own[-1]].role == "moment":
            tally = Tally.of(table, column.name)
            is_filled = tally.counts.sum() >= max(0.95 * len(table), _LEAST_ROWS)
            if is_filled and np.median(tally.by_day()[1]) * table.fitted_rows >= _LEAST_A_DAY * len(
                table
            ):
                return column.name, tally
    return None
