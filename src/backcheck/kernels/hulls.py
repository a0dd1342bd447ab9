"""Distance from a row to the patch of space that a class's nearest rows span.

After Vincent and Bengio's local hyperplane distance (2001). With v the offsets from the row to its
neighbours, its square is the least |sum w v|^2 + sum w^2 |v|^2 over weights that sum to 1. A row
between its neighbours is nearer than one beside them, and the second term stops the patch from
reaching far past them. In few dimensions that value jumps with the nearest row alone, so a little
of the distance to the middle neighbour is added. A row that equals a reference is at no distance.

Every sum runs in a fixed order, so a row's result cannot depend on its batch as a BLAS call's may.
"""

import numpy as np

from backcheck.kernels.runtime import kernel, plain
from backcheck.kernels.threads import over_rows
from backcheck.parts import Floats, Ints, Singles


def damped(rows: Floats, directions: Floats, by_column: Floats, damping: Floats) -> Singles:
    """The rows, with the share `damping` of their extent along each direction taken away.

    `by_column` is `directions.T`, which a caller can keep from one row to the next.
    """
    result = np.empty(rows.shape, np.float32)
    arrays = (
        plain(array.astype(np.float64, copy=False))
        for array in (rows, directions, by_column, damping)
    )
    over_rows(_damp, len(rows), *arrays, result, grain=2048)
    return result


def fill_gaps(rows: Floats, columns: Singles) -> None:
    """Replace each NaN by the value of the reference that is nearest on the row's other axes."""
    if np.count_nonzero(gaps := np.isnan(rows)):
        gapped = np.flatnonzero(gaps.any(axis=1))
        filled = rows[gapped].astype(np.float32)
        over_rows(_fill, len(filled), filled, plain(columns))
        rows[gapped] = filled


def hull_distances(
    rows: Singles, columns: Singles, starts: Ints, neighbours: int, smoothing: float
) -> Floats:
    """Rows by classes. Class c is `columns[:, starts[c]:starts[c + 1]]`; an empty one is at inf."""
    result = np.empty((len(rows), len(starts) - 1))
    arrays = plain(rows), plain(columns), plain(starts)
    over_rows(_measure, len(rows), *arrays, neighbours, float(smoothing), result, grain=128)
    return result


@kernel
def _damp(
    start: int,
    stop: int,
    rows: Floats,
    directions: Floats,
    by_column: Floats,
    damping: Floats,
    result: Singles,
) -> None:
    extents, removed = np.empty(len(directions)), np.empty(rows.shape[1])
    for row in range(start, stop):
        _mix(rows[row], by_column, extents)
        for index in range(len(extents)):
            extents[index] *= damping[index]
        _mix(extents, directions, removed)
        for column in range(len(removed)):
            result[row, column] = rows[row, column] - removed[column]


@kernel
def _mix(shares: Floats, vectors: Floats, mixed: Floats) -> None:
    """`shares @ vectors`, four at a time, as storing the sum costs more than adding to it."""
    for place in range(len(mixed)):
        mixed[place] = 0.0
    for four in range(len(shares) // 4):
        at = 4 * four
        a, b, c, d = shares[at], shares[at + 1], shares[at + 2], shares[at + 3]
        for place in range(len(mixed)):
            first = a * vectors[at, place] + b * vectors[at + 1, place]
            mixed[place] += first + (c * vectors[at + 2, place] + d * vectors[at + 3, place])
    for at in range(len(shares) // 4 * 4, len(shares)):
        for place in range(len(mixed)):
            mixed[place] += shares[at] * vectors[at, place]


@kernel
def _squares(row: Singles, columns: Singles, squares: Singles) -> None:
    """Squared distances to every reference, over the axes on which the row is not NaN."""
    for reference in range(len(squares)):
        squares[reference] = 0.0
    for column in range(len(row)):
        value, others = row[column], columns[column]
        if not np.isnan(value):
            for reference in range(len(squares)):
                step = others[reference] - value
                squares[reference] += step * step


@kernel
def _fill(start: int, stop: int, rows: Singles, columns: Singles) -> None:
    squares = np.empty(columns.shape[1], np.float32)
    nearest = np.zeros(1, np.int64)
    for row in range(start, stop):
        _squares(rows[row], columns, squares)
        _select(squares, np.int64(0), len(squares), nearest)
        for column in range(len(columns)):
            if np.isnan(rows[row, column]):
                rows[row, column] = columns[column, nearest[0]]


@kernel
def _measure(
    start: int,
    stop: int,
    rows: Singles,
    columns: Singles,
    starts: Ints,
    neighbours: int,
    smoothing: float,
    result: Floats,
) -> None:
    width, references = columns.shape
    squares = np.empty(references, np.float32)
    nearest = np.empty(neighbours, np.int64)
    offsets = np.empty((neighbours, width))
    factor = np.empty((neighbours + 1, neighbours))
    for row in range(start, stop):
        _squares(rows[row], columns, squares)
        for group in range(len(starts) - 1):
            found = _select(squares, starts[group], starts[group + 1], nearest)
            if found == 0 or squares[nearest[0]] == 0:
                result[row, group] = 0.0 if found else np.inf
                continue
            for column in range(width):
                for index in range(found):
                    offsets[index, column] = columns[column, nearest[index]] - rows[row, column]
            middle = squares[nearest[(found - 1) // 2]]
            result[row, group] = np.sqrt(_hull(offsets, found, factor) + smoothing * middle)


@kernel
def _select(squares: Singles, start: int | np.int64, stop: int, nearest: Ints) -> int:
    """Put the positions of the smallest squares in `nearest`, and return how many there are."""
    found, worst = 0, np.float32(np.inf)
    for position in range(start, stop):
        square = squares[np.uint64(position)]
        if square < worst:
            found = min(found + 1, len(nearest))
            slot = found - 1
            while slot > 0 and squares[nearest[slot - 1]] > square:
                nearest[slot] = nearest[slot - 1]
                slot -= 1
            nearest[slot] = position
            if found == len(nearest):
                worst = squares[nearest[found - 1]]
    return found


@kernel
def _dot(left: Floats, right: Floats) -> float:
    """In four sums, so that no addition waits for the one before."""
    first = second = third = fourth = 0.0
    fours = len(left) // 4
    for four in range(fours):
        first += left[4 * four] * right[4 * four]
        second += left[4 * four + 1] * right[4 * four + 1]
        third += left[4 * four + 2] * right[4 * four + 2]
        fourth += left[4 * four + 3] * right[4 * four + 3]
    for index in range(4 * fours, len(left)):
        first += left[index] * right[index]
    return (first + second) + (third + fourth)


@kernel
def _hull(offsets: Floats, count: int, factor: Floats) -> float:
    """With A the Gram matrix, its diagonal doubled, the least w'Aw is 1 / (1' inv(A) 1).

    A Cholesky factor is built row by row, and its last row holds the forward solution.
    """
    solved, total = factor[len(factor) - 1], 0.0
    for row in range(count):
        for column in range(row + 1):
            value = _dot(offsets[row], offsets[column])
            if column == row:
                value = 2 * value
            for inner in range(column):
                value -= factor[row, inner] * factor[column, inner]
            factor[row, column] = (
                np.sqrt(value) if column == row else value / factor[column, column]
            )
        value = 1.0
        for inner in range(row):
            value -= factor[row, inner] * solved[inner]
        solved[row] = value / factor[row, row]
        total += solved[row] * solved[row]
    return 1 / total
