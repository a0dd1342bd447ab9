"""Precision, recall and F1 over the cells that a scan calls errors, beside other tools."""

import warnings
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc
from benchmarks.common import cells
from benchmarks.common.markdown import print_table
from benchmarks.peers.cell_detectors import CELL_PEERS
from benchmarks.peers.raha_runner import RAHA, raha_cells


def _on_real_tables(data: Path) -> None:
    """A finding is right if most of its labelled cells are wrong."""
    said = Counter[str]()
    for path in sorted((data / "corrected").glob("*/labels.csv")):
        labels = cells.read(path).cast({"row": pl.Int64})["row", "column", "label"]
        errors = bc.scan(path.with_name("table.csv"), header_line=1).cells.filter(severity="error")
        # All of a column's misspellings count as one finding, however their causes end.
        findings = errors.join(labels, ["row", "column"], "left").group_by(
            "kind", pl.col("cause").str.split(": ").list.first()
        )
        for share in findings.agg((pl.col("label") == "wrong").mean())["label"]:
            said["unlabelled" if share is None else "right" if share > 0.5 else "false"] += 1
    counts = [said[name] for name in ("right", "false", "unlabelled")]
    print_table(["Error findings in corrected/: right", "False", "Unlabelled"], [counts])


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    results = defaultdict(lambda: defaultdict(list))
    for group, folder in cells.folders(data):
        wrong = cells.wrong_cells(folder)
        errors = bc.scan(folder / "dirty.csv", header_line=1).cells.filter(severity="error")
        own = cells.figures(set(errors.drop_nulls("column")["row", "column"].rows()), wrong)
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
    print_table(["Precision / recall / F1", *groups], lines)
    _on_real_tables(data)
