"""Leave every pair of classes out of training, and see whether `new_classes` finds them."""

import warnings
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import backcheck as bc
from benchmarks.common.data import load
from benchmarks.common.markdown import print_table

SETS = ["segment", "pendigits"]
RATES = [0.01, 0.05]
LARGEST = 2
HEADER = [
    "Unfamiliar rate",
    "Left-out rows unfamiliar, %",
    "Groups a pair",
    "Mean purity, %",
    "Lowest purity, %",
    "Pairs with both / one / neither found",
    "Groups with no class left out",
]


class Outcome(NamedTuple):
    unfamiliar: float
    groups: int
    purities: list[float]
    found: int


def run(data: Path) -> None:
    warnings.simplefilter("ignore", bc.BackcheckWarning)
    for name in SETS:
        table, labels = load(data / "classify" / f"{name}.parquet")
        pairs = list(combinations(np.unique(labels), 2))
        by_pair = [_leave_out(table, labels, pair) for pair in [(), *pairs]]
        rows = [
            [f"{rate:g}", *_summary(outcomes), control.groups]
            for rate, control, *outcomes in zip(RATES, *by_pair, strict=True)
        ]
        print_table(HEADER, rows, title=f"{name}, {len(pairs)} pairs", digits=1)


def _leave_out(table: pl.DataFrame, labels: np.ndarray, pair: tuple[Any, ...]) -> list[Outcome]:
    train = np.random.default_rng(0).random(len(table)) < 0.5
    known = train & ~np.isin(labels, pair)
    guard = bc.BackgroundCheck().fit(table.filter(known), labels[known])
    guards = (guard.with_budget(unfamiliar_rate=rate) for rate in RATES)
    return [_outcome(bc.new_classes(g, table.filter(~train)), labels[~train], pair) for g in guards]


def _outcome(result: Any, truth: np.ndarray, pair: tuple[Any, ...]) -> Outcome:
    leaders = [
        max((np.mean(truth[result.members.filter(group=group)["row"]] == c), c) for c in pair)
        for group in result.groups["group"][: LARGEST if pair else 0]
    ]
    is_new = np.isin(truth, pair)
    return Outcome(
        unfamiliar=is_new[result.members["row"]].sum() / max(is_new.sum(), 1),
        groups=len(result.groups),
        purities=[purity for purity, _ in leaders],
        found=len({label for purity, label in leaders if purity > 0.5}),
    )


def _summary(outcomes: list[Outcome]) -> list[object]:
    purities = [100 * purity for outcome in outcomes for purity in outcome.purities]
    found = [outcome.found for outcome in outcomes]
    return [
        100 * np.mean([outcome.unfamiliar for outcome in outcomes]),
        np.mean([outcome.groups for outcome in outcomes]),
        np.mean(purities),
        min(purities),
        " / ".join(str(found.count(count)) for count in (2, 1, 0)),
    ]
