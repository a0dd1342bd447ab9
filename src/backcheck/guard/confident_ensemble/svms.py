"""The paper's ensemble member: a linear SVM for each pair of classes, and a one-class SVM."""

import numpy as np
from scipy.special import expit

from backcheck.parts import Floats, Part, require, require_array

NU = 0.1  # as in the paper
_NEWTON_STEPS = 20  # a cap; the loop ends sooner once the steps are small
_CELLS = 2**20  # in the largest temporary array


class PairwiseSVM(Part, tag="pairwise_svm", frozen=True):
    """Pairs are in the order (0, 1), (0, 2), ..., and a positive value favours the first class."""

    classes: int
    coefficients: Floats  # pairs by columns
    intercepts: Floats
    sigmoids: Floats  # each pair's slope and offset, from decision value to log odds

    def __post_init__(self) -> None:
        require(self.classes >= 2, "there are too few classes")
        pairs = self.classes * (self.classes - 1) // 2
        require_array(self.coefficients, np.float64, pairs, None)
        require_array(self.intercepts, np.float64, pairs)
        require_array(self.sigmoids, np.float64, pairs, 2)

    @classmethod
    def fit(cls, rows: Floats, codes: np.ndarray, copies: np.ndarray) -> "PairwiseSVM":
        """Every code from 0 to the highest must occur. Row i counts `copies[i]` times."""
        from sklearn.svm import SVC

        svm = SVC(kernel="linear").fit(rows, codes, sample_weight=copies)
        classes = len(svm.classes_)
        sign = -1 if classes == 2 else 1  # scikit-learn turns a lone pair round
        coefficients, intercepts = np.ascontiguousarray(sign * svm.coef_), sign * svm.intercept_
        sigmoids = _fit_sigmoids(rows @ coefficients.T + intercepts, codes, copies, classes)
        return cls(classes, coefficients, intercepts, sigmoids)

    def decisions(self, rows: Floats) -> Floats:
        return rows @ self.coefficients.T + self.intercepts

    def probabilities(self, rows: Floats) -> Floats:
        return np.vstack([self._coupled(batch) for batch in _batches(rows, len(self.intercepts))])

    def _coupled(self, rows: Floats) -> Floats:
        """Price et al.'s coupling: 1 / p(c) is 1 plus the odds of each other class against c."""
        log_odds = self.decisions(rows) * self.sigmoids[:, 0] + self.sigmoids[:, 1]
        odds = np.exp(np.clip(log_odds, -500, 500))
        first, second = np.eye(self.classes)[np.array(np.triu_indices(self.classes, 1))]
        shares = 1 / (1 + (1 / odds) @ first + odds @ second)
        return shares / shares.sum(axis=1, keepdims=True)


class SupportRegion(Part, tag="support_region", frozen=True):
    """A one-class SVM with a Gaussian kernel."""

    vectors: Floats
    weights: Floats
    gamma: float

    def __post_init__(self) -> None:
        require_array(self.weights, np.float64, None)
        require_array(self.vectors, np.float64, len(self.weights), None)

    @classmethod
    def fit(cls, rows: Floats, copies: np.ndarray, gamma: float) -> "SupportRegion":
        from sklearn.svm import OneClassSVM

        svm = OneClassSVM(nu=NU, gamma=gamma).fit(rows, sample_weight=copies)
        return cls(svm.support_vectors_, svm.dual_coef_[0].copy(), gamma)

    def oddness(self, rows: Floats) -> Floats:
        sums, norms = [], np.square(self.vectors).sum(axis=1)
        for batch in _batches(rows, len(self.weights)):
            squares = np.square(batch).sum(axis=1)[:, None] - 2 * batch @ self.vectors.T + norms
            sums.append(np.exp(-self.gamma * np.maximum(squares, 0)) @ self.weights)
        return -np.concatenate(sums)


def _batches(rows: Floats, width: int) -> list[Floats]:
    return np.array_split(rows, len(rows) * width // _CELLS + 1)


def _fit_sigmoids(decisions: Floats, codes: np.ndarray, copies: np.ndarray, classes: int) -> Floats:
    """Platt's scaling of all pairs at once. His softened targets keep a clean split finite."""
    first, second = np.triu_indices(classes, 1)
    row, pair = np.nonzero((codes[:, None] == first) | (codes[:, None] == second))
    values, weights, doubt = decisions[row, pair], copies[row], 1 / (np.bincount(codes, copies) + 2)
    targets = np.where(codes[row] == first[pair], 1 - doubt[codes[row]], doubt[codes[row]])

    def by_pair(terms: Floats) -> np.ndarray:
        return np.bincount(pair, weights * terms, len(first))

    sigmoids = np.zeros((len(first), 2))
    for _ in range(_NEWTON_STEPS):
        fitted = expit(values * sigmoids[pair, 0] + sigmoids[pair, 1])
        error, curve = fitted - targets, fitted * (1 - fitted)
        gradient = np.column_stack([by_pair(error * values), by_pair(error)])
        moments = np.column_stack([by_pair(curve * values**power) for power in (2, 1, 0)])
        hessian = moments[:, [[0, 1], [1, 2]]] + 1e-6 * np.eye(2)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        sigmoids -= step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / 2)
        if np.abs(step).max() < 1e-3:
            break
    return sigmoids
