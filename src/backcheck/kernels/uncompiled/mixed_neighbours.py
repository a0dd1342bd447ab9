"""Wide distances, with the reference rows down and a block of rows across."""

import numpy as np

from backcheck.kernels.mixed_neighbours import BISECTIONS, Rows

_BLOCK = 128  # rows at once, which stay in the processor's cache


def wide_distances(
    rows: Rows, reference: Rows, counts: np.ndarray, same: float, means: np.ndarray
) -> None:
    for start in range(0, len(means), _BLOCK):
        block = slice(start, start + _BLOCK)
        distances = _distances(*(part[block].T.copy() for part in rows), reference=reference)
        # Each row's own lie together, so that NumPy adds them in one order whatever the batch.
        ascending = np.sort(np.ascontiguousarray(distances.T), axis=1)
        has_match, high = ascending[:, 0] <= np.float32(same), 1.5 * ascending.mean(axis=1)
        for index, count in enumerate(counts):
            low, taken = np.zeros_like(high), count + has_match
            last = ascending[np.arange(len(taken)), np.minimum(taken, len(distances)) - 1]
            for _ in range(BISECTIONS):
                middle = (low + high) / 2
                is_enough = (last <= middle) & (taken <= len(distances))
                low, high = np.where(is_enough, low, middle), np.where(is_enough, middle, high)
            slack = np.maximum(high[:, None] - ascending, 0).sum(axis=1)
            means[block, index] = np.maximum(high - slack / taken, 0) * taken / count


def _distances(*rows: np.ndarray, reference: Rows) -> np.ndarray:
    numbers, codes, weights = (part[:, :, None] for part in reference)
    squares = np.zeros((numbers.shape[1], rows[0].shape[1]), np.float32)
    for at in range(len(codes)):
        squares += (codes[at] != rows[1][at]) * (rows[2][at] + weights[at])
    for at in range(len(numbers)):
        squares += np.square(numbers[at] - rows[0][at])
    return np.sqrt(squares)
