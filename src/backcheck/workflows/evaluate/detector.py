"""Scoring a detector and each of its members against known outliers."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score, roc_auc_score

from backcheck.detect import cuts
from backcheck.detect.base import TableDetector
from backcheck.engines import progress
from backcheck.engines.base import Engine
from backcheck.errors import BackcheckWarning, InputError, warn
from backcheck.parts import Floats, Mask
from backcheck.report.page import as_json
from backcheck.report.wording import counted, percent
from backcheck.table.names import workable
from backcheck.table.parse.values import ANSWERS, BLANKS
from backcheck.table.sources.sampling import FIT_ROWS
from backcheck.table.text import listed, quoted
from backcheck.workflows.evaluate.result import Evaluation
from backcheck.workflows.training_rows import training_rows


@dataclass(frozen=True, eq=False, repr=False)
class DetectorEvaluation(Evaluation):
    """`metrics` has the detector, then its members, each flagging the share `contamination`.

    `automatic` has the same figures for the cut that the detector makes when given no share.
    """

    table: str
    rows: int
    outliers: int
    marked_by: str
    contamination: float
    metrics: pl.DataFrame
    automatic: dict[str, float] | None

    _template = "detector.html"

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return as_json(self)

    def __repr__(self) -> str:
        return f"{self._headline}. {self._summary}"

    @property
    def _headline(self) -> str:
        found = round(self.metrics["recall"][0] * self.outliers)
        return f"The detector finds {found:,} of {counted(self.outliers, 'known outlier')}"

    @property
    def _summary(self) -> str:
        flagged, chance = self.metrics["flagged"][0], self.outliers / self.rows
        summary = (
            f"That is among its top {flagged:,} of {counted(self.rows, 'row')}, where a random "
            f"pick would find {percent(flagged / self.rows)} of them. Outliers are the rows where "
            f"{self.marked_by}, {percent(chance)} of the table."
        )
        if own := self.automatic:
            found = round(own["recall"] * self.outliers)
            summary += f" Left to choose its cut, it flags {own['flagged']:,} and finds {found:,}."
        return summary


def evaluate_detector(
    engine: Engine, detector: TableDetector, column: str, contamination: float | None
) -> DetectorEvaluation:
    schema, rows, [marks] = training_rows(engine, detector, FIT_ROWS, [column])
    if schema.rows > len(rows):
        warn(f"evaluating on a sample of {len(rows):,} of the {schema.rows:,} rows")
    truth, marked_by = _known_outliers(marks)
    if truth.mean() > 0.5:
        raise InputError(f"{marked_by} in most rows, so that cannot mark the outliers")
    share = float(truth.mean()) if contamination is None else contamination
    count = round(share * len(truth))
    progress.begin("Fitting")
    with warnings.catch_warnings():
        # Each member's cut would say so, and `flagged` shows it.
        warnings.filterwarnings("ignore", ".*tie at the cut", BackcheckWarning)
        detector._fit_rows(schema, rows)._apply(detector._cut())
        metrics = [
            {"member": member, **_measure(truth, scores, cuts.top_threshold(scores, count))}
            for member, scores in {"detector": detector.scores_, **detector.member_scores_}.items()
        ]
    own_cut = _measure(truth, detector.scores_, detector.fitted_.threshold)
    return DetectorEvaluation(
        table=engine.source.name,
        rows=len(truth),
        outliers=int(truth.sum()),
        marked_by=marked_by,
        contamination=share,
        metrics=pl.DataFrame(metrics),
        automatic=own_cut if detector.contamination == "auto" else None,
    )


def _known_outliers(marks: pl.Series) -> tuple[Mask, str]:
    """Which rows are outliers, and that in words: those marked yes or 1, or else the rarer mark."""
    texts = (
        workable(marks).cast(pl.String).str.strip_chars().fill_null("").str.replace(r"\.0+$", "")
    )
    texts = texts.replace(list(BLANKS), "")
    values = texts.value_counts().sort(pl.nth(1), pl.nth(0)).to_series().to_list()
    if len(values) != 2:
        raise InputError(
            f"column {quoted(marks.name)} must hold two values, one for outliers and one for other "
            f"rows, but holds {listed(values)}"
        )
    answers = [ANSWERS.get(value.casefold()) for value in values]
    outlier = values[1] if answers[1] and (answers[0] is False or not values[0]) else values[0]
    words = f"{quoted(marks.name)} is {quoted(outlier) if outlier else 'blank'}"
    return (texts == outlier).to_numpy(), words


def _measure(truth: Mask, scores: Floats, threshold: float) -> dict[str, float]:
    flagged = scores > threshold
    hits, count = int((flagged & truth).sum()), int(flagged.sum())
    accuracy = float(np.mean(flagged == truth))
    return {
        "flagged": count,
        "precision": hits / max(count, 1),
        "recall": hits / int(truth.sum()),
        "f1": 2 * hits / (count + int(truth.sum())),
        "accuracy": accuracy,
        "error_rate": 1 - accuracy,
        "auroc": float(roc_auc_score(truth, scores)),
        "average_precision": float(average_precision_score(truth, scores)),
    }
