"""Matrix products whose result for a row, unlike BLAS's, does not depend on its batch."""

import numpy as np

from backcheck.kernels.runtime import kernel

_BLOCK = 128


@kernel
def project(rows: np.ndarray, axes: np.ndarray, projected: np.ndarray) -> None:
    """Add `rows @ axes` to `projected`."""
    for row in range(len(rows)):
        own = projected[row]
        for column in range(rows.shape[1]):
            value, weights = rows[row, column], axes[column]
            for axis in range(len(own)):
                own[axis] += value * weights[axis]


@kernel
def whitened_squares(
    rows: np.ndarray, factors: np.ndarray, shifts: np.ndarray, squares: np.ndarray
) -> None:
    """`squares[row, part]` is the squared length of `tril(factors[part]) @ row - shifts[part]`."""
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
            for row in range(size):
                squares[start + row, part] = total[row]
