"""Table I of the Background Check paper: one check per class, beside O-norm and T-norm."""

from pathlib import Path

import numpy as np
from scipy.special import logsumexp
from scipy.stats import friedmanchisquare, rankdata

from backcheck import BackgroundCheck, bias
from benchmarks.common.markdown import print_table
from benchmarks.common.paper import OUTLIER, first_folds, paper_sets, published, with_gaussian_rows
from benchmarks.peers.parzen import NaiveParzen, best_or_outlier, o_norm, t_norm

METHODS = {"BC": "reject_bc", "O-norm": "reject_o_norm", "T-norm": "reject_t_norm"}
TEST_ROWS = 500  # folds stop once this many real rows have been tested


class Fold:
    """Each class's log density and BC's p(foreground), for the training rows and the new ones."""

    def __init__(self, train: np.ndarray, codes: np.ndarray, new: np.ndarray) -> None:
        rows = np.vstack([train, new])
        self.own = [train[codes == code] for code in range(codes.max() + 1)]
        self.densities = [NaiveParzen().fit(own) for own in self.own]
        self.priors = np.log(np.bincount(codes) / len(codes))
        logs = np.column_stack([density.score_samples(rows) for density in self.densities])
        self.train_logs, self.new_logs = np.split(logs, [len(train)])

        # Under this bias a class's p(foreground) is its familiarity, taken relative to its peak.
        guard = BackgroundCheck(
            "detector", detector=NaiveParzen(), bias=bias.Affine(1, 0), density="sigmoid"
        )
        familiar = guard.fit(train, codes).familiarities(rows)
        peaks = [familiar[: len(train)][codes == code, code].max() for code in guard.classes_]
        self.train_bc, self.new_bc = np.split(np.minimum(familiar / peaks, 1), [len(train)])

    def as_the_authors_ran_it(self) -> list[np.ndarray]:
        """Thresholds from the distinct scores of all training rows, and densities plus 1e-8."""
        train, new = (np.exp(logs) + 1e-8 for logs in (self.train_logs, self.new_logs))
        logs, cuts, means = np.log(new), np.log(_tenth(train)), np.log(train.mean(axis=0))
        # They take p(foreground) as 1 - p(background), which merges all values under 1e-16.
        train_bc, new_bc = 1 - (1 - self.train_bc), 1 - (1 - self.new_bc)
        bc = best_or_outlier(new_bc, new_bc > _tenth(train_bc))
        return [bc, o_norm(logs, cuts), t_norm(logs, cuts, means, self.priors)]

    def rejecting_a_tenth(self) -> list[np.ndarray]:
        """Thresholds that reject 10% of each class's rows, each scored by the others. No floor."""
        pairs = zip(self.densities, self.own, strict=True)
        scores = [density.score_samples(own, leave_out=len(own) > 1) for density, own in pairs]
        logs, cuts = self.new_logs, np.array([np.percentile(own, 10) for own in scores])
        means = np.array([logsumexp(own) - np.log(len(own)) for own in scores])
        bc = best_or_outlier(self.new_bc, logs > cuts)
        return [bc, o_norm(logs, cuts), t_norm(logs, cuts, means, self.priors)]


def _tenth(scores: np.ndarray) -> np.ndarray:
    return np.array([np.percentile(np.unique(column), 10) for column in scores.T])


def measure(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Accuracy over the k + 1 labels, in percent: three methods under each of the two rules."""
    accuracies = []
    for seed, (train, test) in enumerate(first_folds(labels, TEST_ROWS)):
        classes, codes = np.unique(labels[train], return_inverse=True)
        new, truth = with_gaussian_rows(rows[test], labels[test], seed)
        fold = Fold(rows[train], codes, new)
        choices = np.array(fold.as_the_authors_ran_it() + fold.rejecting_a_tenth())
        answers = np.where(choices == OUTLIER, OUTLIER, classes[choices])
        accuracies.append((answers == truth).mean(axis=1))
    return 100 * np.mean(accuracies, axis=0)


def run(data: Path) -> None:
    paper = published(data)
    results = {name: measure(rows, labels) for name, rows, labels in paper_sets(data)}
    repeated, tenth = np.hsplit(np.array(list(results.values())), 2)
    theirs = np.array([[paper[name][column] for column in METHODS.values()] for name in results])
    rules = {"published": theirs, "authors' rule": repeated, "10% rule": tenth}
    print_table(
        ["Figures", *METHODS, "Mean ranks", "Friedman's p"],
        [
            [
                name,
                *table.mean(axis=0),
                ", ".join(f"{rank:.2f}" for rank in rankdata(-table, axis=1).mean(axis=0)),
                f"{friedmanchisquare(*table.T).pvalue:.2g}",
            ]
            for name, table in rules.items()
        ],
        title="Mean accuracy in percent",
    )
    by_method = np.stack(list(rules.values()), axis=2).reshape(len(results), -1)
    print_table(
        ["Set", *(f"{method}, {rule}" for method in METHODS for rule in rules)],
        zip(results, *by_method.T, strict=True),
        title="Each set",
        digits=1,
    )
