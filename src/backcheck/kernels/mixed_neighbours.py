"""Distances between rows of scaled numbers and level codes.

Reference rows are stored column by column, so that the loops over them vectorise.
"""

import numpy as np

from backcheck.kernels.runtime import kernel, summing_kernel

MISMATCH = np.float32(2.0)  # the squared distance between two one-hot levels

_BISECTIONS = 9


@kernel
def _squared_distances(
    numbers: np.ndarray,
    codes: np.ndarray,
    reference_numbers: np.ndarray,
    reference_codes: np.ndarray,
    differing: np.ndarray,
    squares: np.ndarray,
) -> None:
    for other in range(len(squares)):
        differing[other] = 0
    for column in range(len(codes)):
        code, others = codes[column], reference_codes[column]
        for other in range(len(squares)):
            differing[other] += others[other] != code
    for other in range(len(squares)):
        squares[other] = MISMATCH * np.float32(differing[other])
    for column in range(len(numbers)):
        number, others_numbers = numbers[column], reference_numbers[column]
        for other in range(len(squares)):
            gap = others_numbers[other] - number
            squares[other] += gap * gap


@summing_kernel
def _mean_of_smallest(
    distances: np.ndarray, count: int, ceiling: np.float32
) -> tuple[float, np.float32]:
    """The mean of the `count` smallest, and a bound on them, given a `ceiling` that is one.

    Counting against a bound vectorises where selecting does not, and a bound that is slightly off
    changes the mean only to second order.
    """
    low, high = np.float32(0.0), ceiling
    for _ in range(_BISECTIONS):
        middle = np.float32(0.5) * (low + high)
        below = np.float32(0.0)
        for other in range(len(distances)):
            below += np.float32(1.0) if distances[other] <= middle else np.float32(0.0)
        if below >= count:
            high = middle
        else:
            low = middle
    slack = np.float32(0.0)
    for other in range(len(distances)):
        slack += max(high - distances[other], np.float32(0.0))
    return max(high - slack / count, 0.0), high


@summing_kernel
def wide_distances(
    numbers: np.ndarray,
    codes: np.ndarray,
    reference_numbers: np.ndarray,
    reference_codes: np.ndarray,
    counts: np.ndarray,
    means: np.ndarray,
) -> None:
    """Mean distance to the nearest `counts` rows, which descend. One exact match is left out."""
    size = reference_numbers.shape[1]
    distances, differing = np.empty(size, np.float32), np.empty(size, np.int16)
    for row in range(len(numbers)):
        _squared_distances(
            numbers[row], codes[row], reference_numbers, reference_codes, differing, distances
        )
        total, matches = np.float32(0.0), np.float32(0.0)
        for other in range(size):
            distances[other] = np.sqrt(distances[other])
            total += distances[other]
            matches += np.float32(1.0) if distances[other] == 0 else np.float32(0.0)
        # By Markov's inequality, at least a third of the rows lie within this.
        ceiling = np.float32(1.5) * total / np.float32(size)
        for index, count in enumerate(counts):
            taken = count + (matches > 0)
            mean, ceiling = _mean_of_smallest(distances, taken, ceiling)
            means[row, index] = mean * taken / count


@kernel
def nearest(
    numbers: np.ndarray,
    codes: np.ndarray,
    reference_numbers: np.ndarray,
    reference_codes: np.ndarray,
    found: np.ndarray,
    found_squares: np.ndarray,
) -> None:
    """Each row's nearest reference rows in order, and their squared distances."""
    size, last = reference_numbers.shape[1], found.shape[1] - 1
    squares, differing = np.empty(size, np.float32), np.empty(size, np.int16)
    for row in range(len(numbers)):
        _squared_distances(
            numbers[row], codes[row], reference_numbers, reference_codes, differing, squares
        )
        best, best_squares = found[row], found_squares[row]
        for place in range(last + 1):
            best[place], best_squares[place] = 0, np.inf
        worst = best_squares[last]
        for other in range(size):
            if squares[other] < worst:
                place = last
                while place > 0 and best_squares[place - 1] > squares[other]:
                    best[place], best_squares[place] = best[place - 1], best_squares[place - 1]
                    place -= 1
                best[place], best_squares[place] = other, squares[other]
                worst = best_squares[last]


@kernel
def residuals(
    numbers: np.ndarray,
    codes: np.ndarray,
    reference_numbers: np.ndarray,
    reference_codes: np.ndarray,
    found: np.ndarray,
    weights: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Each row's distance from the weighted mean of the reference rows `found` for it."""
    for row in range(len(numbers)):
        square = 0.0
        for column in range(numbers.shape[1]):
            gap = 0.0
            for place, other in enumerate(found[row]):
                gap += weights[row, place] * (
                    reference_numbers[column, other] - numbers[row, column]
                )
            square += gap * gap
        for column in range(codes.shape[1]):
            gap = 0.0
            for place, other in enumerate(found[row]):
                gap += weights[row, place] * (reference_codes[column, other] != codes[row, column])
            square += MISMATCH * gap * gap
        lengths[row] = np.sqrt(square)
