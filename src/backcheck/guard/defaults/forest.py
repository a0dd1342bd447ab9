"""The default classifier of a table's cells: extremely randomised trees on their coordinates."""

import math

import numpy as np

from backcheck.guard.defaults.coordinates import Coordinates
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
        require(self.further_inputs >= 0, "a forest does not suit its columns")
        shares = self.forest.leaves
        require(np.all(shares >= 0) and np.allclose(shares.sum(axis=1), 1), "a leaf is no share")

    @property
    def further_inputs(self) -> int:
        """Beside the cells: what another model says of each row."""
        return self.forest.width - self.coordinates.width - len(self.coordinates.coded)

    @classmethod
    def fit(
        cls,
        coordinates: Coordinates,
        encoded: EncodedTable,
        further: Floats,
        codes: Ints,
        weights: Floats | None,
        classes: int,
        seed: int,
    ) -> "TableForest":
        inputs = _inputs(coordinates, encoded, further)
        least_split = len(codes) // min(_LEAVES, _LEAF_SHARES // classes)
        return cls(coordinates, grow(inputs, codes, classes, seed, least_split, weights))

    def probabilities(self, encoded: EncodedTable, further: Floats) -> Floats:
        done = 0

        def measure(block: EncodedTable) -> Floats:
            nonlocal done
            own, done = further[done : done + len(block)], done + len(block)
            return self.forest.mean(_inputs(self.coordinates, block, own))

        return self.coordinates.in_blocks(encoded, measure)


def grow(
    inputs: Floats,
    codes: Ints,
    classes: int,
    seed: int,
    least_split: int,
    weights: Floats | None = None,
) -> Forest:
    width = inputs.shape[1]
    tries = math.ceil(min(0.3 * width, 2 * math.sqrt(width)))
    seeds = np.random.default_rng(seed).integers(2**62, size=TREES if classes > 1 else 1)
    return extra_trees(inputs, codes, classes, seeds, tries, max(least_split, 2), _PRIOR, weights)


def _inputs(coordinates: Coordinates, encoded: EncodedTable, further: Floats) -> Floats:
    """The codes come too, so that trees can tell apart rare levels that share an axis."""
    return np.hstack([coordinates.place(encoded), encoded.values[:, coordinates.coded], further])
