"""The guard's default classifier: extremely randomised trees on a table's coordinates."""

from typing import Any

import numpy as np

from backcheck.guard.coordinates import Coordinates
from backcheck.guard.sampling import sample
from backcheck.kernels.runtime import in_threads
from backcheck.kernels.trees import Forest
from backcheck.parts import Floats, Ints, Part, require
from backcheck.table.cells import Cells

TREES = 100
FIT_ROWS = 100_000
_THREADED_CELLS = 20_000  # below this a tree is mostly Python, and threads only queue
_LEAVES = 2500  # leaves grow with the rows past about this many a tree, which bounds the model


class TableForest(Part, frozen=True):
    coordinates: Coordinates
    forest: Forest

    def __post_init__(self) -> None:
        width = self.coordinates.width + len(self.coordinates.coded)
        require(self.forest.width == width, "a forest does not suit its columns")
        shares = self.forest.leaves
        require(np.all(shares >= 0) and np.allclose(shares.sum(axis=1), 1), "a leaf is no share")

    @classmethod
    def fit(
        cls, coordinates: Coordinates, cells: Cells, codes: Ints, classes: int, seed: int
    ) -> "TableForest":
        kept = sample(len(codes), FIT_ROWS, seed)
        inputs = _inputs(coordinates, cells.take(kept))
        split = max(2, len(kept) // _LEAVES)
        forest = grow(inputs, codes[kept], classes, seed, min_samples_split=split, max_features=0.3)
        return cls(coordinates, forest)

    def probabilities(self, cells: Cells) -> Floats:
        return self.coordinates.in_blocks(
            cells, lambda block: self.forest.mean(_inputs(self.coordinates, block))
        )


def grow(inputs: Floats, codes: Ints, classes: int, seed: int, **settings: Any) -> Forest:
    """A forest with an output for each of `classes`, also for those that `codes` lacks."""
    from sklearn import config_context
    from sklearn.tree import ExtraTreeClassifier

    singles = np.asfortranarray(inputs, np.float32)

    def tree(tree_seed: int) -> Any:
        with config_context(skip_parameter_validation=True):
            model = ExtraTreeClassifier(random_state=tree_seed, **settings)
            return model.fit(singles, codes, check_input=False)

    def shares(model: Any) -> Floats:
        spread = np.zeros((model.tree_.node_count, classes))
        spread[:, model.classes_] = model.tree_.value[:, 0]
        return spread

    seeds = np.random.default_rng(seed).integers(2**31, size=TREES if classes > 1 else 1)
    is_large = inputs.size > _THREADED_CELLS
    trees = in_threads(tree, seeds.tolist()) if is_large else list(map(tree, seeds.tolist()))
    return Forest.from_sklearn(trees, [shares(model) for model in trees])


def _inputs(coordinates: Coordinates, cells: Cells) -> Floats:
    """The codes come too, so that trees can tell apart rare levels that share an axis."""
    return np.hstack([coordinates.place(cells), cells.values[:, coordinates.coded]])
