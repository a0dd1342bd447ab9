"""Whether the guard keeps its unfamiliar rate and error budget on rows that it has not seen."""

import warnings
from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc
from benchmarks.common import paper
from benchmarks.common.data import load_all
from benchmarks.common.markdown import print_table

RATE, MAX_ERROR = 0.02, 0.05
FEWEST_ROWS, MAX_ROWS = 1000, 6000
FOLDS = 3


def run(data: Path) -> None:
    warnings.simplefilter("ignore", bc.BackcheckWarning)
    lines = [
        [name, *_measure(table, labels)]
        for name, table, labels in load_all(data / "classify")
        if len(table) >= FEWEST_ROWS
    ]
    lines.append(["**mean**", *np.nanmean([line[1:] for line in lines], axis=0)])
    header = ["Set", "Unfamiliar %", "Coverage %", "Error %", "Standard errors over budget"]
    header += ["Coverage % at rate 0", "Plain threshold's coverage %"]
    print_table(header, lines, title=f"unfamiliar_rate={RATE}, max_error={MAX_ERROR}")


def _measure(table: pl.DataFrame, labels: np.ndarray) -> list[float]:
    """Over all rows, each decided by the guard that was fitted on the other folds."""
    kept = paper.stratified_sample(np.unique(labels, return_inverse=True)[1], MAX_ROWS)
    tests = np.array_split(np.random.default_rng(0).permutation(kept), FOLDS)
    outcomes = [_outcomes(table, labels, np.setdiff1d(kept, test), test) for test in tests]
    unfamiliar, accepted, wrong, at_rate_0, by_threshold = np.hstack(outcomes)
    error = wrong[accepted].mean() if accepted.any() else np.nan
    standard_error = np.sqrt(MAX_ERROR * (1 - MAX_ERROR) / max(accepted.sum(), 1))
    return [
        *(100 * share for share in (unfamiliar.mean(), accepted.mean(), error)),
        (error - MAX_ERROR) / standard_error,
        *(100 * share for share in (at_rate_0.mean(), by_threshold.mean())),
    ]


def _outcomes(
    table: pl.DataFrame, labels: np.ndarray, train: np.ndarray, test: np.ndarray
) -> list[np.ndarray]:
    guard = bc.BackgroundCheck(unfamiliar_rate=RATE, max_error=MAX_ERROR)
    decided = guard.fit(table[train], labels[train])._judge(table[test])
    held_out = guard.fitted_.held_out
    return [
        decided["status"] == "unfamiliar",
        decided["status"] == "accepted",
        decided["label"] != labels[test],
        guard.with_budget(unfamiliar_rate=0)._judge(table[test])["status"] == "accepted",
        decided["probability"] >= _plain_threshold(held_out.top, held_out.wrong),
    ]


def _plain_threshold(top: np.ndarray, wrong: np.ndarray) -> float:
    """The lowest probability at which the same out-of-fold predictions meet the budget."""
    return min(
        (at for at in np.unique(top) if wrong[top >= at].mean() <= MAX_ERROR), default=np.inf
    )
