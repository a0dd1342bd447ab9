"""A running total that falls."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import names_running_total
from backcheck.parts import Floats, Ints, Mask, Part
from backcheck.regularities.first_rows import Cells, KeptRows, OnFirstRows
from backcheck.regularities.readings import numbers_in
from backcheck.regularities.repeats import hashes_of
from backcheck.series.clock import Clock
from backcheck.series.panel import plain_panel
from backcheck.table.names import calendar_word
from backcheck.table.schema.encoded import EncodedTable, suits_polars

_MOST_COLUMNS = 14
_LEAST_RISES = 30
# Falls for each rise, by whether the header says so. Prices and populations mostly rise too.
_MOST_FALLS = {True: 0.05, False: 0.01}
_FIRM = 0.01
_RESET = 0.5  # of its height; a total that stays below this has started again


class RunningTotal(Part, OnFirstRows, tag="running_total", frozen=True):
    """A number only ever grows along its series, but here it falls.

        total_cases is 1204, after 12010 and before 12071 in its series;
        it rises in 410 steps and falls in 1

    A value that both its neighbours speak against may be an error. A fall that lasts is often a
    revision, and is odd.
    """

    clock: Clock | None  # with none, the rows are in order
    by: tuple[str, ...]
    columns: tuple[str, ...]

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        if not suits_polars(len(table)):
            return None
        clock, by = plain_panel(table) or (None, ())
        taken = (*by, *(clock.columns if clock else ()))
        columns = [
            column
            for column in table.numbers
            if names_running_total(column) or (clock and column not in taken)
        ]
        if not (columns := [column for column in columns if not calendar_word(column)]):
            return None
        cells = cls(clock, by, ()).kept(table)
        series = np.asarray(cells["series"])
        order = np.lexsort((np.asarray(cells["time"]), series))
        rising = (
            c for c in columns if _counted(c, _steps(numbers_in(table, c)[0], order, series)[1])
        )
        own = tuple(rising)[:_MOST_COLUMNS]
        return cls(clock, by, own) if own else None

    def kept(self, table: EncodedTable) -> Cells:
        times = self.clock.times(table) if self.clock else np.zeros(len(table))
        values: Cells = {f"{column} value": numbers_in(table, column)[0] for column in self.columns}
        return values | {"time": times, "series": hashes_of(table, self.by)}

    def judge(self, rows: KeptRows) -> Iterator[Suspects]:
        series, times = rows.array("series"), rows.array("time")
        order = np.lexsort((times, series))
        order = order[~np.isnan(times[order])]
        for column in self.columns:
            values = rows.array(f"{column} value")
            own, steps = _steps(values, order, series)
            if counts := _counted(column, steps):
                around = np.pad(steps, 1, constant_values=np.nan)
                for at in np.flatnonzero(steps < 0).tolist():
                    pair, near = own[at : at + 2], around[at : at + 3]
                    yield from filter(None, [_report(column, values, pair, near, *counts)])


def _steps(values: Floats, order: Ints, series: np.ndarray) -> tuple[Ints, Floats]:
    """The filled rows in order, and the step to each next one, or NaN where a series ends."""
    rows = order[np.isfinite(values[order])]
    is_same: Mask = series[rows[1:]] == series[rows[:-1]]
    with np.errstate(over="ignore"):
        return rows, np.where(is_same, np.diff(values[rows]), np.nan)


def _counted(column: str, steps: Floats) -> tuple[int, int] | None:
    """Its rises and falls, if it is a running total. A counter always rises by as much."""
    rises, falls = steps[steps > 0], int(np.sum(steps < 0))
    is_rising = len(rises) >= _LEAST_RISES and len(np.unique(rises)) > 3
    is_total = is_rising and falls <= _MOST_FALLS[names_running_total(column)] * len(rises)
    return (len(rises), falls) if is_total else None


def _report(
    column: str, values: Floats, pair: Ints, steps: Floats, rises: int, falls: int
) -> Suspects | None:
    """`steps` lead to the pair, within it, and on from it."""
    into, fall, onward = steps.tolist()
    high, low = values[pair].tolist()
    is_peak, is_dip = into + fall >= 0, fall + onward >= 0
    is_first = is_peak and not is_dip
    shown = [high - into, high, low] if is_first else [high, low, low + onward]
    before, value, after = (words.number(words.rounded(one, 10)) for one in shown)
    is_lone, is_named = is_peak != is_dip, names_running_total(column)
    if not is_lone and low < _RESET * high:
        return None
    measures = {
        "agreeing": agreeing(rises, rises + falls, 6),
        "is_named": is_named,
        "depth": max(math.log(-fall / max(abs(high), abs(low))), -5),
    }
    return Suspects(
        [pair[0 if is_first else 1]],
        column,
        cause=f"{column} falls, though it is a running total",
        reason=f"{column} is {value}, after {before}{f' and before {after}' * is_lone} in its "
        f"series; it rises in {rises:,} steps and falls in {falls:,}",
        measures=measures if is_lone else {},
        sort="" if is_lone else "lasting",
        is_notable=is_named or is_lone,
    ).clear_if(is_named and is_lone and falls <= _FIRM * rises)
