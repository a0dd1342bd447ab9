"""A year that lies far from the others."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, lazy
from backcheck.table.parse.dates import YEARS, are_years
from backcheck.table.schema.encoded import Bounds, EncodedTable

_LEAST_GAP = 50  # years with no value at all; an old building or book can lie nearly as far out
_EARLIEST = 1400  # a table of recent years seldom reaches further back than printing
_RECENT = 1850
_LONGEST_TERM = 100  # years, of a bond or a lease


class Years(NamedTuple):
    low: float
    high: float
    cells: int


class YearSlip(Part, tag="year", frozen=True):
    """In a column of years, one is cut off from the rest by more than their span, and 50 years.

        built is 2207; 2,770 other values are years from 1895 to 2010

    A column is one of years by its values, whatever its name.
    """

    columns: dict[str, Years]

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        columns = {}
        for column, at in table.numbers.items():
            values, counts = table.tally(at)
            if are_years(values, counts):
                ends = np.flatnonzero(np.diff(values) > _LEAST_GAP) + 1
                own = max(np.split(np.arange(len(values)), ends), key=lambda own: counts[own].sum())
                columns[column] = Years(
                    float(values[own[0]]), float(values[own[-1]]), int(counts[own].sum())
                )
        return cls(columns) if columns else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column, at, outside in table.outside(self._bounds):
            low, high, cells = self.columns[column]
            for year, rows in table.by_value(at, outside):
                yield Suspects(
                    rows,
                    column,
                    cause=f"{column} is a far-off year",
                    reason=f"{column} is {words.number(year)}; "
                    f"{cells:,} other values are years from {words.span(low, high)}",
                    peers=cells,
                    matches=cells,
                    low=low,
                    high=high,
                    is_notable=True,
                    measures={
                        "is_no_year": not _EARLIEST <= year <= YEARS[1],
                        "is_among_recent": low >= _RECENT and year > 0,  # below are codes, or BC
                    },
                ).clear_if(year > max(YEARS[1], high + _LONGEST_TERM))

    @lazy
    def _bounds(self) -> Bounds:
        reach = {c: max(one.high - one.low, _LEAST_GAP) for c, one in self.columns.items()}
        ends = {c: (one.low - reach[c], one.high + reach[c]) for c, one in self.columns.items()}
        return Bounds.of(ends)
