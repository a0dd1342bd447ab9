"""A compact summary of the fitted rows' numbers, which drift compares a batch with."""

from collections.abc import Sequence

import numpy as np

from backcheck.parts import Floats, Ints, Part, require, require_array
from backcheck.table.schema.columns import Feature
from backcheck.table.schema.encoded import EncodedTable, State

QUANTILES = 51  # odd, to hold the median; 2% apart, well within drift's tolerance


class Profile(Part, tag="profile", frozen=True):
    """One row for each number and each hour, in feature order. Levels are counted by the schema.

    The quantiles are cells of the table, evenly spaced by rank, so the middle one is the median.
    They cut the line into bins: below the first, equal to it, between it and the next, and so on.
    With bins for equality, a column of few distinct values is described exactly.
    """

    rows: int
    quantiles: Floats
    counts: Ints  # by bin
    blanks: Ints  # the rows in neither `counts` nor `blanks` hold stray text

    def __post_init__(self) -> None:
        require_array(self.quantiles, np.float64, None, None)
        features, quantiles = self.quantiles.shape
        require_array(self.counts, np.int64, features, 2 * quantiles + 1)
        require_array(self.blanks, np.int64, features)
        require(quantiles > 0 and np.isfinite(self.quantiles).all(), "a quantile is not finite")
        require(np.all(self.quantiles[:, 1:] >= self.quantiles[:, :-1]), "quantiles are unsorted")
        require(0 <= self.rows < 2**53, "a count is out of range")
        for counts in (self.counts, self.blanks, self.strays):
            require(np.all((counts >= 0) & (counts <= self.rows)), "a count is out of range")

    @classmethod
    def of(cls, encoded: EncodedTable) -> "Profile":
        positions = profiled(encoded.features)
        quantiles = np.zeros((len(positions), QUANTILES))
        counts = np.zeros((len(positions), 2 * QUANTILES + 1), np.int64)
        blanks = np.zeros(len(positions), np.int64)
        for slot, position in enumerate(positions):
            ordered = sorted_numbers(encoded.values[:, position])
            quantiles[slot] = quantiles_of(ordered)
            counts[slot] = bin_counts(ordered, quantiles[slot])
            blanks[slot] = np.count_nonzero(encoded.states[:, position] == State.BLANK)
        return cls(len(encoded), quantiles, counts, blanks)

    @property
    def strays(self) -> Ints:
        return self.rows - self.blanks - self.counts.sum(axis=1)


def profiled(features: Sequence[Feature]) -> list[int]:
    """Positions of the features that a profile describes. A moment never drifts, so it has none."""
    return [at for at, feature in enumerate(features) if feature.role in ("number", "hour")]


def sorted_numbers(values: Floats) -> Floats:
    return np.sort(values[~np.isnan(values)])


def quantiles_of(ordered: Floats) -> Floats:
    finite = ordered[np.isfinite(ordered)]
    if not len(finite):
        return np.zeros(QUANTILES)
    return finite[(2 * np.arange(QUANTILES) + 1) * len(finite) // (2 * QUANTILES)]


def bin_counts(ordered: Floats, quantiles: Floats) -> Ints:
    """How many sorted numbers fall in each bin. Of equal quantiles, the first takes the ties."""
    ends = np.empty(2 * len(quantiles) + 1, np.int64)
    ends[:-1:2] = np.searchsorted(ordered, quantiles, side="left")
    ends[1::2] = np.searchsorted(ordered, quantiles, side="right")
    ends[-1] = len(ordered)
    return np.diff(np.maximum.accumulate(ends), prepend=0)
