"""Distances between rows whose categories are packed as bit fields, with numbers beside them.

One packing serves two encodings. Between binary codes the squared distance is the popcount of
their XOR. Between one-hot codes it is twice the number of fields that differ, and a carry finds
those: adding all ones to a field's lower bits reaches its top bit unless they are all zero.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from backcheck.kernels.runtime import kernel
from backcheck.kernels.threads import over_rows
from backcheck.parts import Floats, Part, Singles, lazy, require, require_array

Words = NDArray[np.uint64]


class BitRows(Part, tag="bit_rows", frozen=True):
    """Packed rows. With `field_tops` they are as far apart as one-hot rows, else as binary ones."""

    words: Words  # rows by words
    numbers: Singles  # rows by numeric columns
    field_tops: Words  # for each word, the top bit of each of its fields; or empty

    def __post_init__(self) -> None:
        require_array(self.words, np.uint64, None, None)
        require_array(self.numbers, np.float32, len(self.words), None)
        require_array(self.field_tops, np.uint64, None)
        require(len(self.field_tops) in (0, self.words.shape[1]), "fields and words disagree")
        require(np.all(np.abs(self.numbers) < 1e12), "a number is out of range")

    def __len__(self) -> int:
        return len(self.words)

    def take(self, rows: np.ndarray | slice) -> "BitRows":
        return BitRows(self.words[rows], self.numbers[rows], self.field_tops)

    def is_like(self, other: "BitRows") -> bool:
        return (
            self.words.shape[1] == other.words.shape[1]
            and self.numbers.shape[1] == other.numbers.shape[1]
            and np.array_equal(self.field_tops, other.field_tops)
        )

    def against(self, reference: "BitRows") -> tuple[Any, ...]:
        """Both sets of rows, as `fill_distances` takes them."""
        require(self.is_like(reference), "the rows are packed differently")
        return self.words, self.numbers, *reference._by_column

    @lazy
    def _by_column(self) -> tuple[Words, Singles, Words]:
        # Stored column by column, the loop over reference rows vectorises.
        return self.words.T.copy(), self.numbers.T.copy(), self.field_tops.copy()


def squared_distances(rows: BitRows, reference: BitRows) -> Singles:
    distances = np.empty((len(rows), len(reference)), np.float32)
    over_rows(_all_distances, len(rows), rows.against(reference), distances)
    return distances


def gaussian_sums(rows: BitRows, reference: BitRows, weights: Floats, gamma: float) -> Floats:
    """For each row, the sum over the reference of weight * exp(-gamma * squared distance)."""
    require_array(weights, np.float64, len(reference))
    # Without numbers every distance is a small integer, and a table replaces the exponential.
    distances = 0 if rows.numbers.shape[1] else 128 * rows.words.shape[1] + 1
    table = np.exp(-gamma * np.arange(distances))
    sums = np.empty(len(rows))
    over_rows(_sums, len(rows), rows.against(reference), weights.copy(), gamma, table, sums)
    return sums


def _ctpop(_context: Any, _word: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.uint64(types.uint64), generate


popcount: Any = intrinsic(_ctpop)


@kernel
def fill_distances(pair: tuple[Any, ...], row: int, distances: Singles) -> None:
    """One row's squared distance to each reference row."""
    words, numbers, reference_words, reference_numbers, field_tops = pair
    size = reference_words.shape[1]
    for other in range(size):
        distances[other] = 0
    for column in range(words.shape[1]):
        word, others = words[row, column], reference_words[column]
        if len(field_tops):
            tops = field_tops[column]
            for other in range(size):
                differing = word ^ others[other]
                fields = (((differing & ~tops) + ~tops) | differing) & tops
                distances[other] += np.float32(2) * np.float32(np.int32(popcount(fields)))
        else:
            for other in range(size):
                distances[other] += np.float32(np.int32(popcount(word ^ others[other])))
    for column in range(numbers.shape[1]):
        number, values = numbers[row, column], reference_numbers[column]
        for other in range(size):
            gap = number - values[other]
            distances[other] += gap * gap


@kernel
def _all_distances(start: int, stop: int, pair: tuple[Any, ...], distances: Singles) -> None:
    for row in range(start, stop):
        fill_distances(pair, row, distances[row])


@kernel
def _sums(
    start: int,
    stop: int,
    pair: tuple[Any, ...],
    weights: Floats,
    gamma: float,
    table: Floats,
    sums: Floats,
) -> None:
    distances = np.empty(len(weights), np.float32)
    for row in range(start, stop):
        fill_distances(pair, row, distances)
        one = other = 0.0  # in turns, so that no addition waits for the one before
        if len(table):
            for at in range(len(weights)):
                one, other = other, one + weights[at] * table[np.uint32(distances[at])]
        else:
            for at in range(len(weights)):
                one, other = other, one + weights[at] * np.exp(-gamma * distances[at])
        sums[row] = one + other
