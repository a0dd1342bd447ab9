"""Identical rows collapsed into one with a count."""

from dataclasses import dataclass

import numpy as np

from backcheck.detect.encoding.codebook import Rows
from backcheck.detect.encoding.encodings import BinaryEncoding
from backcheck.parts import Ints


@dataclass(frozen=True)
class Tally:
    rows: Rows
    counts: Ints

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def sample(self, size: int, rng: np.random.Generator) -> "Tally":
        """The tally of `size` of the original rows; this same tally, if it has no more."""
        if self.total <= size:
            return self
        drawn = np.searchsorted(self.counts.cumsum(), rng.choice(self.total, size, False), "right")
        kept, counts = np.unique(drawn, return_counts=True)
        return Tally(self.rows.take(kept), counts)


def collapse(rows: Rows, binary: BinaryEncoding) -> tuple[Tally, Ints]:
    """The distinct rows, and each original row's position among them."""
    cells = np.hstack([binary.packed(rows).words.view(np.uint8), rows.numbers.view(np.uint8)])
    keys = cells.view(np.uint64 if cells.shape[1] == 8 else f"V{cells.shape[1]}").ravel()
    _, firsts, positions, counts = np.unique(keys, True, True, True)
    return Tally(rows.take(firsts), counts), positions
