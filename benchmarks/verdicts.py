"""Fixes, suggestions, and what twenty reviewed rows teach, beside Raha with as many."""

import time
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc
from benchmarks.common import cells
from benchmarks.common.markdown import print_table
from benchmarks.peers.raha_runner import RAHA, raha_cells

ROUNDS, ROWS = 4, 5


def answers(rows: list[int], dirty: pl.DataFrame, wrong: dict) -> Iterator[dict]:
    """From the clean copy."""
    for row in rows:
        for column, was in dirty.row(row, named=True).items():
            is_wrong = (row, column) in wrong
            value = (wrong[row, column] or "'") if is_wrong else None
            verdict = "wrong" if is_wrong else "fine"
            yield {"row": row, "column": column, "was": was, "verdict": verdict, "value": value}


def reviewed(folder: Path, wrong: dict) -> tuple[set[cells.Cell], pl.DataFrame]:
    """The errors after the last round, and the verdicts that also confirm what was taught."""
    dirty, said = cells.read(folder / "dirty.csv"), []
    found = bc.scan(folder / "dirty.csv", header_line=1)
    for _ in range(ROUNDS):
        said += answers(found.to_review(ROWS), dirty, wrong)
        verdicts = pl.DataFrame(said, infer_schema_length=None)
        found = found.with_verdicts(verdicts)
    errors = found.cells.filter(severity="error").drop_nulls("column")
    taught = found.cells.filter(kind="verdict").drop_nulls("suggestion")["cause"].unique()
    said += [{"cause": cause, "verdict": "wrong"} for cause in taught]
    return set(errors["row", "column"].rows()), pl.DataFrame(said, infer_schema_length=None)


def mending(folder: Path, wrong: dict, verdicts: pl.DataFrame | None = None) -> np.ndarray:
    """Cells changed, those that now equal the clean copy, and wrong cells."""
    log = bc.fix(folder / "dirty.csv", header_line=1, verdicts=verdicts, suggested=True).log
    changes = log["row", "column", "new"].rows()
    right = sum((r, c) in wrong and cells.is_same(new, wrong[r, c]) for r, c, new in changes)
    return np.array([len(log), right, len(wrong)])


def _shares(counts: np.ndarray) -> list[str]:
    changed, right, wrong = counts
    return [f"{changed:,}", f"{right / max(changed, 1):.1%}", f"{right / wrong:.1%}"]


def _unasked(data: Path) -> None:
    said = Counter[str | None]()
    for labels in sorted((data / "corrected").glob("*/labels.csv")):
        with suppress(bc.InputError):
            log = bc.fix(labels.with_name("table.csv"), header_line=1).log
            known = cells.read(labels).cast({"row": pl.Int64})
            said.update(log.join(known, ["row", "column"], "left")["label"])
    counts = [said[label] for label in ("wrong", "true", None)]
    print_table(["Changed in corrected/: wrong cells", "True cells", "Unlabelled"], [counts])
    fixed = [bc.fix(path) for path in sorted((data / "untouched").glob("*.csv"))]
    counts = sum(len(one.log) for one in fixed), sum(np.prod(one.table.shape) for one in fixed)
    print_table(["Cells changed in untouched/", "Of"], [counts])


def _suggested(data: Path) -> None:
    totals: dict[str, np.ndarray] = {}
    for group, folder in cells.folders(data):
        counts = mending(folder, cells.wrong_cells(folder))
        for name in [group] + [f"{group}, held out"] * folder.name.startswith(cells.HELD_OUT):
            totals[name] = totals.get(name, 0) + counts
    header = ["With --suggested", "Cells changed", "Equal the clean copy", "Wrong cells mended"]
    print_table(header, [[name, *_shares(counts)] for name, counts in totals.items()])


def _with_review(data: Path) -> None:
    lines, held_out = [], {group: [] for group in cells.GROUPS}
    for group, folder in cells.folders(data):
        wrong = cells.wrong_cells(folder)
        if group in cells.CLASSIC:
            start = time.perf_counter()
            errors, verdicts = reviewed(folder, wrong)
            ours, seconds = cells.figures(errors, wrong)[2], time.perf_counter() - start
            start, peer = time.perf_counter(), ["", ""]
            if RAHA.exists():
                peer = [
                    cells.figures(raha_cells(folder), wrong)[2],
                    seconds / (time.perf_counter() - start),
                ]
            lines.append([group, ours, *peer, *_shares(mending(folder, wrong, verdicts))[1:]])
        elif folder.name.startswith(cells.HELD_OUT):
            errors, verdicts = reviewed(folder, wrong)
            held_out[group].append(
                [cells.figures(errors, wrong)[2], *mending(folder, wrong, verdicts)]
            )
    for group, own in held_out.items():
        counts = np.sum(own, axis=0)[1:].astype(int)
        lines.append([f"{group}, held out", np.mean(own, axis=0)[0], "", "", *_shares(counts)[1:]])
    header = ["Twenty rows", "F1", "Raha's F1", "Our time over Raha's", "Changes right", "Mended"]
    print_table(header, lines, digits=3)


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    _unasked(data)
    _suggested(data)
    _with_review(data)
