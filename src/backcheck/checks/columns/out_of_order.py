"""Two dates, or two numbers, in the wrong order or too far apart."""

import math
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import name_a_span
from backcheck.parts import Floats, Part, require
from backcheck.table.parse.dates import YEARS
from backcheck.table.schema.encoded import EncodedTable

_MOST_COLUMNS = 24  # of dates, and of numbers; every pair of them is compared
_SCREENED_ROWS = 2000
_LEAST_ROWS = 50
_MOST_BREACHES = 0.02
_BY_CHANCE = 0.2  # of rows would break the order if the two columns were unrelated
_FAR_SPANS = 5.0  # of the middle 98% of the times between two dates
# Rows that only just keep an order, for each that breaks it. Numbers often keep one only roughly.
_LEAST_EDGE = {"moment": 2.0, "number": 20.0}


class Order(NamedTuple):
    first: int  # features
    second: int
    by_day: bool  # one of two dates has no time of day
    kept: int  # rows that are in order
    filled: int
    edge: float  # the log of the rows that only just keep it, for each that breaks it
    usual_days: tuple[float, float] | None  # between two dates
    ranges: tuple[tuple[float, float], ...] = ()  # of each, in the rows that are in order

    @property
    def measures(self) -> dict[str, float]:
        return {
            "edge": min(self.edge, 5),
            "agreeing": agreeing(self.kept, self.filled, 6),
            "is_of_dates": self.usual_days is not None,
        }


class OutOfOrder(Part, tag="order", frozen=True):
    """A date or number comes before one that it follows in nearly every row.

        end is 2026-03-02, before start, 2026-03-09; in 1,995 of 2,000 rows with both it is not

    The order must have a sharp edge: two columns that merely tend one way are left alone. A breach
    is an error where the headers name two ends of one thing. The cell that lies outside its
    column's range is named, or else the sentence says both. A time between two such dates that is
    far longer than the others is odd.
    """

    features: int
    orders: tuple[Order, ...]

    def __post_init__(self) -> None:
        places = [at for order in self.orders for at in order[:2]]
        require(all(0 <= at < self.features for at in places), "an index is out of range")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        orders = []
        for role in _LEAST_EDGE:
            own = [at for at, feature in enumerate(table.features) if feature.role == role]
            own = [at for at in own if len(table.tally(at)[0]) > 10][:_MOST_COLUMNS]
            some = table.values[:_SCREENED_ROWS]
            for first, second in permutations(own, 2):
                if (
                    np.mean(some[:, second] + (role == "moment") < some[:, first])
                    <= 3 * _MOST_BREACHES
                ):
                    orders.append(_order(table, first, second))
        kept = tuple(filter(None, orders))
        return cls(len(table.features), kept) if kept else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        blamed = np.zeros(len(table), np.bool_)  # one wrong cell can break many orders
        for order in sorted(self.orders, key=lambda order: (not order.usual_days, -order.edge)) * (
            len(table.features) == self.features
        ):
            gaps = _gaps(table.values, *order[:3])
            for row in np.flatnonzero((gaps < 0) & ~blamed).tolist():
                yield _breach(table, row, order)
                blamed[row] = True
            if usual := order.usual_days:
                for row in np.flatnonzero(
                    (gaps > usual[1] + _FAR_SPANS * (usual[1] - usual[0] + 1)) & ~blamed
                ).tolist():
                    yield _long_gap(table, row, order, float(gaps[row]), usual)
                    blamed[row] = True


def _breach(table: EncodedTable, row: int, order: Order) -> Suspects:
    first, second = (table.features[at] for at in order[:2])
    earlier, later = (words.text(table.written(row, one.column)) for one in (first, second))
    before = "before" if first.role == "moment" else "below"
    outside = [
        not low <= table.values[row, at] <= high
        for at, (low, high) in zip(order[:2], order.ranges, strict=False)
    ]
    named, other = (first, second) if outside == [True, False] else (second, first)
    are_years = bool(order.ranges) and all(YEARS[0] <= end <= YEARS[1] for end in order.ranges[0])
    are_times = first.role == "moment" or are_years
    is_told = sum(outside) == 1
    return Suspects(
        [row],
        named.column,
        cause=f"{second.column} is {before} {first.column}",
        reason=f"{second.column} is {later}, {before} {first.column}, {earlier}"
        f"{', so one of the two is wrong' * (not is_told)}; "
        f"in {order.kept:,} of {order.filled:,} rows with both it is not",
        peers=order.filled,
        matches=order.kept,
        usual="are in order",
        role=named.role,
        relies_on=(other.column,),
        is_notable=order.usual_days is not None,
        measures=order.measures | {"is_alone_outside": is_told},
    ).clear_if(name_a_span(first.column, second.column, are_times))


def _long_gap(
    table: EncodedTable, row: int, order: Order, days: float, usual: tuple[float, float]
) -> Suspects:
    first, second = (table.features[at].column for at in order[:2])
    unit, size = ("days", 1) if usual[1] >= 2 else ("minutes", 1440)
    span = words.span(*words.widened(*(words.rounded(size * end) for end in usual)))
    return Suspects(
        [row],
        second,
        cause=f"{second} is long after {first}",
        reason=f"{second} is {words.number(words.rounded(size * days, 4))} {unit} after {first}; "
        f"in at least 98% of {order.filled:,} rows with both it is {span}",
        role="moment",
        relies_on=(first,),
        sort="long gap",
        is_notable=True,
    )


def _gaps(values: Floats, first: int, second: int, by_day: bool) -> Floats:
    with np.errstate(all="ignore"):
        if by_day:
            return np.floor(values[:, second]) - np.floor(values[:, first])
        return values[:, second] - values[:, first]


def _order(table: EncodedTable, first: int, second: int) -> Order | None:
    role, pair = table.features[first].role, (first, second)
    by_day = role == "moment" and any(np.mean(table.tally(at)[0] % 1 == 0) > 0.9 for at in pair)
    gaps = _gaps(table.values, first, second, by_day)
    both = np.isfinite(gaps)
    in_order = both & (gaps >= 0)
    gaps = np.sort(gaps[both])
    breaches = int(gaps.searchsorted(0))
    if len(gaps) < _LEAST_ROWS or breaches > _MOST_BREACHES * len(gaps) or np.mean(gaps == 0) > 0.9:
        return None
    lower, upper = table.values[both, first], np.sort(table.values[both, second])
    if upper.searchsorted(lower).mean() < _BY_CHANCE * len(gaps):
        return None
    # Where the gaps only taper off towards zero, those just below it are part of the same tail.
    reach = -np.median(gaps[:breaches]) if breaches else np.median(gaps) / 2
    near = int(gaps.searchsorted(reach, "right")) - breaches
    if (edge := (near + 1) / (breaches + 1)) < _LEAST_EDGE[role]:
        return None
    low, high = gaps[len(gaps) // 100], gaps[-1 - len(gaps) // 100]
    usual = (float(low), float(high)) if role == "moment" else None
    kept = table.values[:, pair][in_order]
    ranges = tuple(zip(kept.min(axis=0).tolist(), kept.max(axis=0).tolist(), strict=True))
    return Order(first, second, bool(by_day), len(kept), len(gaps), math.log(edge), usual, ranges)
