"""The isolation forest: random splits set an odd row apart in few steps."""

import numpy as np

from backcheck.kernels.random_trees import isolation_forest
from backcheck.kernels.trees import Forest
from backcheck.parts import Floats, Ints, Part, Singles, require

TREES = 200  # on 0/1 columns, two forests of the usual 100 trees often rank rows differently
TREE_ROWS = 256  # as in Liu, Ting and Zhou (2008), and scikit-learn


class Isolation(Part, tag="isolation", frozen=True):
    forest: Forest

    def __post_init__(self) -> None:
        require(self.forest.leaves.shape[1] == 1, "a leaf has the wrong shape")

    @classmethod
    def fit(cls, matrix: Singles, counts: Ints, rng: np.random.Generator) -> "Isolation":
        population = np.repeat(np.arange(len(matrix)), counts)
        size = min(TREE_ROWS, len(population))
        samples = np.array([rng.choice(population, size, replace=False) for _ in range(TREES)])
        return cls(isolation_forest(matrix, samples, int(rng.integers(2**31))))

    def scores(self, matrix: Singles) -> Floats:
        return np.exp2(-self.forest.mean(matrix)[:, 0])
