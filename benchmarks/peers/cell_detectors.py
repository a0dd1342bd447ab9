"""Outlier detectors made to name cells. Each is told how many cells are wrong."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD

from benchmarks.common.cells import Cell


def _numbers(column: pl.Series) -> np.ndarray:
    """A level stands as its count, so that a rare one lies in the tail."""
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float64).fill_nan(None)
        return numbers.fill_null(numbers.median() or 0).to_numpy()
    return (
        -column.to_frame("level")
        .select(pl.len().over("level"))
        .to_series()
        .cast(pl.Float64)
        .to_numpy()
    )


def _oddest(scores: np.ndarray, names: list[str], count: int) -> set[Cell]:
    order = np.random.default_rng(0).permutation(scores.size)  # ties fall by lot
    chosen = order[np.argsort(-scores.ravel()[order], kind="stable")[:count]]
    return {(int(at) // len(names), names[at % len(names)]) for at in chosen}


def _pyod(kind: type, table: pl.DataFrame, count: int) -> set[Cell]:
    """These two score each cell on the way to a row's score."""
    detector = kind().fit(np.column_stack(list(map(_numbers, table))))
    return _oddest(np.asarray(detector.O), table.columns, count)


CELL_PEERS: dict[str, Callable[[pl.DataFrame, int], set[Cell]]] = {
    "PyOD ECOD, told the count": partial(_pyod, ECOD),
    "PyOD COPOD, told the count": partial(_pyod, COPOD),
}
