"""Cutting a table into the batches in which it came: by its files, or by a column of times."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.feeds.cells import times_in
from backcheck.feeds.periods import NAMED, Period
from backcheck.parts import Floats, Ints
from backcheck.series.feed import feed_of
from backcheck.table.names import check_known
from backcheck.table.schema.columns import Column
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.folders import folder_of_part
from backcheck.table.sources.source import Source
from backcheck.table.text import quoted

_LEAST_ROWS = 50  # in a usual batch, where nothing says how long one is
_COVERED = 0.8  # of a first or last period; with less, the table cuts it short


@dataclass(frozen=True)
class Cutting:
    """Batches are numbered in their order."""

    time: Column | None
    files: dict[str, int]  # each one's batch, if the table is cut by its files
    period: Period | None = None
    numbers: range = range(0)  # of its whole batches

    @classmethod
    def of(
        cls,
        source: Source,
        schema: Schema,
        sample: pl.DataFrame,
        time: str | None = None,
        period: Period | None = None,
        is_stated: bool = False,
    ) -> "Cutting | None":
        """None if it is one file with no times. A `period` that `is_stated` goes before files."""
        column = time_column(schema, sample, time)
        names = list(dict.fromkeys(map(_batch_of, source.files)))
        if names[1:] and not is_stated:
            places = {name: at for at, name in enumerate(names)}
            return cls(
                column,
                {file: places[_batch_of(file)] for file in source.files},
                None,
                range(len(names)),
            )
        if column is None or not np.isfinite(times := times_in(sample, column)).any():
            return None
        times = times[np.isfinite(times)]
        period = period or _shortest(times, schema.rows)
        return cls(column, {}, period, _whole(period, times))

    def parts(self, batch: Batch) -> Iterator[tuple[int, Ints]]:
        """The number of each batch that these rows belong to, and their places among them."""
        if not self.period or not self.time:
            yield self.files[batch.file], np.arange(len(batch))
            return
        times = times_in(batch.table, self.time)
        rows = np.flatnonzero(np.isfinite(times))
        numbers = self.period.numbers(times[rows])
        order = np.argsort(numbers, kind="stable")
        distinct, firsts = np.unique(numbers[order], return_index=True)
        for number, own in zip(distinct.tolist(), np.split(rows[order], firsts[1:]), strict=False):
            if number in self.numbers:
                yield number, own

    def name(self, number: int) -> str:
        if self.period:
            return self.period.name(number)
        paths = {at: PurePath(_batch_of(file)) for file, at in self.files.items()}
        is_telling = len({one.name for one in paths.values()}) == len(paths)
        return paths[number].name if is_telling else str(paths[number])


def time_column(schema: Schema, sample: pl.DataFrame, name: str | None) -> Column | None:
    """The one that is named, or else the first that says when a row came about."""
    columns = {column.name: column for column in schema.columns}
    if name is None:
        return columns[feed[0]] if (feed := feed_of(schema.encode(sample))) else None
    check_known([name], schema.names)
    is_moment = any(one.column == name and one.role == "moment" for one in schema.features)
    return columns[name] if is_moment else None


def require(cutting: Cutting | None, name: str) -> Cutting:
    if cutting is None:
        raise InputError(
            f"{quoted(name)} cannot be cut into batches; give a folder with a file for each, "
            "or name a column of dates with the time option"
        )
    return cutting


def _batch_of(file: str) -> str:
    """The parts that a cluster writes into one folder are one batch."""
    path = PurePath(file)
    return file if folder_of_part(PurePath(*path.parts[-2:])) is None else str(path.parent)


def _shortest(times: Floats, rows: int) -> Period:
    for period in (NAMED["day"], NAMED["week"]):
        counts = np.unique(period.numbers(times), return_counts=True)[1]
        if np.median(counts) * rows / len(times) >= _LEAST_ROWS:
            return period
    return NAMED["month"]


def _whole(period: Period, times: Floats) -> range:
    """A table may start or end in the middle of a period."""
    first, last = period.numbers(np.array([times.min(), times.max()])).tolist()
    distinct = np.unique(times)
    # The usual room at a period's ends, such as a night or a weekend, is no part that is lacking.
    edges = np.flatnonzero(np.diff(period.numbers(distinct)))
    if not len(edges):
        return range(first, last + 1)
    starts = np.array([period.bounds(n)[0] for n in period.numbers(distinct[edges + 1]).tolist()])
    stops = np.array([period.bounds(n)[1] for n in period.numbers(distinct[edges]).tolist()])
    early, late = np.median(distinct[edges + 1] - starts), np.median(stops - distinct[edges])
    spare = (1 - _COVERED) * max(period.days - early - late, 1e-9)
    is_cut_before = distinct[0] - period.bounds(first)[0] > early + spare
    is_cut_after = period.bounds(last)[1] - distinct[-1] > late + spare
    return range(first + int(is_cut_before), last + 1 - int(is_cut_after))
