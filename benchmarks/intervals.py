"""The regressor's guard beside MAPIE, around one model: on ordinary rows, and on some left out."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import backcheck as bc
from benchmarks.common.markdown import print_table
from benchmarks.common.regression import Task, tasks
from benchmarks.peers import intervals

TRAINED = 0.6
REGION = 0.8  # the quantile above which the column that best tells the number is left out
LEAST_ACCEPTED = 20  # rows, for a coverage worth giving


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    plain, shifted = [], []
    for task in tasks(data):
        plain.append(_plain(task))
        shifted += [_left_out(task, *pair) for pair in _strangers(task).items()]
    header = ["Table", "Use", "Coverage", "Worst fifth", "Unfamiliar"]
    header += [f"Width over {name}" for name in (*intervals.METHODS, "the best")]
    print_table([*header, "Default: coverage", "Width over the best"], _with_means(plain), digits=3)
    header = ["Table", "Use", "Left out", "Ordinary: unfamiliar", "Left out: accepted"]
    header += [
        "Their coverage",
        "MAPIE's best",
        "Width over ordinary",
        "Whole batch: coverage",
        "MAPIE's best",
    ]
    print_table(header, _with_means(shifted), digits=3)


def _plain(task: Task) -> list[Any]:
    cut = int(TRAINED * len(task.y))
    X, y, new, truth = task.X[:cut], task.y[:cut], task.X[cut:], task.y[cut:]
    theirs = [np.ptp(intervals.bounds(m, X, y, new), axis=0).mean() for m in intervals.METHODS]
    ours, default = (
        bc.BackgroundCheckRegressor(model).fit(X, y).decide(new)
        for model in (intervals.pipeline(), None)
    )
    inside = _inside(ours, truth)
    fifths = np.array_split(np.argsort(ours["prediction"].to_numpy(), kind="stable"), 5)
    widths = [_width(ours) / width for width in (*theirs, min(theirs))]
    shares = (
        inside.mean(),
        min(inside[at].mean() for at in fifths),
        (ours["status"] == "unfamiliar").mean(),
    )
    own = _inside(default, truth).mean(), _width(default) / min(theirs)
    return [task.name, task.use, *shares, *widths, *own]


def _strangers(task: Task) -> dict[str, np.ndarray]:
    """The level of 3% to 40% of rows whose numbers differ most; and the top of one column."""
    levels = pd.Series(task.y).groupby(task.X[task.level]).agg(["mean", "size"])
    levels = levels[(levels["size"] / len(task.y)).between(0.03, 0.4)]
    level = (levels["mean"] - task.y.mean()).abs().idxmax()
    numbers = task.X.select_dtypes("number")
    numbers = numbers.loc[:, (numbers > numbers.quantile(REGION)).mean() > 0.05]
    column = numbers.corrwith(pd.Series(task.y), method="spearman").abs().idxmax()
    edge = numbers[column].quantile(REGION)
    return {
        f"{task.level} {level}": (task.X[task.level] == level).to_numpy(bool),
        f"{column} over {edge:g}": (numbers[column] > edge).to_numpy(bool),
    }


def _left_out(task: Task, name: str, is_stranger: np.ndarray) -> list[Any]:
    is_batch = np.arange(len(task.y)) >= TRAINED * len(task.y)
    known = ~is_batch & ~is_stranger
    X, y = task.X[known], task.y[known]
    found = bc.BackgroundCheckRegressor(intervals.pipeline()).fit(X, y).decide(task.X)
    inside, accepted = _inside(found, task.y), (found["status"] == "accepted").to_numpy(bool)
    theirs = [
        (low <= task.y) & (task.y <= high)
        for low, high in (intervals.bounds(method, X, y, task.X) for method in intervals.METHODS)
    ]
    passed, ordinary = accepted & is_stranger, is_batch & ~is_stranger
    is_enough = passed.sum() >= LEAST_ACCEPTED
    return [
        task.name,
        task.use,
        name,
        1 - accepted[ordinary].mean(),
        accepted[is_stranger].mean(),
        inside[passed].mean() if is_enough else np.nan,
        max(own[is_stranger].mean() for own in theirs),
        _width(found[passed]) / _width(found[ordinary]) if is_enough else np.nan,
        inside[accepted & is_batch].mean(),
        max(own[is_batch].mean() for own in theirs),
    ]


def _inside(found: pd.DataFrame, truth: np.ndarray) -> np.ndarray:
    return (found["low"].to_numpy() <= truth) & (truth <= found["high"].to_numpy())


def _width(found: pd.DataFrame) -> float:
    return float((found["high"] - found["low"]).mean())


def _with_means(rows: list[list[Any]]) -> list[list[Any]]:
    table, means = pd.DataFrame(rows), []
    for use, own in table.groupby(1, sort=False) if rows else ():
        figures = own.select_dtypes("number").mean().tolist()
        means.append(["Mean", use, *[""] * (table.shape[1] - 2 - len(figures)), *figures])
    return rows + means
