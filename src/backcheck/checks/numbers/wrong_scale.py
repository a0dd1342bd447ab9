"""Numbers in another unit, or with a lost decimal point or a wrong sign."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import ODD_AT_MOST, Suspects
from backcheck.knowledge.quantities import names_coordinate
from backcheck.parts import Floats, Ints, Mask, Part, lazy, require
from backcheck.regularities.groups import is_set_apart
from backcheck.table.names import header_words
from backcheck.table.schema.encoded import Bounds, EncodedTable

_LEAST_ROWS, _LEAST_VALUES = 30, 8  # fewer have no range to speak of
_MOST_SHARE = 0.3  # with more, nothing says which of the two groups is the right one
_MOST_NEGATIVE = 0.02  # with more, they are refunds or losses
_LEAST_GAP = 0.5  # in powers of ten
_NEAR_ZERO = 0.25  # of the median
_FAR_OFF = 6.0  # standard errors; values that miss a power of ten by more are in no other unit
_MOST_POWER = 12  # no unit lies further from another
_NARROW = 0.16  # of the logs: two values in three lie within a factor of 1.45 of the median
_NO_AMOUNT = 0.04  # and within a tenth, as heights do. Amounts vary more, and have refunds
_SLACK = 1.3  # a ratio, since the values that slipped are missing from the range
_FEW = math.log(4)  # different values
_MOST_GAP = 2.5  # nats, or twelve spreads; further is no surer, and may be a placeholder


class Usual(NamedTuple):
    """Of a column's right values."""

    low: float
    high: float
    cells: int
    middle: float  # of their logs to the base 10
    spread: float
    reaches_zero: bool  # as a scaled column does, where tiny values belong
    seen: tuple[
        float, float, float
    ]  # of all the fitted values: the least, the least above 0, the most


class Slip(NamedTuple):
    column: str
    factor: float
    low: float  # of the right values
    high: float
    cells: int
    measures: dict[str, float]
    slipped: int = 0


class WrongScale(Part, tag="scale", frozen=True):
    """Some numbers stand far apart, and would fit in if divided by 10, 100, 1,000 or -1.

        weight is 72400, which looks 1000 times too large; 1,900 other values are 48.1 to 103

    It is found in up to 30% of a column. A group that another column explains, as a product does
    its price, is no slip, and neither is one whose distance is no power of ten.
    """

    slips: tuple[Slip, ...]  # among the fitted rows
    usual: dict[str, Usual]  # by column, for values that are beyond all of those

    def __post_init__(self) -> None:
        ranges: list[Slip | Usual] = [*self.slips, *self.usual.values()]
        require(all(0 < one.low <= one.high for one in ranges), "a bad range")
        require(all(one.factor for one in self.slips), "a bad scale")
        require(
            all(one.spread > 0 and abs(one.middle) < 300 for one in self.usual.values()),
            "a bad spread",
        )

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        found = {column: _usual(*table.tally(at)) for column, at in table.numbers.items()}
        usual = {column: one for column, one in found.items() if one}
        slips = [
            slip
            for column, one in usual.items()
            for slip in _slips(column, one, *table.tally(table.numbers[column]))
            if not _is_explained(table, slip)
        ]
        return cls(tuple(slips), usual) if usual else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for slip in self.slips:
            if (at := table.numbers.get(slip.column)) is not None:
                for value, rows in table.by_value(at, _holds(slip, table.values[:, at])):
                    yield _report(slip, value, rows)
        for column, at, outside in table.outside(self._bounds):
            known = [slip for slip in self.slips if slip.column == column]
            for value, rows in table.by_value(at, outside & (table.values[:, at] != 0)):
                one = np.array([value])
                for slip in _slips(column, self.usual[column], one, np.ones(1, np.int64)):
                    if _holds(slip, one)[0] and not any(_holds(other, one)[0] for other in known):
                        yield _report(
                            slip._replace(measures=slip.measures | {"is_new": True}), value, rows
                        )

    @lazy
    def _bounds(self) -> Bounds:
        """Past these, a value is cut off from every fitted one."""
        ends = {}
        for column, usual in self.usual.items():
            least, above_zero, most = usual.seen
            ends[column] = (
                -math.inf if least < 0 else above_zero / 10**_LEAST_GAP,
                most * 10**_LEAST_GAP,
            )
        return Bounds.of(ends)


def _report(slip: Slip, value: float, rows: Ints) -> Suspects:
    size = words.number(words.rounded(max(slip.factor, 1 / slip.factor), 3))
    how = (
        "negative"
        if slip.factor < 0
        else f"{size} times too {'large' if slip.factor > 1 else 'small'}"
    )
    is_back = slip.low / _SLACK <= value / slip.factor <= slip.high * _SLACK
    # A tenfold can be true. So can a year before Christ, and a lone 1 among larger counts.
    is_gross = not 0.05 < slip.factor < 50 and "year" not in header_words(slip.column)
    is_round = float(f"{value:.0e}") == value
    is_gross &= not (0 < slip.factor < 1 and is_round and slip.measures.get("variety", 0) < _FEW)
    return Suspects(
        rows,
        slip.column,
        cause=f"{slip.column} is {how}",
        reason=lambda: (
            f"{slip.column} is {words.number(value)}, which looks "
            f"{how if slip.factor > 0 else 'like a wrong sign'}; "
            f"{slip.cells:,} other values are {words.span(*words.widened(slip.low, slip.high))}"
        ),
        measures=slip.measures
        | {
            "narrowness": -math.log(max(math.log10(slip.high / slip.low), 0.1)),
            "is_back_in_range": is_back,
            "is_coordinate": names_coordinate(slip.column),
        },
        sort="sign" if slip.factor < 0 else "gross" if is_gross else "slight",
        expected=words.number(words.rounded(value / slip.factor, 10)),
        peers=slip.cells,
        matches=slip.cells,
        alike=slip.slipped,
        low=slip.low,
        high=slip.high,
        is_notable=is_back and is_gross,
        ceiling=1.0 if is_gross else ODD_AT_MOST,
    ).clear_if(is_back and is_gross and bool(slip.measures.get("is_narrow")))


def _holds(slip: Slip, values: Floats) -> Mask:
    with np.errstate(over="ignore"):
        mended = values / slip.factor
    is_apart = (values < slip.low / 2) | (values > slip.high * 2)
    return is_apart & (mended >= slip.low / 2) & (mended <= slip.high * 2)


def _is_positive(values: Floats) -> Mask:
    return (values > 1e-300) & (values < 1e300)


def _usual(values: Floats, counts: Ints) -> Usual | None:
    """The largest group of positive values that no wide gap divides."""
    own, rows = values[_is_positive(values)], counts[_is_positive(values)]
    if rows.sum() < _LEAST_ROWS:
        return None
    groups = np.split(np.arange(len(own)), np.flatnonzero(np.diff(np.log10(own)) > _LEAST_GAP) + 1)
    group = max(groups, key=lambda group: rows[group].sum())
    logs = np.repeat(np.log10(own[group]), rows[group])
    if len(logs) < (1 - _MOST_SHARE) * rows.sum() or len(np.unique(logs)) < _LEAST_VALUES:
        return None
    (low, high), middle = own[group[[0, -1]]].tolist(), float(np.median(logs))
    reaches_zero = bool(values[0] <= 0 and low < _NEAR_ZERO * 10**middle)
    seen = float(values[0]), float(own[0]), float(own[-1])
    return Usual(low, high, len(logs), middle, float(logs.std()), reaches_zero, seen)


def _slips(column: str, usual: Usual, values: Floats, counts: Ints) -> Iterator[Slip]:
    right, ends = (usual.low, usual.high, usual.cells), np.log10([usual.low, usual.high])
    for is_apart in ((values < usual.low) & (not usual.reaches_zero), values > usual.high):
        is_apart &= _is_positive(values)
        side = np.repeat(np.log10(values[is_apart]), counts[is_apart])
        if (
            len(side)
            and 0
            < abs(power := round(shift := float(np.median(side)) - usual.middle))
            <= _MOST_POWER
        ):
            # The median of a few values is uncertain, and that of many must hit a power of ten.
            miss = abs(shift - power) / (1.25 * usual.spread / math.sqrt(len(side)) + 0.03)
            measures = {
                "gap": min(
                    math.log(np.abs(side[[0, -1]][:, None] - ends).min() / usual.spread), _MOST_GAP
                ),
                "on_a_power": -(miss**2) / 4,
                "variety": math.log(min(is_apart.sum(), 20)),  # one value that repeats is a level
                "seldom": math.log(is_apart.sum() / len(side)),
                "is_narrow": float(usual.spread <= _NARROW),
            }
            if miss < _FAR_OFF:
                yield Slip(column, 10.0**power, *right, measures, len(side))
    negative = int(counts[values < 0].sum())
    if 0 < negative <= max(_MOST_NEGATIVE * usual.cells, 1) and usual.spread < 1:
        # Values that reach down to zero may well cross it.
        clearance = math.log(max(usual.low / 10**usual.middle, 0.01) * 5)
        yield Slip(
            column,
            -1.0,
            *right,
            {"clearance": clearance, "is_narrow": float(usual.spread <= _NO_AMOUNT)},
            negative,
        )


def _is_explained(table: EncodedTable, slip: Slip) -> bool:
    own = table.numbers[slip.column]
    group = _holds(slip, table.values[:, own])
    return not group.any() or is_set_apart(table, own, group, by_size=True)
