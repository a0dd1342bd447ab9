"""How often `column` names the cell that was spoilt, among planted rows that rank in the top 2%."""

from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc
from benchmarks.common.data import load_all
from benchmarks.common.markdown import print_table


def run(data: Path) -> None:
    folder, results = data / "outliers" / "planted", []
    for name, table, _ in load_all(folder):
        table = table.with_columns(pl.col(pl.String).cast(pl.Categorical))
        wrong = dict(pl.read_csv(folder / f"{name}.cells.csv").iter_rows())
        found = right = 0
        for seed in range(3):
            detector = bc.Detector(random_state=seed).fit(table)
            top = np.argsort(-detector.scores_)[: round(0.02 * len(table))]
            planted = [row for row in top.tolist() if row in wrong]
            blamed = detector.explain(table[planted])["column"]
            found += len(planted)
            right += sum(wrong[row] == column for row, column in zip(planted, blamed, strict=True))
        results.append((name, found, right))
    results.append(("all", *(sum(result[place] for result in results) for place in (1, 2))))
    rows = [(name, found, 100 * right / found) for name, found, right in results]
    print_table(["Table", "Planted rows in the top 2%", "Right column, %"], rows, digits=1)
