"""Numbers far beyond any that were fitted, which a distance over many columns would pass over."""

import numpy as np

from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.kernels.surprises import LARGEST
from backcheck.parts import Floats, Ints, Part, lazy, require, require_array
from backcheck.table.schema.encoded import EncodedTable

_TAIL_ROWS = 20  # as for the tail of a detector's scores
_LEAST_STEP = 0.2  # standard deviations, for a column that ends in many equal values
_BY_CHANCE = 0.001  # of ordinary rows are stretched, a tenth of the default unfamiliar rate
_LEAST_FREE = 3.0
_FURTHEST = 1e6  # steps


class Ranges(Part, tag="ranges", frozen=True):
    """Each end of a column is continued as an exponential tail, whose scale is a step."""

    numbers: Ints  # positions among the features
    ends: Floats  # minus the lowest value, and the highest, by column
    steps: Floats
    free_steps: float  # as far as ordinary rows go
    gain: float = 0.5  # for each further step; a few then double a distance

    def __post_init__(self) -> None:
        require_array(self.numbers, np.int64, None)
        for own in (self.ends, self.steps):
            require_array(own, np.float64, 2, len(self.numbers))
        require(np.all(self.steps > 0) and not np.isnan(self.ends).any(), "a range is amiss")
        require(0 <= self.free_steps < 1e9 and 0 <= self.gain < 1e9, "a constant is out of range")

    @classmethod
    def fit(cls, coordinates: Coordinates, encoded: EncodedTable) -> "Ranges":
        ends, steps = (
            np.full((2, len(coordinates.numbers)), np.inf),
            np.ones((2, 1)) * coordinates.scales,
        )
        for place, at in enumerate(coordinates.numbers):
            values = encoded.values[:, at]
            values = np.sort(values[np.isfinite(values)].clip(-LARGEST, LARGEST))
            if len(values) > 2 * _TAIL_ROWS:
                tails = np.array([-values[_TAIL_ROWS::-1], values[-_TAIL_ROWS - 1 :]])
                ends[:, place] = tails[:, -1]
                excess = (tails[:, 1:] - tails[:, :1]).mean(axis=1)
                last = (tails[:, -1] - tails[:, -3]) / 3  # wider than that in a heavy tail
                steps[:, place] = np.max([excess, last, _LEAST_STEP * steps[:, place]], axis=0)
        # One new row in n + 1 passes each end, and each step is passed by one in e of those.
        free_steps = np.log1p(ends.size / (len(encoded) * _BY_CHANCE))
        return cls(coordinates.numbers, ends, steps, max(float(free_steps), _LEAST_FREE))

    def stretch(self, encoded: EncodedTable) -> Floats:
        """What each row's distances are multiplied by. It is 1 for nearly all."""
        values = encoded.values[:, self.numbers]
        if not np.count_nonzero((values < self._free[0]) | (values > self._free[1])):
            return np.ones(len(values))
        values, (low, high), (down, up) = values.clip(-LARGEST, LARGEST), self.ends, self.steps
        beyond = np.fmax((-values - low) / down, (values - high) / up)
        furthest = np.fmax.reduce(beyond, axis=1, initial=self.free_steps)
        return 1 + self.gain * (np.minimum(furthest, _FURTHEST) - self.free_steps)

    @lazy
    def _free(self) -> tuple[Floats, Floats]:
        """Within these, no value is near being stretched."""
        below, above = self.ends + self.free_steps / 2 * self.steps
        return -below, above
