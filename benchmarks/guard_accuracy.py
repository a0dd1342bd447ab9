"""The guard's default classifier beside scikit-learn's forest and boosting, on raw tables."""

import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import backcheck as bc
from benchmarks.common import paper
from benchmarks.common.data import load_all
from benchmarks.common.markdown import print_table

FOLDS = 2
MAX_ROWS = 2000


def run(data: Path) -> None:
    warnings.simplefilter("ignore", bc.BackcheckWarning)
    scores = []
    for _, table, labels in load_all(data / "classify"):
        codes = np.unique(labels, return_inverse=True)[1]
        kept = paper.stratified_sample(codes, MAX_ROWS)
        table, codes = table[kept], codes[kept]
        tries = [_accuracies(table, codes, *fold) for fold in paper.folds(codes)[:FOLDS]]
        scores.append(100 * np.mean(tries, axis=0))
    names = ["Random forest", "Histogram boosting", "The guard's default"]
    lines = zip(names, np.mean(scores, axis=0), strict=True)
    print_table(["Classifier", "Accuracy"], lines, title=f"Mean of {len(scores)} sets")


def _accuracies(
    table: pl.DataFrame, labels: np.ndarray, train: np.ndarray, test: np.ndarray
) -> list[float]:
    """The forest gets one-hot levels, and boosting its own handling of categories."""
    is_text = [dtype == pl.String for dtype in table.dtypes]
    one_hot = table.to_dummies(pl.selectors.string()) if any(is_text) else table
    coded = table.with_columns(pl.col(pl.String).rank("dense"))
    boosting = HistGradientBoostingClassifier(categorical_features=is_text, random_state=0)
    models = [
        (RandomForestClassifier(random_state=0), one_hot.cast(pl.Float64).to_numpy()),
        (boosting, coded.cast(pl.Float64).to_numpy()),
        (bc.BackgroundCheck(cv=2), table),  # the folds only set budgets, which play no part here
    ]
    return [
        model.fit(rows[train], labels[train]).score(rows[test], labels[test])
        for model, rows in models
    ]
