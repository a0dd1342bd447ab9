"""The scan report: what goes on the page, cut to a size that can be mailed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from backcheck.parts import Floats
from backcheck.report.page import render

# With the template's limits on the length of each text, these keep any page under 5 MB.
MOST_ROWS = 500
MOST_COLUMNS = 40
MOST_CELLS = 8000
MOST_FINDINGS = 60

FEW_COLUMNS = 12

Record = dict[str, Any]


@dataclass(frozen=True)
class ScanView:
    """A scan as plain tables.

    `oddest` holds the top rows' `row`, `rank`, `score`, `flagged` and reasons, and may hold their
    `line`, `file` and `id`. `cells` holds the same rows as they were written. `scores` are those
    of all rows, or a uniform sample. `accepted` counts rows left out for an accepted cause.
    """

    name: str
    rows: int
    flagged: int
    threshold: float
    scores: Floats
    oddest: pl.DataFrame
    cells: pl.DataFrame
    findings: pl.DataFrame
    columns: pl.DataFrame
    notices: Sequence[str] = ()
    accepted: int = 0

    def page(self) -> str:
        return render("scan.html", self)

    def fragment(self) -> str:
        return render("scan.html", self, brief=True)

    @cached_property
    def shown_findings(self) -> list[Record]:
        """The worst findings, each with its oddest row as `example` where that is at hand."""
        examples = {row["row"]: row for row in self._records}
        return [
            finding | {"example": examples.get(finding["row"])}
            for finding in self.findings.head(MOST_FINDINGS).to_dicts()
        ]

    @cached_property
    def shown_columns(self) -> list[str]:
        """In the table's order, unless it is wide: then those that reasons name come first."""
        names = dict.fromkeys(self.cells.columns)
        if len(names) <= FEW_COLUMNS:
            return list(names)
        blamed = [row["column"] for row in self._records if row["column"] in names]
        return list(dict.fromkeys([*blamed, *names]))[:MOST_COLUMNS]

    @cached_property
    def shown_rows(self) -> list[Record]:
        """The flagged rows and the first few past the cut, with their `cells`."""
        room = min(MOST_ROWS, MOST_CELLS // max(len(self.shown_columns), 1))
        wanted = max(self.flagged + self.accepted + 10, 25)
        cells = self.cells[:, [self.cells.columns.index(name) for name in self.shown_columns]]
        return [
            row | {"cells": cells.row(row["at"], named=True)}
            for row in self._records[: min(room, wanted)]
        ]

    @cached_property
    def blamed_columns(self) -> list[str]:
        """The columns of the findings, worst first."""
        return self.findings["column"].drop_nulls().unique(maintain_order=True).to_list()

    @cached_property
    def _records(self) -> list[Record]:
        absent = dict.fromkeys(["line", "file", "id"])
        rows = self.oddest.with_row_index("at").sort("rank").to_dicts()
        return [absent | row | {"number": _number_in_range(row)} for row in rows]


def _number_in_range(row: Record) -> float | None:
    """The odd value, if it is a number that can be drawn beside a usual range."""
    value, low, high = row["number"], row["low"], row["high"]
    if None in (value, low, high) or math.isnan(value) or not math.isfinite(high - low):
        return None
    return value
