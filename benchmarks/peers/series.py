"""Scores for each value of a panel whose rows are in order of time, in several set-ups each."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from statsmodels.tsa.seasonal import STL


def _scores(
    fit: Callable[[pd.Series], pd.Series], table: pl.DataFrame, by: list[str], columns: list[str]
) -> Iterator[np.ndarray]:
    """The misses in logarithms, as they are and over each series' median miss."""
    frame = table.to_pandas()
    groups = frame.groupby(by).ngroup() if by else np.zeros(len(frame))
    logs = np.log(frame[columns].where(frame[columns] > 0))
    misses = (logs - logs.groupby(groups).transform(fit)).abs()
    yield misses.to_numpy().T
    for floor in (0.01, 0.1):
        yield (misses / (misses.groupby(groups).transform("median") + floor)).to_numpy().T


def rolling_median(
    table: pl.DataFrame, by: list[str], columns: list[str], period: int
) -> Iterator[np.ndarray]:
    def fit(window: int, values: pd.Series) -> pd.Series:
        return values.rolling(window, center=True, min_periods=1).median()

    for window in (3, 5, 7, 13):
        yield from _scores(partial(fit, window), table, by, columns)


def stl(
    table: pl.DataFrame, by: list[str], columns: list[str], period: int
) -> Iterator[np.ndarray]:
    def fit(seasonal: int, values: pd.Series) -> pd.Series:
        if values.count() < 2 * period:
            return values
        filled = values.interpolate(limit_direction="both")
        return filled - STL(filled.to_numpy(), period, seasonal, robust=True).fit().resid

    for seasonal in (7, 25):
        yield from _scores(partial(fit, seasonal), table, by, columns)


SERIES_PEERS = {"Rolling median": rolling_median, "STL": stl}
