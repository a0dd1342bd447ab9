"""The two ways that detectors are compared: on a dirty table, and after trusted rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common.data import load_all

GROUPS = ("numeric", "numeric-more", "categorical", "mixed", "planted")
PROTOCOLS = ("dirty", "trusted")

_LEAST_OUTLIERS = 25


@dataclass(frozen=True)
class Task:
    group: str
    name: str
    protocol: str
    seed: int
    train: pl.DataFrame
    test: pl.DataFrame
    outlier: np.ndarray

    @property
    def trusted(self) -> bool:
        return self.protocol == "trusted"


def tasks(data: Path, seeds: range, max_rows: int | None) -> Iterator[Task]:
    for group in GROUPS:
        for name, table, labels in load_all(data / "outliers" / group):
            table = table.with_columns(pl.col(pl.String).cast(pl.Categorical))
            for seed in seeds:
                random = np.random.default_rng(seed)
                rows = cut_rows(labels, max_rows or len(labels), random)
                cut, outlier = table[rows], labels[rows] == 1
                yield Task(group, name, "dirty", seed, cut, cut, outlier)
                ordinary = np.flatnonzero(~outlier)
                train = np.zeros(len(rows), bool)
                train[random.choice(ordinary, len(ordinary) // 2, replace=False)] = True
                yield Task(
                    group,
                    name,
                    "trusted",
                    seed,
                    cut.filter(train),
                    cut.filter(~train),
                    outlier[~train],
                )


def cut_rows(labels: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """At most `size` rows in random order, with the same share of outliers but not too few."""
    odd, ordinary = (random.permutation(np.flatnonzero(labels == label)) for label in (1, 0))
    if len(labels) > size:
        odd = odd[: max(round(size * len(odd) / len(labels)), _LEAST_OUTLIERS)]
        ordinary = ordinary[: size - len(odd)]
    return random.permutation(np.concatenate([odd, ordinary]))
