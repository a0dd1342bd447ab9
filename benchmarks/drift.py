"""Drift where there is none (random halves of real files) and where there is (two months)."""

import warnings
from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc
from backcheck.table.sources.source import in_memory
from benchmarks.common.markdown import print_table

SEEDS = 2
CALENDAR = ["year", "month", "day", "time_hour"]


def run(data: Path) -> None:
    warnings.simplefilter("ignore", bc.BackcheckWarning)
    rows = [[path.name, *_halves(in_memory(path))] for path in sorted((data / "raw").iterdir())]
    header = ["File", "Rows", f"Alarms of {2 * SEEDS}", "Largest distance / limit"]
    print_table([*header, "Unfamiliar where 1% is promised, %"], rows, title="Two random halves")

    flights = in_memory(data / "raw" / "flights.csv.gz")
    january, july = (flights.filter(pl.col("month").cast(int) == month) for month in (1, 7))
    result = bc.drift(bc.Detector(novelty=True, ignore=CALENDAR).fit(january), july)
    moved = result.columns.filter("drifted").select("column", "distance", "limit", "change")
    print_table(moved.columns, moved.rows(), title="July's flights against January's")
    print(result)


def _halves(table: pl.DataFrame) -> list[object]:
    results = []
    for seed in range(SEEDS):
        first = np.random.default_rng(seed).permutation(len(table)) < len(table) // 2
        for novelty in (True, False):
            model = bc.Detector(novelty=novelty).fit(table.filter(first))
            results.append(bc.drift(model, table.filter(~first)))
    return [
        f"{len(table):,}",
        sum(result.drifted for result in results),
        max((result.columns["distance"] / result.columns["limit"]).max() for result in results),
        100 * float(np.mean([result.unfamiliar_rate for result in results if result.promised])),
    ]
