"""Cross-validating a guard: on the classes it knows, and on each class left out of training."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from backcheck.engines import progress
from backcheck.errors import warn
from backcheck.guard import metrics
from backcheck.guard.decisions import Decisions
from backcheck.parts import Ints
from backcheck.workflows.evaluate.folds import Folds, joined, quiet
from backcheck.workflows.evaluate.guard_result import GuardEvaluation
from backcheck.workflows.evaluate.mislabelled import doubted

# The round budgets that people ask for.
MAX_ERRORS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3)
MOST_LEFT_OUT = 10  # each costs one more fit
CURVE_POINTS = 200  # half a percent apart, which draws as a smooth line
LEFT_OUT = {"class": pl.String, "rows": pl.Int64} | dict.fromkeys(
    ["unfamiliar", "caught", "threshold_caught", "auroc", "threshold_auroc"], pl.Float64
)

Judged = dict[str, np.ndarray]


class Trial:
    """`fit` makes a guard from the rows at some positions."""

    def __init__(
        self, y: np.ndarray, folds: Folds, fit: Callable[[Ints], Any], misspelt: dict[str, str]
    ) -> None:
        self.y, self.folds, self.fit, self.take, self.misspelt = y, folds, fit, folds.take, misspelt
        self.classes, self.counts = np.unique(y[~np.isin(y, list(misspelt))], return_counts=True)

    def evaluation(self, name: str, target: str) -> GuardEvaluation:
        """With no class left out."""
        tests, doubts = self.folds.tests, []
        pieces: list[list[Judged]] = []
        for guard, test in self.folds.each(self.fit):
            decisions = guard._decisions(self.take(test), None)
            limits = MAX_ERRORS if guard.fitted_.has_classifier else ()
            others = (_under(guard, budget, decisions) for budget in limits)
            own = guard.classes_[decisions.said]
            pieces.append([decisions.columns() | {"said": own}, *others])
            doubts.append(doubted(decisions, self.y[test], test, self.misspelt))
        y = self.y[np.concatenate(tests)]
        judged, *budgeted = map(joined, zip(*pieces, strict=True))
        unguarded = float(np.mean(judged["said"] != y))
        budgets = [
            (max_error, metrics.coverage(decisions), metrics.accepted_error(y, decisions))
            for max_error, decisions in zip(limits, budgeted, strict=True)
            if max_error < unguarded and max_error * len(y) >= 3
        ]
        return GuardEvaluation(
            table=name,
            target=target,
            rows=len(y),
            folds=len(tests),
            unfamiliar_rate=guard.fitted_.budget.unfamiliar_rate,
            unguarded_error=unguarded,
            coverage=metrics.coverage(judged),
            error=metrics.accepted_error(y, judged),
            curve=_curve(y, judged),
            confusion=metrics.confusion_matrix(y, judged),
            classes=_by_class(y, judged),
            left_out=pl.DataFrame(schema=LEFT_OUT),
            budgets=pl.DataFrame(
                budgets, dict.fromkeys(["max_error", "coverage", "error"], pl.Float64), orient="row"
            ).fill_nan(None),
            mislabelled=pl.concat(doubts).sort("score", "row", descending=[True, False]),
            misspelt=self.misspelt,
        )

    def left_out(self) -> pl.DataFrame:
        """The largest classes in turn. The first fold stands for new rows of the known ones."""
        if len(self.classes) < 3:
            return pl.DataFrame(schema=LEFT_OUT)
        largest = self.classes[np.argsort(-self.counts, kind="stable")[:MOST_LEFT_OUT]]
        progress.begin("Leaving classes out", int(np.isin(self.y, largest).sum()))
        rows = []
        for label in largest:
            known, test = self.y != label, self.folds.numbers == 0
            if len(np.unique(self.y[known & ~test])) < 2 or (known & test).sum() < 2:
                warn(f"class {str(label)!r} is not left out, as too few other rows would remain")
                continue
            with quiet():
                guard = self.fit(np.flatnonzero(known & ~test))
            old, new = (guard._judge(self.take(np.flatnonzero(m))) for m in (known & test, ~known))
            rows.append((str(label), len(new["label"]), *_catches(old, new)))
            progress.advance(len(new["label"]))
        return pl.DataFrame(rows, LEFT_OUT, orient="row")


def _under(guard: Any, max_error: float, decisions: Decisions) -> Judged:
    """With this budget over all classes, beside any for single ones."""
    by_class = guard.max_error if isinstance(guard.max_error, Mapping) else {}
    with quiet():
        return decisions.under(guard.with_budget(max_error={**by_class, None: max_error})).columns()


def _catches(old: Judged, new: Judged) -> list[float]:
    """The plain threshold is set to turn away just as many known rows as the guard does."""
    ordered = np.sort(old["probability"])
    rejected = int(np.sum(old["status"] != "accepted"))
    cut = ordered[min(rejected, len(ordered) - 1)]
    tied = (rejected - np.sum(ordered < cut)) / np.sum(ordered == cut)  # a tie is broken by lot
    plain = np.mean(new["probability"] < cut) + tied * np.mean(new["probability"] == cut)
    is_new = np.r_[np.zeros(len(ordered)), np.ones(len(new["label"]))]
    return [
        float(figure)
        for figure in (
            np.mean(new["status"] == "unfamiliar"),
            np.mean(new["status"] != "accepted"),
            plain,
            roc_auc_score(is_new, np.r_[old["risk"], new["risk"]]),
            roc_auc_score(is_new, -np.r_[old["probability"], new["probability"]]),
        )
    ]


def _curve(y: np.ndarray, judged: Judged) -> pl.DataFrame:
    coverage = np.linspace(0, 1, CURVE_POINTS + 1)[1:]
    columns = {"coverage": coverage}
    for name, risk in (("error", judged["risk"]), ("threshold_error", -judged["probability"])):
        curve = metrics.error_coverage_curve(y, judged | {"risk": risk}).sort("coverage")
        # Among tied rows, it is the count of errors that grows evenly.
        errors = np.r_[0, curve["coverage"] * curve["error"]]
        columns[name] = np.interp(coverage, np.r_[0, curve["coverage"]], errors) / coverage
    return pl.DataFrame(columns)


def _by_class(y: np.ndarray, judged: Judged) -> pl.DataFrame:
    rows = pl.DataFrame(
        {
            "class": [str(label) for label in y],
            "answer": [str(label) for label in judged["label"]],
            "status": pl.Series(judged["status"].tolist()),
            "wrong": np.asarray(judged["label"] != y, bool),
        }
    )
    status = pl.col("status")
    answered = rows.filter(status == "accepted").group_by(pl.col("answer").alias("class"))
    return (
        rows.group_by("class")
        .agg(
            pl.len().cast(pl.Int64).alias("rows"),
            *((status == s).mean().alias(s) for s in ("accepted", "ambiguous", "unfamiliar")),
            pl.col("wrong").filter(status == "accepted").mean().alias("error"),
            (pl.col("wrong") & (status == "accepted")).mean().alias("missed"),
        )
        .join(answered.agg(answer_error=pl.col("wrong").mean()), "class", "left")
        .sort("rows", "class", descending=[True, False])
    )
