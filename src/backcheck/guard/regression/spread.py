"""Where a model errs by how much: a forest that predicts its misses downwards and upwards."""

import numpy as np

from backcheck.guard.defaults.regressor import averaged
from backcheck.kernels.extra_trees import joined
from backcheck.kernels.trees import Forest
from backcheck.parts import Floats, Ints

# Chosen on the tuning tables of the benchmark of intervals.
_TREES, _LEAST_SPLIT, _MOST_PARTS, _PRIOR_ROWS = 30, 60, 200, 3
_CAPPED = 0.99  # quantile of the misses, so that a few wild ones make no region look bad


def spread_forest(inputs: Floats, residuals: Floats, seed: int) -> Forest:
    sizes = np.abs(residuals)
    sizes = np.minimum(sizes, np.quantile(sizes, _CAPPED))
    sides = np.column_stack([sizes * (residuals < 0), sizes * (residuals > 0)])
    columns = np.ascontiguousarray(inputs.T, np.float32)
    least_split = max(_LEAST_SPLIT, len(sizes) // _MOST_PARTS)
    trees = averaged(columns, sizes, sides, _TREES, least_split, _PRIOR_ROWS, seed)
    return joined(trees, len(columns))


def unseen_misses(inputs: Floats, residuals: Floats, folds: Ints, seed: int) -> Floats:
    """Each row's expected misses, from a forest that has not seen its own."""
    expected = np.zeros((len(residuals), 2))
    for fold in np.unique(folds):
        own = folds == fold
        expected[own] = spread_forest(inputs[~own], residuals[~own], seed).mean(inputs[own])
    return expected
