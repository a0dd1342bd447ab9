"""Near neighbours: how far a row lies from the weighted mean of the trusted rows around it.

A row between its neighbours is ordinary even where they are sparse; one off to their side is not.
"""

import numpy as np

from backcheck.detect.members.space import Points, Reference
from backcheck.kernels.mixed_neighbours import nearest, residuals
from backcheck.parts import Floats, Ints, Part, Singles, require, require_positive

_NEIGHBOURS = 16  # the weights have mostly faded by then, at any of the bandwidths
_MOST_CELLS = 200_000  # each row is compared with all of these, so they set the time to score it
_MOST_ROWS = 8192  # the bounds on that, for narrow tables
_LEAST_ROWS = 2048  # and for wide ones
_TUNING_ROWS = 1024  # enough to tell four bandwidths apart
_BANDWIDTHS = np.array([0.25, 0.5, 1.0, 2.0])  # in squared distances to the nearest row


class NearNeighbours(Part, tag="near_neighbours", frozen=True):
    reference: Reference
    bandwidth: float
    neighbours: int = _NEIGHBOURS

    def __post_init__(self) -> None:
        require(self.bandwidth > 0, "the bandwidth is not positive")
        require_positive(self.neighbours)

    @classmethod
    def fit(cls, points: Points) -> "NearNeighbours":
        width = max(points.numbers.shape[1] + points.codes.shape[1], 1)
        rows = max(_LEAST_ROWS, min(_MOST_ROWS, _MOST_CELLS // width))
        reference, some = Reference.of(points.head(rows)), points.head(_TUNING_ROWS)
        found, squares = _search(reference, some, _NEIGHBOURS, skip=1)
        bandwidths = _BANDWIDTHS * (float(np.sqrt(squares[:, 0]).mean()) ** 2 + 1e-3)
        misses = [_residuals(reference, some, found, squares, each).mean() for each in bandwidths]
        return cls(reference, float(bandwidths[np.argmin(misses)]))

    def check(self, numbers: int, codes: int) -> None:
        self.reference.check(numbers, codes)

    def score(self, points: Points, are_fitted: bool = False) -> Floats:
        skip = int(are_fitted)
        found, squares = _search(self.reference, points, self.neighbours, skip)
        return _residuals(self.reference, points, found, squares, self.bandwidth)


def _search(reference: Reference, points: Points, count: int, skip: int) -> tuple[Ints, Singles]:
    shape = len(points.numbers), min(count + skip, reference.size)
    found, squares = np.empty(shape, np.int64), np.empty(shape, np.float32)
    nearest(points[:], reference.columns, found, squares)
    return np.ascontiguousarray(found[:, skip:]), squares[:, skip:]


def _residuals(
    reference: Reference, points: Points, found: Ints, squares: Singles, bandwidth: float
) -> Floats:
    weights = np.exp((squares[:, :1] - squares).astype(np.float64) / bandwidth)
    weights /= weights.sum(axis=1, keepdims=True)
    lengths = np.empty(len(found))
    residuals(points[:], reference.columns, found, weights, lengths)
    return lengths
