"""Whether `drift` knows a guard's error with no labels, and is quiet on unchanged batches."""

import warnings
from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc
from benchmarks.common.data import load_all
from benchmarks.common.markdown import print_table

FEWEST_ROWS, MAX_ROWS = 1000, 8000
SPLITS = 6


def _tripled(labels: np.ndarray, label: object, random: np.random.Generator) -> np.ndarray:
    """Positions with three times the class's odds. The others are thinned, so no row repeats."""
    return np.flatnonzero((labels == label) | (random.random(len(labels)) < 1 / 3))


def _watched(guard: bc.BackgroundCheck, rows: pl.DataFrame, labels: np.ndarray) -> list[float]:
    """The true error, the estimate, the held-out error, any alarm, and the budget's alarm."""
    found, truth = bc.drift(guard, rows), bc.metrics.accepted_error(labels, guard._judge(rows))
    held_out = guard.report_.filter(measure="error")["value"].item()
    return np.array([truth, found.estimated_error, held_out, found.drifted, found.lapsed], float)


def _measure(table: pl.DataFrame, labels: np.ndarray, seed: int) -> list:
    """The budget is half the unguarded error. The class that is most often missed is tripled."""
    random = np.random.default_rng(seed)
    train, test = np.array_split(random.permutation(len(labels))[:MAX_ROWS], 2)
    guard = bc.BackgroundCheck(min_probability=0).fit(table[train], labels[train])
    report = guard.report_
    half = report.filter(measure="unguarded_error")["value"].item() / 2
    guard = guard.with_budget(max_error=max(half, 0.01))
    missed = guard.report_.filter(measure="class_missed").sort(pl.col("value") * pl.col("rows"))
    shifted = test[_tripled(labels[test], missed["class"][-1], random)]
    return [_watched(guard, table[at], labels[at]) for at in (test, shifted)]


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    lines, sizes = [], []
    for name, table, labels in load_all(data / "classify"):
        if len(table) >= FEWEST_ROWS:
            runs = 100 * np.array([_measure(table, labels, seed) for seed in range(SPLITS)])
            sizes.append(len(table))
            truth, estimate, held_out, alarm, lapsed = runs.T
            gaps = [np.nanmean(np.abs(own - truth), axis=1) for own in (estimate, held_out)]
            errors, alarms = np.nanmean(truth, axis=1), alarm.mean(axis=1)
            lines.append(
                [
                    name,
                    errors[0],
                    gaps[0][0],
                    alarms[0],
                    errors[1],
                    gaps[0][1],
                    gaps[1][1],
                    alarms[1],
                    lapsed[1].mean(),
                ]
            )
    figures = np.array([line[1:] for line in lines])[np.argsort(sizes)]
    lines += [["**ten largest**", *figures[-10:].mean(axis=0)], ["**all**", *figures.mean(axis=0)]]
    header = ["Set", "Unchanged: error %", "Estimate is off by", "Alarms %", "Tripled: error %"]
    header += ["Estimate is off by", "Held-out error is off by", "Alarms %", "Lapsed %"]
    print_table(header, lines, digits=1)
