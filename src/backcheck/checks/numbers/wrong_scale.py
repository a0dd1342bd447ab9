"""Numbers in another unit, or with a lost decimal point or a wrong sign."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Mask, Part, require
from backcheck.table.schema.encoded import EncodedTable

_LEAST_ROWS, _LEAST_VALUES = 30, 8  # fewer have no range to speak of
_MOST_SHARE = 0.3  # with more, nothing says which of the two groups is the right one
_MOST_NEGATIVE = 0.02  # with more, they are refunds or losses
_LEAST_GAP = 0.5  # in powers of ten
_MOST_RIVALS = 200  # other columns that are asked whether they explain a group
_EXPLAINED = 0.7  # of the group's rows

# These were chosen on the development tables of the benchmark of cells.
_DOUBT = 1.0
_SIGN_ODDS = 1.0
_NEAR_ZERO = 0.25  # of the median


class Slip(NamedTuple):
    column: str
    factor: float
    low: float  # of the right values
    high: float
    cells: int
    log_odds: float


class WrongScale(Part, tag="scale", frozen=True):
    """Some numbers stand far apart, and would fit in if divided by 10, 100, 1,000 or -1.

        weight is 72400, which looks 1000 times too large; 1,900 other values are 48.1 to 103

    It is found in up to 30% of a column. A group that another column explains, as a product does
    its price, is no slip, and neither is one whose distance is no power of ten.
    """

    slips: tuple[Slip, ...]

    def __post_init__(self) -> None:
        require(
            all(slip.factor and 0 < slip.low <= slip.high for slip in self.slips), "a bad scale"
        )

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        slips = [
            slip
            for column, at in table.numbers.items()
            for slip in _slips(column, *table.tally(at))
            if not _is_explained(table, at, _holds(slip, table.values[:, at]))
        ]
        return cls(tuple(slips)) if slips else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for slip in self.slips:
            if (at := table.numbers.get(column := slip.column)) is None:
                continue
            size = words.number(words.rounded(max(slip.factor, 1 / slip.factor), 3))
            how = (
                "negative"
                if slip.factor < 0
                else f"{size} times too {'large' if slip.factor > 1 else 'small'}"
            )
            looks = how if slip.factor > 0 else "like a wrong sign"
            usual = words.span(*words.widened(slip.low, slip.high))
            for value, rows in table.by_value(at, _holds(slip, table.values[:, at])):
                yield Suspects(
                    rows,
                    column,
                    cause=f"{column} is {how}",
                    reason=f"{column} is {words.number(value)}, which looks {looks}; "
                    f"{slip.cells:,} other values are {usual}",
                    expected=words.number(words.rounded(value / slip.factor, 10)),
                    peers=slip.cells,
                    matches=slip.cells,
                    low=slip.low,
                    high=slip.high,
                    log_odds=slip.log_odds,
                )


def _holds(slip: Slip, values: Floats) -> Mask:
    with np.errstate(over="ignore"):
        mended = values / slip.factor
    is_apart = (values < slip.low / 2) | (values > slip.high * 2)
    return is_apart & (mended >= slip.low / 2) & (mended <= slip.high * 2)


def _slips(column: str, values: Floats, counts: np.ndarray) -> Iterator[Slip]:
    positive = (values > 1e-300) & (values < 1e300)
    if counts[positive].sum() < _LEAST_ROWS or positive.sum() < _LEAST_VALUES:
        return
    logs = np.repeat(np.log10(values[positive]), counts[positive])
    groups = np.split(logs, np.flatnonzero(np.diff(logs) > _LEAST_GAP) + 1)
    usual = max(groups, key=len)
    if len(usual) < (1 - _MOST_SHARE) * len(logs) or len(np.unique(usual)) < _LEAST_VALUES:
        return
    inside = values[positive][
        counts[positive].cumsum().searchsorted(logs.searchsorted(usual[[0, -1]]), "right")
    ]
    right = float(inside[0]), float(inside[1]), len(usual)
    middle, spread = float(np.median(usual)), float(usual.std())
    # In a column that runs down to zero or through it, as a scaled one does, tiny values belong.
    reaches_zero = values[0] <= 0 and right[0] < _NEAR_ZERO * 10**middle
    for side in (logs[(logs < usual[0]) & (not reaches_zero)], logs[logs > usual[-1]]):
        if not len(side) or abs(power := round(shift := float(np.median(side)) - middle)) > 290:
            continue
        # The median of a few values is uncertain, and that of many must hit a power of ten.
        miss = abs(shift - power) / (1.25 * spread / math.sqrt(len(side)) + 0.03)
        gap = min(abs(side[[0, -1]][:, None] - usual[[0, -1]]).ravel())
        variety = min(len(np.unique(side)), 20)  # one value that repeats is a level of its own
        odds = 2 * math.log(gap / spread) - min(miss**2 / 4, 9) + math.log(variety) - _DOUBT
        if power:
            yield Slip(column, 10.0**power, *right, min(odds - 1.5, 6.0))
    negative = counts[values < 0].sum()
    if 0 < negative <= max(_MOST_NEGATIVE * len(logs), 1) and spread < 1:
        # Values that reach down to zero may well cross it.
        clearance = math.log(max(right[0] / 10**middle, 0.01) * 5)
        yield Slip(column, -1.0, *right, _SIGN_ODDS + 1.5 * clearance)


def _is_explained(table: EncodedTable, own: int, group: Mask) -> bool:
    """Whether another column sets the same rows apart, by its levels or by its size."""
    if not group.any():
        return True
    for at, feature in enumerate(table.features[:_MOST_RIVALS]):
        if at == own:
            continue
        values = np.nan_to_num(table.values[:, at], nan=-np.inf)
        if feature.is_coded:
            codes = values.astype(np.int64) + 1
            theirs, sizes = np.bincount(codes, group)[codes], np.bincount(codes)[codes]
            apart = ((theirs >= sizes / 2) & (sizes > 1))[group].mean()
        else:
            low, high = np.quantile(values[~group], [0.02, 0.98], method="nearest")
            apart = max((values[group] < low).mean(), (values[group] > high).mean())
        if apart >= _EXPLAINED:
            return True
    return False
