"""Leave every pair of classes out of training, and see whether `new_classes` finds them."""

import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc
from benchmarks.common.data import load
from benchmarks.common.markdown import print_table

SETS = ["pendigits", "segment"]
LARGEST = 2


def run(data: Path) -> None:
    warnings.simplefilter("ignore", bc.BackcheckWarning)
    rows = [_every_pair(name, *load(data / "classify" / f"{name}.parquet")) for name in SETS]
    header = ["Set", "Pairs", "Left-out rows unfamiliar, %", "Groups a pair", "Mean purity, %"]
    header += ["Lowest purity, %", "Pairs with both / one / neither found"]
    header += ["Groups with no class left out"]
    print_table(header, rows, digits=1)


def _every_pair(name: str, table: pl.DataFrame, labels: np.ndarray) -> list[object]:
    train = np.random.default_rng(0).random(len(table)) < 0.5
    batch, truth = table.filter(~train), labels[~train]

    def search(left_out: tuple[object, ...]):
        known = train & ~np.isin(labels, left_out)
        return bc.new_classes(bc.BackgroundCheck().fit(table.filter(known), labels[known]), batch)

    purities, caught, groups, found = [], [], [], []
    for pair in combinations(np.unique(labels), 2):
        result = search(pair)
        caught.append(
            np.isin(truth[result.members["row"]], pair).sum() / np.isin(truth, pair).sum()
        )
        groups.append(len(result.groups))
        leaders = set()
        for group in result.groups["group"][:LARGEST]:
            members = truth[result.members.filter(group=group)["row"]]
            purity, leader = max((np.mean(members == label), label) for label in pair)
            purities.append(100 * purity)
            leaders |= {leader} if purity > 0.5 else set()
        found.append(len(leaders))
    return [
        name,
        len(found),
        100 * np.mean(caught),
        np.mean(groups),
        np.mean(purities),
        min(purities),
        " / ".join(str(found.count(count)) for count in (2, 1, 0)),
        len(search(()).groups),
    ]
