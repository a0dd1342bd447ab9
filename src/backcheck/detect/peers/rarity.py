"""What is odd about a cell by itself: a rare or new level, a blank, an infinity."""

from collections.abc import Sequence

import numpy as np

from backcheck.detect.peers.grid import Bins, Grid, class_by_bin
from backcheck.parts import Floats, Ints, Mask, Part, require, require_array
from backcheck.table.schema.encoded import NEW_CODE, EncodedTable

_RARITY_WEIGHT = 0.75  # honest rare levels outnumber wrong ones
_CLIFF_WEIGHT = 1.3  # above 1, since a cliff in counts is better evidence than rarity alone
_GENTLE_RISE = 1.1  # a threefold step between counts is no cliff
_SLIP_SHARE = 0.02  # levels that fill more rows than this together are a tail, and not slips
_USUAL_INFINITIES = 0.02  # a column with more than this share uses infinity as a value


class Rarity(Part, tag="rarity", frozen=True):
    """A category's run of surprises is for a new level and then each code.

    A number's run is for each bin.
    """

    starts: Ints
    surprises: Floats
    finite: Mask  # by feature: whether an infinity in it is surely wrong

    def __post_init__(self) -> None:
        require_array(self.finite, np.bool_, None)
        require_array(self.starts, np.int64, len(self.finite) + 1)
        require_array(self.surprises, np.float64, int(self.starts[-1]))
        require(self.starts[0] == 0 and np.all(np.diff(self.starts) >= 2), "bad runs")

    @classmethod
    def fit(
        cls, encoded: EncodedTable, level_counts: Sequence[Ints], grid: Grid, bins: Bins
    ) -> "Rarity":
        runs = []
        for index, feature in enumerate(encoded.features):
            if feature.is_coded:
                overflows = bool((encoded.values[:, index] == NEW_CODE).any())
                runs.append(_level_surprises(level_counts[index], overflows))
            else:
                runs.append(_bin_surprises(grid, index, bins[:, index]))
        finite = np.isinf(encoded.values).mean(axis=0) <= _USUAL_INFINITIES
        return cls(np.cumsum([0, *map(len, runs)]), np.concatenate(runs), finite)

    def judge(self, values: Floats, bins: Bins, coded: Mask, sure: float, found: Floats) -> None:
        places = np.where(coded, values + 1, bins).astype(np.int64)
        found[:] = self.surprises.take(places + self.starts[:-1], mode="clip")
        found[np.isinf(values) & self.finite] = sure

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
    # A level that comes again was meant, unless a check on its spelling says otherwise.
    cliffs = _cliffs(np.append(unseen, ascending), sizes) * (sizes <= max(unseen, 1))
    return _RARITY_WEIGHT * odds + cliffs


def _cliffs(ascending: Floats, sizes: Floats) -> Floats:
    """The steepest rise in counts above each size. A long tail has none, and a slip does."""
    rises = _CLIFF_WEIGHT * np.maximum(np.diff(np.log(ascending)) - _GENTLE_RISE, 0)
    rises[np.cumsum(ascending[:-1]) > _SLIP_SHARE * ascending.sum() + 2] = 0
    steepest = np.maximum.accumulate(np.append(rises, 0)[::-1])[::-1]
    return steepest[ascending.searchsorted(sizes)]


def _bin_surprises(grid: Grid, feature: int, bins: Bins) -> Floats:
    named = grid.single_valued(feature)
    classes = class_by_bin(named)[: grid.widths[feature]]
    return _level_surprises(np.bincount(classes[bins], minlength=len(named) + 1))[classes + 1]
