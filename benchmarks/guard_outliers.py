"""The default guard on the test rows of the Background Check paper's Table I."""

import warnings
from pathlib import Path

import numpy as np

import backcheck as bc
from benchmarks.common import paper
from benchmarks.common.markdown import print_table

RATES = (0.1, 0.05)
FOLDS = 2
MAX_ROWS = 2000


def run(data: Path) -> None:
    warnings.simplefilter("ignore", bc.BackcheckWarning)
    published, lines = paper.published(data), []
    for name, rows, labels in paper.paper_sets(data, MAX_ROWS):
        scores = [_accuracies(rows, labels, *fold) for fold in paper.folds(labels)[:FOLDS]]
        lines.append([name, published[name]["reject_bc"], *100 * np.mean(scores, axis=0)])
    lines.append(["**mean**", *np.mean([line[1:] for line in lines], axis=0)])
    header = ["Set", "Published", *(f"unfamiliar_rate={rate}" for rate in RATES)]
    print_table(header, lines, title="Accuracy over k + 1 labels")


def _accuracies(
    rows: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray
) -> list[float]:
    guard = bc.BackgroundCheck().fit(rows[train], labels[train])
    new, truth = paper.with_gaussian_rows(rows[test], labels[test])
    accuracies = []
    for rate in RATES:
        decided = guard.with_budget(unfamiliar_rate=rate)._judge(new)
        answers = np.where(decided["status"] == "unfamiliar", paper.OUTLIER, decided["label"])
        accuracies.append(np.mean(answers == truth))
    return accuracies
