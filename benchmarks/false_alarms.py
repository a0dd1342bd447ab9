"""The share of cells that are called errors in curated tables, and how far findings move."""

import warnings
from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc
from benchmarks.common.markdown import print_table


def _on_curated_tables(data: Path) -> None:
    lines = []
    for path in sorted((data / "untouched").glob("*.csv")):
        found = bc.scan(path)
        errors, rows = found.cells.filter(severity="error"), len(found.rows)
        share = 100 * len(errors) / rows / len(found.columns)
        lines.append((path.stem, len(errors), share, 100 * found.rows["flagged"].mean()))
    print_table(
        ["Table", "Errors", "% of cells", "% of rows flagged"],
        [line for line in lines if line[1]],
        digits=3,
    )
    counts, shares, flagged = np.array([line[1:] for line in lines]).T
    header = [
        "Tables",
        "With no error",
        "Mean % of cells that are errors",
        "Mean % of rows flagged",
    ]
    print_table(
        header, [(len(lines), int(np.sum(counts == 0)), shares.mean(), flagged.mean())], digits=3
    )


def _over_shuffles(data: Path) -> None:
    table = pl.read_csv(data / "raw" / "taxis.csv", infer_schema=False)
    errors, flagged = [], []
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(len(table))
        found = bc.scan(table[order], seed=seed)
        own = found.cells.filter(severity="error")
        errors.append(set(zip(order[own["row"]].tolist(), own["column"], strict=True)))
        flagged.append(set(order[found.rows["flagged"].to_numpy()].tolist()))
    lines = [
        (name, len(set.union(*sets)), len(set.intersection(*sets)))
        for name, sets in {"Errors": errors, "Flagged rows": flagged}.items()
    ]
    print_table(["taxis.csv, three shuffles and seeds", "In any", "In all"], lines)


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    _on_curated_tables(data)
    _over_shuffles(data)
