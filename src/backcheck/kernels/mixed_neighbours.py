"""Distances between rows of scaled numbers and level codes.

Rows are a triple of numbers, codes and the codes' weights. Two levels that differ add both their
weights to the squared distance, as one-hot columns would. Reference rows are stored column by
column, so that the loops over them vectorise.
"""

import numpy as np

from backcheck.kernels.runtime import kernel, kernel_or_numpy

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]

BISECTIONS = 7  # to within 1% of the ceiling, which moves the mean far less
_FOLDS = 8  # the rows that `_folded_sum` adds, which it spells out


@kernel
def _squared_distances(rows: Rows, row: int, reference: Rows, squares: np.ndarray) -> None:
    """Several columns at a time, as storing the sum costs more than adding to it."""
    (own_numbers, own_codes, own_weights), (numbers, codes, weights) = rows, reference
    size, nothing = numbers.shape[1], np.float32(0.0)
    for other in range(size):
        squares[other] = 0.0
    for pair in range(len(codes) // 2):
        one, two = 2 * pair, 2 * pair + 1
        code, weight = own_codes[row, one], own_weights[row, one]
        next_code, next_weight = own_codes[row, two], own_weights[row, two]
        for other in range(size):
            first, second = weight + weights[one, other], next_weight + weights[two, other]
            total = squares[other] + (first if codes[one, other] != code else nothing)
            squares[other] = total + (second if codes[two, other] != next_code else nothing)
    for one in range(len(codes) // 2 * 2, len(codes)):
        code, weight = own_codes[row, one], own_weights[row, one]
        for other in range(size):
            first = weight + weights[one, other]
            squares[other] += first if codes[one, other] != code else nothing
    for four in range(len(numbers) // 4):
        at = 4 * four
        a, b = own_numbers[row, at], own_numbers[row, at + 1]
        c, d = own_numbers[row, at + 2], own_numbers[row, at + 3]
        for other in range(size):
            first, second = numbers[at, other] - a, numbers[at + 1, other] - b
            third, fourth = numbers[at + 2, other] - c, numbers[at + 3, other] - d
            total = squares[other] + first * first + second * second
            squares[other] = total + third * third + fourth * fourth
    for column in range(len(numbers) // 4 * 4, len(numbers)):
        number = own_numbers[row, column]
        for other in range(size):
            gap = numbers[column, other] - number
            squares[other] += gap * gap


@kernel
def _folded_sum(terms: np.ndarray, lanes: np.ndarray) -> np.float32:
    """`terms` are `_FOLDS` rows of lanes. This order is fixed, and still vectorises."""
    for lane in range(len(lanes)):
        first = (terms[0, lane] + terms[1, lane]) + (terms[2, lane] + terms[3, lane])
        lanes[lane] = first + (
            (terms[4, lane] + terms[5, lane]) + (terms[6, lane] + terms[7, lane])
        )
    even = odd = 0.0
    for pair in range(len(lanes) // 2):
        even, odd = even + lanes[2 * pair], odd + lanes[2 * pair + 1]
    return np.float32(even + odd)


@kernel
def _within(distances: np.ndarray, bound: np.float32) -> np.int32:
    count = np.int32(0)
    for other in range(len(distances)):
        count = np.int32(count + np.int32(distances[other] <= bound))
    return count


@kernel_or_numpy
def wide_distances(
    rows: Rows, reference: Rows, counts: np.ndarray, same: float, means: np.ndarray
) -> None:
    """Mean distance to the nearest `counts` rows, which descend. One within `same` is left out.

    Counting against a bound vectorises where selecting does not, and a bound that is slightly off
    changes the mean only to second order.
    """
    size, nothing = reference[0].shape[1], np.float32(0.0)
    distances, lanes = (
        np.empty(size, np.float32),
        np.empty(2 * -(-size // (2 * _FOLDS)), np.float32),
    )
    folded = np.zeros((_FOLDS, len(lanes)), np.float32)
    terms = folded.reshape(-1)
    for row in range(len(means)):
        _squared_distances(rows, row, reference, distances)
        for other in range(size):
            distances[other] = terms[other] = np.sqrt(distances[other])
        has_match = _within(distances, np.float32(same)) > 0
        # By Markov's inequality, at least a third of the rows lie within this.
        high = np.float32(1.5) * _folded_sum(folded, lanes) / np.float32(size)
        for index in range(len(counts)):
            low, taken = nothing, counts[index] + has_match
            for _ in range(BISECTIONS):
                middle = np.float32(0.5) * (low + high)
                is_enough = _within(distances, middle) >= taken
                low, high = low if is_enough else middle, middle if is_enough else high
            for other in range(size):
                slack = high - distances[other]
                terms[other] = slack if slack > 0 else nothing
            mean = max(high - _folded_sum(folded, lanes) / taken, 0.0)
            means[row, index] = mean * taken / counts[index]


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
