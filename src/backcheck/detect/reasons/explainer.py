"""Reasons for a table of rows, from a cell model and the fitted rows that it keeps as evidence."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl

from backcheck.detect.peers.model import CellModel
from backcheck.detect.reasons import words
from backcheck.detect.reasons.blame import culprits
from backcheck.detect.reasons.evidence import Evidence
from backcheck.detect.reasons.sentences import Cell, Reason
from backcheck.detect.reasons.writer import Writer
from backcheck.detect.sampling import learning_rows, shuffled
from backcheck.parts import Floats, Part, require, require_array
from backcheck.table.cells import Cells, Feature, State

COLUMNS = pl.Schema(
    dict.fromkeys(["column", "reason", "expected", "kind", "cause", "value"], pl.String())
    | {"number": pl.Float64(), "where": pl.String(), "peers": pl.Int64(), "matches": pl.Int64()}
    | {"low": pl.Float64(), "high": pl.Float64()}
)

_EVIDENCE_ROWS = 65_536
_EVIDENCE_CELLS = 2_000_000
_BATCH_ROWS = 4096


class Explainer(Part, frozen=True):
    features: tuple[Feature, ...]
    model: CellModel
    evidence: Floats  # features by rows: the fitted rows, or a sample of them
    fitted_rows: int

    def __post_init__(self) -> None:
        require_array(self.evidence, np.float64, len(self.features), None)
        coded = [feature.is_coded for feature in self.features]
        require(self.model.grid.coded.tolist() == coded, "features disagree")
        require(self.evidence.size > 0, "no rows")
        for index in np.flatnonzero(coded).tolist():
            levels = len(self.features[index].levels)
            codes = np.append(self.evidence[index], self.model.grid.marks_of(index))
            require(np.all((codes >= -1) & (codes < levels)), "a level is out of range")
            require(np.diff(self.model.rarity.starts)[index] == levels + 1, "levels disagree")

    @classmethod
    def fit(cls, cells: Cells, seed: int, model: CellModel | None = None) -> "Explainer":
        order = shuffled(cells, seed)
        if model is None:
            counts = [np.array(feature.counts, np.int64) for feature in cells.features]
            model = CellModel.fit(cells.take(order[: learning_rows(cells)]), counts)
        kept = order[: min(_EVIDENCE_ROWS, _EVIDENCE_CELLS // len(cells.features))]
        return cls(cells.features, model, cells.values[np.sort(kept)].T.copy(), len(cells))

    @cached_property
    def _writer(self) -> Callable[[int], Writer]:
        """By the size of the table. A writer remembers its counts from one batch to the next."""
        grid = self.model.grid
        evidence = (self.features, grid, self.evidence, grid.bins(self.evidence.T.copy()).T.copy())
        model = self.model
        return cache(lambda counted: Writer(model, Evidence(*evidence, counted)))

    def reasons(self, cells: Cells, counted: int = 0) -> pl.DataFrame:
        """`counted` is the size of the table, where the fitted rows were only a sample of it."""
        writer = self._writer(max(counted, self.fitted_rows))
        batches = np.split(np.arange(len(cells)), range(_BATCH_ROWS, len(cells), _BATCH_ROWS))
        records = [record for rows in batches for record in self._records(writer, cells.take(rows))]
        return pl.DataFrame(records, schema=COLUMNS)

    def _records(self, writer: Writer, cells: Cells) -> list[dict[str, Any]]:
        values, states = cells.values, cells.states
        verdicts, bins = self.model.judge(values, states), self.model.grid.bins(values)
        surprise, expected = verdicts.surprise, self.model.expected(values)
        expected = np.where(states == State.VARIANT, values, expected)
        tests = np.stack(verdicts, axis=2)
        blamed = culprits(self.model, values, states, verdicts, expected)
        records = []
        for row, index in enumerate(blamed.tolist()):
            cell, state = self._cell(cells, row, index), states[row, index]
            reason = writer.reason(cell, state, values[row], bins[row], tests[row, index])
            mends = reason and (expected[row, index] != cell.value or state == State.VARIANT)
            likely = self._expected(index, expected[row, index]) if mends else None
            if reason is None:
                index, reason = writer.whole_row(values[row], surprise[row])
            records.append(_record(reason, cells, row, index, likely))
        return records

    def _cell(self, cells: Cells, row: int, index: int) -> Cell:
        feature, value = self.features[index], float(cells.values[row, index])
        state = cells.states[row, index]
        if state == State.BLANK:
            return Cell(index, feature.column, value, "blank")
        if state == State.PLAIN and feature.role in ("number", "hour"):
            return Cell(index, feature.name, value, words.number(words.rounded(value, 10)))
        if state == State.PLAIN and feature.is_coded and value >= 0:
            return Cell(index, feature.name, value, words.text(feature.levels[int(value)]))
        if feature.role == "weekday" and state == State.NEW:
            return Cell(index, feature.name, value, f"that of {cells.written(row, feature.column)}")
        return Cell(index, feature.column, value, words.text(cells.written(row, feature.column)))

    def _expected(self, index: int, value: float) -> str | None:
        feature = self.features[index]
        if math.isnan(value) or feature.role not in ("number", "category"):
            return None
        if feature.is_coded:
            return feature.levels[int(value)] or None
        return words.number(round(words.rounded(value, 5), self._decimals[index]))

    @cached_property
    def _decimals(self) -> list[int]:
        """The decimal places to which nearly all of each feature's values are written."""
        some = np.nan_to_num(self.evidence[:, :256], posinf=0, neginf=0).clip(-1e100, 1e100)
        exact = np.array(
            [(np.round(some, places) == some).mean(axis=1) > 0.95 for places in range(7)]
        )
        return np.where(exact.any(axis=0), exact.argmax(axis=0), 300).tolist()


def _record(
    reason: Reason, cells: Cells, row: int, index: int, expected: str | None
) -> dict[str, Any]:
    feature, value = cells.features[index], float(cells.values[row, index])
    return vars(reason) | {
        "column": feature.column,
        "reason": reason.sentence,
        "expected": expected,
        "value": cells.written(row, feature.column),
        "number": None if feature.is_coded or math.isnan(value) else value,
    }
