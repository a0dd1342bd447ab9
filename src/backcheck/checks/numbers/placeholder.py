"""A number that stands for "unknown"."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, lazy, require
from backcheck.regularities.habits import habit_rows
from backcheck.regularities.placeholders import CANDIDATES, CODES
from backcheck.table.schema.encoded import Bounds, EncodedTable

# Of the other values' range. Nearer is one of them, and further says no more.
_LEAST_GAP, _MOST_GAP = 0.05, 4.0
_LEAST_VALUES = 3  # different ones; fewer have no range to speak of
_COMMON_ZERO = 0.03  # a zero in more rows than this usually means none
_COMMON_CODE = 0.5  # and any other, a code that the table's owner relies on
_CONVENTION = 3  # columns


class Usual(NamedTuple):
    """Of the values that are not placeholders."""

    low: float
    high: float
    cells: int
    meant: tuple[float, ...]  # candidates that are too common to be gaps


class Placeholder(Part, tag="placeholder", frozen=True):
    """A number such as -99, 9999 or 1900 lies far outside the range of its column's other values.

        distance is -99, which looks like a placeholder; 1,900 other values are 0.4 to 212

    A code that many rows or three columns have may be the table's convention, and is odd. In over
    half the rows it is no finding.
    """

    usual: dict[str, Usual]  # by column
    spread: tuple[float, ...] = ()  # codes that many rows or several columns have, by convention

    def __post_init__(self) -> None:
        require(
            all(u.low < u.high and 0 < u.cells < 2**62 for u in self.usual.values()), "a bad range"
        )

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        usual, columns, habits = {}, Counter[float](), set[float]()
        for column, at in table.numbers.items():
            values, counts = table.tally(at)
            plain = values[~np.isin(values, CANDIDATES)]
            if len(plain) >= _LEAST_VALUES:
                low, high = plain[[0, -1]].tolist()
                inside = int(counts[(values >= low) & (values <= high)].sum())
                common = counts > np.where(values == 0, _COMMON_ZERO, _COMMON_CODE) * counts.sum()
                usual[column] = Usual(low, high, inside, tuple(values[common].tolist()))
                own = values[np.isin(values, CANDIDATES)].tolist()
                codes = {value for value in own if _is_suspect(value, usual[column])}
                columns.update(codes)
                habits |= codes.intersection(values[counts >= habit_rows(len(table))].tolist())
        spread = sorted(habits.union(code for code, n in columns.items() if n >= _CONVENTION))
        return cls(usual, tuple(spread)) if usual else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column, at, outside in table.outside(self._bounds):
            usual = self.usual[column]
            span = words.span(*words.widened(usual.low, usual.high))
            outside[outside] = np.isin(table.values[outside, at], CANDIDATES)
            for value, rows in table.by_value(at, outside):
                if _is_suspect(value, usual):
                    yield Suspects(
                        rows,
                        column,
                        cause=f"{column} is the placeholder {words.number(value)}",
                        reason=f"{column} is {words.number(value)}, which looks like a "
                        f"placeholder; {usual.cells:,} other values are {span}",
                        peers=usual.cells,
                        matches=usual.cells,
                        low=usual.low,
                        high=usual.high,
                        measures=_measures(value, usual),
                        sort="convention" if value in self.spread else "",
                        is_notable=value in CODES,
                    ).clear_if(value not in self.spread and _is_clear(value, usual))

    @lazy
    def _bounds(self) -> Bounds:
        return Bounds.of({column: _unsuspected(usual) for column, usual in self.usual.items()})


def _unsuspected(usual: Usual) -> tuple[float, float]:
    """The usual range, widened to just short of the nearest values that would be findings."""
    suspect = [value for value in CANDIDATES.tolist() if _is_suspect(value, usual)]
    low = max((value for value in suspect if value < usual.low), default=-math.inf)
    high = min((value for value in suspect if value > usual.high), default=math.inf)
    return math.nextafter(low, math.inf), math.nextafter(high, -math.inf)


def _is_suspect(value: float, usual: Usual) -> bool:
    return value not in usual.meant and (_gap(value, usual) > _LEAST_GAP or value < 0 <= usual.low)


def _is_clear(value: float, usual: Usual) -> bool:
    return value in CODES and (value < 0 <= usual.low or _gap(value, usual) >= 1)


def _gap(value: float, usual: Usual) -> float:
    return max(usual.low - value, value - usual.high) / (usual.high - usual.low)


def _measures(value: float, usual: Usual) -> dict[str, float]:
    return {
        "distance": math.log(min(max(_gap(value, usual), _LEAST_GAP), _MOST_GAP)),
        "is_code": value in CODES,
        "has_wrong_sign": value < 0 <= usual.low,
    }
