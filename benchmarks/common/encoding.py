"""The tables on which `EncodingEnsemble` meets its twin."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from backcheck.detect.encoding import EncodingEnsemble
from benchmarks.common.data import load

ROWS = 20_000


def twin_tables(data: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    for name in ("bank", "census"):
        table, _ = load(data / "outliers" / "categorical" / f"{name}.parquet")
        yield name, table.sample(ROWS, seed=0, shuffle=True)


def fit_categories(table: pl.DataFrame) -> EncodingEnsemble:
    """Some of census's codes look like numbers, and the twin takes them all as categories."""
    return EncodingEnsemble(kinds=dict.fromkeys(table.columns, "category")).fit(table)
