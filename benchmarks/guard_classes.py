"""Budgets by class and candidate sets, on simulated rows with one rare class."""

import warnings
from itertools import product
from pathlib import Path

import numpy as np
from mapie.classification import SplitConformalClassifier
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import backcheck as bc
from benchmarks.common import paper
from benchmarks.common.markdown import print_table

MAX_ERROR, MAX_MISSED = 0.1, 0.05
SHARES, SEEDS = (0.01, 0.05, 0.2), 50
# Classes, the rare one's distance from the others in standard deviations, and its rows.
SETTINGS = ((2, 2.0, 500), (2, 3.5, 500), (3, 3.5, 500), (2, 3.5, 100))
TEST_RARE_ROWS = 2000
RARE = 0


def drawn(classes: int, gap: float, rows: int, share: float, random: np.random.Generator) -> tuple:
    """About `rows` of the rare class, and one common class or two that overlap a little."""
    shares = [share] + [(1 - share) / (classes - 1)] * (classes - 1)
    labels = random.choice(classes, int(rows / share), p=shares)
    centres = np.array([[0, np.sqrt(gap**2 - 1.5**2)], [-1.5, 0], [1.5, 0]])
    return random.normal(centres[labels]), labels


def _in_hindsight(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The most coverage that a threshold for each class gives on the test rows themselves."""
    said, top = probabilities.argmax(axis=1), probabilities.max(axis=1)
    rare, *common = (
        truth[said == code][np.argsort(-top[said == code])] == RARE for code in range(3)
    )
    precise = np.cumsum(~rare) <= MAX_ERROR * np.arange(1, len(rare) + 1)
    misses = np.arange(int(MAX_MISSED * np.sum(truth == RARE)) + 1)
    one, other = (np.cumsum(own).searchsorted(misses, "right") for own in common)
    return (np.flatnonzero(precise).max(initial=-1) + 1 + np.max(one + other[::-1])) / len(truth)


def _one(classes: int, gap: float, rare_rows: int, share: float, seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    model = LogisticRegression().fit(*drawn(classes, gap, rare_rows, share, random))
    rows, labels = drawn(classes, gap, rare_rows, share, random)
    guard = bc.BackgroundCheck(
        FrozenEstimator(model),
        detector=_Flat(),
        unfamiliar_rate=0,
        max_error={RARE: MAX_ERROR},
        max_missed={RARE: MAX_MISSED},
    ).fit(rows, labels)
    rows, truth = drawn(classes, gap, TEST_RARE_ROWS, share, random)
    decided = guard._judge(rows)
    accepted, as_rare = decided["status"] == "accepted", decided["label"] == RARE
    return [
        np.sum(accepted & as_rare & (truth != RARE)) / max(np.sum(accepted & as_rare), 1),
        np.any(accepted & as_rare),
        np.mean((accepted & ~as_rare)[truth == RARE]),
        accepted.mean(),
        _in_hindsight(model.predict_proba(rows), truth),
    ]


class _Flat(BaseEstimator):
    """With no unfamiliar rate a detector has no say, so this one spares the time."""

    def fit(self, X: np.ndarray) -> "_Flat":
        return self

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        return np.zeros(len(X))


def _budgets() -> None:
    lines = []
    for (classes, gap, rare_rows), share in product(SETTINGS, SHARES):
        runs = [_one(classes, gap, rare_rows, share, seed) for seed in range(SEEDS)]
        lines.append([classes, f"{gap:g}", rare_rows, f"{share:.0%}", *100 * np.mean(runs, axis=0)])
    header = ["Classes", "Gap", "Rare rows", "Rare share", "Error %", "Fits that accept it %"]
    header += ["Missed %", "Coverage %", "In hindsight"]
    print_table(header, lines, digits=1, title=f"max_error={MAX_ERROR}, max_missed={MAX_MISSED}")


def _sets(model: LogisticRegression, spare: tuple, test: tuple, level: float) -> list[float]:
    """The coverage and mean size of ours, of MAPIE's LAC, of that with no empty set, and of APS."""
    rows, truth = test
    guard = bc.BackgroundCheck(FrozenEstimator(model), detector=_Flat(), candidate_coverage=level)
    ours = guard.fit(*spare).decide(rows)["candidates"].to_list()
    sets = [np.array([np.isin(model.classes_, own) for own in ours])]
    for score in ("lac", "aps")[: 1 + (len(model.classes_) > 2)]:
        peer = SplitConformalClassifier(model, level, score, prefit=True).conformalize(*spare)
        sets.append(peer.predict_set(rows)[1][:, :, 0])
    sets.insert(2, sets[1] | (model.predict(rows)[:, None] == model.classes_))
    held = truth[:, None] == model.classes_
    figures = [(100 * own[held].mean(), own.sum(axis=1).mean()) for own in sets]
    return [*np.ravel(figures), *[np.nan] * (8 - 2 * len(sets))]


def _candidates(data: Path) -> None:
    tasks: dict[str, list] = {"Simulated": [], "Real sets": []}
    for gap, share, seed in product((2.0, 3.5), SHARES, range(5)):
        random = np.random.default_rng(seed)
        parts = [drawn(3, gap, int(4000 * share), share, random) for _ in range(3)]
        tasks["Simulated"].append((LogisticRegression().fit(*parts[0]), *parts[1:]))
    for _, rows, labels in paper.paper_sets(data, 6000):
        if len(rows) >= 1000 and np.bincount(labels).min() >= 30:
            thirds = np.array_split(np.random.default_rng(0).permutation(len(rows)), 3)
            parts = [(rows[at], labels[at]) for at in thirds]
            tasks["Real sets"].append((LogisticRegression(max_iter=500).fit(*parts[0]), *parts[1:]))
    lines = []
    for (name, own), level in product(tasks.items(), (0.9, 0.99)):
        means = np.nanmean([_sets(*task, level) for task in own], axis=0).reshape(-1, 2)
        lines.append(
            [f"{name} ({len(own)})", f"{level:.0%}", *(f"{c:.1f}%, {s:.3f}" for c, s in means)]
        )
    header = ["Rows", "Stated", "Ours", "MAPIE's LAC", "LAC with the label added", "MAPIE's APS"]
    print_table(header, lines, title="Candidates: coverage, and mean size")


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    _budgets()
    _candidates(data)
