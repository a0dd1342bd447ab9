"""Choosing the reason for one blamed cell."""

import math
from functools import cache
from itertools import chain

import numpy as np

from backcheck import words
from backcheck.detect.peers.grid import Bins
from backcheck.detect.peers.model import CellModel
from backcheck.detect.peers.trees import VIEWS, PeerTrees
from backcheck.detect.reasons import conditions, sentences
from backcheck.detect.reasons.conditions import Condition
from backcheck.detect.reasons.evidence import Evidence
from backcheck.detect.reasons.formulas import Formula
from backcheck.detect.reasons.sentences import Cell, Reason
from backcheck.parts import Floats, Ints
from backcheck.table.schema.encoded import BLANK_CODE, NEW_CODE, State

_PLAIN_TO_SEE = 7.0  # in nats: about a thousand to one, so the range alone convinces
_WHOLE_ROW_FEATURES = 24  # the oddest ones; bounds the search in a wide table
_TELLING_LEVELS = 100  # with more, the usual level is itself under 1% of the rows


class ReasonChooser:
    def __init__(self, model: CellModel, evidence: Evidence, odd_cell: float) -> None:
        self.model, self.evidence, self.odd_cell = model, evidence, odd_cell
        self._formula = cache(self._find_formula)

    def reason(
        self, cell: Cell, state: int, row: Floats, bins: Bins, tests: Floats
    ) -> Reason | None:
        """`tests` are the cell's four `Surprises`. `None` means that none holds up."""
        evidence, feature = self.evidence, self.evidence.features[cell.feature]
        rarity, clash, distance, relation = tests
        if feature.role == "moment" and not math.isnan(cell.value):
            return sentences.odd_date(evidence, cell)
        if feature.is_coded and cell.value != BLANK_CODE and (rarity > clash or state == State.NEW):
            return sentences.rare_level(evidence, cell)
        attempts = []
        if relation > self.odd_cell:
            attempts.append(lambda: self._relation(cell, row))
        if distance > min(self.odd_cell, max(rarity, clash)):
            # A plain sum says more than a range does, and a fitted curve says less.
            sum_first = attempts and self._formula(cell.feature).is_simple
            range_first = not sum_first and distance >= min(relation, _PLAIN_TO_SEE)
            attempts.insert(0 if range_first else 1, lambda: self._range(cell, bins))
        if max(rarity, clash) > self.odd_cell / 2:
            attempts.append(lambda: self._clash(cell, bins))
        return next(filter(None, (attempt() for attempt in attempts)), None)

    def whole_row(self, row: Floats, surprise: Floats) -> tuple[int, Reason]:
        """The few cells that are scarcest together, and the feature of the first."""
        # Among thousands of levels each is scarce, which says nothing about the row.
        telling = [len(each.levels) <= _TELLING_LEVELS for each in self.evidence.features]
        order = np.argsort(-surprise, kind="stable").tolist()
        features = ([index for index in order if telling[index]] or order)[:_WHOLE_ROW_FEATURES]
        candidates = {self._describing(index, float(row[index])): index for index in features}
        where = conditions.scarcest(list(candidates), self.evidence.size)
        return candidates[where[0]], sentences.whole_row(self.evidence, where)

    def _describing(self, index: int, value: float) -> Condition:
        evidence, feature = self.evidence, self.evidence.features[index]
        if feature.is_coded:
            is_new = value == NEW_CODE  # and no surprise, or it would have been the reason
            return evidence.equal_to(index, BLANK_CODE if is_new else value, is_new)
        if math.isnan(value) or feature.role == "moment":
            return evidence.equal_to(index, None, not math.isnan(value))
        ascending, (low, high) = evidence.peer_values(index, ()), words.bracket(value)
        above = ascending.searchsorted(value) >= len(ascending) - ascending.searchsorted(
            value, "right"
        )
        return evidence.beyond(index, low if above else high, bool(above))

    def _relation(self, cell: Cell, row: Floats) -> Reason | None:
        return sentences.broken_relation(self.evidence, cell, self._formula(cell.feature), row)

    def _paths(
        self, trees: PeerTrees, features: Ints, feature: int, bins: Bins
    ) -> list[list[Condition]]:
        """The conditions on the way to each of the cell's peer groups."""
        place = int(features.searchsorted(feature))
        if place == len(features) or features[place] != feature:
            return []
        paths = (trees.path(place * VIEWS + view, bins) for view in range(VIEWS))
        return [[self.evidence.within(*step) for step in path.items()] for path in paths]

    def _clash(self, cell: Cell, bins: Bins) -> Reason | None:
        evidence, classes, index = self.evidence, self.model.classes, cell.feature
        is_number = evidence.features[index].role == "number" and not math.isnan(cell.value)
        alike = evidence.equal_to(index, None if math.isnan(cell.value) else cell.value).rows
        if is_number and bins[index] not in self.model.grid.spikes(index):
            alike = evidence.unspiked(index)
        paths = self._paths(classes.trees, classes.features, index, bins)
        where = conditions.sharpest(list(chain(*paths)), evidence.everyone, alike)
        if is_number and evidence.peer_counts(index, tuple(where))[1] is not None:
            ranged = sentences.out_of_range(evidence, cell, where)
            if ranged and ranged.is_firm:
                return ranged
        found = sentences.clash(evidence, cell, where)
        return found if found.is_firm else None

    def _range(self, cell: Cell, bins: Bins) -> Reason | None:
        evidence, numbers = self.evidence, self.model.numbers
        place = int(numbers.features.searchsorted(cell.feature))
        spike = float(numbers.spikes[place])
        given = [] if math.isnan(spike) else [evidence.equal_to(cell.feature, spike, True)]
        # Rows even half as far out count as alike, so that the range leaves a clear gap.
        middle = float(numbers.middles(bins[None])[0, place])
        halfway = words.rounded(cell.value / 2 + middle / 2, 3)
        alike = evidence.beyond(cell.feature, halfway, cell.value > middle).rows
        paths = self._paths(numbers.trees, numbers.features, cell.feature, bins)
        start = evidence.meeting([*given, evidence.equal_to(cell.feature, None, True)])
        sharpest = conditions.sharpest(list(chain(*paths)), start, alike)
        if not (sharpest and sharpest[0].is_level):
            overall = sentences.out_of_range(evidence, cell, given)
            if overall and overall.is_firm and overall.misses_by(cell.value, 0.5):
                return overall
        found = []
        for where in (sharpest, *paths):
            reason = sentences.out_of_range(evidence, cell, where + given)
            if reason and reason.misses_by(cell.value, 0.1):
                found.append(reason)
                if reason.is_firm:
                    break
        return max(found, key=lambda reason: reason.matches / reason.peers, default=None)

    def _find_formula(self, feature: int) -> Formula:
        names = [each.name for each in self.evidence.features]
        return Formula(self.model.relations, feature, names, self.evidence.values.T)
