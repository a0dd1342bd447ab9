"""Wide neighbours: distance to a sizeable share of the table, which a small clique cannot fake."""

import numpy as np

from backcheck.detect.members.space import Points, Reference
from backcheck.kernels.mixed_neighbours import wide_distances
from backcheck.parts import Floats, Part, require

_REFERENCE_ROWS = 512  # every row meets them all; the smaller share is still 18 of them


class WideNeighbours(Part, tag="wide_neighbours", frozen=True):
    reference: Reference
    shares: tuple[float, ...] = (1 / 8, 1 / 30)  # of the rows; chosen on the ranking benchmark
    same_within: float = (
        3e-5  # processors round a row's coordinates differently, by up to 1e-6 each
    )

    def __post_init__(self) -> None:
        require(self.shares and all(0 < share <= 1 for share in self.shares), "a bad share")

    @classmethod
    def fit(cls, points: Points) -> "WideNeighbours":
        return cls(Reference.of(points.head(_REFERENCE_ROWS)))

    def check(self, numbers: int, codes: int) -> None:
        self.reference.check(numbers, codes)

    def score(self, points: Points, are_fitted: bool = False) -> Floats:
        # Without numbers there are few different distances, and the nearest rows all tie.
        shares = np.array(self.shares if points.numbers.shape[1] else self.shares[:1])
        counts = np.ceil(shares * self.reference.size).astype(np.int64)
        means = np.empty((len(points.numbers), len(counts)))
        wide_distances(points[:], self.reference.columns, counts, self.same_within, means)
        return (means[:, 0] + means[:, -1]) / 2
