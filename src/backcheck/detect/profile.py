"""A compact summary of the fitted rows' numbers, which drift compares a batch with."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from backcheck.parts import Floats, Ints, Part, require, require_array
from backcheck.regularities.texts import column_texts, columns_of
from backcheck.table.schema.columns import Feature
from backcheck.table.schema.encoded import EncodedTable, State, suits_polars

QUANTILES = 51  # odd, to hold the median; 2% apart, well within drift's tolerance
WORDS = 100  # of a column of text; a rarer one is seldom in a tenth of the rows
_LEAST_USES = 5  # rows, so that no one person's word is kept


class TextProfile(Part, tag="text_profile", frozen=True):
    """Of a column of free text, in shares of the rows."""

    lengths: tuple[int, ...]  # in characters, ascending; a blank has none
    up_to: tuple[float, ...]  # each of those
    words: dict[str, float]  # the commonest

    def __post_init__(self) -> None:
        require(len(self.lengths) == len(self.up_to), "lengths and their shares differ in number")
        require(all(0 <= one <= 1 for one in (*self.up_to, *self.words.values())), "a bad share")

    @classmethod
    def of(cls, encoded: EncodedTable, column: str) -> "TextProfile":
        own = column_texts(encoded, column)
        texts = pl.Series(own.texts, dtype=pl.String)[own.written.codes]
        sizes = np.sort(texts.str.len_chars().to_numpy())
        lengths = np.unique([0, *quantiles_of(sizes.astype(np.float64))[::5]])
        up_to = sizes.searchsorted(lengths, "right") / len(sizes)
        common = rows_by_word(texts).most_common(WORDS)
        words = {word: count / len(texts) for word, count in common if count >= _LEAST_USES}
        return cls(tuple(map(int, lengths)), tuple(up_to.tolist()), words)


def rows_by_word(texts: pl.Series) -> Counter[str]:
    """In small letters, and in alphabetical order."""
    words = texts.str.to_lowercase().str.extract_all(r"\pL{2,30}").list.unique().explode()
    counted = words.drop_nulls().alias("word").value_counts().sort("word")
    return Counter(dict(counted.iter_rows()))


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
    texts: dict[str, TextProfile]  # by column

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
        free = columns_of(encoded, ["text"]) if suits_polars(len(encoded)) else []
        texts = {column: TextProfile.of(encoded, column) for column in free}
        return cls(len(encoded), quantiles, counts, blanks, texts)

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
