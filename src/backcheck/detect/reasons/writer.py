"""Choosing the reason for one blamed cell."""

import math
from functools import cache
from itertools import chain

import numpy as np

from backcheck.detect.peers.grid import Bins
from backcheck.detect.peers.model import CellModel
from backcheck.detect.peers.trees import VIEWS, PeerTrees
from backcheck.detect.reasons import conditions, sentences, words
from backcheck.detect.reasons.blame import ODD_CELL
from backcheck.detect.reasons.conditions import Condition
from backcheck.detect.reasons.evidence import Evidence
from backcheck.detect.reasons.formulas import Formula
from backcheck.detect.reasons.sentences import Cell, Reason
from backcheck.parts import Floats, Ints
from backcheck.table.cells import BLANK_CODE, State

_SCARCE = 0.05
_PLAIN_TO_SEE = 7.0
_WHOLE_ROW_FEATURES = 24


class Writer:
    def __init__(self, model: CellModel, evidence: Evidence) -> None:
        self.model, self.evidence = model, evidence
        self._formula = cache(self._find_formula)

    def reason(
        self, cell: Cell, state: int, row: Floats, bins: Bins, tests: Floats
    ) -> Reason | None:
        """`tests` are the cell's four `Verdicts`. `None` means that the cell is not odd."""
        evidence, feature = self.evidence, self.evidence.features[cell.feature]
        rarity, clash, distance, relation = tests
        if state == State.STRAY:
            return sentences.stray(evidence, cell)
        if state == State.VARIANT:
            return sentences.variant(evidence, cell)
        if state == State.NEW:
            return sentences.rare_level(evidence, cell)
        if max(tests) < ODD_CELL:
            return None
        if feature.role == "moment" and state == State.PLAIN:
            return sentences.date_slip(evidence, cell)
        if feature.is_coded and cell.value != BLANK_CODE and rarity > clash:
            return sentences.rare_level(evidence, cell)
        found = None
        if relation > ODD_CELL:
            # A plain sum says more than a range does, and a fitted curve says less.
            formula = self._formula(cell.feature)
            if formula.is_simple or distance < min(relation, _PLAIN_TO_SEE):
                found = sentences.broken_relation(evidence, cell, formula, row)
        if found is None and distance > min(ODD_CELL, max(rarity, clash)):
            found = self._range(cell, bins)
        if found is None and relation > ODD_CELL:
            found = sentences.broken_relation(evidence, cell, self._formula(cell.feature), row)
        if found is None and max(rarity, clash) > ODD_CELL / 2:
            found = self._clash(cell, bins)
            if found.low is None and found.matches > 1 + _SCARCE * found.peers:
                return None
        return found

    def whole_row(self, row: Floats, surprise: Floats) -> tuple[str, Reason]:
        """The few cells that are scarcest together, and the name of the first."""
        candidates = []
        for index in np.argsort(-surprise, kind="stable")[:_WHOLE_ROW_FEATURES].tolist():
            value, feature = float(row[index]), self.evidence.features[index]
            if feature.is_coded or math.isnan(value):
                candidates.append(
                    self.evidence.equal_to(index, value if feature.is_coded else None)
                )
            elif feature.role == "moment":
                candidates.append(self.evidence.equal_to(index, None, True))
            else:
                low, high = words.bracket(value)
                candidates += [
                    self.evidence.beyond(index, low, True),
                    self.evidence.beyond(index, high, False),
                ]
        where = conditions.scarcest(candidates, self.evidence.size)
        return where[0].name, sentences.whole_row(self.evidence, where)

    def _paths(
        self, trees: PeerTrees, features: Ints, feature: int, bins: Bins
    ) -> list[list[Condition]]:
        """The conditions on the way to each of the cell's peer groups."""
        place = int(features.searchsorted(feature))
        if place == len(features) or features[place] != feature:
            return []
        paths = (trees.path(place * VIEWS + view, bins) for view in range(VIEWS))
        return [[self.evidence.within(*step) for step in path.items()] for path in paths]

    def _clash(self, cell: Cell, bins: Bins) -> Reason:
        evidence, classes = self.evidence, self.model.classes
        paths = self._paths(classes.trees, classes.features, cell.feature, bins)
        own = bins[cell.feature]
        if (
            evidence.features[cell.feature].is_coded
            or own == 0
            or own in self.model.grid.spikes(cell.feature)
        ):
            alike = evidence.equal_to(
                cell.feature, None if math.isnan(cell.value) else cell.value
            ).rows
        else:
            others = np.ones(self.model.grid.widths[cell.feature], np.bool_)
            others[np.append(0, self.model.grid.spikes(cell.feature))] = False
            alike = conditions.pack(others.take(evidence.bins[cell.feature]))
        where = conditions.sharpest(list(chain(*paths)), evidence.everyone, alike)
        if evidence.features[cell.feature].is_coded or math.isnan(cell.value):
            return sentences.clash(evidence, cell, where)
        mostly_blank = evidence.peer_counts(cell.feature, tuple(where))[1] is None
        ranged = (
            None
            if mostly_blank or evidence.features[cell.feature].role != "number"
            else sentences.out_of_range(evidence, cell, where)
        )
        return ranged or sentences.clash(evidence, cell, where)

    def _range(self, cell: Cell, bins: Bins) -> Reason | None:
        evidence, numbers = self.evidence, self.model.numbers
        place = int(numbers.features.searchsorted(cell.feature))
        spike = float(numbers.spikes[place])
        given = [] if math.isnan(spike) else [evidence.equal_to(cell.feature, spike, True)]
        overall = sentences.out_of_range(evidence, cell, given)
        if overall and overall.low is not None and overall.high is not None:
            reach = (overall.high - overall.low) / 2
            far = not overall.low - reach <= cell.value <= overall.high + reach
            if far and overall.matches >= (1 - _SCARCE) * overall.peers:
                return overall
        # Rows even half as far out count as alike, so that the range leaves a clear gap.
        middle = float(numbers.middles(bins[None])[0, place])
        halfway = words.rounded(cell.value / 2 + middle / 2, 3)
        alike = evidence.beyond(cell.feature, halfway, cell.value > middle).rows
        paths = self._paths(numbers.trees, numbers.features, cell.feature, bins)
        start = evidence.meeting([*given, evidence.equal_to(cell.feature, None, True)])
        found = []
        for where in (conditions.sharpest(list(chain(*paths)), start, alike), *paths):
            if reason := sentences.out_of_range(evidence, cell, where + given):
                found.append(reason)
                if reason.matches >= (1 - _SCARCE) * reason.peers:
                    break
        return max(found, key=lambda reason: reason.matches / reason.peers, default=None)

    def _find_formula(self, feature: int) -> Formula:
        names = [each.name for each in self.evidence.features]
        return Formula(self.model.relations, feature, names, self.evidence.values.T)
