"""What is odd about a cell by itself: a rare or new level, a blank, stray text, a far-off date."""

from collections.abc import Sequence

import numpy as np

from backcheck.detect.peers.grid import Bins, Grid
from backcheck.parts import Floats, Ints, Mask, Part, require, require_array
from backcheck.table.cells import NEW_CODE, Cells, State

SURELY_WRONG = 16.0  # in nats, as every surprise is

_WRONG_STATES = np.isin(list(State), [State.STRAY, State.VARIANT])
_RARITY_WEIGHT = 0.75  # honest rare levels outnumber wrong ones
_CLIFF_WEIGHT = 1.3
_GENTLE_RISE = 1.1  # a threefold step between counts is no cliff
_SLIP_SHARE = 0.02
_SLIP_SPANS = 2.0
_SLIP_DAYS = 15 * 365.25


class Rarity(Part, frozen=True):
    """A category's run of surprises is for a new level and then each code.

    A number's run is for each bin. Outside its limits a value is surely wrong.
    """

    starts: Ints
    surprises: Floats
    limits: Floats  # lowest and highest sane value of each feature

    def __post_init__(self) -> None:
        require_array(self.limits, np.float64, 2, None)
        require_array(self.starts, np.int64, self.limits.shape[1] + 1)
        require_array(self.surprises, np.float64, int(self.starts[-1]))
        require(self.starts[0] == 0 and np.all(np.diff(self.starts) >= 2), "bad runs")

    @classmethod
    def fit(cls, cells: Cells, level_counts: Sequence[Ints], grid: Grid, bins: Bins) -> "Rarity":
        runs, limits = [], []
        for index, feature in enumerate(cells.features):
            if feature.is_coded:
                overflows = bool((cells.values[:, index] == NEW_CODE).any())
                runs.append(_level_surprises(level_counts[index], overflows))
            else:
                runs.append(_bin_surprises(grid, index, bins[:, index]))
            limits.append(_limits(cells.values[:, index], feature.role))
        return cls(np.cumsum([0, *map(len, runs)]), np.concatenate(runs), np.array(limits).T.copy())

    def judge(self, values: Floats, states: np.ndarray, bins: Bins, coded: Mask) -> Floats:
        places = np.where(coded, values + 1, bins).astype(np.int64)
        surprises = self.surprises.take(places + self.starts[:-1], mode="clip")
        low, high = self.limits
        wrong = (values < low) | (values > high) | _WRONG_STATES.take(states)
        surprises[wrong] = SURELY_WRONG
        return surprises

    def commonest(self, feature: int) -> int:
        """The code of a category's least surprising level."""
        return int(self.surprises[self.starts[feature] + 1 : self.starts[feature + 1]].argmin())


def _level_surprises(counts: Ints, overflows: bool = False) -> Floats:
    """Log odds of error for a new level and then each level, if errors fall evenly on levels."""
    rows = max(int(counts.sum()), 1)
    ascending = np.sort(counts[counts > 0])
    shares = ascending / rows
    typical = np.sqrt(np.exp(shares @ np.log(shares)) / max(len(shares), 1))
    # Where many levels occur once, the next new one is less of a surprise.
    unseen = np.clip(np.count_nonzero(counts == 1) / 20, 0.2, 0.9)
    if overflows and len(ascending):  # the column has more levels than are kept
        unseen = ascending[0]
    sizes = np.maximum(np.append(0, counts), unseen)
    odds = np.log(0.5 + 0.5 * typical * rows / sizes)
    return _RARITY_WEIGHT * odds + _cliffs(np.append(unseen, ascending), sizes)


def _cliffs(ascending: Floats, sizes: Floats) -> Floats:
    """The steepest rise in counts above each size. A long tail has none, and typing slips do."""
    rises = _CLIFF_WEIGHT * np.maximum(np.diff(np.log(ascending)) - _GENTLE_RISE, 0)
    rises[np.cumsum(ascending[:-1]) > _SLIP_SHARE * ascending.sum() + 2] = 0
    steepest = np.maximum.accumulate(np.append(rises, 0)[::-1])[::-1]
    return steepest[ascending.searchsorted(sizes)]


def _bin_surprises(grid: Grid, feature: int, bins: Bins) -> Floats:
    classes = np.zeros(grid.widths[feature], np.int64)
    named = np.append(0, grid.spikes(feature))
    classes[named] = np.arange(1, len(named) + 1)
    return _level_surprises(np.bincount(classes[bins], minlength=len(named) + 1))[classes + 1]


def _limits(values: Floats, role: str) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    if role == "moment" and len(finite):
        low, high = np.quantile(finite, [0.05, 0.95])
        reach = max(_SLIP_SPANS * (high - low), _SLIP_DAYS)
        return low - reach, high + reach
    if np.isinf(values).mean() > 0.02:
        return -np.inf, np.inf
    return -np.finfo(np.float64).max, np.finfo(np.float64).max
