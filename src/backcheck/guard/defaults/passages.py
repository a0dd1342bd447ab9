"""How little a text or a sparse row shares with each class.

For a text, that is the part of it that lies in terms which the class uses. A caller's columns may
be in use in every class, so there the cosine with the class's nearest rows counts too.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from backcheck.guard.defaults.terms import SparseRows, Terms
from backcheck.guard.sampling import even_sample
from backcheck.parts import Floats, Ints, Part, lazy, require, require_array

_REFERENCE_ROWS, _REFERENCE_TERMS = 10_000, 2_000_000  # which set the time to decide one row
_BLOCK_ROWS = 512  # 20 MB of cosines


class Passages(Part, tag="passages", frozen=True):
    references: SparseRows  # terms by rows, class after class
    class_starts: Ints
    examples: Ints  # each reference's position among the fitted rows
    usage_weight: float  # beside the cosine, which added nothing on validation texts
    neighbours: int = 3

    def __post_init__(self) -> None:
        starts = self.class_starts
        require_array(starts, np.int64, None)
        require_array(self.examples, np.int64, self.references.width)
        require(len(starts) > 1 and np.all(starts[1:] >= starts[:-1]), "classes are out of order")
        require(starts[0] == 0 and starts[-1] == self.references.width, "rows are miscounted")
        require(0 < self.neighbours < 2**10 and 0 <= self.usage_weight <= 1, "a bad constant")

    @classmethod
    def fit(
        cls, terms: Terms, counts: Any, codes: Ints, classes: int, seed: int, are_words: bool
    ) -> "Passages":
        most_rows = _REFERENCE_TERMS * len(codes) // max(counts.nnz, 1)
        kept = even_sample(codes, max(min(most_rows, _REFERENCE_ROWS), classes), seed)
        starts = np.searchsorted(codes[kept], np.arange(classes + 1)).astype(np.int64)
        return cls(
            SparseRows.of(terms.vectors(counts[kept]).T),
            starts,
            kept.astype(np.int64),
            1.0 if are_words else 0.5,
        )

    def distances(self, vectors: Any) -> Floats:
        """Rows by classes, from 0 to about 1. A class with no rows is infinitely far."""
        shared = self.usage_weight * (vectors.multiply(vectors) @ self._usage).toarray().astype(
            float
        )
        for at in range(0, len(shared) if self.usage_weight < 1 else 0, _BLOCK_ROWS):
            near = self._nearest(self.cosines(vectors[(block := slice(at, at + _BLOCK_ROWS))]))
            shared[block] += (1 - self.usage_weight) * near
        return np.where(np.diff(self.class_starts) > 0, 1 - shared, np.inf)

    def cosines(self, vectors: Any) -> Floats:
        return (vectors @ self.references.matrix).toarray()

    def _nearest(self, cosines: Floats) -> Floats:
        means = np.zeros((len(cosines), len(self.class_starts) - 1))
        for code, (start, stop) in enumerate(pairwise(self.class_starts.tolist())):
            if start < stop:
                best = np.sort(cosines[:, start:stop], axis=1)[:, -self.neighbours :]
                means[:, code] = best.sum(axis=1) / best.shape[1]
        return means

    @lazy
    def _usage(self) -> Any:
        """Terms by classes: a half for a term in one of the class's rows, and nearly 1 in many."""
        sizes = np.diff(self.class_starts)
        rows = self.references.width
        members = (
            np.ones(rows, np.float32),
            np.repeat(np.arange(len(sizes)), sizes),
            np.arange(rows + 1),
        )
        counts = (self.references.matrix != 0) @ sparse.csr_array(members, (rows, len(sizes)))
        counts.data /= counts.data + 1
        return counts
