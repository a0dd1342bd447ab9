"""Choosing the reason for one blamed cell."""

import math
from functools import cache

import numpy as np

from backcheck.detect.peers.grid import Bins
from backcheck.detect.peers.model import CellModel
from backcheck.detect.peers.trees import VIEWS, PeerTrees
from backcheck.detect.reasons import conditions, formulas, sentences, words
from backcheck.detect.reasons.conditions import Condition
from backcheck.detect.reasons.evidence import Evidence
from backcheck.detect.reasons.sentences import Cell, Reason
from backcheck.parts import Floats, Ints
from backcheck.table.cells import BLANK_CODE, State

_ODD_CELL = 2.5  # in nats; a row with no cell this surprising is odd only as a whole
_RELATION_BONUS = 3.0  # a broken sum says more than a range does
_WHOLE_ROW_FEATURES = 24


class Writer:
    def __init__(self, model: CellModel, evidence: Evidence) -> None:
        self.model, self.evidence = model, evidence
        self._formula = cache(self._find_formula)

    def reason(
        self, cell: Cell, state: int, row: Floats, bins: Bins, tests: Floats, expected: float
    ) -> Reason | None:
        """`tests` are the cell's four `Verdicts`. `None` means that the cell is not odd."""
        evidence, feature = self.evidence, self.evidence.features[cell.index]
        rarity, clash, distance, relation = tests
        if state == State.STRAY:
            return sentences.stray(evidence, cell)
        if state == State.VARIANT:
            return sentences.variant(evidence, cell, int(expected))
        if state == State.NEW:
            return sentences.rare_level(evidence, cell)
        if max(rarity + clash, distance, relation) < _ODD_CELL:
            return None
        if feature.role == "moment" and state == State.PLAIN:
            return sentences.date_slip(evidence, cell)
        if feature.is_coded and cell.value != BLANK_CODE and rarity > clash:
            return sentences.rare_level(evidence, cell)
        if relation > max(_ODD_CELL, 0.5 * distance - _RELATION_BONUS) and (
            found := self._relation(cell, row)
        ):
            return found
        if distance > min(_ODD_CELL, rarity + clash) and (found := self._range(cell, bins)):
            return found
        return self._clash(cell, bins)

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
        where = conditions.scarcest(candidates)
        return where[0].name, sentences.whole_row(self.evidence, where)

    def _candidates(
        self, trees: PeerTrees, features: Ints, feature: int, bins: Bins
    ) -> list[Condition]:
        place = int(features.searchsorted(feature))
        if place == len(features) or features[place] != feature:
            return []
        paths = (trees.path(place * VIEWS + view, bins) for view in range(VIEWS))
        return [self.evidence.within(*step) for path in paths for step in path.items()]

    def _clash(self, cell: Cell, bins: Bins) -> Reason:
        evidence, classes = self.evidence, self.model.classes
        candidates = self._candidates(classes.trees, classes.features, cell.index, bins)
        own = bins[cell.index]
        if (
            evidence.features[cell.index].is_coded
            or own == 0
            or own in self.model.grid.spikes(cell.index)
        ):
            alike = evidence.equal_to(
                cell.index, None if math.isnan(cell.value) else cell.value
            ).rows
        else:
            others = np.ones(self.model.grid.widths[cell.index], np.bool_)
            others[np.append(0, self.model.grid.spikes(cell.index))] = False
            alike = conditions.pack(others.take(evidence.bins[cell.index]))
        where = conditions.sharpest(candidates, evidence.everyone, alike)
        if evidence.features[cell.index].is_coded or math.isnan(cell.value):
            return sentences.clash(evidence, cell, where)
        mostly_blank = evidence.peer_counts(cell.index, tuple(where))[1] is None
        ranged = None if mostly_blank else sentences.out_of_range(evidence, cell, where)
        return ranged or sentences.clash(evidence, cell, where)

    def _range(self, cell: Cell, bins: Bins) -> Reason | None:
        evidence, numbers = self.evidence, self.model.numbers
        place = int(numbers.features.searchsorted(cell.index))
        middle = float(numbers.middles(bins[None])[0, place])
        # Rows even half as far out count as alike, so that the range leaves a clear gap.
        halfway = words.rounded(cell.value / 2 + middle / 2, 4)
        alike = evidence.beyond(cell.index, halfway, cell.value > middle).rows
        spike = float(numbers.spikes[place])
        given = [] if math.isnan(spike) else [evidence.equal_to(cell.index, spike, True)]
        candidates = self._candidates(numbers.trees, numbers.features, cell.index, bins)
        start = evidence.meeting([*given, evidence.equal_to(cell.index, None, True)])
        return sentences.out_of_range(
            evidence, cell, conditions.sharpest(candidates, start, alike) + given
        )

    def _relation(self, cell: Cell, row: Floats) -> Reason | None:
        terms, weights, logged, formula, gaps = self._formula(cell.index)
        total = float(formulas.computed(row[terms, None], weights, logged)[0])
        if not (len(gaps) and math.isfinite(total) and math.isfinite(cell.value)) or (
            logged and total == 0
        ):
            return None
        return sentences.broken_relation(self.evidence, cell, formula, logged, total, gaps)

    def _find_formula(self, feature: int) -> tuple[Ints, Floats, bool, str, Floats]:
        relations, values = self.model.relations, self.evidence.values
        place = int(relations.features.searchsorted(feature))
        used, logged = relations.weights[place] != 0, bool(relations.logged[place])
        terms, weights = relations.terms[place, used], relations.weights[place, used]
        names = [self.evidence.features[term].name for term in terms]
        gaps = formulas.gaps(
            values[feature], formulas.computed(values[terms], weights, logged), logged
        )
        return terms, weights, logged, formulas.written(names, weights, logged), gaps
