"""The ten members of `EncodingEnsemble`, built from scikit-learn, for all-categorical tables."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from sklearn.covariance import ShrunkCovariance
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.preprocessing import minmax_scale
from sklearn.svm import OneClassSVM

from backcheck.detect.encoding.envelope import CONCENTRATION_STEPS, SHRINKAGE

Scores = dict[str, np.ndarray]


def encode(table: pl.DataFrame) -> dict[str, np.ndarray]:
    onehot, binary = [], []
    for column in table:
        levels = column.unique(maintain_order=True)
        numbers = column.replace_strict(levels, range(1, len(levels) + 1)).to_numpy()[:, None]
        onehot.append(numbers == np.arange(1, len(levels) + 1))
        binary.append(numbers >> np.arange(len(levels).bit_length())[::-1] & 1)
    return {"onehot": np.hstack(onehot, dtype=float), "binary": np.hstack(binary, dtype=float)}


def quick_members(matrices: dict[str, np.ndarray], seed: int = 0) -> Scores:
    """The eight members other than the SVMs, each on all cores."""
    scores = {}
    for encoding, rows in matrices.items():
        singles = rows.astype(np.float32)
        forest = IsolationForest(random_state=seed, n_jobs=-1).fit(singles)
        knn = NearestNeighbors(algorithm="brute").fit(rows)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Duplicate values")
            lof = LocalOutlierFactor(algorithm="brute").fit(rows)
        scores[f"{encoding}_knn"] = knn.kneighbors()[0][:, -1]
        scores[f"{encoding}_lof"] = -lof.negative_outlier_factor_
        scores[f"{encoding}_envelope"] = _envelope(rows)
        scores[f"{encoding}_forest"] = -forest.score_samples(singles)
    return scores


def svm_members(matrices: dict[str, np.ndarray]) -> Scores:
    """libsvm uses one core, so the two run side by side, with room to cache their kernels."""

    def score(rows: np.ndarray) -> np.ndarray:
        if rows.mean() < 0.1:  # sparse rows are then twice as quick, and otherwise slower
            rows = csr_matrix(rows)
        return -OneClassSVM(cache_size=2_000).fit(rows).score_samples(rows)

    with ThreadPoolExecutor() as pool:
        scores = pool.map(score, matrices.values())
        return {f"{name}_svm": score for name, score in zip(matrices, scores, strict=True)}


def combine(scores: Scores) -> np.ndarray:
    return minmax_scale(np.column_stack(list(scores.values()))).mean(axis=1)


def _envelope(rows: np.ndarray) -> np.ndarray:
    """`EllipticEnvelope` cannot shrink, so its concentration steps run on `ShrunkCovariance`."""
    support = (len(rows) + rows.shape[1] + 2) // 2
    central = rows
    for _ in range(CONCENTRATION_STEPS + 1):
        distances = ShrunkCovariance(shrinkage=SHRINKAGE).fit(central).mahalanobis(rows)
        central = rows[distances <= np.sort(distances)[support - 1] * (1 + 1e-9)]
    return distances
