"""Table I of the Background Check paper: one check per class, beside O-norm and T-norm."""

from pathlib import Path

import numpy as np
from scipy.stats import friedmanchisquare, rankdata

from backcheck import BackgroundCheck, bias
from benchmarks.common.markdown import print_table
from benchmarks.common.paper import OUTLIER, folds, paper_sets, published, with_gaussian_rows
from benchmarks.peers.parzen import NaiveParzen, best_or_outlier, o_norm, t_norm

METHODS = {"BC": "reject_bc", "O-norm": "reject_o_norm", "T-norm": "reject_t_norm"}


def thresholds(scores: np.ndarray) -> np.ndarray:
    """As the authors set them: the 10th percentile of the distinct scores of all training rows."""
    return np.array([np.percentile(np.unique(column), 10) for column in scores.T])


def background_check(train: np.ndarray, codes: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Under this bias a class's p(foreground) is its familiarity, taken relative to its peak."""
    guard = BackgroundCheck(
        "detector", detector=NaiveParzen(), bias=bias.Affine(1, 0), density="sigmoid"
    ).fit(train, codes)
    fitted, new = guard.familiarities(train), guard.familiarities(test)
    peaks = np.array([fitted[codes == code, code].max() for code in guard.classes_])
    fitted, new = np.minimum(fitted / peaks, 1), np.minimum(new / peaks, 1)
    return best_or_outlier(new, new > thresholds(fitted))


def baselines(train: np.ndarray, codes: np.ndarray, test: np.ndarray) -> list[np.ndarray]:
    classes, rows = np.unique(codes), np.vstack([train, test])
    logs = [NaiveParzen().fit(train[codes == code]).score_samples(rows) for code in classes]
    fitted, new = np.split(np.column_stack(logs), [len(train)])
    own, cuts = [fitted[codes == code, code] for code in classes], thresholds(fitted)
    return [o_norm(new, cuts), t_norm(new, cuts, own)]


def measure(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each method's accuracy over the k + 1 labels, in percent."""
    accuracies = []
    for seed, (train, test) in enumerate(folds(labels)):
        classes, codes = np.unique(labels[train], return_inverse=True)
        new, truth = with_gaussian_rows(rows[test], labels[test], seed)
        choices = [background_check(rows[train], codes, new), *baselines(rows[train], codes, new)]
        accuracies.append([np.mean(np.append(classes, OUTLIER)[c] == truth) for c in choices])
    return 100 * np.mean(accuracies, axis=0)


def run(data: Path) -> None:
    paper = published(data)
    results = {name: measure(rows, labels) for name, rows, labels in paper_sets(data)}
    ours = np.array(list(results.values()))
    theirs = np.array([[paper[name][column] for column in METHODS.values()] for name in results])
    paired = np.stack([ours, theirs], axis=2).reshape(len(ours), -1)
    print_table(
        ["Set", *(title for method in METHODS for title in (method, "published"))],
        [*zip(results, *paired.T, strict=True), ["**Mean**", *paired.mean(axis=0)]],
        title="Accuracy in percent",
    )
    print_table(
        ["Figures", *METHODS, "p"],
        [
            [name, *rankdata(-table, axis=1).mean(axis=0), f"{friedmanchisquare(*table.T)[1]:.2g}"]
            for name, table in [("Ours", ours), ("Published", theirs)]
        ],
        title="Mean ranks and Friedman's test",
    )
