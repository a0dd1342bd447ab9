"""The earlier batches that a reference holds, and their summaries."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.engines.base import Engine
from backcheck.feeds.cells import times_in
from backcheck.feeds.periods import Period
from backcheck.feeds.relations import find_relations
from backcheck.feeds.statistics import Statistic
from backcheck.feeds.summaries import MOST_BATCHES, Summaries, contents_of
from backcheck.parts import Floats
from backcheck.table.schema.columns import Column
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.sampling import SAMPLE_CELLS, detached, sample_size
from backcheck.workflows.feed.cutting import Cutting, time_column

MEASURED_ROWS = 20_000  # of a batch; a share of so many is within a point

_LEAST_MEASURED = 500
_LOOKED_AT = 12  # of the latest batches, for what else is wanted of them
_LATER = 0.99  # of the reference's rows come before the middle of a batch that follows it
_BATCHES_AT_ONCE = 50  # that are read together


class Earlier(NamedTuple):
    name: str
    rows: int
    sample: pl.DataFrame


class Sequel(NamedTuple):
    """What came before the batch in hand, the latest last."""

    batches: list[Earlier]
    time: Column | None  # if it orders them


def earlier_batches(
    engine: Engine, schema: Schema, batch: pl.DataFrame, time: str | None, every: str | None
) -> Sequel:
    """There are none in a single table, unless the `batch` follows it in time."""
    sample, _ = engine.sample(sample_size(MEASURED_ROWS, len(schema.names)), 0)
    column = time_column(schema, sample, time)
    times = times_in(batch, column) if column and column.name in batch.columns else np.empty(0)
    times = times[np.isfinite(times)]
    period = Period.named(every) if every else Period.like(times) if len(times) else None
    cutting = Cutting.of(
        engine.source, schema, sample, column.name if column else None, period, bool(every)
    )
    if cutting and cutting.period and cutting.time:
        before = times_in(sample, cutting.time)
        if not len(times) or np.median(times) <= np.nanquantile(before, _LATER):
            return Sequel([], column)
    if not cutting:
        return Sequel([], column)
    cutting = (
        replace(cutting, numbers=cutting.numbers[-MOST_BATCHES:]) if cutting.period else cutting
    )
    batches = _sampled(engine, cutting)
    if cutting.period or not column or not len(times):
        return Sequel(batches[-MOST_BATCHES:], column if cutting.period else None)
    return _in_time(batches, column, float(np.median(times)))


def summaries_of(
    sequel: Sequel,
    columns: Sequence[Column],
    more: Callable[[pl.DataFrame], Mapping[Statistic, float]],
) -> Summaries:
    """`more` gives further statistics of a batch, and is asked only of the latest."""
    summaries = Summaries(columns, sequel.time.name if sequel.time else None)
    if not (batches := sequel.batches):
        return summaries
    latest = pl.concat((one.sample for one in batches[-_LOOKED_AT:]), how="vertical_relaxed")
    summaries = replace(summaries, relations=find_relations(summaries.read(latest)))
    for first in range(0, len(batches), _BATCHES_AT_ONCE):
        some = batches[first : first + _BATCHES_AT_ONCE]
        table, start = (
            summaries.read(pl.concat((one.sample for one in some), how="vertical_relaxed")),
            0,
        )
        for at, one in enumerate(some, first):
            rows = slice(start, start := start + len(one.sample))
            own, is_recent = (
                {name: cells[rows] for name, cells in table.items()},
                len(batches) - at <= _LOOKED_AT,
            )
            contents = (
                contents_of(one.sample, one.rows)
                if len(one.sample) == one.rows or is_recent
                else ""
            )
            summary = summaries.summary(own, one.name, one.rows, contents)
            summary.values.update(more(one.sample) if is_recent else {})
            summaries = summaries.with_batch(summary)
    return summaries


def _sampled(engine: Engine, cutting: Cutting) -> list[Earlier]:
    room = SAMPLE_CELLS // 4 // len(engine.source.names) // max(len(cutting.numbers), 1)
    most = min(max(room, _LEAST_MEASURED), MEASURED_ROWS)
    held = engine.hold(cutting), engine.hold(most)
    merged: dict[int, _Drawn] = {}
    for share in engine.fetch(engine.each("Summing up batches", _draw, *held)):
        for number, one in share.items():
            merged[number] = merged[number].joined(one, most) if number in merged else one
    return [Earlier(cutting.name(n), merged[n].rows, merged[n].sample) for n in sorted(merged)]


class _Drawn(NamedTuple):
    rows: int
    sample: pl.DataFrame
    lots: Floats  # the rows with the smallest are kept

    def joined(self, other: "_Drawn", most: int) -> "_Drawn":
        sample = pl.concat([self.sample, other.sample], how="vertical_relaxed")
        return _Drawn(self.rows + other.rows, sample, np.append(self.lots, other.lots)).cut(most)

    def cut(self, most: int) -> "_Drawn":
        if len(self.lots) <= most:
            return self
        kept = np.sort(np.argpartition(self.lots, most)[:most])
        return _Drawn(self.rows, detached(self.sample[kept]), self.lots[kept])


def _draw(batches: Iterable[Batch], cutting: Cutting, most: int) -> dict[int, _Drawn]:
    drawn: dict[int, _Drawn] = {}
    for batch in batches:
        # A row's lot follows from its line, so that it is the same however the table is split.
        lots = batch.lines.hash().to_numpy() / 2.0**64
        for number, rows in cutting.parts(batch):
            one = _Drawn(len(rows), batch.table[rows], lots[rows]).cut(most)
            drawn[number] = drawn[number].joined(one, most) if number in drawn else one
    return drawn


def _in_time(batches: list[Earlier], column: Column, now: float) -> Sequel:
    """Files are in the order of their names, unless their times tell them apart."""
    spans = np.array([_middle_half(times_in(one.sample, column)) for one in batches])
    order = np.argsort(spans[:, 1], kind="stable")
    order = order[spans[order, 1] < now]
    are_apart = spans[order[:-1], 2] < spans[order[1:], 0]
    if len(order) < 2 or are_apart.mean() < 0.8:
        return Sequel(batches[-MOST_BATCHES:], None)
    return Sequel([batches[at] for at in order[-MOST_BATCHES:]], column)


def _middle_half(times: Floats) -> Floats:
    times = times[np.isfinite(times)]
    return np.quantile(times, [0.25, 0.5, 0.75]) if len(times) else np.full(3, np.nan)
