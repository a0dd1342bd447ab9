"""Dates, as exact seconds since 1970 began in UTC, and lengths of time, as exact seconds."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.parts import Ints
from backcheck.rules.sql import exact, numbers
from backcheck.rules.sql.exact import Exact, Scaled
from backcheck.rules.sql.values import Value, as_floats, chosen, compared
from backcheck.table.parse.dates import DAY

SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
MONTHS = {"month": 1, "quarter": 3, "year": 12}
MONTH = 30 * DAY  # where lengths of time are compared, and no date says which month it is

_FARTHEST = 10**15  # seconds that the calendar is worked out for
_ZONED_YEARS = 5000 * 365 * DAY  # and that zones are
_DAY_PLACES = 15  # a nanosecond is 1.2e-14 days
# Hours from UTC, for the names that a date may have.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "est": -5, "edt": -4}
_ZONES |= {"cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONE = re.compile(r"(?:[ap]\.?m\.?)?([a-z]*)(?:([+-])(\d\d):?(\d\d)?:?(\d\d)?)?")
_GOES_ON = r":[0-9][0-9][^:0-9]|[0-9] ?[aApP]\.?[mM]"
_ISO_CLOCK, _ISO_LENGTH = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}", 19
_ANY_CLOCK = r"^.*?[0-9](?::[0-9][0-9](?::[0-9][0-9])?| ?[aApP]\.?[mM]\.?)"


class Moments(NamedTuple):
    seconds: Exact
    is_zoned: pl.Series


def refined(on_clock: pl.Series, texts: pl.Series) -> Moments:
    """Whole seconds on the clock that each text shows, with the fraction and zone that follow."""
    seconds: Exact = Scaled.of(on_clock)
    if _are_bare(texts) or not (goes_on := texts.str.contains(_GOES_ON)).any():
        return Moments(seconds, pl.Series([False]))
    texts = texts.set(~goes_on.fill_null(False), None)
    is_iso = texts.str.contains(_ISO_CLOCK).all()
    tails = texts.str.slice(_ISO_LENGTH) if is_iso else texts.str.replace(_ANY_CLOCK, "")
    zones = tails.str.strip_chars_start(".,0123456789")
    named = {zone: _offset(zone) for zone in zones.drop_nulls().unique()}
    offsets = zones.replace_strict(named, default=None, return_dtype=pl.Int64)
    seconds = exact.subtract(seconds, Scaled(offsets.fill_null(0), 0, 5 * DAY))
    widths = tails.str.len_bytes().cast(pl.Int64) - zones.str.len_bytes() - 1
    if (places := min(int(widths.fill_null(0).to_numpy().max()), 9)) > 0:
        digits = tails.str.slice(1, widths.clip(0, places)).str.pad_end(places, "0")
        parts = digits.cast(pl.Int64, strict=False).fill_null(0)
        seconds = exact.add(seconds, Scaled(parts, places, 10**places))
    return Moments(seconds, offsets.is_not_null())


def _are_bare(texts: pl.Series) -> bool:
    """A quick look, which the commonest two layouts pass: 2026-01-31, and that with 10:00:00."""
    sizes = texts.str.len_bytes()
    if sizes.max() == sizes.min() == _ISO_LENGTH:
        return all((texts.str.slice(at, 1) == ":").all() for at in (13, 16))
    return (sizes <= len("2026-01-31")).all() and (texts.str.slice(4, 1) == "-").all()


def _offset(zone: str) -> int | None:
    """
    >>> _offset(" PM EST"), _offset("+05:30"), _offset(" pm")
    (-18000, 19800, None)
    """
    found = _ZONE.fullmatch("".join(zone.lower().split()))
    if not found or not found[2]:
        return 3600 * _ZONES[found[1]] if found and found[1] in _ZONES else None
    hours, minutes, seconds = (int(one or 0) for one in found.groups()[2:])
    return (3600 * hours + 60 * minutes + seconds) * (-1 if found[2] == "-" else 1)


def in_days(span: Value) -> Value:
    if isinstance(span, pl.Series):
        return numbers.divide(span, exact.whole(DAY))
    days = exact.rounded(span, 0, "ROUND_DOWN", DAY)
    is_whole = compared(operator.eq, exact.multiply(days, exact.whole(DAY)), span).all()
    return days if is_whole else exact.rounded(span, _DAY_PLACES, "ROUND_HALF_UP", DAY)


def time_of_day(moment: Value) -> Value:
    return numbers.subtract(moment, _by_second(moment, lambda own: own // DAY * DAY))


def _by_second(moment: Value, function: Callable[[Ints], Ints]) -> Scaled:
    seconds = as_floats([numbers.rounded(moment, rounding="ROUND_FLOOR")])[0].fill_nan(None)
    whole = seconds.clip(-_FARTHEST, _FARTHEST).fill_null(0).cast(pl.Int64).to_numpy()
    found = pl.Series(function(whole))
    return Scaled.of(found.set(seconds.is_null(), None) if seconds.has_nulls() else found)


def _recounted(counts: Ints, unit: str, wanted: str) -> Ints:
    return counts.astype(f"datetime64[{unit}]").astype(f"datetime64[{wanted}]").view(np.int64)


def months_later(moment: Value, months: int) -> Value:
    """A day that the month lacks becomes its last."""

    def moved_by(seconds: Ints) -> Ints:
        days = seconds // DAY
        month = _recounted(days, "D", "M")
        own, first, following = (_recounted(month + by, "M", "D") for by in (0, months, months + 1))
        return (np.minimum(first + days - own, following - 1) - days) * DAY

    return numbers.add(moment, _by_second(moment, moved_by))


def _day_of_year(days: Ints) -> Ints:
    return days - _recounted(_recounted(days, "D", "Y"), "Y", "D") + 1


_OF_DAYS: dict[str, Callable[[Ints], Ints]] = {
    "year": lambda days: _recounted(days, "D", "Y") + 1970,
    "quarter": lambda days: _recounted(days, "D", "M") % 12 // 3 + 1,
    "month": lambda days: _recounted(days, "D", "M") % 12 + 1,
    "week": lambda days: (_day_of_year(days - (days + 3) % 7 + 3) + 6) // 7,  # by its Thursday
    "day": lambda days: days - _recounted(_recounted(days, "D", "M"), "M", "D") + 1,
    "dow": lambda days: (days + 4) % 7,  # Sunday is 0
    "doy": _day_of_year,
}
_IN_NEXT = {"second": 60, "minute": 60, "hour": 24, "day": _FARTHEST}


def part_of_date(moment: Value, unit: str) -> Scaled:
    if unit in _OF_DAYS:
        return _by_second(moment, lambda seconds: _OF_DAYS[unit](seconds // DAY))
    return _by_second(moment, lambda seconds: seconds // SECONDS[unit] % _IN_NEXT[unit])


def part_of_span(span: Value, unit: str) -> Scaled:
    return _by_second(
        numbers.rounded(span, rounding="ROUND_DOWN"),
        lambda seconds: np.abs(seconds) // SECONDS[unit] % _IN_NEXT[unit] * np.sign(seconds),
    )


def at_zone(moment: Value, is_zoned: pl.Series, zone: str) -> Value:
    """An instant becomes the time on that zone's clock, and a time on the clock an instant."""

    def offsets(seconds: Ints) -> Ints:
        stamps = pl.Series(seconds.clip(-_ZONED_YEARS, _ZONED_YEARS) * 1000)
        there = stamps.cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone).dt
        return (there.base_utc_offset() + there.dst_offset()).dt.total_seconds().to_numpy()

    def to_utc(seconds: Ints) -> Ints:
        """An hour that comes twice is its second, and one that is skipped runs on."""
        before, after = offsets(seconds - DAY), offsets(seconds + DAY)
        return -np.where(offsets(seconds - after) == after, after, before)

    shifts = [_by_second(moment, offsets), _by_second(moment, to_utc)]
    return numbers.add(moment, chosen([is_zoned], shifts))
