"""What `evaluate` returns for a target."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from backcheck.guard.budgets.costs import by_label
from backcheck.report.page import as_json
from backcheck.report.wording import percent
from backcheck.workflows.evaluate.result import Evaluation

WORTH_CUTTING = 2 / 3  # the most of the unguarded error that a suggested budget may leave
AMPLE, ENOUGH = 0.8, 0.5  # coverage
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
    unit: str = "position"  # what its `line` counts
    _cells: pl.DataFrame = field(default_factory=pl.DataFrame)  # of its first rows
    _given: dict[str, Any] = field(default_factory=dict)  # the guard's keywords

    _template = "guard.html"

    @property
    def suggested(self) -> dict[str, Any]:
        """Keywords for `BackgroundCheck`. Empty where nothing speaks against the defaults.

        Any budgets by class and costs that it was measured with are among them.
        """
        kept = {name: self._given.get(name) for name in ("max_missed", "costs")}
        settings = {name: value for name, value in kept.items() if value is not None}
        given = self._given.get("max_error")
        if by_class := dict(given) if isinstance(given, Mapping) else {}:
            settings["max_error"] = by_class
        if self._budget:
            overall = self._budget["max_error"]
            settings["max_error"] = {**by_class, None: overall} if by_class else overall
        if self._burdened:
            settings["per_class"] = True
        return settings

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        suggested = {
            n: own if own is True else plain_budget(own) for n, own in self.suggested.items()
        }
        return {"suggested": suggested} | as_json(self)

    def __repr__(self) -> str:
        return f"{self._headline}. {self._summary}"

    @property
    def _budget(self) -> dict[str, float] | None:
        """Of the budgets that are met, the tightest with ample coverage, or else the loosest."""
        budget = pl.col("max_error")
        chance = 2 * (budget * (1 - budget) / (pl.col("coverage") * self.rows)).sqrt()
        worthwhile = budget <= WORTH_CUTTING * self.unguarded_error
        worthwhile &= ~(pl.col("error") >= self.error) | pl.lit(self._has_budget)
        met = self.budgets.filter(worthwhile, pl.col("error") <= budget + chance)
        ample, enough = (met.filter(pl.col("coverage") >= least) for least in (AMPLE, ENOUGH))
        return next(iter([*ample.to_dicts(), *enough.reverse().to_dicts()]), None)

    @property
    def _has_budget(self) -> bool:
        """Without one, a budget that leaves more errors than the defaults do is no advice."""
        return self.settings.get("max_error") is not None

    @property
    def _burdened(self) -> list[str]:
        """Classes that are called unfamiliar far more often than the rate asked."""
        rate = pl.col("unfamiliar")
        burdened = (rate > max(3 * self.unfamiliar_rate, 0.05)) & (rate * pl.col("rows") >= 5)
        return self.classes.filter(burdened)["class"].to_list()

    @property
    def _advice(self) -> list[tuple[str, str]]:
        advice = []
        if budget := self._budget:
            effect = f"{percent(budget['coverage'])} of rows, with {percent(budget['error'])} wrong"
            advice.append((f"--max-error {budget['max_error']:g}", f"answers {effect}"))
        if self._burdened:
            why = "as some classes are called unfamiliar far more often than others"
            advice.append(("--per-class", why))
        return advice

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
