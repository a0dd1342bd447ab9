"""The one-class SVM with a Gaussian kernel, on distances between packed rows."""

import numpy as np

from backcheck.kernels.bits import BitRows, gaussian_sums, squared_distances
from backcheck.parts import Floats, Ints, Part, require, require_array

NU = 0.5  # scikit-learn's default


class BitSupport(Part, tag="bit_support", frozen=True):
    vectors: BitRows
    weights: Floats
    gamma: float

    def __post_init__(self) -> None:
        require_array(self.weights, np.float64, len(self.vectors))
        require(self.gamma > 0, "gamma is not positive")

    @classmethod
    def fit(cls, rows: BitRows, counts: Ints, gamma: float) -> "BitSupport":
        from sklearn.svm import OneClassSVM

        similarities = np.multiply(squared_distances(rows, rows), -gamma, dtype=np.float64)
        np.exp(similarities, out=similarities)
        svm = OneClassSVM(kernel="precomputed", nu=NU).fit(similarities, sample_weight=counts)
        return cls(rows.take(svm.support_), svm.dual_coef_[0].copy(), gamma)

    def scores(self, rows: BitRows) -> Floats:
        return -gaussian_sums(rows, self.vectors, self.weights, self.gamma)
