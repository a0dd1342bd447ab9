"""Labelled tables from the data folder: Parquet files whose last column is the label."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl


def load(path: Path) -> tuple[pl.DataFrame, np.ndarray]:
    table = pl.read_parquet(path)
    return table.drop(table.columns[-1]), table.to_series(-1).to_numpy()


def load_all(folder: Path) -> Iterator[tuple[str, pl.DataFrame, np.ndarray]]:
    """Each set's name, table and labels, in order of name."""
    paths = sorted(folder.glob("*.parquet"))
    if not paths:
        raise SystemExit(f"{folder} holds no Parquet files")
    for path in paths:
        yield path.stem, *load(path)
