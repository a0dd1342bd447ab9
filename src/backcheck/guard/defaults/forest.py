"""The guard's default classifier: extremely randomised trees on a table's coordinates."""

import math

import numpy as np

from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.sampling import sample
from backcheck.kernels.extra_trees import extra_trees
from backcheck.kernels.trees import Forest
from backcheck.parts import Floats, Ints, Part, require
from backcheck.table.schema.encoded import EncodedTable

TREES = 100  # scikit-learn's default
FIT_ROWS = 100_000  # 40 rows for each leaf that a tree may have
# One near copy of a row is no ground for certainty, and no budget can reject a probability of 1.
_PRIOR = 0.2
# Leaves hold more rows once a tree has about this many leaves, or class shares in them.
_LEAVES, _LEAF_SHARES = 2500, 200_000


class TableForest(Part, tag="table_forest", frozen=True):
    coordinates: Coordinates
    forest: Forest

    def __post_init__(self) -> None:
        width = self.coordinates.width + len(self.coordinates.coded)
        require(self.forest.width == width, "a forest does not suit its columns")
        shares = self.forest.leaves
        require(np.all(shares >= 0) and np.allclose(shares.sum(axis=1), 1), "a leaf is no share")

    @classmethod
    def fit(
        cls, coordinates: Coordinates, encoded: EncodedTable, codes: Ints, classes: int, seed: int
    ) -> "TableForest":
        kept = sample(len(codes), FIT_ROWS, seed)
        inputs = _inputs(coordinates, encoded.take(kept))
        least_split = len(kept) // min(_LEAVES, _LEAF_SHARES // classes)
        return cls(coordinates, grow(inputs, codes[kept], classes, seed, least_split))

    def probabilities(self, encoded: EncodedTable) -> Floats:
        return self.coordinates.in_blocks(
            encoded, lambda block: self.forest.mean(_inputs(self.coordinates, block))
        )


def grow(inputs: Floats, codes: Ints, classes: int, seed: int, least_split: int) -> Forest:
    width = inputs.shape[1]
    tries = math.ceil(min(0.3 * width, 2 * math.sqrt(width)))
    seeds = np.random.default_rng(seed).integers(2**62, size=TREES if classes > 1 else 1)
    return extra_trees(inputs, codes, classes, seeds, tries, max(least_split, 2), _PRIOR)


def _inputs(coordinates: Coordinates, encoded: EncodedTable) -> Floats:
    """The codes come too, so that trees can tell apart rare levels that share an axis."""
    return np.hstack([coordinates.place(encoded), encoded.values[:, coordinates.coded]])
