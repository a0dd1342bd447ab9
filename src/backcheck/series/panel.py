"""Telling that a table is plainly a panel or one series: one row for each series at each time."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, islice
from math import prod
from typing import NamedTuple

import numpy as np

from backcheck.parts import Floats, Ints
from backcheck.series.clock import Clock, is_steady, plain_clocks
from backcheck.series.points import SHORTEST
from backcheck.table.names import calendar_word
from backcheck.table.schema.encoded import EncodedTable

_MOST_CLOCKS, _MOST_NAMING, _MOST_TOGETHER = 4, 8, 3  # each mix of them costs a sort
# Events that fall at random would repeat a place a fifth of the time at this fullness.
_LEAST_FULL = 0.5  # of the places in the grid of series by times; working days fill 0.7
_MOST_FULL = 1.5  # since the number of places is an estimate
_PROBED_ROWS, _ROUGH = 2000, 5  # which may repeat that many times more than the whole
_MIXER = 1_000_003  # more than the rows of a sample, so that three codes cannot collide
_MOST_REPEATED = 0.02  # of the rows, which allows for some that were loaded twice
_LEAST_TIMES = {False: 30, True: SHORTEST}  # by whether there are several series


class Panel(NamedTuple):
    clock: Clock
    by: tuple[str, ...]


def plain_panel(table: EncodedTable) -> Panel | None:
    """With nothing said of it."""
    if plain_panel not in table.shared:
        table.shared[plain_panel] = find_panel(table, list(plain_clocks(table)))
    return table.shared[plain_panel]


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
        # Rows of one time lie together here, so a few of them refute most namings.
        probe = np.argsort(places, kind="stable")[:_PROBED_ROWS]
        # A sample holds both rows of a pair only so often.
        allowed = _MOST_REPEATED * len(table) / table.fitted_rows
        for columns in _namings(table, clock, by, rows / slots):
            codes = [table.distinct(column).codes[known] for column in columns]
            if (
                _kinds([own[probe] for own in (places, *codes)])
                < (1 - _ROUGH * allowed) * len(probe) - 5
            ):
                continue
            count = _kinds(codes)
            is_full = _LEAST_FULL <= rows / (count * slots) <= _MOST_FULL
            is_long = slots >= _LEAST_TIMES[count > 1]
            if is_full and is_long and _kinds([places, *codes]) >= (1 - allowed) * len(places):
                return Panel(clock, columns)
    return None


def _kinds(columns: Sequence[Ints]) -> int:
    """How many different rows these codes make."""
    if not columns:
        return 1
    mixed = np.sort(reduce(lambda so_far, codes: so_far * _MIXER + codes, columns))
    return int(np.count_nonzero(np.diff(mixed))) + 1


def _slots(times: Floats, table: EncodedTable) -> float:
    """How many times the grid has, or 0 if they lie on none."""
    times = times[len(times) // 200 : len(times) - len(times) // 200]  # without slips of the year
    steps = np.diff(times)
    if len(table) < table.fitted_rows and np.median(steps) > 1.5 * steps.min():
        step = steps.min()  # the sample lacks most times
        offsets = steps / step - (steps / step).round()
    else:
        step = np.median(steps)
        offsets = steps / step - 1
    return float(steps.sum() / step + 1) if is_steady(offsets) else 0.0


def _namings(
    table: EncodedTable, clock: Clock, by: Sequence[str] | None, rows_a_time: float
) -> Iterator[tuple[str, ...]]:
    naming = [
        column
        for column in table.columns
        if column.kind in ("category", "number", "identifier")
        and 1 < column.distinct <= rows_a_time / _LEAST_FULL
        and column.name not in clock.columns
        and not calendar_word(column.name)
    ]
    naming.sort(key=lambda column: (column.kind == "number", -column.distinct))
    sizes = {column.name: column.distinct + 1 for column in naming[:_MOST_NAMING]}
    mixes = (some for count in range(_MOST_TOGETHER + 1) for some in combinations(sizes, count))
    ample = (
        some for some in mixes if _MOST_FULL * prod(map(sizes.__getitem__, some)) >= rows_a_time
    )
    for columns in ample if by is None else [tuple(by)]:
        yield tuple(column.name for column in table.columns if column.name in columns)
