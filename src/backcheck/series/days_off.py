"""The time in which a feed has no rows and is right: days off, and the hour that clocks skip."""

import numpy as np

from backcheck.parts import Floats, Ints
from backcheck.table.parse.dates import DAY
from backcheck.table.schema.column_readers import weekday_of

HOLIDAYS = 2.5  # working days in a row that a feed with days off may lack and be right

_LEAST_DAYS = 10  # with fewer, a weekday may be lacking by chance


def weekdays(days: Floats) -> Ints:
    """Monday is 0."""
    return weekday_of(days * DAY).astype(np.int64)


def no_rows(last: str, following: str) -> str:
    """The cause of a gap. Two checks that find the same gap word it alike, and so are one."""
    return f"no row lies between {last} and {following}"


def working_days(days: Floats) -> tuple[bool, ...]:
    """From Monday. `days` are since 1970."""
    days = np.unique(np.floor(days))
    counts = np.bincount(weekdays(days), minlength=7)
    is_daily = len(days) >= _LEAST_DAYS and np.median(np.diff(days)) == 1
    return tuple((counts > 0.1 * counts.max()).tolist()) if is_daily else (True,) * 7


def time_at_work(starts: Floats, ends: Floats, working: tuple[bool, ...]) -> Floats:
    """From each start to its end, in days."""
    spans = ends - starts
    first, last = (np.floor(own).clip(-1e6, 1e6).astype("datetime64[D]") for own in (starts, ends))
    if not all(working):
        spans -= np.busday_count(np.minimum(first + 1, last), last, [not day for day in working])
    # Local times skip an hour on one night in spring, in either half of the world.
    near = np.flatnonzero((spans > 1 / 24) & (spans < 2.1 / 24) & ((starts + 1 / 24) % 1 < 4 / 24))
    months = last[near].astype("datetime64[M]").astype(np.int64) % 12 + 1
    is_weekend = weekdays(np.floor(ends[near])) >= 4
    spans[near[np.isin(months, [3, 4, 9, 10]) & is_weekend]] -= 1 / 24
    return spans
