"""The groups of spellings that a scan offers, beside those of OpenRefine's two methods."""

import warnings
from pathlib import Path

import polars as pl

import backcheck as bc
from benchmarks.common import cells
from benchmarks.common.markdown import print_table
from benchmarks.common.real import LABELS
from benchmarks.peers.open_refine import by_fingerprint, by_nearest_neighbour

KINDS = ["variant", "spelling", "misspelt", "unknown_word"]
PEERS = {"Fingerprint": by_fingerprint, "Nearest neighbour": by_nearest_neighbour}


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    lines = []
    for (name,), labels in cells.read(LABELS / "spellings.csv").group_by(
        "table", maintain_order=True
    ):
        path = data / "real" / f"{name}.csv"
        table, found = pl.read_csv(path, infer_schema=False), bc.scan(path)
        slips = {
            (table.columns[int(at)], table[int(row), int(at)])
            for at, rows in labels["column", "rows"].rows()
            for row in rows.split()
        }
        own = found.cells.filter(pl.col("kind").is_in(KINDS)).group_by("column", "cause")
        ours = [{(column, text) for text in some["value"]} for (column, _), some in own]
        named = set().union(*ours)
        columns = found.columns.filter(~pl.col("kind").is_in(["number", "date"]))["column"]
        for method, cluster in PEERS.items():
            groups = [
                {(column, text) for text in group}
                for column in columns
                for group in cluster(table[column].drop_nulls().unique().sort().to_list())
            ]
            true = [group for group in groups if group & slips]
            shared = sum(group & slips <= named for group in true)
            lines.append([name, method, len(true), len(groups) - len(true), shared])
        true = [group for group in ours if group & slips]
        lines.append([name, "backcheck", len(true), len(ours) - len(true), ""])
    print_table(["Table", "Method", "True groups", "False", "Of the true, ours too"], lines)
