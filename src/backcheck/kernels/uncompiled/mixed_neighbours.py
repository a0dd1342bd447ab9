"""Wide distances, with the reference rows down and a block of rows across."""

import numpy as np

from backcheck.kernels.mixed_neighbours import BISECTIONS, FOLDS, Rows

_BLOCK = 128  # rows at once, which stay in the processor's cache


def wide_distances(
    rows: Rows, reference: Rows, counts: np.ndarray, same: float, means: np.ndarray
) -> None:
    for start in range(0, len(means), _BLOCK):
        block = slice(start, start + _BLOCK)
        distances = _distances(*(part[block].T.copy() for part in rows), reference=reference)
        has_match = distances.min(axis=0) <= np.float32(same)
        high = 1.5 * _folded_sum(distances) / len(distances)
        ascending = np.sort(np.ascontiguousarray(distances.T), axis=1)
        for index, count in enumerate(counts):
            low, taken = np.zeros_like(high), count + has_match
            last = ascending[np.arange(len(taken)), np.minimum(taken, len(distances)) - 1]
            for _ in range(BISECTIONS):
                middle = (low + high) / 2
                is_enough = (last <= middle) & (taken <= len(distances))
                low, high = np.where(is_enough, low, middle), np.where(is_enough, middle, high)
            slack = _folded_sum(np.maximum(high - distances, 0))
            means[block, index] = np.maximum(high - slack / taken, 0) * taken / count


def _distances(*rows: np.ndarray, reference: Rows) -> np.ndarray:
    numbers, codes, weights = (part[:, :, None] for part in reference)
    squares = np.zeros((numbers.shape[1], rows[0].shape[1]), np.float32)
    for at in range(len(codes)):
        squares += (codes[at] != rows[1][at]) * (rows[2][at] + weights[at])
    for at in range(len(numbers)):
        squares += np.square(numbers[at] - rows[0][at])
    return np.sqrt(squares)


def _folded_sum(terms: np.ndarray) -> np.ndarray:
    padding = np.zeros((-len(terms) % (2 * FOLDS), terms.shape[1]), np.float32)
    folded = np.vstack([terms, padding]).reshape(FOLDS, -1, 2, terms.shape[1])
    while len(folded) > 1:
        folded = folded[::2] + folded[1::2]
    even, odd = folded[0].cumsum(axis=0, dtype=np.float64)[-1]
    return (even + odd).astype(np.float32)
