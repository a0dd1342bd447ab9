"""The one-hot and binary encodings, each as packed bits for distances and as a plain matrix."""

import numpy as np

from backcheck.detect.encoding.codebook import Rows
from backcheck.kernels.bits import BitRows, Words
from backcheck.parts import (
    Indices,
    Ints,
    Part,
    Singles,
    lazy,
    require,
    require_array,
    require_within,
)

ONE_HOT_COLUMNS = 1_024  # the envelope's time grows with the cube of this


class BinaryEncoding(Part, tag="binary_encoding", frozen=True):
    """Each level's number in binary, highest bit first. An unseen level is all zeros.

    >>> rows = Rows(np.array([[1], [2], [3], [0]], np.int32), np.empty((4, 0), np.float32))
    >>> BinaryEncoding(level_counts=np.array([3]), numbers=0).matrix(rows).astype(int).tolist()
    [[0, 1], [1, 0], [1, 1], [0, 0]]
    """

    level_counts: Ints
    numbers: int

    def __post_init__(self) -> None:
        require_array(self.level_counts, np.int64, None)
        require_within(self.level_counts, 1, 2**31)
        require(0 <= self.numbers < 2**30, "a count is out of range")

    @property
    def width(self) -> int:
        return sum(bits for _, _, bits in self._fields) + self.numbers

    def packed(self, rows: Rows) -> BitRows:
        words = np.zeros((len(rows), len(self.field_tops)), np.uint64)
        for levels, (word, shift, _) in zip(rows.levels.T, self._fields, strict=True):
            words[:, word] |= levels.astype(np.uint64) << np.uint64(shift)
        return BitRows(words, rows.numbers, np.empty(0, np.uint64))

    def matrix(self, rows: Rows) -> Singles:
        sizes = [bits for _, _, bits in self._fields]
        shifts = np.array([shift for bits in sizes for shift in reversed(range(bits))], np.int32)
        matrix = np.empty((len(rows), self.width), np.float32)
        matrix[:, : len(shifts)] = (np.repeat(rows.levels, sizes, axis=1) >> shifts) & 1
        matrix[:, len(shifts) :] = rows.numbers
        return matrix

    def unlisted(self, rows: Rows) -> Ints:
        """For each row, the levels that `matrix` cannot show."""
        return np.zeros(len(rows), np.int64)

    def spread(self, rows: Rows, counts: Ints) -> float:
        """The matrix's width times the variance of its cells."""
        sums = np.zeros(2)
        for first in range(0, len(rows), 4_096):
            batch = slice(first, first + 4_096)
            sums += _moments(self.matrix(rows.take(batch)), counts[batch])
        mean, square = sums / counts.sum()
        return float(square - mean**2 / self.width)

    @lazy
    def field_tops(self) -> Words:
        tops = np.zeros(self._fields[-1][0] + 1 if self._fields else 0, np.uint64)
        for word, shift, bits in self._fields:
            tops[word] |= np.uint64(1 << (shift + bits - 1))
        return tops

    @lazy
    def _fields(self) -> list[tuple[int, int, int]]:
        """Each category's word, shift and size. No field straddles two words."""
        fields, word, shift = [], 0, 0
        for count in self.level_counts.tolist():
            bits = count.bit_length()
            if shift + bits > 64:
                word, shift = word + 1, 0
            fields.append((word, shift, bits))
            shift += bits
        return fields


class OneHotEncoding(Part, tag="one_hot_encoding", frozen=True):
    """A column for each level. Distances see every level; the matrix keeps the commonest."""

    binary: BinaryEncoding
    columns: Indices  # by slot, a run for each category that starts at UNSEEN; -1 for no column

    def __post_init__(self) -> None:
        require_array(self.columns, np.int32, int((self.binary.level_counts + 1).sum()))
        require_within(self.columns, -1, self._listed)

    @classmethod
    def fit(cls, binary: BinaryEncoding, rows: Rows, counts: Ints) -> "OneHotEncoding":
        tallies = [
            np.bincount(levels, counts, size + 1)
            for levels, size in zip(rows.levels.T, binary.level_counts, strict=True)
        ]
        tally = np.concatenate([[], *tallies])
        commonest = np.argsort(-tally, kind="stable")[: min(ONE_HOT_COLUMNS, (tally > 0).sum())]
        columns = np.full(len(tally), -1, np.int32)
        columns[np.sort(commonest)] = np.arange(len(commonest))
        return cls(binary, columns)

    @property
    def width(self) -> int:
        return self._listed + self.binary.numbers

    def packed(self, rows: Rows) -> BitRows:
        return BitRows(self.binary.packed(rows).words, rows.numbers, self.binary.field_tops)

    def matrix(self, rows: Rows) -> Singles:
        columns = self._columns_of(rows)
        matrix = np.zeros((len(rows), self.width), np.float32)
        cells = columns + np.arange(len(rows))[:, None] * self.width
        matrix.ravel()[cells[columns >= 0]] = 1
        matrix[:, self._listed :] = rows.numbers
        return matrix

    def unlisted(self, rows: Rows) -> Ints:
        """For each row, the levels that `matrix` cannot show: unseen ones, and the rarest."""
        return (self._columns_of(rows) < 0).sum(axis=1)

    def spread(self, rows: Rows, counts: Ints) -> float:
        """Width times the variance of the cells, for a matrix with a column for every level."""
        mean, square = _moments(rows.numbers, counts) / counts.sum() + rows.levels.shape[1]
        return float(square - mean**2 / (self.binary.level_counts.sum() + self.binary.numbers))

    def _columns_of(self, rows: Rows) -> Indices:
        runs = self.binary.level_counts + 1
        return self.columns[rows.levels + (np.cumsum(runs) - runs)]

    @lazy
    def _listed(self) -> int:
        return int((self.columns >= 0).sum())


Encoding = OneHotEncoding | BinaryEncoding


def _moments(matrix: Singles, counts: Ints) -> np.ndarray:
    """The sum of the cells and of their squares."""
    return np.array([counts @ cells.sum(axis=1, dtype=float) for cells in (matrix, matrix**2)])
