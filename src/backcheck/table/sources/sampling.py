"""A uniform sample of a table that is read once, in batches."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.table.sources.batches import Batch

FIT_ROWS = 65_536  # past this a scan fits on a sample, which hardly shows in the ranking benchmark
SAMPLE_CELLS = 16_000_000  # about 400 MB as text and as numbers
_LEAST_SAMPLE_ROWS = 2048  # twice the least that a detector learns from


class Sample(NamedTuple):
    frame: pl.DataFrame  # in the table's order
    total: int  # rows in the whole table


def sample(batches: Iterable[Batch], size: int, seed: int) -> Sample:
    """The rows that drew the smallest random keys, so the size of the batches cannot matter."""
    random = np.random.default_rng(seed)
    frames: list[pl.DataFrame] = []
    keys, bar, total = np.empty(0), 1.0, 0
    for batch in batches:
        drawn = random.random(len(batch))
        total += len(batch)
        if len(drawn) > size:
            bar = min(bar, np.partition(drawn, size)[size])
        chosen = drawn < bar
        frames.append(batch.table if chosen.all() else detached(batch.table.filter(chosen)))
        keys = np.concatenate([keys, drawn[chosen]])
        if len(keys) > 2 * size:
            frames, keys, bar = _smallest(frames, keys, size)
    if len(keys) > size:
        frames, keys, bar = _smallest(frames, keys, size)
    return Sample(pl.concat(frames, rechunk=True) if frames else pl.DataFrame(), total)


def sampled_positions(total: int, size: int, seed: int) -> np.ndarray:
    """Those of the rows that `sample` takes from a table of `total`."""
    if total <= size:
        return np.arange(total)
    return np.sort(np.argpartition(np.random.default_rng(seed).random(total), size)[:size])


def detached(frame: pl.DataFrame) -> pl.DataFrame:
    """A copy of a few rows whose text no longer keeps the whole batch's text in memory."""
    return frame.with_columns(pl.col(pl.String) + "")


def _smallest(
    frames: list[pl.DataFrame], keys: np.ndarray, size: int
) -> tuple[list[pl.DataFrame], np.ndarray, float]:
    bar = np.partition(keys, size)[size]
    return [detached(pl.concat(frames).filter(keys < bar))], keys[keys < bar], bar


def sample_size(most_rows: int, columns: int) -> int:
    return min(most_rows, max(SAMPLE_CELLS // columns, _LEAST_SAMPLE_ROWS))
