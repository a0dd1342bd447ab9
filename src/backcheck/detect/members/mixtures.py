"""Mixtures: mean log density of the numbers under Gaussian mixtures of several sizes."""

import numpy as np

from backcheck.detect.members.space import Points
from backcheck.kernels.quadratic import least_costs, project
from backcheck.parts import Floats, Ints, Part, Singles, lazy, require, require_array

_SIZES = (2, 4, 8, 16)  # doubling, since no one size suits every table
_FIT_ROWS = 4096  # 256 for each part of the largest mixture
_MOST_AXES = 48  # scoring grows with its square, and 256 rows fix few more
_MOST_COVARIED = 1024  # columns, whose covariance is still cheap to solve
# By `close`. On the ranking benchmark's numeric tables, 30 steps did no better than 12, and the
# close shrinkage lies between 0.01 and 0.001, each of which was the better on one set of tables.
_LLOYD_STEPS = {False: 4, True: 12}
_SHRINKAGE = {False: 0.01, True: 0.003}  # of the mean variance, so that a flat part has an inverse
_LEAST_SHARE = 0.25  # of an even share; a smaller part may be a clique of odd rows


class Mixtures(Part, tag="mixtures", frozen=True):
    axes: Singles  # principal axes to project a wide table on; otherwise empty
    factors: Singles  # by part: the lower-triangular matrix that whitens it
    shifts: Singles
    log_weights: Singles
    mixtures: Ints  # which of them each part belongs to

    def __post_init__(self) -> None:
        require_array(self.axes, np.float32, None, None)
        require_array(self.shifts, np.float32, None, None)
        parts, width = self.shifts.shape
        require_array(self.factors, np.float32, parts, width, width)
        require_array(self.log_weights, np.float32, parts)
        require_array(self.mixtures, np.int64, parts)
        require(parts and set(self.mixtures) == set(range(len(set(self.mixtures)))), "bad parts")

    @classmethod
    def fit(cls, points: Points, close: bool = False) -> "Mixtures":
        """A `close` fit follows the rows more tightly, which suits rows rid of their oddest."""
        rows, axes = points.numbers[:_FIT_ROWS], np.empty((0, 0), np.float32)
        if rows.shape[1] > _MOST_AXES:
            axes = _main_axes(rows).astype(np.float32, order="C")
        exact = _projected(rows, axes).astype(np.float64)
        variance = max(float(exact.var(axis=0).mean()), 1e-3)
        mixtures = [
            [
                _gaussian(part, variance, close)
                for part in _clusters(exact, size, _LLOYD_STEPS[close])
            ]
            for size in _SIZES
        ]
        parts = [part for mixture in mixtures for part in mixture]
        arrays = (np.array(values, np.float32) for values in zip(*parts, strict=True))
        factors, shifts, log_weights = arrays
        owners = np.repeat(np.arange(len(_SIZES)), list(map(len, mixtures)))
        return cls(axes, factors, shifts, log_weights, owners)

    def check(self, numbers: int, codes: int) -> None:
        width = self.shifts.shape[1]
        fits = self.axes.shape == (numbers, width - 1) if self.axes.size else numbers == width
        require(fits, "columns disagree")

    def score(self, points: Points, are_fitted: bool = False) -> Floats:
        costs = np.full((len(points.numbers), self._count), np.inf, np.float32)
        parts = (self.factors, self.shifts, self.log_weights, self.mixtures)
        # The likeliest part stands for its mixture: the rest would add at most a few nats.
        least_costs(_projected(points.numbers, self.axes), *parts, costs)
        return costs.sum(axis=1, dtype=np.float64) / costs.shape[1]

    @lazy
    def _count(self) -> int:
        return int(self.mixtures.max()) + 1


def _main_axes(rows: Singles) -> Floats:
    """The work grows with the cube of the rows or of the columns, whichever are fewer."""
    if rows.shape[1] <= max(len(rows), _MOST_COVARIED):
        return np.linalg.eigh(np.cov(rows.T))[1][:, -_MOST_AXES:]
    centred = rows - rows.mean(axis=0, dtype=np.float64)
    mixes = np.linalg.eigh(centred @ centred.T)[1][:, ::-1][:, :_MOST_AXES]
    return np.linalg.qr(centred.T @ mixes)[0]


def _projected(rows: Singles, axes: Singles) -> Singles:
    """On the axes, with the length of what they miss as one more column."""
    if axes.size == 0:
        return rows
    along = np.zeros((len(rows), axes.shape[1]), np.float32)
    project(rows, axes, along)
    missed = np.maximum((rows * rows).sum(axis=1) - (along * along).sum(axis=1), 0)
    return np.column_stack([along, np.sqrt(missed)])


def _clusters(rows: Floats, size: int, steps: int) -> list[Floats]:
    """A few steps of k-means from random rows, which unlike k-means++ do not seek out outliers."""
    centres = rows[size - 2 : 2 * size - 2] if len(rows) >= 2 * size else rows[:1]
    for _ in range(steps + 1):
        labels = ((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)
        clusters = [rows[labels == label] for label in np.flatnonzero(np.bincount(labels))]
        centres = np.array([cluster.mean(axis=0) for cluster in clusters])
    least = max(5, _LEAST_SHARE * len(rows) / size)
    return [cluster for cluster in clusters if len(cluster) >= least] or [rows]


def _gaussian(rows: Floats, variance: float, close: bool) -> tuple[Floats, Floats, float]:
    size, width = rows.shape
    mean = rows.mean(axis=0)
    # Widening each column by its own variance in this part keeps a tight column tight.
    ridge = variance * _SHRINKAGE[close] + width / (width + size) * (
        rows.var(axis=0) if close else 0.1 * variance
    )
    covariance = (rows - mean).T @ (rows - mean) / size + ridge * np.eye(width)
    factor = np.linalg.inv(np.linalg.cholesky(covariance))
    return factor, factor @ mean, np.log(size) + np.log(factor.diagonal()).sum()
