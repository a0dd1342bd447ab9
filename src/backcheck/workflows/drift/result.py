"""What `drift` returns."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from backcheck.report.page import Page, as_json
from backcheck.report.wording import clipped, counted, listed, percent
from backcheck.workflows.drift.change import Share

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
        moved = listed([clipped(name) for name in self._moved])
        columns = f"What moved: {moved}." if moved else "No column moved past its limit."
        rate = f"Of {counted(self.rows, 'row')}, {percent(self.unfamiliar_rate)} are unfamiliar"
        if self.expected_rate is None:
            return f"{columns} {rate}."
        verdict = "well above" if self._too_unfamiliar else "which is no alarm beside"
        return f"{columns} {rate}, {verdict} the {percent(self.expected_rate)} {self._expected_as}."

    @property
    def _expected_as(self) -> str:
        return "promised" if self.promised else "in the fitted rows"
