"""What a check found in all its tables, for the page and for the formats that tools read."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from backcheck.parts import lazy
from backcheck.report.page import Page, json_values
from backcheck.report.wording import counted

_TEXT, _COUNT = pl.String(), pl.Int64()
_WORDS = ["column", "value", "severity", "kind", "cause", "reason", "expected", "fix", "suggestion"]
_PUBLIC = pl.Schema(
    {"table": _TEXT, "line": _COUNT, "row": _COUNT}
    | dict.fromkeys(_WORDS, _TEXT)
    | {"probability": pl.Float64(), "fingerprint": _TEXT}
)
# `is_in_text` says that the line is one that an editor would show in the `file`.
CELLS = pl.Schema(
    {**_PUBLIC, "file": _TEXT, "character": _COUNT, "unit": _TEXT, "id": _TEXT}
    | {"is_in_text": pl.Boolean()}
)
REFERENCES = pl.Schema(
    dict.fromkeys(["table", "column", "target", "target_column", "basis"], _TEXT)
    | {"rows": _COUNT, "orphans": _COUNT, "why": _TEXT}
)
TABLES = pl.Schema(
    {"table": _TEXT} | dict.fromkeys(["rows", "columns", "errors", "odd", "known"], _COUNT)
)

_CAUSES_SHOWN, _CELLS_SHOWN = 400, 8  # on the page, which can then still be mailed

Record = dict[str, Any]


@dataclass(frozen=True)
class CheckSummary(Page):
    _template = "check.html"

    cells: pl.DataFrame  # by table and then by row
    references: pl.DataFrame
    tables: pl.DataFrame
    unreadable: dict[str, str]
    notices: list[str]
    baseline: str | None
    is_baseline_new: bool

    def total(self, name: str) -> int:
        return int(self.tables[name].sum())

    @property
    def passed(self) -> bool:
        return not self.unreadable and not self.total("errors")

    @property
    def headline(self) -> str:
        errors, tables = self.total("errors"), counted(len(self.tables), "table")
        noun = "new error" if self.baseline else "error"
        if errors:
            failing = int((self.tables["errors"] > 0).sum())
            said = (
                f"{counted(errors, noun)} in {f'{failing:,} of ' * (len(self.tables) > 1)}{tables}"
            )
        else:
            said = f"No {noun}s in {tables}"
        return said + f"; {len(self.unreadable):,} could not be read" * bool(self.unreadable)

    @property
    def public_cells(self) -> pl.DataFrame:
        return self.cells.select(_PUBLIC.names())

    @lazy
    def findings(self) -> pl.DataFrame:
        ranked = self.cells.sort("severity", maintain_order=True)
        counts = ranked.with_columns(count=pl.len().over("table", "cause", "severity").cast(_COUNT))
        firsts = counts.unique(["table", "cause", "severity"], keep="first", maintain_order=True)
        return firsts[
            "table", "cause", "column", "kind", "count", "row", "line", "reason", "severity"
        ]

    def failing(self, fail_on: str) -> pl.DataFrame:
        return self.cells if fail_on == "odd" else self.cells.filter(severity="error")

    def by_table(
        self, severity: str, most: int = _CAUSES_SHOWN
    ) -> dict[str, list[tuple[Record, list[Record]]]]:
        """The first findings, each with its first cells."""
        findings = self.findings.filter(severity=severity).head(most)
        first = pl.int_range(pl.len()).over("table", "cause") < _CELLS_SHOWN
        cells = (
            self.cells.filter(severity=severity)
            .filter(first)
            .partition_by("table", "cause", as_dict=True)
        )
        found: dict[str, list[tuple[Record, list[Record]]]] = {}
        for one in findings.to_dicts():
            found.setdefault(one["table"], []).append(
                (one, cells[one["table"], one["cause"]].to_dicts())
            )
        return found

    def to_dict(self) -> dict[str, Any]:
        return json_values(
            {
                "passed": self.passed,
                "errors": self.total("errors"),
                "baseline": self.baseline,
                "tables": self.tables,
                "cells": self.cells.select(*_PUBLIC, "file", "character", "id"),
                "findings": self.findings,
                "references": self.references,
                "unreadable": self.unreadable,
                "notices": self.notices,
            }
        )
