"""Value coupling: a rare value counts for more when it keeps company with other rare values.

After Pang, Cao and Chen's coupled biased random walks (IJCAI 2016).
"""

import numpy as np

from backcheck.detect.members.space import Points
from backcheck.kernels.points import slots_of
from backcheck.parts import Floats, Ints, Part, require, require_array, require_positive

_FIT_ROWS = 4096  # enough to count a value that one row in a thousand has
_SLOTS = 64  # values in a column: the first is for a new level, the last for all the rarest
_STEPS = 12  # a fixed budget in place of a test of convergence
_RESTART = 0.05  # a damping of 0.95, so that the walk mostly follows the couplings
_NUMBER_STEP = 0.7  # in spreads, so that nine steps cover a normal column


class Coupling(Part, tag="coupling", frozen=True):
    weights: Floats  # by column and value
    number_step: float = _NUMBER_STEP

    def __post_init__(self) -> None:
        require_array(self.weights, np.float64, None, None)
        require_positive(np.float32(self.number_step), self.weights.shape[1] - 8)

    @classmethod
    def fit(cls, points: Points) -> "Coupling":
        values = _values(points.head(_FIT_ROWS), _NUMBER_STEP, _SLOTS)
        rows, columns = values.shape
        counts = np.bincount(values.ravel(), minlength=columns * _SLOTS).reshape(columns, _SLOTS)
        seen = (counts > 0) & (counts < rows)
        commonest = counts.max(axis=1, keepdims=True)
        rarity = seen * (2 - counts / commonest - commonest / rows) / 2
        pull = rarity / np.maximum(counts, 1)

        def company(of: Floats) -> np.ndarray:
            """For each value, the sum of `of` over the other cells of the rows that hold it."""
            own = of.take(values)
            others = own.sum(axis=1, keepdims=True) - own
            return np.bincount(values.ravel(), others.ravel(), of.size).reshape(of.shape)

        start = seen / max(seen.sum(), 1)
        outflow, visits = np.maximum(company(pull), 1e-12), start
        for _ in range(_STEPS):
            visits = _RESTART * start + (1 - _RESTART) * pull * company(visits / outflow)
        visits = np.where(counts > 0, visits, 1.2 * visits.max(axis=1, keepdims=True))
        return cls(visits * (visits * seen).sum(axis=1, keepdims=True))

    def check(self, numbers: int, codes: int) -> None:
        require(len(self.weights) == numbers + codes, "columns disagree")

    def score(self, points: Points, are_fitted: bool = False) -> Floats:
        return self.weights.take(_values(points, self.number_step, self.weights.shape[1])).sum(
            axis=1
        )


def _values(points: Points, number_step: float, slots: int) -> Ints:
    values = np.empty((len(points.numbers), points.numbers.shape[1] + points.codes.shape[1]), int)
    slots_of(points.numbers, points.codes, number_step, slots, values)
    return values
