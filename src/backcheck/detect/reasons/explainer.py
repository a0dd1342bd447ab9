"""The cells to blame in a row, and why: what the cell model adds to what the checks `found`."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
import polars as pl

from backcheck.checks.learned import Checks
from backcheck.checks.totals.broken_sum import BrokenSum
from backcheck.detect.peers.model import CellModel
from backcheck.detect.reasons.blame import Blame
from backcheck.detect.reasons.choice import ReasonChooser
from backcheck.detect.reasons.evidence import Evidence
from backcheck.detect.reasons.search import CellSearch
from backcheck.detect.sampling import learning_rows
from backcheck.evidence.suspects import Suspects, described
from backcheck.evidence.table import EvidenceTable
from backcheck.parts import Floats, Ints, Part, lazy, require, require_array
from backcheck.table.schema.columns import Feature
from backcheck.table.schema.encoded import EncodedTable

EXPLAINED = ["column", "reason", "expected", "kind", "cause", "value", "number"]
EXPLAINED += ["where", "peers", "matches", "low", "high"]

_EVIDENCE_ROWS = 65_536  # as many as a scan fits on, so that most tables are counted whole
_EVIDENCE_CELLS = 2_000_000  # 16 MB of a model file
_BATCH_ROWS = 4096  # bounds the copies of rows that blame makes
_MOST_CELLS = 3  # that the model names in one row; with more, the row is wrong as a whole


class Explainer(Part, tag="explainer", frozen=True):
    features: tuple[Feature, ...]
    model: CellModel
    blame: Blame
    evidence: Floats  # features by rows: the fitted rows, or a sample of them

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
    def fit(
        cls, encoded: EncodedTable, checks: Checks, order: Ints, held_out: int = 0
    ) -> "Explainer":
        """`order` is random. Its first `held_out` rows are evidence, and teach nothing."""
        known = encoded.take(np.sort(order[held_out:])) if held_out else encoded
        counts = [np.array(feature.counts, np.int64) for feature in encoded.features]
        for index, feature in enumerate(encoded.features):
            if held_out and feature.is_coded:  # the schema counted the held-out rows too
                codes = known.values[:, index].astype(np.int64)
                counts[index] = np.bincount(codes[codes >= 0], minlength=len(feature.levels))
        sums = (one for check in checks.of_kind(BrokenSum) for one in check.identities)
        exact = [{encoded.numbers[column] for column in one.columns} for one in sums]
        model = CellModel.fit(
            encoded.take(order[held_out:][: learning_rows(encoded)]), counts, exact
        )
        kept = order[: min(_EVIDENCE_ROWS, _EVIDENCE_CELLS // len(encoded.features))]
        evidence = encoded.values[np.sort(kept)].T.copy()
        return cls(encoded.features, model, Blame(), evidence)

    def reasons(self, encoded: EncodedTable, found: Sequence[Suspects]) -> pl.DataFrame:
        """For each row, the one cell most to blame."""
        first = [cells[0] for cells in self.suspects(encoded, found, most=1)]
        texts = [one.column and encoded.written(row, one.column) for row, one in enumerate(first)]
        columns = {column.name: column for column in described(first).get_columns()}
        columns["value"] = pl.Series("value", texts, pl.String)
        return pl.DataFrame([columns[name] for name in EXPLAINED])

    def suspects(
        self, encoded: EncodedTable, found: Sequence[Suspects], most: int = _MOST_CELLS
    ) -> Iterator[list[Suspects]]:
        """For each row, its suspect cells with the worst first. Every row has at least one."""
        chooser, evidence = self._chooser(encoded.fitted_rows), EvidenceTable.of(found)
        for start in range(0, len(encoded), _BATCH_ROWS):
            rows = np.arange(start, min(start + _BATCH_ROWS, len(encoded)))
            search = CellSearch(
                encoded.take(rows), start, evidence.among(rows), self.blame, chooser
            )
            for _ in range(most - 1):
                search.name_further_cells()
            yield from search.cells

    @lazy
    def _chooser(self) -> Callable[[int], ReasonChooser]:
        """By the size of the table. It remembers its counts from one batch to the next."""
        model, grid, odd_cell = self.model, self.model.grid, self.blame.odd_cell
        evidence = (self.features, grid, self.evidence, grid.bins(self.evidence.T.copy()).T.copy())
        return cache(lambda rows: ReasonChooser(model, Evidence(*evidence, rows), odd_cell))
