"""The elliptic envelope: Mahalanobis distance from the more central half of the rows."""

import numpy as np

from backcheck.kernels.mahalanobis import squared_mahalanobis
from backcheck.parts import Floats, Ints, Part, Singles, require, require_array

SHRINKAGE = 0.1  # one-hot columns sum to 1, so their own covariance has no inverse
CONCENTRATION_STEPS = 2  # as many as FAST-MCD takes before it compares its starts
_ROUNDING = 1e-9  # so that equal rows fall on the same side of the half
_BATCH = 2_048  # rows in double precision at once: 16 MB at the widest


class Envelope(Part, tag="envelope", frozen=True):
    centre: Floats
    precision: Floats
    unlisted_cost: float  # what a column that no fitted row sets would add

    def __post_init__(self) -> None:
        require_array(self.centre, np.float64, None)
        require_array(self.precision, np.float64, len(self.centre), len(self.centre))
        require(np.isfinite(self.precision).all(), "a precision is not finite")

    @classmethod
    def fit(cls, matrix: Singles, unlisted: Ints, counts: Ints) -> "Envelope":
        """Start from every row, then refit on the nearer half, as Rousseeuw's FAST-MCD does."""
        total, width = counts.sum(), matrix.shape[1]
        support = min((total + width + 2) // 2, total)
        envelope = cls._of(matrix, counts) or cls(matrix[0].astype(float), np.eye(width), 1.0)
        for _ in range(CONCENTRATION_STEPS):
            distances = envelope.scores(matrix, unlisted)
            cut = np.partition(np.repeat(distances, counts), support - 1)[support - 1]
            envelope = cls._of(matrix, counts * (distances <= cut * (1 + _ROUNDING))) or envelope
        return envelope

    @classmethod
    def _of(cls, matrix: Singles, counts: Ints) -> "Envelope | None":
        """The shrunk Gaussian of these rows, or None if they are all alike."""
        used, width = np.flatnonzero(counts), matrix.shape[1]
        origin = matrix[used[0]].astype(float)
        mean, second = np.zeros(width), np.zeros((width, width))
        for batch in np.array_split(used, len(used) // _BATCH + 1):
            roots = np.sqrt(counts[batch] / counts.sum())
            weighted = matrix[batch] - origin
            weighted *= roots[:, None]
            mean += roots @ weighted
            second += weighted.T @ weighted
        covariance = second - np.outer(mean, mean)
        floor = SHRINKAGE * np.trace(covariance) / width
        if floor <= 0:
            return None
        precision = np.linalg.inv((1 - SHRINKAGE) * covariance + floor * np.eye(width))
        return cls(origin + mean, precision, float(1 / floor))

    def scores(self, matrix: Singles, unlisted: Ints) -> Floats:
        """Squared distances, as scikit-learn gives them."""
        distances = squared_mahalanobis(matrix, self.centre, self.precision)
        return distances + self.unlisted_cost * unlisted
