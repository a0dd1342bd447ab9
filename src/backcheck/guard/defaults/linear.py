"""The default classifier of text and sparse rows: a linear SVM for each class."""

import warnings
from typing import Any

import numpy as np

from backcheck.guard.defaults.terms import SparseRows
from backcheck.parts import Floats, Ints, Part, require, require_array

_SMALLEST_WEIGHT = 0.01  # in margins; most weights are below it, and would swell the file
_ABSENT = -3.0  # the margin of a class that had no rows


class Linear(Part, tag="linear", frozen=True):
    weights: SparseRows  # terms by classes
    intercepts: Floats

    def __post_init__(self) -> None:
        require_array(self.intercepts, np.float64, self.weights.width)
        require(np.all(np.abs(self.intercepts) < 1e9), "a number is out of range")

    @classmethod
    def fit(
        cls, vectors: Any, codes: Ints, classes: int, seed: int, weights: Floats | None
    ) -> "Linear":
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        present = np.unique(codes)
        slopes, intercepts = (
            np.zeros((classes, vectors.shape[1]), np.float32),
            np.full(classes, _ABSENT),
        )
        intercepts[present] = 0.0
        if len(present) > 1:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                warnings.filterwarnings("ignore", "The number of unique classes")
                model = LinearSVC(tol=1e-2, random_state=seed).fit(vectors, codes, weights)
            signs = np.array([-1, 1]) if len(present) == 2 else np.ones(len(present))
            slopes[present], intercepts[present] = (
                signs[:, None] * model.coef_,
                signs * model.intercept_,
            )
        slopes[np.abs(slopes) < _SMALLEST_WEIGHT] = 0.0
        return cls(SparseRows.of(slopes.T), intercepts)

    def margins(self, vectors: Any) -> Floats:
        return (vectors @ self.weights.matrix).toarray() + self.intercepts
