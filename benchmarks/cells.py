"""Precision, recall and F1 over the cells that a scan calls errors, beside other tools."""

import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc
from benchmarks.common import cells
from benchmarks.common.markdown import print_table
from benchmarks.peers.cell_detectors import CELL_PEERS
from benchmarks.peers.raha_runner import RAHA, raha_cells


def _best_f1(found: list[tuple[pl.DataFrame, dict]]) -> float:
    """Of one threshold on `probability` for all of a group's tables."""

    def f1(own: pl.DataFrame, wrong: dict, least: float) -> float:
        flagged = own.filter(pl.col("probability") >= least)["row", "column"].rows()
        return cells.figures(set(flagged), wrong)[2]

    return max(np.mean([f1(*one, least) for one in found]) for least in np.arange(0.3, 1, 0.05))


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    results, suspects = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for group, folder in cells.folders(data):
        wrong = cells.wrong_cells(folder)
        found = bc.scan(folder / "dirty.csv", header_line=1).cells.drop_nulls("column")
        suspects[group].append((found, wrong))
        own = cells.figures(set(found.filter(severity="error")["row", "column"].rows()), wrong)
        results["backcheck"][group].append(own)
        if folder.name.startswith(cells.HELD_OUT):
            results["backcheck, held-out publishers"][group].append(own)
        table = pl.read_csv(folder / "dirty.csv", infer_schema_length=None)
        for name, oddest in CELL_PEERS.items():
            results[name][group].append(cells.figures(oddest(table, len(wrong)), wrong))
        if group in cells.CLASSIC and RAHA.exists():
            results["Raha, given 20 corrected rows"][group].append(
                cells.figures(raha_cells(folder), wrong)
            )
    groups = [*cells.GROUPS, *cells.CLASSIC]
    shown = "{:.2f} / {:.2f} / {:.2f}".format
    lines = [
        [name, *(shown(*np.mean(own[group], axis=0)) if own[group] else "" for group in groups)]
        for name, own in results.items()
    ]
    lines.insert(1, ["Its best F1", *(f"{_best_f1(suspects[group]):.2f}" for group in groups)])
    print_table(["Precision / recall / F1", *groups], lines)
