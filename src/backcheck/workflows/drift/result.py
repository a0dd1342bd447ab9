"""What `drift` returns."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from backcheck.report.page import Page, as_json
from backcheck.report.wording import counted, listed, percent, shortened
from backcheck.workflows.drift.change import Share

NAMED = 10  # extra columns in a sentence; `extra_columns` has them all
COLUMNS = pl.Schema(
    {
        "column": pl.String,
        "kind": pl.String,
        "drifted": pl.Boolean,
        "distance": pl.Float64,
        "limit": pl.Float64,
        "shift": pl.Float64,
        "change": pl.String,
    }
)
LEVELS = pl.Schema(
    {
        "column": pl.String,
        "level": pl.String,
        "change": pl.String,
        "fitted_share": pl.Float64,
        "batch_share": pl.Float64,
    }
)


@dataclass(frozen=True, eq=False, repr=False)
class DriftResult(Page):
    """`expected_rate` is the model's promise if `promised`, or else its rate on the fitted rows."""

    table: str
    rows: int
    unfamiliar_rate: float
    expected_rate: float | None
    rate_limit: float | None
    promised: bool
    columns: pl.DataFrame
    levels: pl.DataFrame
    extra_columns: list[str]  # that the model does not know, and that are no drift
    notices: list[str]
    _shares: list[list[Share]]  # for each row of `columns`

    _template = "drift.html"

    @property
    def drifted(self) -> bool:
        """Whether a column moved, or the unfamiliar rate passed its limit."""
        return bool(self._moved) or self._too_unfamiliar

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return as_json(self, "drifted")

    def __repr__(self) -> str:
        return f"{self._headline}. {self._summary}"

    @property
    def _moved(self) -> list[str]:
        return self.columns.filter("drifted")["column"].to_list()

    @property
    def _too_unfamiliar(self) -> bool:
        return self.rate_limit is not None and self.unfamiliar_rate > self.rate_limit

    @property
    def _headline(self) -> str:
        if self._moved:
            return f"Drift in {len(self._moved):,} of {counted(len(self.columns), 'column')}"
        return "Drift: too many rows are unfamiliar" if self._too_unfamiliar else "No drift"

    @property
    def _summary(self) -> str:
        moved = listed([shortened(name) for name in self._moved])
        columns = f"What moved: {moved}." if moved else "No column moved past its limit."
        rate = f"Of {counted(self.rows, 'row')}, {percent(self.unfamiliar_rate)} are unfamiliar"
        if self.expected_rate is not None:
            verdict = "well above" if self._too_unfamiliar else "which is no alarm beside"
            rate += f", {verdict} the {percent(self.expected_rate)} {self._expected_as}"
        return f"{columns} {rate}.{self._extra}"

    @property
    def _extra(self) -> str:
        if not self.extra_columns:
            return ""
        names = listed([shortened(name) for name in self.extra_columns], NAMED)
        return f" New to the model, and not compared: {names}."

    @property
    def _expected_as(self) -> str:
        return "promised" if self.promised else "in the fitted rows"
