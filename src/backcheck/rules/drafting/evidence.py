"""What rules are drafted from: a table's rows in order, without the cells that are wrong."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.learned import Checks
from backcheck.evidence.decision import Severity
from backcheck.parts import Mask, lazy
from backcheck.rules.cells import Cells, Reader
from backcheck.series.panel import Panel
from backcheck.table.schema.columns import Column
from backcheck.table.schema.encoded import EncodedTable

LEAST_ROWS = 30  # fewer show no limit
FILLED = "always filled"  # the name that all proposals of a filled column share


class Proposal(NamedTuple):
    name: str
    says: str | tuple[str, ...]  # a condition, the columns of a key, or one that is filled
    evidence: str
    severity: Severity = "error"
    slips: int = 0  # rows that it takes for wrong, though no check does
    blamed: str | None = None  # the column to name, unless that is the condition's first
    mostly: float | None = None


def wrong_cells(checks: Checks, table: EncodedTable) -> dict[str, Mask]:
    """By column, the cells that the row checks find likelier wrong than not."""
    wrong = {column.name: np.zeros(len(table), np.bool_) for column in table.columns}
    for one in checks.suspects(table):
        for column in wrong if one.column is None else [one.column]:
            wrong[column][one.rows] |= (one.probability or 0) > 0.5
    return wrong


@dataclass(frozen=True)
class Evidence:
    table: EncodedTable
    checks: Checks
    panel: Panel | None

    @property
    def columns(self) -> list[Column]:
        return [column for column in self.table.columns if column.kind != "ignored"]

    @property
    def sampled(self) -> str:
        return "sampled " * (len(self.table) < self.table.fitted_rows)

    def right(self, column: str, reader: Reader) -> pl.Series:
        """The cells as a rule reads them. A wrong one is null, as a blank is."""
        return self.cells.read(column, reader).value.set(pl.Series(self.wrong[column]), None)

    @lazy
    def wrong(self) -> dict[str, Mask]:
        return wrong_cells(self.checks, self.table)

    @lazy
    def cells(self) -> Cells:
        return Cells(self.table)
