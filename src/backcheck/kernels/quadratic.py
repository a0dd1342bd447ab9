"""Matrix products whose result for a row, unlike BLAS's, does not depend on its batch."""

import numpy as np

from backcheck.kernels.runtime import kernel_or_numpy

_BLOCK = 128  # rows at once, which stay in the processor's cache


@kernel_or_numpy
def project(rows: np.ndarray, axes: np.ndarray, projected: np.ndarray) -> None:
    """Add `rows @ axes` to `projected`."""
    for row in range(len(rows)):
        own = projected[row]
        for column in range(rows.shape[1]):
            value, weights = rows[row, column], axes[column]
            for axis in range(len(own)):
                own[axis] += value * weights[axis]


@kernel_or_numpy
def least_costs(
    rows: np.ndarray,
    factors: np.ndarray,
    shifts: np.ndarray,
    log_weights: np.ndarray,
    mixtures: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Lower `costs` to each part's `|tril(factor) @ row - shift|^2 / 2 - log_weight`."""
    width = rows.shape[1]
    block = np.empty((width, _BLOCK), np.float32)
    along, total = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    for start in range(0, len(rows), _BLOCK):
        size = min(_BLOCK, len(rows) - start)
        for row in range(size):
            for column in range(width):
                block[column, row] = rows[start + row, column]
        for part in range(len(factors)):
            for row in range(size):
                total[row] = 0.0
            for axis in range(width):
                shift = shifts[part, axis]
                for row in range(size):
                    along[row] = -shift
                for column in range(axis + 1):
                    weight = factors[part, axis, column]
                    for row in range(size):
                        along[row] += weight * block[column, row]
                for row in range(size):
                    total[row] += along[row] * along[row]
            mixture, log_weight = mixtures[part], log_weights[part]
            for row in range(size):
                cost = np.float32(0.5) * total[row] - log_weight
                costs[start + row, mixture] = min(costs[start + row, mixture], cost)
