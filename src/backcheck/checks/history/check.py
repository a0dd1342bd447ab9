"""The check that judges each number by its own series."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from backcheck import words
from backcheck.checks.history import gaps, spikes, steps
from backcheck.checks.history.stuck import stuck, stuck_runs
from backcheck.errors import InputError, warn
from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Part, require_array
from backcheck.regularities.readings import lasting_hashes, numbers_in
from backcheck.regularities.texts import column_texts
from backcheck.series.clock import Clock, named_clock, plain_clocks
from backcheck.series.expectation import expect
from backcheck.series.panel import Panel, find_panel, plain_panel
from backcheck.series.points import EARLIER, ID, SHORTEST, Gathered, Order, Points, Series
from backcheck.table.names import calendar_word
from backcheck.table.schema.encoded import EncodedTable, suits_polars
from backcheck.table.text import listed

_LEAST_VALUES = 8  # different ones; a column with fewer holds grades or flags
_MOST_CELLS = 32_000_000  # 256 MB, since every watched number is held until the table has passed
_MOST_COLUMNS = 200
_REMEMBERED_CELLS = 500_000  # 4 MB of a model file
_STALE_STEPS = 5.0  # a past that ends longer ago than this says little about today
_LARGEST = 1e150  # so that a square is finite


class _Found(NamedTuple):
    spikes: list[spikes.Spike]
    steps: list[steps.Step]
    stuck: list[Suspects]
    gaps: list[gaps.Gap]


class History(Part, tag="history", frozen=True):
    """A number is far from its own series, or a series steps, sticks or has a gap.

        sales is 490 at 2000-06; where city is Abilene, the 6 values around it are 98 to 152

    See [History](history.md) for how series are found and judged.
    """

    clock: Clock
    by: tuple[str, ...]
    columns: tuple[str, ...]
    # The latest fitted rows, which a later batch continues.
    series: np.ndarray
    times: Floats
    values: Floats  # columns by rows

    def __post_init__(self) -> None:
        require_array(self.series, np.uint64, None)
        require_array(self.times, np.float64, len(self.series))
        require_array(self.values, np.float64, len(self.columns), len(self.series))

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        panel = suits_polars(len(table)) and plain_panel(table)
        return cls._of(table, panel) if panel else None

    @classmethod
    def as_asked(cls, table: EncodedTable, time: str | None, by: Sequence[str]) -> Self:
        """What is not given is looked for."""
        clocks = list(plain_clocks(table)) if time is None else [named_clock(table, time)]
        clocks = [clock for clock in clocks if not set(clock.columns) & set(by)] or (
            [Clock((time,), "number")] if time is not None and time not in by else []
        )
        if panel := find_panel(table, clocks, by or None):
            return cls._of(table, panel)
        if len(clocks) != 1:
            raise InputError(
                f"name the column that orders the series of {listed(list(by))} with the time "
                "option; it cannot be one of those"
            )
        return cls._of(table, Panel(clocks[0], tuple(dict.fromkeys(by))))

    @classmethod
    def _of(cls, table: EncodedTable, panel: Panel) -> Self:
        columns = [
            column
            for column, at in table.numbers.items()
            if column not in (*panel.clock.columns, *panel.by)
            and len(table.tally(at)[0]) >= _LEAST_VALUES
            and not calendar_word(column)
        ]
        times = panel.clock.times(table)
        # A sample is too thin to be continued.
        most = _REMEMBERED_CELLS // (len(columns) + 2) * (len(table) == table.fitted_rows)
        latest = table.take(
            np.argsort(-times, kind="stable")[: min(most, np.isfinite(times).sum())]
        )
        values = latest.values[:, [table.numbers[column] for column in columns]].T.copy()
        past = lasting_hashes(latest, panel.by), panel.clock.times(latest), values
        return cls(panel.clock, panel.by, tuple(columns), *past)

    @property
    def described(self) -> str:
        each = f"a series for each {words.listed(self.by)}" if self.by else "one series"
        return f"{each}, in order of {self.clock.name}"

    def _watched(self, rows: int) -> tuple[str, ...]:
        """The columns that fit within the limits, in a table of this many rows."""
        return self.columns[: min(max(_MOST_CELLS // max(rows, 1), 1), _MOST_COLUMNS)]

    def summarise(self, table: EncodedTable, places: Places) -> Gathered:
        series = lasting_hashes(table, self.by)
        hashes, firsts = np.unique(series, return_index=True)
        one_each, names = table.take(firsts), {ID: pl.Series(hashes)}
        for column in self.by:
            texts = pl.Series(column_texts(one_each, column).texts, dtype=pl.String)
            names[column] = texts.gather(one_each.distinct(column).codes)
        rows = places.first_row + len(table)
        values = {column: numbers_in(table, column)[0] for column in self._watched(rows)}
        return Gathered(
            [Points(series, self.clock.times(table), values)], pl.DataFrame(names), rows
        )

    def merge(self, summaries: Sequence[Gathered]) -> Gathered:
        names = pl.concat(one.names for one in summaries).unique(ID, keep="first").sort(ID)
        watched = self._watched(rows := summaries[-1].rows)
        batches = [
            batch._replace(values={column: batch.values[column] for column in watched})
            for one in summaries
            for batch in one.batches
        ]
        return Gathered(batches, names, rows)

    def conclude(self, summary: Gathered) -> Iterator[Suspects]:
        if left_out := list(self.columns[len(self._watched(summary.rows)) :]):
            warn(f"history has no room for {listed(left_out)}; ignore other columns to make some")
        found = _Found([], [], [], [])
        with np.errstate(all="ignore"):
            for some in self._series(summary):
                if some.column:
                    _judge(some, found)
                else:
                    found.gaps.extend(gaps.gaps(some))
        count = len(summary.names)
        yield from chain(
            spikes.unless_borne_out(found.spikes, count),
            steps.named(found.steps),
            found.stuck,
            gaps.missing(found.gaps, self.clock, count),
            self._absent(summary),
        )

    def _series(self, summary: Gathered) -> Iterator[Series]:
        """In chunks: first with no column, for their times alone, and then for each column."""
        batches = [*summary.batches, self._past(summary)]
        times = np.concatenate([batch.times for batch in batches])
        order = Order.of(np.concatenate([batch.series for batch in batches]), times, batches)
        names = summary.names[summary.names[ID].to_numpy().searchsorted(order.hashes)]
        first_past = len(times) - len(batches[-1].times)
        for column in ("", *self._watched(summary.rows)):
            values = (
                np.concatenate([batch.values[column] for batch in batches]) if column else times
            )
            for own, rows, series, inner in order.chunks():
                judged = np.full(len(rows), EARLIER)
                judged[inner] = np.where(rows < first_past, rows, EARLIER)[inner]
                points = series, times[rows], judged, values[rows]
                yield Series(self.clock, names[own], *points, column, is_stretch=inner.start > 0)

    def _past(self, summary: Gathered) -> Points:
        """The remembered rows, if this table continues them, but for those that it holds again."""
        kept = np.isin(self.series, summary.names[ID].to_numpy()) & self._is_continued(summary)
        if kept.any():
            again = [
                pair
                for batch in summary.batches
                for pair in zip(
                    *(own[batch.times <= self.times.max()].tolist() for own in batch[:2]),
                    strict=True,
                )
            ]
            pairs = zip(self.series.tolist(), self.times.tolist(), strict=True)
            kept &= ~np.fromiter(map(set(again).__contains__, pairs), np.bool_)
        values = dict(zip(self.columns, self.values[:, kept], strict=True))
        return Points(self.series[kept], self.times[kept], values)

    def _is_continued(self, summary: Gathered) -> bool:
        if len(times := np.unique(self.times)) < 2:
            return False
        later = [batch.times[batch.times > times[-1]] for batch in summary.batches]
        if 2 * sum(map(len, later)) < summary.rows:
            return False
        first = min(own.min(initial=np.inf) for own in later)
        if not (is_fresh := first - times[-1] <= _STALE_STEPS * np.median(np.diff(times))):
            warn(
                f"the fitted series end at {self.clock.written(times[-1])}, too long before this "
                "table to judge it by; fit again on recent rows"
            )
        return bool(is_fresh)

    def _absent(self, summary: Gathered) -> Iterator[Suspects]:
        """The series that had a row at the last fitted time, and have none in this batch."""
        if self.by and self._is_continued(summary):
            latest = np.unique(self.series[self.times == self.times.max()])
            if count := int(np.sum(~np.isin(latest, summary.names[ID].to_numpy()))):
                reason = (
                    f"{count:,} of the {len(latest):,} series by {words.listed(self.by)} that the "
                    f"reference has at {self.clock.written(self.times.max())} have no row here"
                )
                yield Suspects(None, self.by[0], "series are absent", reason, sort="gap")


def _judge(some: Series, found: _Found) -> None:
    some = some.where(np.abs(some.values) < _LARGEST)
    moving = np.ones(len(some), np.bool_)
    for run in stuck_runs(some) if len(some) else ():
        found.stuck.append(stuck(some, run))
        moving[run] = False
    sizes = np.bincount(some.series[moving], minlength=len(some.names))
    zeros = np.bincount(some.series[moving & (some.values == 0)], minlength=len(some.names))
    # What is mostly zero, as rain is, has nothing but spikes.
    some = some.where(moving & ((sizes >= SHORTEST) & (2 * zeros < sizes))[some.series])
    if len(some):
        expected = expect(some)
        found.spikes.extend(spikes.spikes(some, expected))
        found.steps.extend(steps.steps(some, expected))
