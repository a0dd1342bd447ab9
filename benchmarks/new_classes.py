"""Leave a class out of training, and see whether `new_classes` reports it."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import stats

import backcheck as bc
from benchmarks.common.data import load_all
from benchmarks.common.markdown import print_table

MOST_ROWS, CLASSES_A_SET, FEWEST_ROWS = 4000, 4, 5
FEW = 0.04  # of the batch
SIZES = ["The whole class", f"{FEW:.0%} of the batch"]
INTENTS, TEXT_TRIALS = 25, 12


def run(data: Path) -> None:
    warnings.simplefilter("ignore", bc.BackcheckWarning)
    trials = pl.DataFrame(
        {"use": use} | outcome
        for use, table, labels, left_out in _tasks(data)
        for outcome in _trial(table, labels, left_out)
    )
    rows = []
    for (use,), own in trials.group_by("use", maintain_order=True):
        plain = own.filter(size="plain")["groups"] > 0
        for size in SIZES:
            sized = own.filter(size=size)
            kinds = (sized.filter(kind) for kind in (True, pl.col("odd") > 0, "is_odd", "is_due"))
            figures = [f"{one['is_found'].sum()} of {len(one)}" for one in kinds]
            means = sized.filter("is_found").select("purity", "recall").mean().row(0)
            rows.append([use, size, *figures, *means, f"{plain.sum()} of {len(plain)}"])
    header = ["Use", "Size", "Found: of all", "With any row unfamiliar", "With more than by chance"]
    header += ["Unfamiliar, and of the stated size", "Purity", "Share of the class"]
    print_table([*header, "Plain batches with a group"], rows, digits=2)


def _tasks(data: Path) -> Iterator[tuple[str, pl.DataFrame, np.ndarray, Any]]:
    uses, random = os.environ.get("USES", "tuning held_out text"), np.random.default_rng(0)
    for at, (_, table, labels) in enumerate(load_all(data / "classify")):
        kept = random.permutation(len(table))[:MOST_ROWS]
        names, counts = np.unique(labels[kept], return_counts=True)
        left_out = random.permutation(names[counts >= FEWEST_ROWS])[:CLASSES_A_SET]
        if (use := ("tuning", "held_out")[at % 2]) in uses:
            yield from ((use, table[kept], labels[kept], one) for one in left_out)
    texts = pl.read_parquet(data / "text" / "clinc.parquet").filter(pl.col("intent") != "oos")
    for seed in range(TEXT_TRIALS * ("text" in uses)):
        intents = texts["intent"].unique().sort().sample(INTENTS, shuffle=True, seed=seed)
        some = texts.filter(pl.col("intent").is_in(intents.implode()))
        some = some.sample(fraction=1, shuffle=True, seed=seed)
        yield "text", some.select("text"), some["intent"].to_numpy(), intents[0]


def _trial(table: pl.DataFrame, labels: np.ndarray, left_out: Any) -> Iterator[dict[str, Any]]:
    """Half of the other rows are fitted, and the rest are the plain batch."""
    new, known = (np.flatnonzero(own) for own in (labels == left_out, labels != left_out))
    train, plain = np.array_split(np.random.default_rng(new[0]).permutation(known), 2)
    guard = bc.BackgroundCheck().fit(table[train], labels[train])
    few = new[: round(FEW * len(plain) / (1 - FEW))]
    for size, rows in zip(["plain", *SIZES], [new[:0], new, few], strict=True):
        if size == "plain" or len(rows) >= FEWEST_ROWS:
            found = bc.new_classes(guard, table[np.r_[rows, plain]])
            yield {"size": size} | _outcome(found, len(rows), guard.fitted_.budget.unfamiliar_rate)


def _outcome(found: Any, rows: int, rate: float) -> dict[str, Any]:
    """A class is found if it is more than half of some group."""
    members = found.members.with_columns(is_new=pl.col("row") < rows)
    odd = len(members.filter("is_new", "unfamiliar"))
    its = members.drop_nulls("group").filter(pl.col("is_new").mean().over("group") > 0.5)
    return {
        "groups": len(found.groups),
        "odd": odd,
        "is_odd": bool(stats.binom.sf(odd - 1, rows, rate) < 0.01),
        "is_due": odd > rows / 2 and rows >= found.least_size,
        "is_found": len(its) > 0,
        "purity": its["is_new"].mean() or 0.0,
        "recall": its["is_new"].sum() / max(rows, 1),
    }
