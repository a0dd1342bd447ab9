"""Cells as the paper sees them: levels numbered from 1, and numbers scaled to [0, 1]."""

from dataclasses import dataclass

import numpy as np

from backcheck.errors import InputError
from backcheck.parts import (
    Floats,
    Indices,
    Ints,
    Mask,
    Part,
    Singles,
    lazy,
    require,
    require_array,
    require_within,
)
from backcheck.table.schema.columns import Feature
from backcheck.table.schema.encoded import EncodedTable

UNSEEN = 0
_FAR = 1e6  # in ranges of a column; squares of this stay well inside single precision
_STRANGE = 2.0  # one whole range past the highest number


@dataclass(frozen=True)
class Rows:
    levels: Indices  # rows by categories
    numbers: Singles

    def __len__(self) -> int:
        return len(self.levels)

    def take(self, rows: np.ndarray | slice) -> "Rows":
        return Rows(self.levels[rows], self.numbers[rows])


class LevelNumbers(Part, tag="level_numbers", frozen=True):
    """One category's levels, numbered from 1 in order of first appearance. A blank is a level."""

    feature: int
    by_code: Indices  # the last entry serves a new level, whose code is -1

    def __post_init__(self) -> None:
        require_array(self.by_code, np.int32, None)
        require_within(self.by_code, 0, len(self.by_code))
        require(self.count > 0, "a category has no levels")

    @classmethod
    def fit(cls, encoded: EncodedTable, feature: int) -> "LevelNumbers":
        size, codes = (
            len(encoded.features[feature].levels),
            encoded.values[:, feature].astype(np.intp),
        )
        firsts = np.full(size + 1, len(codes))
        np.minimum.at(firsts, codes, np.arange(len(codes)))
        seen = np.argsort(firsts)[: np.count_nonzero(firsts < len(codes))]
        by_code = np.full(size + 2, UNSEEN, np.int32)
        # Fitted rows have the new code only where a schema keeps no name for its rarest levels.
        by_code[np.where(seen == size, -1, seen)] = np.arange(1, len(seen) + 1)
        return cls(feature, by_code)

    @property
    def count(self) -> int:
        return int(self.by_code.max(initial=0))


class NumberRanges(Part, tag="number_ranges", frozen=True):
    """Numeric columns, each scaled by the least and greatest of its finite values.

    Where the fitted rows have blanks, a blank takes the median and sets an extra 0/1 column.
    Elsewhere it lies a whole range outside the column, as fitted infinities do.
    """

    features: Ints
    lows: Floats
    highs: Floats
    fills: Floats  # scaled
    has_blanks: Mask
    has_infinities: Mask
    strange: float = _STRANGE

    def __post_init__(self) -> None:
        require_array(self.features, np.int64, None)
        for numbers in (self.lows, self.highs, self.fills):
            require_array(numbers, np.float64, len(self.features))
            require(np.isfinite(numbers).all(), "a range is not finite")
        require(np.all(np.abs([*self.fills, self.strange]) <= _FAR), "a fill is out of range")
        for flags in (self.has_blanks, self.has_infinities):
            require_array(flags, np.bool_, len(self.features))

    @classmethod
    def fit(cls, encoded: EncodedTable, features: list[int]) -> "NumberRanges":
        values = encoded.values[:, features]
        summary = np.zeros((3, len(features)))
        for index, column in enumerate(values.T):
            if len(finite := column[np.isfinite(column)]):
                summary[:, index] = np.quantile(finite, [0, 0.5, 1], method="lower")
        lows, medians, highs = summary
        has_blanks = np.isnan(values).sum(axis=0) > 0
        fills = np.where(has_blanks, _scale(medians, lows, highs), _STRANGE)
        has_infinities = np.isinf(values).sum(axis=0) > 0
        return cls(np.array(features, np.int64), lows, highs, fills, has_blanks, has_infinities)

    @property
    def width(self) -> int:
        return len(self.features) + int(self.has_blanks.sum())

    def scaled(self, encoded: EncodedTable) -> Singles:
        values = encoded.values[:, self.features]
        reach = np.where(self.has_infinities, self.strange, _FAR)
        scaled = np.clip(_scale(values, self.lows, self.highs), 1 - reach, reach)
        blank = np.isnan(values)
        columns = [np.where(blank, self.fills, scaled), blank[:, self.has_blanks]]
        return np.ascontiguousarray(np.hstack(columns), np.float32)


def _scale(values: Floats, lows: Floats, highs: Floats) -> Floats:
    spans = highs / 2 - lows / 2  # halves cannot overflow
    with np.errstate(over="ignore"):
        return (values / 2 - lows / 2) / np.where(spans > 0, spans, 0.5)


class Codebook(Part, tag="codebook", frozen=True):
    """How cells become rows. A date's moment is left out, or tomorrow's rows would all be odd."""

    categories: tuple[LevelNumbers, ...]
    ranges: NumberRanges

    @classmethod
    def fit(cls, encoded: EncodedTable) -> "Codebook":
        features = list(enumerate(encoded.features))
        coded = [index for index, feature in features if feature.is_coded]
        numeric = [index for index, feature in features if feature.role in ("number", "hour")]
        if not coded and not numeric:
            raise InputError("The encoding ensemble needs a category or a number, not dates alone.")
        categories = tuple(LevelNumbers.fit(encoded, index) for index in coded)
        return cls(categories, NumberRanges.fit(encoded, numeric))

    def check(self, features: tuple[Feature, ...]) -> None:
        require_within(self.ranges.features, 0, len(features))
        for category in self.categories:
            require(0 <= category.feature < len(features), "an index is out of range")
            feature = features[category.feature]
            require(feature.is_coded, "a category is not one")
            require(len(category.by_code) == len(feature.levels) + 2, "levels disagree")

    @lazy
    def level_counts(self) -> Ints:
        return np.array([category.count for category in self.categories], np.int64)

    def rows(self, encoded: EncodedTable) -> Rows:
        levels = np.empty((len(encoded), len(self.categories)), np.int32)
        for index, category in enumerate(self.categories):
            levels[:, index] = category.by_code[encoded.values[:, category.feature].astype(np.intp)]
        return Rows(levels, self.ranges.scaled(encoded))
