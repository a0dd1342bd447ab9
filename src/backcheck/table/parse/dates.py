"""Dates and times as people write them, in whole seconds on the clock that the cell shows.

An offset from UTC is dropped, since a row's habits follow its local hour. A time of day is a
moment on the first day of 1970.
"""

import datetime as dt
import re
from collections.abc import Iterable
from functools import cache

import numpy as np
import polars as pl

from backcheck.table.text import in_ascii

DAY = 86_400
CYCLE_YEARS, CYCLE_DAYS = 400, 146_097  # after which the calendar repeats, weekdays and all
YEARS = 1800, 2100  # a column of whole numbers seldom stays within these unless they are years
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_START = dt.datetime(1970, 1, 1)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, None)
}
_CLOCK = (
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?= ?[ap]))"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?:z|utc|gmt|[ecmp][sd]t|ces?t|bst))?"
    r"(?: ?[+-]\d\d(?::?\d\d){0,2})?"
)
_ORDINAL = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_FORMS = tuple(
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{day}(?:(?:t|,? | at ){_CLOCK})?")
    for day in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?|[a-z]{3})(?P=gap)(?P<day>\d\d?)",
        r"(?P<one>\d\d?)(?P<gap>[-/]|\. ?)(?P<two>\d\d?)(?P=gap)(?P<year>\d{4}|\d\d)",
        rf"{_ORDINAL}\.?[-/ ]?(?P<month>[a-z]{{3,9}})[.,]?[-/ ]?(?P<year>\d{{4}}|\d\d)",
        rf"(?P<month>[a-z]{{3,9}})\.?[- ]{_ORDINAL},?[- ](?P<year>\d{{4}}|\d\d)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)",
        r"(?P<month>[a-z]{3,9})[- ](?P<year>\d{4})",
    )
)
_TIME = re.compile(_CLOCK)
_ISO = re.compile(
    r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
    r"(?:\.[0-9]{1,9})?(?:Z|[+-][0-9]{2}:?[0-9]{2})?"
)
_FAR_YEAR = re.compile(r"([+-][0-9]{4,12})(-[0-9]{2}-[0-9]{2}.*)")  # ISO 8601 gives it a sign
_SHAPES = {
    "Y": "[1-9][0-9]{3}",
    "p": "[AP]M",
    **dict.fromkeys("dmHI", "[0-9][0-9]?"),
    **dict.fromkeys("MS", "[0-5][0-9]"),
}
_SERIAL = re.compile(r"[2-7][0-9]{4}(?:[.,][0-9]+)?")  # from 1954 to 2119
_SERIAL_OF_EPOCH = 25_569  # a spreadsheet's number for 1970-01-01
_LONGEST = 80  # twice a date written out in full, and spares the patterns long text


def parse_date(text: str, day_first: bool = False) -> int | None:
    """Seconds since 1970. `day_first` matters only where both orders would fit.

    >>> [parse_date(text) for text in ["1970-01-02", "13/1/70", "2 Jan 1970 1:00 AM", "soon"]]
    [86400, 1036800, 90000, None]
    """
    if _ISO.fullmatch(text):
        try:
            return int((dt.datetime.fromisoformat(text[:19]) - _START).total_seconds())
        except ValueError:
            return None
    if far := _FAR_YEAR.fullmatch(text):
        cycles, year = divmod(int(far[1]) - 2000, CYCLE_YEARS)
        near = parse_date(f"{2000 + year}{far[2]}")
        return None if near is None else near + cycles * CYCLE_DAYS * DAY
    parts = _split(text)
    if parts is None or (clock := _seconds(parts)) is None:
        return None
    if "one" in parts:
        one, two = int(parts["one"]), int(parts["two"])
        day, month = (one, two) if one > 12 or (day_first and two <= 12) else (two, one)
    else:
        day = int(parts.get("day", 1))
        month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.get(parts["month"], 0)
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900
    try:
        return (dt.date(year, month, day).toordinal() - _START.toordinal()) * DAY + clock
    except ValueError:
        return None


def are_years(values: np.ndarray, counts: np.ndarray) -> bool:
    """From a column's different numbers and their counts. A few of them may be slips."""
    is_year = (values >= YEARS[0]) & (values <= YEARS[1]) & (values == np.floor(values))
    return bool(is_year.sum() >= 3 and counts[is_year].sum() >= 0.95 * counts.sum())


def parse_time(text: str) -> int | None:
    """Seconds since midnight, from a cell that holds a time and no date."""
    found = _TIME.fullmatch(_tidy(text))
    return _seconds(found.groupdict()) if found else None


def parse_serial(text: str) -> int | None:
    """A date that lost its format in a spreadsheet, and shows as its count of days."""
    if not _SERIAL.fullmatch(text):
        return None
    return round((float(text.replace(",", ".")) - _SERIAL_OF_EPOCH) * DAY)


def parse_dates(texts: pl.Series, day_first: bool = False) -> pl.Series:
    """The dates laid out as the first ones are. The rest are null, and left to `parse_date`."""
    first = texts.drop_nulls().head(20).to_list()
    for layout, shape in _layouts(day_first):
        if any(re.fullmatch(shape, text) for text in first):
            fits = texts.str.contains(f"^{shape}$")
            clocks = texts.str.head(19) if layout.startswith("%Y") else texts
            moments = clocks.str.to_datetime(layout, time_unit="ms", strict=False, cache=False)
            stamps = moments.dt.epoch("s")
            return stamps if fits.all() else stamps.set(~fits.fill_null(False), None)
    return pl.Series([None], dtype=pl.Int64).new_from_index(0, len(texts))


def order_votes(texts: Iterable[str]) -> dict[bool | None, list[str]]:
    """The cells that prove day first (True) or month first, and under None those that fit both."""
    votes: dict[bool | None, list[str]] = {True: [], False: [], None: []}
    for text in texts:
        parts = _split(text)
        if parts and "one" in parts and parse_date(text) is not None:
            one, two = int(parts["one"]), int(parts["two"])
            votes[one > 12 if max(one, two) > 12 else None].append(text)
    return votes


@cache
def _layouts(day_first: bool) -> list[tuple[str, str]]:
    """Formats, each with the exact shape of its cells, since strptime alone is too lenient."""
    days = [f"%d{gap}%m{gap}%Y" if day_first else f"%m{gap}%d{gap}%Y" for gap in "/.-"]
    clocks = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
    layouts = [(f"%Y-%m-%d{gap}%H:%M:%S", _ISO.pattern.replace("[T ]", gap)) for gap in "T "]
    for layout in (day + clock for day in ["%Y-%m-%d", *days] for clock in clocks):
        shape = re.sub("%.", lambda field: _SHAPES[field[0][1]], layout.replace(".", r"\."))
        layouts.append((layout, shape))
    return layouts


def _tidy(text: str) -> str:
    return " ".join(in_ascii(text).lower().split()) if len(text) <= _LONGEST else ""


def _split(text: str) -> dict[str, str] | None:
    text = _tidy(text)
    for form in _FORMS:
        if found := form.fullmatch(text):
            return found.groupdict()
    return None


def _seconds(parts: dict[str, str]) -> int | None:
    hour, minute, second = (int(parts[unit] or 0) for unit in ("hour", "minute", "second"))
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "p") if hour <= 12 else 99
    seconds = hour * 3600 + minute * 60 + second
    return seconds if minute < 60 and second <= 60 and seconds <= DAY else None
