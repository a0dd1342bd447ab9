"""A number that the quantity in its header cannot have."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.quantities import PERCENTAGE, is_as_named, range_of
from backcheck.parts import Ints, Part, lazy, require
from backcheck.regularities.placeholders import CANDIDATES
from backcheck.table.schema.encoded import Bounds, EncodedTable

_LEAST_ROWS = 20
_WITHIN = 0.9  # with fewer, the header means something else
_FAR = 5.0  # times the range, with nothing in between
_ROUNDING = 0.01  # of the range


class Limits(NamedTuple):
    called: str
    low: float
    high: float
    is_strict: bool
    within: int
    filled: int
    is_alone: bool  # no value lies just outside, as where a percentage may well pass 100


class Impossible(Part, tag="impossible", frozen=True):
    """A latitude, longitude, percentage, probability, month, hour, age or pH is out of bounds.

    latitude is -105.5, and a latitude is -90 to 90, as 430 of 431 values are
    """

    columns: dict[str, Limits]

    def __post_init__(self) -> None:
        for one in self.columns.values():
            require(0 < one.within <= one.filled < 2**62 and one.low < one.high, "a bad range")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        columns = {}
        for column, at in table.numbers.items():
            values, counts = table.tally(at)
            if (known := range_of(column)) and is_as_named(column, values, table.numbers):
                beyond = abs(2 * values - known.low - known.high) / (known.high - known.low)
                within, filled = int(counts[beyond <= 1].sum()), int(counts.sum())
                if within >= max(_WITHIN * filled, _LEAST_ROWS):
                    is_alone = not ((beyond > 1) & (beyond < 2 * _FAR)).any()
                    columns[column] = Limits(*known, within, filled, is_alone)
        return cls(columns) if columns else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column, at, outside in table.outside(self._bounds):
            for value, rows in table.by_value(at, outside):
                if value not in CANDIDATES:
                    yield _report(column, value, rows, self.columns[column])

    @lazy
    def _bounds(self) -> Bounds:
        spare = {c: _ROUNDING * (one.high - one.low) for c, one in self.columns.items()}
        ends = {c: (one.low - spare[c], one.high + spare[c]) for c, one in self.columns.items()}
        return Bounds.of(ends)


def _report(column: str, value: float, rows: Ints, limits: Limits) -> Suspects:
    span = words.span(limits.low, limits.high)
    is_far = max(limits.low - value, value - limits.high) >= _FAR * (limits.high - limits.low)
    return Suspects(
        rows,
        column,
        cause=f"{column} cannot be {limits.called}",
        reason=f"{column} is {words.number(value)}, and {limits.called} is {span}, as "
        f"{limits.within:,} of {limits.filled:,} values are",
        peers=limits.filled,
        matches=limits.within,
        low=limits.low,
        high=limits.high,
        is_notable=True,
    ).clear_if(
        limits.is_strict or (is_far and limits.is_alone and limits.called == PERCENTAGE.called)
    )
