"""Counts of terms, or any sparse rows, as vectors of about unit length."""

from typing import Any

import numpy as np
from scipy import sparse

from backcheck.parts import (
    Floats,
    Indices,
    Ints,
    Part,
    Singles,
    lazy,
    require,
    require_array,
    require_within,
)

_MOST_TERMS = 100_000  # the rarest count as unseen


class SparseRows(Part, tag="sparse_rows", frozen=True):
    width: int
    starts: Ints
    places: Indices
    values: Singles

    def __post_init__(self) -> None:
        require_array(self.starts, np.int64, None)
        require_array(self.places, np.int32, None)
        require_array(self.values, np.float32, len(self.places))
        require(0 < self.width < 2**31 and len(self.starts) > 1, "a matrix is empty")
        require(self.starts[0] == 0 and self.starts[-1] == len(self.places), "rows are miscounted")
        require(np.all(self.starts[1:] >= self.starts[:-1]), "rows are out of order")
        require(np.all(np.abs(self.values) < 1e30), "a number is out of range")
        require_within(self.places, 0, self.width)

    @classmethod
    def of(cls, matrix: Any) -> "SparseRows":
        rows = sparse.csr_array(matrix)
        places = rows.indptr.astype(np.int64), rows.indices.astype(np.int32)
        return cls(rows.shape[1], *places, rows.data.astype(np.float32))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, self.width

    @lazy
    def matrix(self) -> Any:
        return sparse.csr_array(
            (self.values, self.places, self.starts.astype(np.int32)), self.shape
        )


class Terms(Part, tag="terms", frozen=True):
    """The columns that the fitted rows use. Any other adds to a row's length and to nothing else,
    so a text of new words is near no fitted one."""

    seen: Ints  # ascending
    weights: Floats  # one for each, and then that of an unseen one

    def __post_init__(self) -> None:
        require_array(self.seen, np.int64, None)
        require_array(self.weights, np.float64, len(self.seen) + 1)
        require(len(self.seen), "no term is known")
        require(np.all((self.weights > 0) & (self.weights < 1e9)), "a weight is out of range")

    @classmethod
    def fit(cls, counts: Any, are_words: bool, most: int = _MOST_TERMS) -> "Terms":
        """Words weigh by their inverse document frequency. A caller's matrix has its own scale."""
        seen, rows = np.unique(counts.indices if counts.nnz else [0], return_counts=True)
        kept = np.sort(np.argsort(-rows, kind="stable")[: min(most, _MOST_TERMS)])
        rarity = np.log((counts.shape[0] + 1) / (np.append(rows[kept], 0) + 1))
        return cls(seen[kept].astype(np.int64), 1 + are_words * rarity)

    def widened(self, counts: Any) -> "Terms":
        """With these rows' unseen terms too, so that two of them can have one in common."""
        seen = np.union1d(self.seen, counts.indices).astype(np.int64)
        places = np.where(self.knows(seen), self._places(seen), -1)
        return Terms(seen, self.weights[np.append(places, -1)])

    def knows(self, terms: Any) -> Any:
        return self.seen[self._places(terms)] == terms

    def vectors(self, counts: Any) -> Any:
        places, known = self._places(counts.indices), self.knows(counts.indices)
        values = np.nan_to_num(counts.data.astype(np.float64))
        values = np.copysign(np.log1p(np.abs(values)), values)
        values *= self.weights[np.where(known, places, -1)]
        size = counts.shape[0]
        rows = np.repeat(np.arange(size), np.diff(counts.indptr))
        values /= np.maximum(np.sqrt(np.bincount(rows, values**2, size)), 1e-300)[rows]
        starts = np.append(0, np.cumsum(np.bincount(rows[known], minlength=size))).astype(np.int32)
        kept = values[known].astype(np.float32), places[known].astype(np.int32), starts
        return sparse.csr_array(kept, (size, len(self.seen)))

    def _places(self, terms: Any) -> Ints:
        return np.minimum(self.seen.searchsorted(terms), len(self.seen) - 1)
