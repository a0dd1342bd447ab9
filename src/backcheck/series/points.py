"""A table's rows as series in order of time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck import words
from backcheck.parts import Floats, Ints, Mask, lazy
from backcheck.series.clock import Clock

SHORTEST = 8  # values; a shorter series has no habits
EARLIER = -1  # the row of a point that is not judged: one that is remembered, or borders a stretch
ID = ""  # the column of hashes among a series' names; no table's column has this name

_CHUNK_POINTS = 200_000  # keeps the working arrays to some tens of megabytes
_OVERLAP = 2000  # values on each side of a stretch; the widest window reaches 500
_TRACED = 12  # values on each side, for the page to draw


class Points(NamedTuple):
    """One batch's rows."""

    series: np.ndarray  # hashes
    times: Floats
    values: dict[str, Floats]


class Gathered(NamedTuple):
    batches: list[Points]
    names: pl.DataFrame  # each series' hash and cells
    rows: int  # in the table, up to the end of these


@dataclass(frozen=True)
class Series:
    """Whole series end to end, each in order of time."""

    clock: Clock
    names: pl.DataFrame  # by `series`
    series: Ints  # ascending
    times: Floats
    rows: Ints
    values: Floats
    column: str = ""
    is_stretch: bool = False  # whether it starts within its series

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Mask) -> "Series":
        arrays = self.series[kept], self.times[kept], self.rows[kept], self.values[kept]
        return Series(self.clock, self.names, *arrays, self.column, self.is_stretch)

    @lazy
    def starts(self) -> Ints:
        """Where each series starts, and the last one ends."""
        return self.series.searchsorted(np.arange(len(self.names) + 1))

    @lazy
    def step(self) -> float:
        """The usual time from one value to the next."""
        steps = np.diff(self.times)[np.diff(self.series) == 0]
        return float(np.median(steps[steps > 0])) if np.any(steps > 0) else 1.0

    def around(self, at: int, before: int | None = None, after: int | None = None) -> Ints:
        """The positions in the same series, as far as these counts reach, with `at` among them."""
        start, stop = self.starts[self.series[at] : self.series[at] + 2]
        start = start if before is None else max(start, at - before)
        return np.arange(start, stop if after is None else min(stop, at + after + 1))

    def name(self, at: int) -> str:
        """As a condition, which is empty for a table that is one series."""
        cells = self.names.row(int(self.series[at]), named=True).items()
        return " and ".join(f"{column} is {words.text(text)}" for column, text in cells if column)

    def opening(self, at: int) -> str:
        return f"where {name}, " if (name := self.name(at)) else ""

    def when(self, at: int) -> str:
        return self.clock.written(float(self.times[at]))

    def trace(self, at: int, last: int | None = None) -> str:
        """As `Suspects.trace` has it."""
        last = at if last is None else min(last, at + _TRACED)
        shown = self.around(at, _TRACED, last - at + _TRACED).tolist()
        return " ".join(f"{'*' * (at <= one <= last)}{self.values[one]:.12g}" for one in shown)


class Chunk(NamedTuple):
    names: slice  # its series, among them all
    rows: np.ndarray
    series: Ints  # of each row, among its own
    judged: slice  # of its rows; the others are a stretch's surroundings


class Order(NamedTuple):
    """Of all the rows that have a time."""

    rows: np.ndarray  # by series and time
    starts: Ints  # of each series among them, and the end of the last
    hashes: np.ndarray  # of each series

    @classmethod
    def of(cls, series: np.ndarray, times: Floats, batches: Sequence[Points]) -> "Order":
        rows = np.lexsort((times, series))
        rows = rows[np.isfinite(times)[rows]].astype(np.int32 if len(rows) < 2**31 else np.int64)
        is_same = _repeats_last(series[rows])
        starts = np.flatnonzero(np.concatenate([[True], ~is_same])[: len(rows)])
        is_same &= _repeats_last(times[rows])
        if is_same.any():  # rows of one time go by a hash, so that their order cannot matter
            at = np.flatnonzero(np.append(is_same, False) | np.append(False, is_same))
            tied, noise = rows[at], np.zeros(len(at))
            for column in sorted(batches[0].values):
                values = np.concatenate([batch.values[column] for batch in batches])[tied]
                noise = np.sin(1e3 * np.nan_to_num(np.arcsinh(values), posinf=0, neginf=0) + noise)
            rows[at] = tied[np.lexsort((noise, times[tied], series[tied]))]
        return cls(rows, np.append(starts, len(rows)), series[rows[starts]])

    def chunks(self) -> Iterator[Chunk]:
        """Some whole series at a time, and a very long one in stretches."""
        marks = self.starts.searchsorted(np.arange(0, len(self.rows), _CHUNK_POINTS))
        long = np.flatnonzero(np.diff(self.starts) > 2 * _CHUNK_POINTS)
        edges = np.unique(np.concatenate([marks, long, long + 1, [len(self.hashes)]])).tolist()
        for first, stop in pairwise(edges):
            sizes = np.diff(self.starts[first : stop + 1])
            rows = self.rows[self.starts[first] : self.starts[stop]]
            if first in long:
                yield from _stretches(slice(first, stop), rows)
            else:
                series = np.repeat(np.arange(len(sizes)), sizes)
                yield Chunk(slice(first, stop), rows, series, slice(0, len(rows)))


def _stretches(names: slice, rows: np.ndarray) -> Iterator[Chunk]:
    edges = np.linspace(0, len(rows), len(rows) // _CHUNK_POINTS + 1).astype(int).tolist()
    for start, stop in pairwise(edges):
        first = max(start - _OVERLAP, 0)
        seen = rows[first : stop + _OVERLAP]
        yield Chunk(names, seen, np.zeros(len(seen), np.int64), slice(start - first, stop - first))


def _repeats_last(values: np.ndarray) -> Mask:
    return values[1:] == values[:-1]
