"""Table II of the Background Check paper: `ConfidentEnsemble` beside EP-CC, on the same SVMs."""

from pathlib import Path

import numpy as np
from scipy.stats import wilcoxon
from sklearn.metrics import log_loss

from backcheck.guard.confident_ensemble.ensemble import ConfidentEnsemble
from backcheck.guard.confident_ensemble.members import Ballot, best_prefix
from benchmarks.common.markdown import print_table
from benchmarks.common.paper import first_folds, paper_sets, published
from benchmarks.peers import ep_cc

MAX_ROWS = 3_000  # larger sets are cut to a stratified sample
TEST_ROWS = 300  # folds stop once this many rows have been tested


class Recording(ConfidentEnsemble):
    """Keeps the SVMs that pruning drops, so that EP-CC can choose among all of them."""

    def _fit_members(self, *arguments):
        fitted = super()._fit_members(*arguments)
        self.svms = [member.voter.classifier for member in fitted[0]]
        return fitted

    def ep_cc_ballots(self, rows: np.ndarray) -> list[Ballot]:
        points = self.fitted_.coordinates.place(self.fitted_.schema.encode(rows))
        classes = len(self.classes_)
        return [Ballot(*ep_cc.ballots(svm.decisions(points), classes)) for svm in self.svms]


def ep_cc_probabilities(
    ensemble: Recording, train: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> np.ndarray:
    codes, ballots = np.searchsorted(ensemble.classes_, labels), ensemble.ep_cc_ballots(train)
    weights = ep_cc.weights(*map(np.array, zip(*ballots, strict=True)), codes)
    votes, on_test = np.zeros((len(test), len(ensemble.classes_))), ensemble.ep_cc_ballots(test)
    for member in best_prefix(ballots, weights, codes):
        on_test[member].add_to(votes, weights[member])
    votes = np.maximum(votes, 0)
    return votes / votes.sum(axis=1, keepdims=True)


def measure(rows: np.ndarray, labels: np.ndarray) -> list[float]:
    """Accuracy of BC and of EP-CC, their log-losses, and the number of folds."""
    classes, results = np.unique(labels), []
    for seed, (train, test) in enumerate(first_folds(labels, TEST_ROWS)):
        ensemble = Recording(random_state=seed).fit(rows[train], labels[train])
        both = np.zeros((2, len(test), len(classes)))
        both[:, :, ensemble.classes_] = [
            ensemble.predict_proba(rows[test]),
            ep_cc_probabilities(ensemble, rows[train], labels[train], rows[test]),
        ]
        accuracies = 100 * (both.argmax(axis=2) == labels[test]).mean(axis=1)
        results.append([*accuracies, *(log_loss(labels[test], p, labels=classes) for p in both)])
    return [*np.mean(results, axis=0), len(results)]


def run(data: Path) -> None:
    paper, names, figures, counts = published(data), [], [], []
    for name, rows, labels in paper_sets(data, MAX_ROWS):
        ours, theirs, *losses, count = measure(rows, labels)
        row = paper[name]
        figures.append([ours, row["ensemble_bc"], theirs, row["ensemble_epcc"], *losses])
        names.append(name)
        counts.append(count)
    table = np.array(figures)
    header = ["Set", "Folds", "BC", "published", "EP-CC", "published"]
    print_table(
        [*header, "BC log-loss", "EP-CC log-loss"],
        [*zip(names, counts, *table.T, strict=True), ["**Mean**", "", *table.mean(axis=0)]],
        title="Accuracy in percent, and log-loss",
    )
    gains = {"Accuracy": table[:, 0] - table[:, 2], "Log-loss": table[:, 5] - table[:, 4]}
    print_table(
        ["Measure", "Sets where BC is better", "Sets where EP-CC is", "p"],
        [
            [
                name,
                (gain > 1e-9).sum(),
                (gain < -1e-9).sum(),
                f"{wilcoxon(gain.round(9)).pvalue:.2g}",
            ]
            for name, gain in gains.items()
        ],
        title="Wilcoxon signed-rank tests over the sets",
    )
