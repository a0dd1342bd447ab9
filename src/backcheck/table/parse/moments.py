"""Typed dates, times and durations, which reach further and finer than Python's own.

A column holds each as a count of units. It becomes Python's value where that is exact, and
otherwise text in ISO 8601, or a decimal number of seconds.
"""

import datetime as dt
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from backcheck.table.names import workable
from backcheck.table.parse.dates import CYCLE_DAYS, CYCLE_YEARS, DAY

PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_NANO = 10**9
_EPOCH = dt.datetime(1970, 1, 1)
_EPOCH_IN_UTC = _EPOCH.replace(tzinfo=dt.UTC)
_FIRST_DAY, _LAST_DAY = ((edge - _EPOCH).days for edge in (dt.datetime.min, dt.datetime.max))
# Until 1972 an offset could have seconds, which polars drops. Its summer times end in 2100.
_ZONED_DAYS = ((dt.datetime(1973, 1, 1) - _EPOCH).days, (dt.datetime(2099, 1, 1) - _EPOCH).days)


def count_reader(dtype: Any) -> Callable[[int], Any]:
    """What turns a count of this temporal type into its value."""
    if dtype == pl.Date:
        return _date
    if dtype == pl.Time:
        return _time
    if dtype == pl.Duration:
        return lambda count: duration_of(count * (_NANO // PER_SECOND[dtype.time_unit]))
    zone = ZoneInfo(dtype.time_zone) if dtype.time_zone else None
    return partial(moment_of, unit=dtype.time_unit, zone=zone)


def moment_of(count: int, unit: str, zone: dt.tzinfo | None) -> dt.datetime | str:
    """
    >>> moment_of(1, "ns", dt.timezone(dt.timedelta(hours=5.5)))
    '1970-01-01 05:30:00.000000001+05:30'
    >>> moment_of(1_767_258_000_000_000, "ms", None)
    '+57972-03-06 00:00:00'
    """
    micros, nanos = divmod(count * (_NANO // PER_SECOND.get(unit, 1)), 1000)
    cycles = _cycles_away(micros // (DAY * 10**6))
    since = dt.timedelta(0, 0, micros - cycles * CYCLE_DAYS * DAY * 10**6)
    moment = (_EPOCH_IN_UTC + since).astimezone(zone) if zone else _EPOCH + since
    if not (cycles or nanos):
        return moment
    text = moment.isoformat(" ", "microseconds" if nanos else "auto")
    return _moved(f"{text[:26]}{nanos:03}{text[26:]}" if nanos else text, cycles)


def duration_of(nanos: int) -> dt.timedelta | Decimal:
    if nanos % 1000 or abs(nanos) >= 1000 * 2**63:
        return Decimal(seconds_text(nanos))
    return dt.timedelta(microseconds=nanos // 1000)


def nanoseconds_in(duration: dt.timedelta | np.timedelta64) -> int:
    if isinstance(duration, np.timedelta64):
        whole, rest = divmod(duration, np.timedelta64(1, "s"))
        return int(whole) * _NANO + int(rest // np.timedelta64(1, "ns"))
    micros = (duration.days * DAY + duration.seconds) * 10**6 + duration.microseconds
    return micros * 1000 + getattr(duration, "nanoseconds", 0)  # which pandas adds


def seconds_text(nanos: int) -> str:
    whole, part = divmod(abs(nanos), _NANO)
    return f"{'-' * (nanos < 0)}{whole}.{part:09}".rstrip("0").removesuffix(".")


def zone_name(zone: dt.tzinfo) -> str | None:
    """As polars knows it. It has no name for an offset such as +05:30."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return name
    if (offset := zone.utcoffset(None)) is None:
        return None
    hours, rest = divmod(offset, dt.timedelta(hours=1))
    if rest or not -12 <= hours <= 14:
        return None
    return f"Etc/GMT{-hours:+}" if hours else "UTC"  # these names have the sign reversed


def moments_in(zone: dt.tzinfo, counts: pl.Series, unit: str) -> pl.Series:
    """Counts since 1970 as a column: of text, if only text can say what zone they are in."""
    if name := zone_name(zone):
        if unit == "s":
            counts, unit = counts * 1000, "ms"
        return counts.cast(pl.Datetime(unit, name))  # type: ignore[arg-type]
    texts = [None if n is None else str(moment_of(n, unit, zone)) for n in counts.to_list()]
    return pl.Series(counts.name, texts, pl.String)


def is_ordinary(cells: pl.Series) -> pl.Series:
    """Which of these dates polars can be left to spell, or to move to their own clock."""
    dtype: Any = cells.dtype
    per_day = 1 if dtype == pl.Date else DAY * PER_SECOND[dtype.time_unit]
    first, last = _ZONED_DAYS if getattr(dtype, "time_zone", None) else (_FIRST_DAY, _LAST_DAY)
    return (workable(cells).to_physical() // per_day).is_between(first, last).fill_null(True)


def _date(days: int) -> dt.date | str:
    cycles = _cycles_away(days)
    date = _EPOCH.date() + dt.timedelta(days - cycles * CYCLE_DAYS)
    return _moved(str(date), cycles) if cycles else date


def _time(nanos: int) -> dt.time | str:
    moment = moment_of(nanos, "ns", None)
    return moment[11:] if isinstance(moment, str) else moment.time()


def _cycles_away(day: int) -> int:
    """The turns of the calendar that bring a day among Python's, whatever its offset."""
    if day <= _FIRST_DAY:
        return (day - _FIRST_DAY - 1) // CYCLE_DAYS
    return max((day - _LAST_DAY) // CYCLE_DAYS + 1, 0)


def _moved(text: str, cycles: int) -> str:
    year = int(text[:4]) + cycles * CYCLE_YEARS
    return (f"{year:04}" if 1 <= year <= 9999 else f"{year:+05}") + text[4:]
