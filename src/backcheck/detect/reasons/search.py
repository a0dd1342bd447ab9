"""Going through a batch of rows for their suspect cells, the worst first."""

import math
from collections.abc import Sequence

import numpy as np

from backcheck import words
from backcheck.detect.peers.model import Surprises, marks_of
from backcheck.detect.reasons.blame import Blame, despite
from backcheck.detect.reasons.choice import ReasonChooser
from backcheck.detect.reasons.sentences import Cell, Reason
from backcheck.evidence.decision import is_error
from backcheck.evidence.suspects import WHOLE_ROW, Suspects
from backcheck.parts import Floats
from backcheck.table.schema.encoded import EncodedTable, State


class CellSearch:
    """`cells` has a list for each row: all that the checks `found`, and the cell most to blame."""

    def __init__(
        self,
        encoded: EncodedTable,
        first_row: int,
        found: Sequence[Suspects],
        blame: Blame,
        chooser: ReasonChooser,
    ) -> None:
        self._encoded, self._first_row = encoded, first_row
        self._blame, self._chooser, self._model = blame, chooser, chooser.model
        self._placed = self._model.place(encoded.values)
        self._expected = self._model.expected(self._placed)
        self.cells: list[list[Suspects]] = [[] for _ in range(len(encoded))]
        for one in found:
            for row in np.asarray(one.rows).tolist():
                self.cells[row].append(self._checked_cell(one, row))
        errors = [one for one in found if is_error(one)]
        self._name_first_cells(self._model.judge(self._placed, marks_of(errors, encoded)))

    def name_further_cells(self) -> None:
        """One more in each row that has an odd cell which the named ones do not explain."""
        named = np.zeros(self._expected.shape, np.bool_)
        rows_of: dict[str | None, list[int]] = {}
        for row, cells in enumerate(self.cells):
            for one in cells:
                rows_of.setdefault(None if one.kind == WHOLE_ROW else one.column, []).append(row)
        named[rows_of.pop(None, [])] = True
        for column, own in rows_of.items():
            named[np.ix_(own, self._encoded.features_of.get(column or "", []))] = True
        mended, tests = despite(self._model, self._encoded.values, self._expected, named)
        is_left = tests.surprise.max(axis=1) >= self._blame.further_cell
        rows = np.flatnonzero(is_left)
        tests = Surprises(*(test[rows] for test in tests))
        blamed = self._blame.culprits(self._model, mended[rows], tests, self._expected[rows])
        for row, index, own in zip(
            rows.tolist(), blamed.tolist(), np.stack(tests, axis=2), strict=True
        ):
            self.cells[row] += filter(None, [self._odd_cell(row, index, own[index])])

    def _name_first_cells(self, tests: Surprises) -> None:
        """A check's error leads, unless the model is as sure of a cell that comes before it.

        A cell that a check only finds odd may be the victim of another, so the model's leads it.
        """
        values, surprise, by_cell = self._encoded.values, tests.surprise, np.stack(tests, axis=2)
        blamed = self._blame.culprits(self._model, values, tests, self._expected)
        for row, (index, cells) in enumerate(zip(blamed.tolist(), self.cells, strict=True)):
            is_checked = any(one.column == self._encoded.features[index].column for one in cells)
            has_error = any(map(is_error, cells))
            if is_checked or (has_error and tests.rarity[row, index] != self._model.surely_wrong):
                continue
            if own := self._odd_cell(row, index, by_cell[row, index]):
                cells.insert(0, own)
            elif not cells:
                cells.append(
                    self._suspect(row, *self._chooser.whole_row(values[row], surprise[row]))
                )

    def _checked_cell(self, one: Suspects, row: int) -> Suspects:
        """A check can seldom say what a number should be, and the rest of its row can."""
        one = one.of_rows([self._first_row + row])
        for index in self._encoded.features_of.get(one.column or "", [])[-1:]:
            one.number = self._number(row, index)
            if one.expected is None and self._encoded.features[index].role == "number":
                one.expected = self._guess(row, index)
        return one

    def _odd_cell(self, row: int, index: int, tests: Floats) -> Suspects | None:
        if max(tests.tolist()) < self._chooser.odd_cell:  # as in most rows that a check has named
            return None
        rows, state = self._placed, self._encoded.states.item(row, index)
        cell = self._cell(row, index)
        reason = self._chooser.reason(cell, state, rows.values[row], rows.bins[row], tests)
        return self._suspect(row, index, reason, self._guess(row, index)) if reason else None

    def _suspect(self, row: int, index: int, reason: Reason, guess: str | None = None) -> Suspects:
        feature = self._encoded.features[index]
        return Suspects(
            [self._first_row + row],
            feature.column,
            expected=guess,
            number=self._number(row, index),
            **vars(reason),
        )

    def _number(self, row: int, index: int) -> float | None:
        value = float(self._encoded.values[row, index])
        return None if self._encoded.features[index].is_coded or math.isnan(value) else value

    def _guess(self, row: int, index: int) -> str | None:
        guess = float(self._expected[row, index])
        is_other = guess != self._encoded.values[row, index]
        return self._chooser.evidence.as_written(index, guess) if is_other else None

    def _cell(self, row: int, index: int) -> Cell:
        feature, value = self._encoded.features[index], float(self._encoded.values[row, index])
        state = self._encoded.states.item(row, index)
        if state == State.BLANK:
            return Cell(index, feature.column, value, "blank")
        if state == State.PLAIN and feature.role in ("number", "hour"):
            return Cell(index, feature.name, value, words.number(words.rounded(value, 10)))
        if state == State.PLAIN and feature.is_coded and value >= 0:
            return Cell(index, feature.name, value, words.text(feature.levels[int(value)]))
        written = self._encoded.written(row, feature.column)
        if feature.role == "weekday" and state == State.NEW:
            return Cell(index, feature.name, value, f"that of {written}")
        return Cell(index, feature.column, value, words.text(written))
