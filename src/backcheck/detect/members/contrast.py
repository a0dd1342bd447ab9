"""Contrast: far from the ordinary rows, and near the rows that a first fit found oddest.

Odd rows often share a cause, so the plain cases point to the doubtful ones.
"""

import numpy as np

from backcheck.detect.members.space import Points, Reference
from backcheck.detect.members.wide import WideNeighbours
from backcheck.kernels.mixed_neighbours import wide_distances
from backcheck.parts import Floats, Part, require

_ODD_ROWS = 256  # half of what the wide member holds, to bound the cost of scoring
# Both were set on the ranking benchmark's numeric tables. A share of 1/2, and quantiles of 0.5
# and 0.9, ranked about as well.
_NEAREST_SHARE = 1 / 4
_REACH_QUANTILE = 0.75


class Contrast(Part, tag="contrast", frozen=True):
    ordinary: WideNeighbours
    odd: Reference
    reach: float  # further than this from the odd rows, they have no say
    pull: float
    nearest_share: float = _NEAREST_SHARE

    def __post_init__(self) -> None:
        require(self.reach >= 0 and self.pull >= 0, "a reach or a pull is negative")
        require(0 < self.nearest_share <= 1, "a bad share")

    @classmethod
    def fit(cls, ordinary: Points, odd: Points, pull: float) -> "Contrast":
        wide, reference = WideNeighbours.fit(ordinary), Reference.of(odd.head(_ODD_ROWS))
        distances = _distances(
            reference, ordinary.head(wide.reference.size), _NEAREST_SHARE, wide.same_within
        )
        return cls(wide, reference, float(np.quantile(distances, _REACH_QUANTILE)), pull)

    def check(self, numbers: int, codes: int) -> None:
        self.ordinary.check(numbers, codes)
        self.odd.check(numbers, codes)

    def score(self, points: Points, are_fitted: bool = False) -> Floats:
        # Nearness only ever adds, or a row that is odd in a new way would pass for ordinary.
        distances = _distances(self.odd, points, self.nearest_share, self.ordinary.same_within)
        nearness = np.maximum(self.reach - distances, 0)
        return self.ordinary.score(points) + self.pull * nearness


def _distances(reference: Reference, points: Points, share: float, same: float) -> Floats:
    counts = np.ceil([share * reference.size]).astype(np.int64)
    means = np.empty((len(points.numbers), 1))
    wide_distances(points[:], reference.columns, counts, same, means)
    return means[:, 0]
