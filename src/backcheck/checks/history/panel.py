"""Telling that a table is plainly a panel or one series: one row for each series at each time."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from backcheck.checks.history.clock import Clock
from backcheck.checks.history.series import SHORTEST
from backcheck.parts import Floats, Ints
from backcheck.table.names import calendar_word
from backcheck.table.schema.encoded import EncodedTable

_MOST_CLOCKS, _MOST_NAMING, _MOST_TOGETHER = 4, 8, 3  # each mix of them costs a sort
# Events that fall at random would repeat a place a fifth of the time at this fullness.
_LEAST_FULL = 0.5  # of the places in the grid of series by times; working days fill 0.7
_MOST_REPEATED = 0.02  # of the rows, which leaves room for some that were loaded twice
_STEADY = 0.7  # of the steps between times are the usual one
_LEAST_TIMES = {False: 30, True: SHORTEST}  # by whether there are several series


class Panel(NamedTuple):
    clock: Clock
    by: tuple[str, ...]


def find_panel(
    table: EncodedTable, clocks: Sequence[Clock], by: Sequence[str] | None = None
) -> Panel | None:
    """With the fewest columns that name a series, unless `by` gives them."""
    for clock in islice(clocks, _MOST_CLOCKS):
        times = clock.times(table)
        known = np.isfinite(times)
        distinct, places = np.unique(times[known], return_inverse=True)
        if len(distinct) < SHORTEST or not (slots := _slots(distinct, table)):
            continue
        rows = table.fitted_rows * known.mean()
        for columns, series in _namings(table, clock, by, rows / (_LEAST_FULL * slots)):
            count = len(np.unique(series[known]))
            full = rows / (count * slots)
            if full < _LEAST_FULL or full > 1.5 or slots < _LEAST_TIMES[count > 1]:
                continue
            repeated = 1 - len(np.unique(series[known] * len(distinct) + places)) / len(places)
            # A sample holds both rows of a pair only so often.
            if repeated <= _MOST_REPEATED * len(table) / table.fitted_rows:
                return Panel(clock, columns)
    return None


def _slots(times: Floats, table: EncodedTable) -> float:
    """How many times the grid has, or 0 if they lie on none."""
    times = times[len(times) // 200 : len(times) - len(times) // 200]  # without slips of the year
    steps = np.diff(times)
    if len(table) < table.fitted_rows and np.median(steps) > 1.5 * steps.min():
        step = steps.min()  # the sample lacks most times
        is_steady = np.abs(steps / step - (steps / step).round()) < 0.12
    else:
        step = np.median(steps)
        is_steady = np.abs(steps / step - 1) < 0.12  # months differ by a tenth
    return float(steps.sum() / step + 1) if is_steady.mean() >= _STEADY else 0.0


def _namings(
    table: EncodedTable, clock: Clock, by: Sequence[str] | None, most_series: float
) -> Iterator[tuple[tuple[str, ...], Ints]]:
    naming = [
        column
        for column in table.columns
        if column.kind in ("category", "number", "identifier")
        and 1 < column.distinct <= most_series
        and column.name not in clock.columns
        and not calendar_word(column.name)
    ]
    naming.sort(key=lambda column: (column.kind == "number", -column.distinct))
    names = [column.name for column in naming[:_MOST_NAMING]]
    tried = (some for size in range(_MOST_TOGETHER + 1) for some in combinations(names, size))
    for columns in tried if by is None else [tuple(by)]:
        series = np.zeros(len(table), np.int64)
        for found in map(table.distinct, columns):
            series = np.unique(series * len(found.texts) + found.codes, return_inverse=True)[1]
        yield tuple(c.name for c in table.columns if c.name in columns), series
