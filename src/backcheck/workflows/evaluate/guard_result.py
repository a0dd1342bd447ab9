"""What `evaluate` returns for a target."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from backcheck.guard.budgets.costs import by_label
from backcheck.guard.budgets.requested import BUDGETS
from backcheck.report.page import as_json, json_values
from backcheck.report.wording import percent
from backcheck.workflows.evaluate.advice import Advice, advice_of
from backcheck.workflows.evaluate.result import Evaluation

SHOWN_ROWS = 50  # of those that may be mislabelled


@dataclass(frozen=True, eq=False, repr=False)
class GuardEvaluation(Evaluation):
    """Every figure is from rows that the guard had not seen. `error` is among accepted rows."""

    table: str
    target: str
    rows: int
    folds: int
    unfamiliar_rate: float
    unguarded_error: float
    coverage: float
    error: float
    curve: pl.DataFrame
    confusion: pl.DataFrame
    classes: pl.DataFrame
    left_out: pl.DataFrame
    budgets: pl.DataFrame
    mislabelled: pl.DataFrame  # the likeliest first
    misspelt: dict[str, str]  # labels, with the class that each is likely meant for
    unit: str = "position"  # what its `line` counts
    _cells: pl.DataFrame = field(default_factory=pl.DataFrame)  # of its first rows
    _per_class: "GuardEvaluation | None" = None  # the same trial so, where that may be advised

    _template = "guard.html"

    @property
    def suggested(self) -> dict[str, Any]:
        """Keywords for `BackgroundCheck`: those that it was tried with, and any that did better."""
        return self._advice.keywords

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        suggested = {
            name: plain_budget(own) if name in BUDGETS else own
            for name, own in self.suggested.items()
        }
        return {"task": "classification", "suggested": json_values(suggested)} | as_json(self)

    def __repr__(self) -> str:
        return f"{self._headline}. {self._summary}"

    @cached_property
    def _advice(self) -> Advice:
        return advice_of(self)

    @property
    def _burdened(self) -> list[str]:
        """Classes that are called unfamiliar far more often than the rate asked."""
        rate = pl.col("unfamiliar")
        burdened = (rate > max(3 * self.unfamiliar_rate, 0.05)) & (rate * pl.col("rows") >= 5)
        burdened &= ~pl.col("class").is_in(list(self.misspelt))
        return self.classes.filter(burdened)["class"].to_list()

    @property
    def _left_out_mean(self) -> dict[str, float]:
        return self.left_out.drop("class", "rows").mean().row(0, named=True)

    @property
    def _headline(self) -> str:
        before, after = percent(self.unguarded_error), percent(self.error)
        if not self.unguarded_error:
            return "The classifier made no errors to guard against"
        if math.isnan(self.error):
            return "At these settings a guard answers no rows"
        if before == after:
            return f"At these settings a guard leaves errors at {after}"
        if self.error > self.unguarded_error:
            return f"At these settings errors rise from {before} to {after}"
        if self.error > 0.9 * self.unguarded_error:
            return f"At these settings errors fall only from {before} to {after}"
        return f"A guard cuts errors from {before} to {after}"

    @property
    def _summary(self) -> str:
        count = round(self.coverage * self.rows)
        answers = f"The guard answers {count:,} of {self.rows:,} rows ({percent(self.coverage)})."
        if self.left_out.is_empty():
            return answers
        caught, plain = (self._left_out_mean[key] for key in ("caught", "threshold_caught"))
        return (
            f"{answers} Of a class that it has never seen, it turns away {percent(caught)} on "
            f"average, where a plain probability threshold turns away {percent(plain)}."
        )


def plain_budget(budget: Any) -> Any:
    """As JSON holds it."""
    if isinstance(budget := by_label(budget), Mapping):
        return {
            "all" if key is None else str(key): plain_budget(own) for key, own in budget.items()
        }
    return None if budget is None else np.asarray(budget, np.float64).tolist()
