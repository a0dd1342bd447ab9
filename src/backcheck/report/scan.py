"""The one record of a scan that the terminal, JSON and the page all draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.evidence.decision import Severity
from backcheck.evidence.suspects import VERDICT, public_cells
from backcheck.parts import Floats, lazy
from backcheck.report.docket import Docket, cleared_by
from backcheck.report.next_steps import NextSteps, next_steps
from backcheck.report.page import Page, json_values
from backcheck.report.review import Offered, Review
from backcheck.report.script_data import Group, script_data
from backcheck.report.topics import by_topic, title_of, topic_among
from backcheck.report.wording import clipped, counted, shortened
from backcheck.verdicts.file import Verdict

FINDING_COLUMNS = ["cause", "column", "kind", "count", "score", "row", "reason", "severity"]
ROWS_PER_FINDING = 3  # their places fit on one line of a terminal

MOST_FINDINGS = 150  # on the page
MOST_BYTES = 5_000_000  # which can still be mailed
_LEAST_SHARE = 1 / 64

_IN_JSON = 100  # cells and rows; the output files have them all
_FOR_US_ALONE = ["notable", "accepted", "listed", "leads", "confirmed", "usual", "trace"]
_FOR_US_ALONE += ["family", "own_fix", "own_suggestion"]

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
    cells: pl.DataFrame  # every suspect cell, if an output wants them: with file, line, confirmed
    verdicts: Sequence[Verdict]  # that the scan was given, each at the row that it names now
    lost: Sequence[Verdict]  # and those that found nothing
    contents: str  # stands for the table's cells, in whatever order its rows are
    command: str  # the `backcheck fix` that reads the table as this scan did
    groups: Sequence[Group] = ()  # of spellings, if a page may be wanted
    has_detector: bool = True  # without one, a score says only that a check found something
    share: float = 1  # of its usual limits, that the page may fill

    _template = "scan.html"

    @property
    def headline(self) -> str:
        rows, findings = counted(self.rows, "row"), counted(len(self.families), "finding")
        if not len(self.findings):
            return f"nothing {'new ' * bool(self.left_out)}stands out in {rows}"
        errors = f"; {counted(self.errors, 'error')}" * bool(self.errors)
        return f"{self.flagged:,} of {rows} flagged, in {findings}{errors}"

    @lazy
    def families(self) -> pl.DataFrame:
        """The findings as people are shown them: one for each topic."""
        return by_topic(self.findings.with_columns(self._topic))

    def causes_in(self, finding: Record, most: int) -> list[Record]:
        """The worst of those that are shown as this one finding."""
        return self.findings.filter(self._topic == finding["topic"]).head(most).to_dicts()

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

    def _page(self) -> str:
        """Each part has a limit, but a table of long texts can fill them all at once."""
        page = super()._page()
        fits = len(page.encode()) < MOST_BYTES or self.share <= _LEAST_SHARE
        return page if fits else replace(self, share=self.share / 2)._page()

    @lazy
    def shown_findings(self) -> list[Record]:
        """Those that wait for a verdict, and then those that this scan's verdicts settled."""
        cleared = self._cleared.filter(~pl.col("topic").is_in(self.families["topic"].implode()))
        settled = by_topic(cleared.with_columns(count=1))
        settled = settled.with_columns(severity=pl.lit("fine"))
        waiting = set(self._cells.filter(~pl.col("confirmed"))["topic"].unique())
        every = pl.concat([self.families, settled], how="diagonal_relaxed")
        is_waiting = pl.col("topic").is_in(pl.Series(list(waiting), dtype=pl.String).implode())
        is_taught = is_waiting & (pl.col("kind") == VERDICT)
        every = every.with_columns(taught=is_taught).sort(
            is_taught, is_waiting, descending=True, maintain_order=True
        )
        found = every.head(int(self.share * MOST_FINDINGS)).to_dicts()
        return [
            one | {"number": _number_in_range(one), "at": at, "title": title_of(one)}
            for at, one in enumerate(found)
        ]

    @lazy
    def review(self) -> Review:
        is_held = ~self.entries["accepted"] | self._is_cleared
        shown = self._entries.filter(is_held), self.written.filter(is_held), self.shown_findings
        return Review.of(*shown, self.offer, self.values, self.ignored, self.share)

    @lazy
    def findings_with_rows(self) -> set[int]:
        """By their places among those shown."""
        entries = (one for row in self.review.rows for one in row["entries"] if one["listed"])
        return {one["finding"] for one in entries}

    @lazy
    def docket(self) -> Docket:
        topics = [one["topic"] for one in self.shown_findings]
        rows = [row["row"] for row in (*self.review.rows, *self.review.further)]
        return Docket.of(self._cells, self._cleared, topics, self.verdicts, rows, self.share)

    @property
    def for_script(self) -> str:
        about = {"contents": self.contents, "unit": self.unit, "hasFiles": self.files > 1}
        shown = self.docket, self.review, self.shown_findings, self.groups
        return script_data(about, *shown, self.written.schema, self.verdicts, self.lost)

    @property
    def steps(self) -> NextSteps:
        files = self.entries["file"].drop_nulls()
        return next_steps(self.command, self.name, files[0] if len(files) else "")

    @lazy
    def glance(self) -> Review:
        """For a notebook, which has no controls."""
        return Review.of(self._entries, self.written, [], None, self.values, self.ignored)

    @lazy
    def ignored(self) -> set[str]:
        return set(self.columns.filter(kind="ignored")["column"])

    @lazy
    def _is_cleared(self) -> pl.Series:
        return cleared_by(self.verdicts, self.entries)

    @property
    def _cleared(self) -> pl.DataFrame:
        return self._entries.filter(self._is_cleared)

    @lazy
    def _topic(self) -> pl.Expr:
        return topic_among(self.findings)

    @lazy
    def _entries(self) -> pl.DataFrame:
        return self.entries.with_columns(self._topic)

    @lazy
    def _cells(self) -> pl.DataFrame:
        return self.cells.with_columns(self._topic)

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
