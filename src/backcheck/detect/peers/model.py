"""Cell surprise: the log odds that a cell is an error rather than what its row would lead to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from backcheck.detect.peers.classes import ClassPeers
from backcheck.detect.peers.grid import Grid
from backcheck.detect.peers.numbers import NumberPeers
from backcheck.detect.peers.rarity import Rarity
from backcheck.detect.peers.relations import Relations
from backcheck.detect.peers.trees import Grower
from backcheck.parts import Floats, Ints, Part, require, require_within
from backcheck.table.cells import Cells

_RELATION_ROWS = 4096
_BORNE_OUT = 3.0
_RUNNER_UP = 0.5
_BELIEVED = 16.0


class Verdicts(NamedTuple):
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


class CellModel(Part, frozen=True):
    grid: Grid
    rarity: Rarity
    classes: ClassPeers
    numbers: NumberPeers
    relations: Relations

    def __post_init__(self) -> None:
        widths = self.grid.widths
        for trees in (self.classes.trees, self.numbers.trees):
            require(np.array_equal(trees.widths, widths), "trees and bins disagree")
        require(self.rarity.limits.shape[1] == len(widths), "features disagree")
        require_within(self.relations.features, 0, len(widths))
        require_within(self.relations.products, 0, len(widths))
        require_within(self.relations.terms, 0, len(widths) + len(self.relations.products))

    @classmethod
    def fit(cls, cells: Cells, level_counts: Sequence[Ints]) -> "CellModel":
        """`cells` come in random order. `level_counts` may count more rows than they hold."""
        roles = np.array([feature.role for feature in cells.features])
        grid = Grid.fit(cells)
        bins = grid.bins(cells.values)
        grower = Grower(grid, bins, predictors=roles != "moment")
        # Hours go round, so they are judged as classes and not by distance.
        numbers = NumberPeers.fit(grid, cells.values, bins, roles == "number", grower)
        some = cells.values[:_RELATION_ROWS]
        middles = np.full(some.shape, np.nan)
        middles[:, numbers.features] = numbers.middles(bins[:_RELATION_ROWS])
        return cls(
            grid,
            Rarity.fit(cells, level_counts, grid, bins),
            ClassPeers.fit(grid, bins, grower),
            numbers,
            Relations.fit(some, middles),
        )

    def judge(self, values: Floats, states: np.ndarray) -> Verdicts:
        bins = self.grid.bins(values)
        rarity = self.rarity.judge(values, states, bins, self.grid.coded)
        clash = np.zeros(values.shape)
        clash[:, self.classes.features] = self.classes.judge(bins)
        distance = _spread_out(
            self.numbers.surprises(values, bins), self.numbers.features, values.shape
        )
        broken = self.relations.surprises(values)
        relation = _spread_out(broken, self.relations.features, values.shape)
        # A number that an exact sum bears out is less likely to be wrong, however large it is.
        distance[:, self.relations.features] += np.fmin(broken + _BORNE_OUT, 0)
        return Verdicts(rarity, clash, distance, relation)

    def row_surprise(self, values: Floats, states: np.ndarray) -> Floats:
        """The oddest cell's surprise and part of the next one's, as an error often upsets two."""
        surprise, rows = self.judge(values, states).surprise, np.arange(len(values))
        oddest = surprise.argmax(axis=1)
        first = surprise[rows, oddest]
        surprise[rows, oddest] = 0
        return _damped(first) + _RUNNER_UP * _damped(surprise.max(axis=1))

    def expected(self, values: Floats) -> Floats:
        """For each cell, the value or level code that the rest of its row leads to."""
        bins = self.grid.bins(values)
        expected = np.full(values.shape, np.nan)
        expected[:, self.numbers.features] = self.numbers.middles(bins)
        related, broken = self.relations.features, self.relations.surprises(values) > 0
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


def _damped(surprise: Floats) -> Floats:
    """No model of the tails deserves belief for very many nats."""
    return _BELIEVED * np.arcsinh(surprise / _BELIEVED)


def _spread_out(surprises: Floats, features: Ints, shape: tuple[int, ...]) -> Floats:
    everywhere = np.full(shape, -np.inf)
    everywhere[:, features] = np.fmax(surprises, -np.inf)
    return everywhere
