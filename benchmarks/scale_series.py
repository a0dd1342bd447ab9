"""Peak memory of ten million rows in 10,000 series, with rules and a key, and the same on Dask."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common.markdown import print_table
from benchmarks.common.processes import run_python

SERIES, DAYS, WRONG = 10_000, 1000, 1000


def write_panel(path: Path) -> np.ndarray:
    """Day after day, as a feed grows. Gives the rows whose sales are ten times too large."""
    random = np.random.default_rng(0)
    wrong = random.choice(SERIES * DAYS, WRONG, replace=False)
    sizes, prices = random.lognormal(6, 0.8, SERIES), random.uniform(2, 40, SERIES)
    stores = pl.Series([f"S{number:05}" for number in range(SERIES)])
    regions = pl.Series(["north", "east", "south", "west"] * (SERIES // 4))
    with path.open("wb") as file:
        for day in range(DAYS):
            visits = sizes * (1 + 0.3 * (day % 7 == 5)) * random.lognormal(0, 0.08, SERIES)
            sales = visits * prices * random.lognormal(0, 0.08, SERIES)
            sales[wrong[wrong // SERIES == day] % SERIES] *= 10
            table = {"store": stores, "region": regions, "visits": visits.round().astype(int)}
            table |= {
                "sales": sales.round(2),
                "stock": (sizes * random.normal(9, 0.5, SERIES)).astype(int),
            }
            dated = pl.DataFrame(table).with_columns(
                day=pl.date(2023, 1, 1) + pl.duration(days=day)
            )
            dated.write_csv(file, include_header=not day)
    return wrong


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        table, rules, here, there = (
            Path(folder, name) for name in ("t.csv", "r.toml", "a.parquet", "b.parquet")
        )
        wrong, scan = write_panel(table), ["scan", table, "--rules", rules, "--cells"]
        commands = {
            "rules": ["rules", table, "--out", rules],
            "scan": [*scan, here],
            "scan on Dask": [*scan, there, "--scheduler", "local"],
        }
        lines = [(name, *run_python("-m", "backcheck", *words)) for name, words in commands.items()]
        print_table(["Command", "Seconds", "CPU seconds", "GB, in its own process"], lines)
        cells, has_key = pl.read_parquet(here), "is a key" in rules.read_text()
        spikes = cells.filter(kind="history")["row"]
        facts = (
            has_key,
            len(spikes),
            spikes.is_in(wrong.tolist()).sum(),
            cells.equals(pl.read_parquet(there)),
        )
        print_table(
            ["Has a key", "Spikes", f"Of the {WRONG:,} planted", "Dask gives the same"], [facts]
        )
