"""How far off a prediction may be for cells that lie beyond all the fitted ones.

Held-out rows cannot tell, as hardly any of them lies there. So the fitted rows are asked how much
the target moves with each column.
"""

import numpy as np

from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.kernels.surprises import LARGEST
from backcheck.parts import Floats, Ints, Part, require, require_array
from backcheck.table.schema.encoded import NEW_CODE, EncodedTable

# Chosen with a level or a region left out of the tuning tables.
_END_SHARE = 0.3  # of the rows, whose slope is carried on past their end
_SLOPES, _LEVEL_SPREADS = 0.8, 1.0
_ROUTINE = 30  # rows with a level of their own, from which held-out rows know what a new one does


class Extrapolation(Part, tag="extrapolation", frozen=True):
    ends: Floats  # the lowest and the highest, for each of the coordinates' numbers
    slopes: Floats  # past each of those
    leaps: Floats  # for a new level, in each of the coordinates' coded features

    def __post_init__(self) -> None:
        require_array(self.ends, np.float64, 2, None)
        require_array(self.slopes, np.float64, *self.ends.shape)
        require_array(self.leaps, np.float64, None)
        require(np.isfinite(self.ends).all(), "a range is amiss")
        for own in (self.slopes, self.leaps):
            require(np.all((own >= 0) & (own < np.inf)), "a number is out of range")

    @classmethod
    def fit(cls, coordinates: Coordinates, encoded: EncodedTable, y: Floats) -> "Extrapolation":
        numbers = [_ends(encoded.values[:, at], y) for at in coordinates.numbers]
        ends, slopes = np.reshape(numbers, (-1, 2, 2)).transpose(1, 2, 0).astype(np.float64)
        leaps = [_leap(encoded.values[:, at].astype(np.int64), y) for at in coordinates.coded]
        return cls(ends.copy(), slopes.copy(), np.array(leaps, np.float64))

    def margins(self, coordinates: Coordinates, encoded: EncodedTable) -> Floats | float:
        """What to add on both sides. Columns move together, so only the largest counts."""
        numbers, (low, high) = encoded.values[:, coordinates.numbers], self.ends
        is_new = encoded.values[:, coordinates.coded] == NEW_CODE
        if not np.count_nonzero(is_new) and not np.count_nonzero(
            (numbers < low) | (numbers > high)
        ):
            return 0.0
        numbers = numbers.clip(-LARGEST, LARGEST)
        with np.errstate(over="ignore"):
            past = np.fmax((low - numbers) * self.slopes[0], (numbers - high) * self.slopes[1])
        return np.fmax.reduce(np.hstack([past, is_new * self.leaps]), axis=1, initial=0).clip(
            0, 1e300
        )


def _ends(values: Floats, y: Floats) -> list[list[float]]:
    known = np.flatnonzero(np.isfinite(values))
    values, y = values[known].clip(-LARGEST, LARGEST), y[known]
    if len(distinct := np.unique(values)) < 2:
        return [[0.0, 0.0], [0.0, 0.0]]
    low, high = np.quantile(values, [_END_SHARE, 1 - _END_SHARE])
    outer = values <= max(low, distinct[1]), values >= min(high, distinct[-2])
    whole = _slope(values, y)
    slopes = [_SLOPES * max(_slope(values[own], y[own]), whole) for own in outer]
    return [[distinct[0], distinct[-1]], slopes]


def _slope(values: Floats, y: Floats) -> float:
    with np.errstate(all="ignore"):
        slope = np.mean((values - values.mean()) * (y - y.mean())) / values.var()
    return float(abs(slope)) if abs(slope) < 1e200 else 0.0


def _leap(codes: Ints, y: Floats) -> float:
    """From the spread of the levels' means, less what chance gives."""
    _, level_of, counts = np.unique(codes, return_inverse=True, return_counts=True)
    means = np.bincount(level_of, y) / counts
    if len(counts) < 2:  # nothing says what this column does
        return float(y.std())
    within = np.sum((y - means[level_of]) ** 2) / max(len(y) - len(counts), 1)
    trust = np.minimum(counts, _ROUTINE)
    between = np.average((means - y.mean()) ** 2 - within / counts, weights=trust)
    novelty = max(1 - np.sum(counts == 1) / _ROUTINE, 0)
    return float(_LEVEL_SPREADS * novelty * np.sqrt(max(between, 0)))
