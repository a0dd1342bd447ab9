"""Cell surprise: the log odds that a cell is an error rather than what its row would lead to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from backcheck.detect.peers.classes import ClassPeers
from backcheck.detect.peers.grid import Bins, Grid
from backcheck.detect.peers.numbers import NumberPeers
from backcheck.detect.peers.rarity import Rarity
from backcheck.detect.peers.relations import Relations
from backcheck.detect.peers.trees import Grower
from backcheck.evidence.decision import is_error
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.weights import trained
from backcheck.kernels.surprises import oddest_two
from backcheck.parts import Floats, Ints, Part, require, require_positive, require_within
from backcheck.table.schema.encoded import EncodedTable

_RELATION_ROWS = 8192  # enough to see steadily an exception that one row in 500 has
# Of the surprise of an error. The least ranks its row high, but under the default cut.
_ODD_SHARES = 0.4, 0.8
# A doubt about so many of the fitted rows makes none of them stand out.
_COMMON_ROWS, _COMMON_SHARE = 10, 0.02


class Placed(NamedTuple):
    """Rows with what both judging and guessing need of them, worked out once."""

    values: Floats
    bins: Bins
    broken: Floats  # by relation: its surprise


class Surprises(NamedTuple):
    """Rows by features: each test's surprise, or minus infinity where it does not apply."""

    rarity: Floats
    clash: Floats
    distance: Floats
    relation: Floats

    @property
    def surprise(self) -> Floats:
        return np.maximum(
            np.maximum(self.rarity, self.clash), np.maximum(self.distance, self.relation)
        )


class CellModel(Part, tag="cell_model", frozen=True):
    grid: Grid
    rarity: Rarity
    classes: ClassPeers
    numbers: NumberPeers
    relations: Relations
    # In nats, as every surprise is.
    surely_wrong: float = 16.0  # odds of nine million to one, far past the default cut
    believed: float = 16.0  # no model of the tails deserves belief for much more than that
    borne_out: float = 3.0  # a relation that holds by more than this speaks for its number
    runner_up: float = 0.5  # the share of the second oddest cell that a row's score takes

    def __post_init__(self) -> None:
        widths = self.grid.widths
        require_positive(self.surely_wrong, self.believed, self.borne_out, self.runner_up)
        for trees in (self.classes.trees, self.numbers.trees):
            require(np.array_equal(trees.widths, widths), "trees and bins disagree")
        require(len(self.rarity.finite) == len(widths), "features disagree")
        require_within(self.relations.features, 0, len(widths))
        require_within(self.relations.products, 0, len(widths))
        require_within(self.relations.terms, 0, len(widths) + len(self.relations.products))

    @classmethod
    def fit(
        cls, encoded: EncodedTable, level_counts: Sequence[Ints], exact: Sequence[set[int]]
    ) -> "CellModel":
        """`encoded` come in random order. `level_counts` may count more rows than they hold."""
        roles = np.array([feature.role for feature in encoded.features])
        grid = Grid.fit(encoded)
        bins = grid.bins(encoded.values)
        grower = Grower(grid, bins, predictors=roles != "moment")
        # Hours go round, so they are judged as classes and not by distance.
        numbers = NumberPeers.fit(grid, encoded.values, bins, roles == "number", grower)
        some = encoded.values[:_RELATION_ROWS]
        middles = np.full(some.shape, np.nan)
        middles[:, numbers.features] = numbers.middles(bins[:_RELATION_ROWS])
        return cls(
            grid,
            Rarity.fit(encoded, level_counts, grid, bins),
            ClassPeers.fit(grid, bins, grower),
            numbers,
            Relations.fit(some, middles, exact),
        )

    def place(self, values: Floats) -> Placed:
        values = np.ascontiguousarray(values)
        return Placed(values, self.grid.bins(values), self.relations.surprises(values))

    def judge(self, rows: Placed, marks: Floats | None = None) -> Surprises:
        """`marks` come from `marks_of`."""
        return Surprises(*self._tests(rows, marks))

    def row_surprise(self, values: Floats, marks: Floats | None) -> Floats:
        """The oddest cell's surprise and part of the next one's, as an error often upsets two."""
        elsewhere, found = np.full(len(values), -np.inf), np.empty(len(values))
        if marks is not None:
            np.multiply(marks[:, -1], self.surely_wrong, out=elsewhere, where=marks[:, -1] > 0)
        tests = self._tests(self.place(values), marks)
        oddest_two(tests, elsewhere, self.believed, self.runner_up, found)
        return found

    def expected(self, rows: Placed) -> Floats:
        """For each cell, the value or level code that the rest of its row leads to."""
        values, bins = rows.values, rows.bins
        expected = np.full(values.shape, np.nan)
        expected[:, self.numbers.features] = self.numbers.middles(bins)
        related, broken = self.relations.features, rows.broken > 0
        implied = self.relations.implied(values)
        telling = np.isfinite(implied) & (broken | np.isnan(values[:, related]))
        expected[:, related] = np.where(telling, implied, expected[:, related])
        for feature, likeliest in zip(
            self.classes.features, self.classes.likeliest(bins), strict=True
        ):
            named = likeliest >= 0
            expected[named, feature] = self.grid.value_of(feature)[likeliest[named]]
        for feature in np.flatnonzero(self.grid.coded).tolist():
            expected[np.isnan(expected[:, feature]), feature] = self.rarity.commonest(feature)
        return expected

    def _tests(self, rows: Placed, marks: Floats | None) -> Floats:
        values, bins, broken = rows
        tests = np.empty((len(Surprises._fields), *values.shape))
        tests[1], tests[2:] = 0, -np.inf
        self.rarity.judge(values, bins, self.grid.coded, self.surely_wrong, rarity := tests[0])
        if marks is not None:
            at = marks[:, :-1].nonzero()
            own = self.surely_wrong * marks[at]
            rarity[at] = np.where(marks[at] == 1, own, np.maximum(rarity[at], own))
        self.classes.judge(bins, tests[1])
        self.numbers.judge(values, bins, tests[2])
        # A number that an exact sum bears out is less likely to be wrong, however large it is.
        tests[2][:, self.relations.features] += np.fmin(broken + self.borne_out, 0)
        tests[3][:, self.relations.features] = np.fmax(broken, -np.inf)
        return tests


def marks_of(found: Sequence[Suspects], encoded: EncodedTable) -> Floats | None:
    """Rows by features: the weight that checks put on each cell, or None if they found nothing.

    One more column, the last, stands for the cells that give no feature and for the whole row.
    """
    if not found:
        return None
    marks = np.zeros((len(encoded), len(encoded.features) + 1))
    for one in reversed(found):
        if not is_error(one) and one.alike >= max(_COMMON_ROWS, _COMMON_SHARE * (one.peers or 0)):
            continue
        own = encoded.features_of.get(one.column or "", ())
        for at in [at for at in own if one.role in (None, encoded.features[at].role)] or [-1]:
            marks[one.rows, at] = _share_of_sure(one)
    return marks


def _share_of_sure(one: Suspects) -> float:
    ends = trained().odd_from, trained().error_from
    return 1.0 if is_error(one) else float(np.interp(one.probability or 0, ends, _ODD_SHARES))
