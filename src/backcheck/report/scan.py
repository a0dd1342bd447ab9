"""The one record of a scan that the terminal, JSON and the page all draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.checks.suspects import Severity, public_cells
from backcheck.parts import Floats, lazy
from backcheck.report.page import Page, json_values
from backcheck.report.review import Offered, Review
from backcheck.report.wording import clipped, counted, shortened
from backcheck.verdicts.file import Verdict

FINDING_COLUMNS = ["cause", "column", "kind", "count", "score", "row", "reason", "severity"]
ROWS_PER_FINDING = 3  # their places fit on one line of a terminal

MOST_FINDINGS = 60  # on the page

_IN_JSON = 100  # cells and rows; the output files have them all
_FOR_US_ALONE = ["due", "accepted", "listed", "leads", "confirmed", "usual", "trace"]

Record = dict[str, Any]


@dataclass(frozen=True, eq=False)
class ScanSummary(Page):
    """A scan as plain tables, of which only `cells` grows with the number of rows."""

    name: str
    unit: str  # what a row's place is called: "line" or "row"
    files: int
    rows: int
    flagged: int
    errors: int  # cells
    threshold: float
    scores: Floats  # of all rows, or a uniform sample
    entries: pl.DataFrame  # the worst suspect cells with their places, and the next oddest rows
    written: pl.DataFrame  # each entry's row, as the table has it
    findings: pl.DataFrame  # each cause's worst entry, with a `count`
    accepted: pl.DataFrame
    columns: pl.DataFrame
    notices: list[str]
    basis: str  # what the rows were judged against, and how they were cut
    offer: Callable[[int], Offered]
    values: Callable[[pl.DataFrame], dict[str, list[float]]]  # of rows as written, to sort by
    cells: (
        pl.DataFrame
    )  # every suspect cell, where an output wants them: with file, line, confirmed
    verdicts: Sequence[Verdict]  # that the scan was given, each at the row that it names now
    lost: Sequence[Verdict]  # and those that found nothing
    contents: str  # stands for the table's cells, in whatever order its rows are
    command: str  # the `backcheck fix` that reads the table as this scan did

    _template = "scan.html"

    @property
    def headline(self) -> str:
        rows, findings = counted(self.rows, "row"), counted(len(self.findings), "finding")
        if not len(self.findings):
            return f"nothing {'new ' * bool(self.left_out)}stands out in {rows}"
        errors = f"; {counted(self.errors, 'error')}" * bool(self.errors)
        return f"{self.flagged:,} of {rows} flagged, in {findings}{errors}"

    @property
    def left_out(self) -> int:
        return int(self.accepted["count"].sum())

    def holds(self, severity: Severity) -> bool:
        """Whether any suspect cell is at least this severe."""
        return bool(self.errors if severity == "error" else len(self.findings))

    def place(self, entry: Record) -> str:
        """Where a person finds this entry's row."""
        if entry["row"] is None:
            return "the whole table"
        file = f"{shortened(Path(entry['file']).name)} " if self.files > 1 else ""
        identifier = "" if entry["id"] is None else f" ({clipped(entry['id'])})"
        index = f", index {clipped(entry['index'])}" if entry.get("index") else ""
        return f"{file}{self.unit} {entry['line']}{index}{identifier}"

    def examples(self, finding: Record) -> list[Record]:
        own = self.entries.filter("listed", cause=finding["cause"]).head(ROWS_PER_FINDING)
        return own.to_dicts() or [finding]

    @property
    def oddest(self) -> pl.DataFrame:
        """The entry that leads each row, by rank."""
        return self.entries.filter("leads").sort("rank", "row")

    def to_dict(self) -> dict[str, Any]:
        cells = self.entries.filter("listed").head(_IN_JSON)
        place = ["file", "line", "id", *["index"] * ("index" in cells.columns)]
        return json_values(
            {
                "table": self.name,
                "rows": self.rows,
                "flagged": self.flagged,
                "threshold": self.threshold,
                "columns": self.columns,
                "findings": self.findings.select(*FINDING_COLUMNS, *place, "expected"),
                "accepted": self.accepted,
                "oddest": self.oddest.head(_IN_JSON).drop(_FOR_US_ALONE),
                "notices": self.notices,
                "errors": self.errors,
                "cells": public_cells(cells).hstack(cells.select(place)),
            }
        )

    @lazy
    def shown_findings(self) -> list[Record]:
        found = self.findings.head(MOST_FINDINGS).to_dicts()
        return [one | {"number": _number_in_range(one), "at": at} for at, one in enumerate(found)]

    @lazy
    def review(self) -> Review:
        return Review.of(self.entries, self.written, self.shown_findings, self.offer, self.values)

    @lazy
    def glance(self) -> Review:
        """For a notebook, which has no controls."""
        return Review.of(self.entries, self.written, [], None, self.values)

    @lazy
    def blamed_columns(self) -> list[str]:
        """The columns of the findings, worst first."""
        return self.findings["column"].drop_nulls().unique(maintain_order=True).to_list()


def _number_in_range(row: Record) -> float | None:
    """The odd value, if it is a number that can be drawn beside a usual range."""
    value, low, high = row["number"], row["low"], row["high"]
    if None in (value, low, high) or math.isnan(value) or not math.isfinite(high - low):
        return None
    return value
