"""Two members from one search: distance to the k-th neighbour, and the local outlier factor."""

import numpy as np

from backcheck.kernels.bit_search import Neighbourhoods, reach_and_density, search
from backcheck.kernels.bits import BitRows
from backcheck.parts import Floats, Ints, Part, Singles, require, require_array, require_within


class BitNeighbours(Part, tag="bit_neighbours", frozen=True):
    """Distinct reference rows with their counts, and what LOF needs to know of each."""

    reference: BitRows
    counts: Ints
    ranks: Ints  # k for kNN, and k for LOF
    squared_radii: Singles
    reaches: Floats  # mean reachability distances, the inverse of local density

    def __post_init__(self) -> None:
        size = len(self.reference)
        require_array(self.counts, np.int64, size)
        require_within(self.counts, 1, 2**31)
        require_array(self.ranks, np.int64, 2)
        require_within(self.ranks, 1, int(self.counts.sum()))
        require_array(self.squared_radii, np.float32, size)
        require_array(self.reaches, np.float64, size)
        require(np.all(self.reaches > 0), "a distance is not positive")

    @classmethod
    def fit(
        cls, rows: BitRows, counts: Ints, ranks: tuple[int, int]
    ) -> tuple["BitNeighbours", tuple[Floats, Floats]]:
        """The member, and its `scores(rows)` from the search that fitted it."""
        possible = np.array([min(rank, counts.sum() - 1) for rank in ranks], np.int64)
        found = search(rows, rows, counts, possible)
        radii = found.radii[:, 1].copy()
        reaches = reach_and_density(found, radii, np.zeros(len(rows)))[0]
        # A row with more than k copies would be infinitely dense, and would make the factor of
        # every row near it infinite. It counts as if one neighbour lay the shortest radius away.
        shortest = np.sqrt(float(radii[radii > 0].min())) if radii.any() else 1.0
        member = cls(rows, counts, possible, radii, np.maximum(reaches, shortest / possible[1]))
        return member, member._scores_of(found)

    def scores(self, rows: BitRows) -> tuple[Floats, Floats]:
        """Each row's distance to its k-th neighbour, and its local outlier factor."""
        return self._scores_of(search(rows, self.reference, self.counts, self.ranks))

    def _scores_of(self, found: Neighbourhoods) -> tuple[Floats, Floats]:
        reach, density = reach_and_density(found, self.squared_radii, 1 / self.reaches)
        factor = np.where(reach > 0, reach, self.reaches.min()) * density
        return np.sqrt(found.radii[:, 0], dtype=np.float64), factor
