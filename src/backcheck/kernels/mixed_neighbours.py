"""Distances between rows of scaled numbers and level codes.

Rows are a triple of numbers, codes and the codes' weights. Two levels that differ add both their
weights to the squared distance, as one-hot columns would. Reference rows are stored column by
column, so that the loops over them vectorise.
"""

import numpy as np

from backcheck.kernels.runtime import kernel, summing_kernel

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]

_BISECTIONS = 7  # to within 1% of the ceiling, which moves the mean far less


@summing_kernel
def _squared_distances(rows: Rows, row: int, reference: Rows, squares: np.ndarray) -> None:
    numbers, codes, weights = reference
    for other in range(len(squares)):
        squares[other] = 0.0
    for column in range(len(codes)):
        code, weight = rows[1][row, column], rows[2][row, column]
        for other in range(len(squares)):
            differs = np.float32(codes[column, other] != code)
            squares[other] += differs * (weight + weights[column, other])
    # Four columns at a time, as storing the sum costs more than adding to it.
    whole_fours = len(numbers) // 4 * 4
    for column in range(0, whole_fours, 4):
        a, b, c, d = rows[0][row, column : column + 4]
        for other in range(len(squares)):
            first, second = numbers[column, other] - a, numbers[column + 1, other] - b
            third, fourth = numbers[column + 2, other] - c, numbers[column + 3, other] - d
            squares[other] += first * first + second * second + third * third + fourth * fourth
    for column in range(whole_fours, len(numbers)):
        number = rows[0][row, column]
        for other in range(len(squares)):
            gap = numbers[column, other] - number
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
        below = np.int32(0)
        for other in range(len(distances)):
            below = np.int32(below + np.int32(distances[other] <= middle))
        if below >= count:
            high = middle
        else:
            low = middle
    slack = np.float32(0.0)
    for other in range(len(distances)):
        room = high - distances[other]
        slack += room if room > 0 else np.float32(0.0)
    return max(float(high - slack / count), 0.0), high


@summing_kernel
def wide_distances(
    rows: Rows, reference: Rows, counts: np.ndarray, same: float, means: np.ndarray
) -> None:
    """Mean distance to the nearest `counts` rows, which descend. One within `same` is left out."""
    size = reference[0].shape[1]
    distances = np.empty(size, np.float32)
    for row in range(len(means)):
        _squared_distances(rows, row, reference, distances)
        total, matches = np.float32(0.0), np.float32(0.0)
        for other in range(size):
            distances[other] = np.sqrt(distances[other])
            total += distances[other]
            matches += np.float32(1.0) if distances[other] <= same else np.float32(0.0)
        # By Markov's inequality, at least a third of the rows lie within this.
        ceiling = np.float32(1.5) * total / np.float32(size)
        for index, count in enumerate(counts):
            taken = count + (matches > 0)
            mean, ceiling = _mean_of_smallest(distances, taken, ceiling)
            means[row, index] = mean * taken / count


@kernel
def nearest(rows: Rows, reference: Rows, found: np.ndarray, found_squares: np.ndarray) -> None:
    """Each row's nearest reference rows in order, and their squared distances."""
    size, last = reference[0].shape[1], found.shape[1] - 1
    squares = np.empty(size, np.float32)
    for row in range(len(found)):
        _squared_distances(rows, row, reference, squares)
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
    rows: Rows, reference: Rows, found: np.ndarray, shares: np.ndarray, lengths: np.ndarray
) -> None:
    """Each row's distance from the mean, by `shares`, of the reference rows `found` for it."""
    numbers, codes, weights = rows
    for row in range(len(found)):
        square = 0.0
        for column in range(numbers.shape[1]):
            gap = 0.0
            for place, other in enumerate(found[row]):
                gap += shares[row, place] * (reference[0][column, other] - numbers[row, column])
            square += gap * gap
        for column in range(codes.shape[1]):
            gap = 0.0
            for place, other in enumerate(found[row]):
                gap += shares[row, place] * (reference[1][column, other] != codes[row, column])
            square += 2 * weights[row, column] * gap * gap
        lengths[row] = np.sqrt(square)
