"""The Naive Parzen density, and Tax and Duin's two ways to compare one density for each class."""

import numpy as np
from sklearn.base import BaseEstimator

from benchmarks.common.paper import OUTLIER


class NaiveParzen(BaseEstimator):
    """A product of one-dimensional Gaussian kernel estimates. Scores are log densities."""

    def __init__(self, bandwidth: float = 0.05) -> None:
        self.bandwidth = bandwidth

    def fit(self, X: np.ndarray, y: None = None) -> "NaiveParzen":
        self.columns_ = [np.unique(column, return_counts=True) for column in np.asarray(X).T]
        return self

    def score_samples(self, X: np.ndarray, leave_out: bool = False) -> np.ndarray:
        """With `leave_out`, X is the fitted rows, and each is scored by the others."""
        total = np.zeros(len(X))
        for column, (centres, counts) in zip(np.asarray(X).T, self.columns_, strict=True):
            values, positions = np.unique(column, return_inverse=True)
            squares = np.square(np.subtract.outer(values, centres), dtype=np.float32)
            squares *= 0.5 / self.bandwidth**2
            if leave_out:
                with np.errstate(divide="ignore"):
                    np.fill_diagonal(squares, -np.log1p(-1 / counts))
            nearest = squares.min(axis=1)  # taken out of the sum, so that it cannot underflow
            terms = np.exp(np.maximum(nearest[:, None] - squares, -50))
            shares = (counts / (counts.sum() - leave_out)).astype(np.float32)
            total += (np.log(np.einsum("ij,j->i", terms, shares)) - nearest)[positions]
        return total - len(self.columns_) * np.log(self.bandwidth * np.sqrt(2 * np.pi))


def o_norm(logs: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """The class with the highest density over its threshold. All arguments are in logs."""
    return best_or_outlier(logs - thresholds, logs > thresholds)


def t_norm(
    logs: np.ndarray, thresholds: np.ndarray, means: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """The class with the highest prior * (density - threshold) / (mean density - threshold)."""
    scores = priors + _log_gap(logs, thresholds) - _log_gap(means, thresholds)
    return best_or_outlier(scores, logs > thresholds)


def best_or_outlier(scores: np.ndarray, passed: np.ndarray) -> np.ndarray:
    best = np.where(passed, scores, -np.inf).argmax(axis=1)
    return np.where(passed.any(axis=1), best, OUTLIER)


def _log_gap(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return high + np.log(-np.expm1(np.minimum(low - high, -1e-12)))
