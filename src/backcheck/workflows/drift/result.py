"""What `drift` returns."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from backcheck.report.page import as_json
from backcheck.report.wording import counted, listed, percent, shortened
from backcheck.workflows.drift.change import Share
from backcheck.workflows.inputs import GuardedPage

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
class DriftResult(GuardedPage):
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
    # The rest is empty for a detector.
    answers: pl.DataFrame  # the share of each label and status
    estimated_error: float | None  # among the accepted rows
    budgets: pl.DataFrame  # each max_error, and whether it has lapsed
    assumes: str  # what the estimate takes for granted, or why there is none

    _template = "drift.html"

    @property
    def drifted(self) -> bool:
        """Whether a column or an answer moved, too many rows are unfamiliar, or a budget lapsed."""
        return bool(self._moved or self._moved_answers) or self._too_unfamiliar or self.lapsed

    @property
    def lapsed(self) -> bool:
        """Whether the error is probably over a guard's `max_error`."""
        return bool(self.budgets["lapsed"].any())

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return as_json(self, "drifted", "lapsed")

    def __repr__(self) -> str:
        return f"{self._headline}. {self._summary}"

    @property
    def _moved(self) -> list[str]:
        return self.columns.filter("drifted")["column"].to_list()

    @property
    def _answers_in_order(self) -> pl.DataFrame:
        return self.answers.sort("kind", "drifted", "batch_share", descending=True)

    @property
    def _moved_answers(self) -> list[str]:
        moved = self.answers.filter("drifted")
        moved = moved.sort(
            (pl.col("batch_share") - pl.col("expected_share")).abs(), descending=True
        )
        return [Share(value, was, now).words for _, value, _, was, now in moved.rows()]

    @property
    def _too_unfamiliar(self) -> bool:
        return self.rate_limit is not None and self.unfamiliar_rate > self.rate_limit

    @property
    def _headline(self) -> str:
        if self.lapsed:
            return "Drift: an error budget has probably lapsed"
        if self._moved:
            return f"Drift in {len(self._moved):,} of {counted(len(self.columns), 'column')}"
        if self._too_unfamiliar:
            return "Drift: too many rows are unfamiliar"
        return "Drift in the guard's answers" if self._moved_answers else "No drift"

    @property
    def _summary(self) -> str:
        moved = listed([shortened(name) for name in self._moved])
        columns = f"What moved: {moved}." if moved else "No column moved past its limit."
        rate = f"Of {counted(self.rows, 'row')}, {percent(self.unfamiliar_rate)} are unfamiliar"
        if self.expected_rate is not None and self.rate_limit is not None:
            verdict = "well above" if self._too_unfamiliar else "which is no alarm beside"
            rate += f", {verdict} the {percent(self.expected_rate)} {self._expected_as}"
        answers = "; ".join(self._moved_answers[:3])
        sentences = [
            self._error,
            columns * bool(len(self.columns)),
            answers and f"Answers moved: {answers}.",
        ]
        return " ".join(filter(None, [*sentences, f"{rate}.{self._extra}"]))

    @property
    def _error(self) -> str:
        if self.estimated_error is None:
            return "" if "range" in self.answers["kind"] else self.assumes  # which then says why
        sentences = [f"About {percent(self.estimated_error)} of the accepted rows are likely wrong"]
        for label, limit, error, lapsed, _ in self.budgets.reverse().rows():
            if label is None:
                sentences[0] += f", {'over' if lapsed else 'beside'} a budget of {percent(limit)}"
            elif lapsed:
                whose = f"those accepted as {shortened(label)}"
                sentences.append(
                    f"Of {whose} it is {percent(error)}, over a budget of {percent(limit)}"
                )
        return ". ".join(sentences[:4]) + "."

    @property
    def _extra(self) -> str:
        if not self.extra_columns:
            return ""
        names = listed([shortened(name) for name in self.extra_columns], NAMED)
        return f" New to the model, and not compared: {names}."

    @property
    def _expected_as(self) -> str:
        return "promised" if self.promised else "in the fitted rows"
