"""How well `mislabelled` finds flipped labels, beside cleanlab on the same probabilities."""

import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
from cleanlab.rank import get_label_quality_scores
from sklearn.metrics import average_precision_score

import backcheck as bc
from backcheck.workflows.evaluate import trial
from benchmarks.common.data import load_all
from benchmarks.common.markdown import print_table

FLIPPED = 0.05
FEWEST_ROWS, MAX_ROWS = 1000, 3000
METHODS = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")


def evaluated(table: pl.DataFrame, labels: np.ndarray) -> tuple:
    """The flipped rows, the labels with those, the evaluation, and its arguments to `doubted`."""
    random = np.random.default_rng(0)
    kept = random.permutation(len(labels))[:MAX_ROWS]
    classes, codes = np.unique(labels[kept], return_inverse=True)
    flipped = random.random(len(codes)) < FLIPPED
    codes = (codes + flipped * random.integers(1, len(classes), len(codes))) % len(classes)
    with (
        mock.patch.object(trial, "doubted", wraps=trial.doubted) as spy,
        mock.patch.object(trial, "MOST_LEFT_OUT", 0),
    ):
        found = bc.evaluate(table[kept].with_columns(label=codes), "label")
    return flipped, codes, found, [call.args for call in spy.call_args_list]


def _measure(table: pl.DataFrame, labels: np.ndarray) -> list[float]:
    flipped, codes, found, folds = evaluated(table, labels)
    probabilities, ours = np.zeros((len(codes), codes.max() + 1)), np.zeros(len(codes))
    for decisions, _, rows, _ in folds:
        probabilities[np.ix_(rows, decisions.fitted.labels.array)] = decisions.probabilities
    ours[found.mislabelled["row"]] = found.mislabelled["score"]  # the unlisted rows tie for last
    theirs = [-get_label_quality_scores(codes, probabilities, method=name) for name in METHODS]
    return [100 * average_precision_score(flipped, scores) for scores in (ours, *theirs)]


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    sets = [one for one in load_all(data / "classify") if len(one[1]) >= FEWEST_ROWS]
    lines = [[name, *_measure(table, labels)] for name, table, labels in sets]
    lines.append(["**mean**", *np.mean([line[1:] for line in lines], axis=0)])
    print_table(["Set", "Ours", *(f"cleanlab, {name}" for name in METHODS)], lines, digits=1)
