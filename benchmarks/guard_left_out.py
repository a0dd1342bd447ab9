"""How well `risk` finds the rows of a class that was left out of training."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import backcheck as bc
from benchmarks.common import paper
from benchmarks.common.markdown import print_table
from benchmarks.peers.open_set import forest_signals

CLASSES_A_SET = 4
FEWEST_ROWS = 5
TEST_SHARE = 0.3
MAX_ROWS = 2000


def run(data: Path) -> None:
    warnings.simplefilter("ignore", bc.BackcheckWarning)
    by_set = {}
    for name, rows, labels in paper.paper_sets(data, MAX_ROWS):
        if len(np.unique(labels)) > 2:
            tries = [measure(rows, labels, *split) for split in splits(labels)]
            by_set[name] = 100 * np.mean([list(one.values()) for one in tries], axis=0)
    scores = np.array(list(by_set.values()))  # sets by signals by (AUROC, OSCR)
    ahead = (scores[:, -1:, 0] > scores[:, :, 0]).sum(axis=0)
    lines = zip(tries[0], *scores.mean(axis=0).T, [*ahead[:-1], ""], strict=True)
    header = ["Signal", "AUROC", "OSCR", "Sets on which the guard's AUROC is higher"]
    print_table(header, lines, title=f"Left-out classes, mean of {len(by_set)} sets")


def splits(labels: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Training rows, and test rows that end with all of the class that was left out."""
    rng = np.random.default_rng(0)
    for left_out in rng.permutation(np.flatnonzero(np.bincount(labels) >= FEWEST_ROWS))[
        :CLASSES_A_SET
    ]:
        known = rng.permutation(np.flatnonzero(labels != left_out))
        test, train = np.split(known, [int(TEST_SHARE * len(known))])
        yield train, np.append(test, np.flatnonzero(labels == left_out))


def measure(
    rows: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray
) -> dict[str, tuple[float, float]]:
    answers, risks = forest_signals(rows[train], labels[train], rows[test])
    decisions = {name: {"label": answers, "risk": risk} for name, risk in risks.items()}
    decisions["Guard"] = bc.BackgroundCheck().fit(rows[train], labels[train])._judge(rows[test])
    truth = labels[test]
    is_new = truth == truth[-1]
    return {
        name: (roc_auc_score(is_new, one["risk"]), bc.metrics.oscr(truth, one, truth[~is_new]))
        for name, one in decisions.items()
    }
