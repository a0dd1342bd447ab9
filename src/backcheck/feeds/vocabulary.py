"""The values that a column has had lately: its repeated numbers, or hashes of its texts."""

from typing import NamedTuple

import numpy as np

from backcheck.feeds.cells import Cells
from backcheck.parts import Floats

_MOST_VALUES = 2000
_FADING = 0.98  # for each batch, so that values that are no longer used give way


class Vocabulary(NamedTuple):
    values: Floats  # ascending
    weights: Floats

    @classmethod
    def empty(cls) -> "Vocabulary":
        return cls(np.empty(0), np.empty(0))

    def share_of(self, values: Floats, counts: np.ndarray, slack: float = 0.0) -> float:
        """Of these rows, those whose value it has."""
        if not len(self.values) or not len(values):
            return np.nan
        slack_each = slack + 1e-12 * np.abs(values)
        nearest = self.values.take(self.values.searchsorted(values - slack_each), mode="clip")
        return float(counts[np.abs(nearest - values) <= slack_each].sum() / counts.sum())

    def with_batch(self, values: Floats, counts: np.ndarray, least: int) -> "Vocabulary":
        """A value is taken in once `least` rows of a batch have it."""
        is_kept = (counts >= least) | np.isin(values, self.values)
        merged, owners = np.unique(np.append(self.values, values[is_kept]), return_inverse=True)
        weights = np.append(_FADING * self.weights, counts[is_kept] / max(counts.sum(), 1))
        weights = np.bincount(owners, weights, len(merged)).astype(np.float64)
        kept = np.sort(np.argsort(-weights, kind="stable")[:_MOST_VALUES])
        return Vocabulary(merged[kept], weights[kept])


def tally_of(cells: Cells) -> tuple[Floats, np.ndarray]:
    """A batch's values as a vocabulary has them, with their counts. A 0 is one in any unit."""
    if not cells.is_text:
        return np.unique(cells.known[cells.known != 0], return_counts=True)
    codes, counts = cells.tally
    return cells.of_texts.hashes[codes].astype(np.float64), counts
