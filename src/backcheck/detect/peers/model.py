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


class Verdicts(NamedTuple):
    """Rows by features: each test's surprise, or minus infinity where it does not apply."""

    rarity: Floats
    clash: Floats
    distance: Floats
    relation: Floats
    strain: Floats  # by row: minus the log likelihood of all its cells, each given the others

    @property
    def surprise(self) -> Floats:
        return np.maximum(self.rarity + self.clash, np.maximum(self.distance, self.relation))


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
        require_within(self.relations.terms, 0, len(widths))

    @classmethod
    def fit(cls, cells: Cells, level_counts: Sequence[Ints]) -> "CellModel":
        """`cells` come in random order. `level_counts` may count more rows than they hold."""
        roles = np.array([feature.role for feature in cells.features])
        grid = Grid.fit(cells)
        bins = grid.bins(cells.values)
        grower = Grower(grid, bins, predictors=roles != "moment")
        return cls(
            grid,
            Rarity.fit(cells, level_counts, grid, bins),
            ClassPeers.fit(grid, bins, grower),
            NumberPeers.fit(grid, cells.values, bins, np.isin(roles, ["number", "hour"]), grower),
            Relations.fit(cells.values, roles == "number"),
        )

    def judge(self, values: Floats, states: np.ndarray) -> Verdicts:
        bins = self.grid.bins(values)
        rarity = self.rarity.judge(values, states, bins, self.grid.coded)
        clash = np.zeros(values.shape)
        among_peers, overall = self.classes.judge(bins)
        clash[:, self.classes.features] = overall - _blend(among_peers)
        honest, error = self.numbers.judge(values, bins)
        distance = _spread_out(error - _blend(honest), self.numbers.features, values.shape)
        strain = (rarity + clash).sum(axis=1) - np.nansum(_blend(honest), axis=1)
        honest, error = self.relations.judge(values)
        relation = _spread_out(error - honest, self.relations.features, values.shape)
        return Verdicts(rarity, clash, distance, relation, strain)

    def expected(self, values: Floats) -> Floats:
        """For each cell, the value or level code that the rest of its row leads to."""
        bins = self.grid.bins(values)
        expected = np.full(values.shape, np.nan)
        expected[:, self.numbers.features] = self.numbers.middles(bins)
        implied = self.relations.implied(values)
        related = self.relations.features
        expected[:, related] = np.where(np.isfinite(implied), implied, expected[:, related])
        for feature, likeliest in zip(
            self.classes.features, self.classes.likeliest(bins), strict=True
        ):
            named = likeliest >= 0
            expected[named, feature] = self.grid.value_of(feature)[likeliest[named]]
        for feature in np.flatnonzero(self.grid.coded):
            expected[np.isnan(expected[:, feature]), feature] = self.rarity.commonest(feature)
        return expected


def _blend(views: np.ndarray) -> np.ndarray:
    return (views[..., 0] + views[..., 1]) / 2


def _spread_out(surprises: Floats, features: Ints, shape: tuple[int, ...]) -> Floats:
    everywhere = np.full(shape, -np.inf)
    everywhere[:, features] = np.fmax(surprises, -np.inf)
    return everywhere
