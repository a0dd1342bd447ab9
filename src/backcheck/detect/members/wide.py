"""Wide neighbours: distance to a sizeable share of the table, which a small clique cannot fake."""

import numpy as np

from backcheck.detect.members.reference import Reference
from backcheck.detect.members.space import Points
from backcheck.kernels.mixed_neighbours import wide_distances
from backcheck.parts import Floats, Part

_REFERENCE_ROWS = 512
_SHARES = np.array([1 / 8, 1 / 30])


class WideNeighbours(Part, frozen=True):
    reference: Reference

    @classmethod
    def fit(cls, points: Points) -> "WideNeighbours":
        return cls(Reference.of(points.head(_REFERENCE_ROWS)))

    def check(self, numbers: int, codes: int) -> None:
        self.reference.check(numbers, codes)

    def score(self, points: Points) -> Floats:
        # Without numbers there are few different distances, and the nearest rows all tie.
        shares = _SHARES if points.numbers.shape[1] else _SHARES[:1]
        counts = np.ceil(shares * self.reference.size).astype(np.int64)
        means = np.empty((len(points.numbers), len(counts)))
        wide_distances(points[:], self.reference.columns, counts, means)
        return (means[:, 0] + means[:, -1]) / 2
