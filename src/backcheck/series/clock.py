"""The time of a row: a date, a week, a quarter, a year, a year and its month, or a number."""

import datetime as dt
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, cast

import numpy as np

from backcheck import words
from backcheck.errors import InputError
from backcheck.parts import Floats, Part, require
from backcheck.regularities.readings import column_of, date_columns, days_in, numbers_in
from backcheck.regularities.texts import columns_of
from backcheck.table.names import calendar_word
from backcheck.table.parse.dates import YEARS
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.text import quoted

Unit = Literal["day", "digits", "week", "quarter", "year", "month", "number"]

YEAR = 365.2425  # days

_PERIODS = {
    "week": re.compile(r"\s*([12]\d{3})[ -]?W(\d\d?)\s*", re.I | re.A),
    "digits": re.compile(r"\s*([12]\d{3})([01]\d[0-3]\d)\s*", re.A),  # as in 20260131
    "quarter": re.compile(r"\s*([12]\d{3})[ -]?Q([1-4])\s*", re.I | re.A),
}
_LEAST_READ = 0.5  # of a column's cells; the others are left out of their series

_STEADY = 0.7  # of the steps are the usual one, as with working days
_SAME_STEP = 0.12  # months differ by a tenth


class Clock(Part, tag="clock", frozen=True):
    columns: tuple[str, ...]  # two for the unit "month": the year's and the month's
    unit: Unit

    def __post_init__(self) -> None:
        require(len(self.columns) == 1 + (self.unit == "month"), "a clock lacks its columns")

    @property
    def days(self) -> float:
        """In one unit of `times`, or NaN if that is not known."""
        return {"day": 1.0, "digits": 1.0, "week": 1.0, "number": math.nan}.get(self.unit, YEAR)

    @property
    def name(self) -> str:
        return words.listed(self.columns)

    def times(self, table: EncodedTable) -> Floats:
        if self.unit in _PERIODS:
            found = table.distinct(self.columns[0])
            return np.array([_period(text, self.unit) for text in found.texts])[found.codes]
        times = (days_in if self.unit == "day" else numbers_in)(table, self.columns[0])[0]
        if self.unit == "month":
            times = times + (numbers_in(table, self.columns[1])[0] - 1) / 12
        return np.where(np.abs(times) < 1e300, times, np.nan)

    def written(self, time: float) -> str:
        if self.unit == "day":
            return words.moment(time)
        if self.unit == "digits":
            return words.day(time).replace("-", "")
        if self.unit == "week":
            return dt.date.fromisoformat(words.day(time)).strftime("%G-W%V")
        if self.unit == "quarter":
            return f"{math.floor(time)} Q{round(4 * (time % 1)) + 1}"
        if self.unit == "month":
            year, month = divmod(round(12 * time), 12)
            return f"{year}-{month + 1:02}"
        return words.number(words.rounded(time, 7))


def plain_clocks(table: EncodedTable) -> Iterator[Clock]:
    """Those that can be inferred from the table itself, the likeliest first."""
    yield from (Clock((column,), "day") for column in date_columns(table))
    head = table.take(np.arange(min(len(table), 200)))
    for column in columns_of(table, ["category", "identifier", "number"]):
        some = [text for text in head.distinct(column).texts if text]
        for unit, pattern in _PERIODS.items():
            if 2 * sum(bool(pattern.fullmatch(text)) for text in some) > len(some):
                yield Clock((column,), cast(Unit, unit))
    years = [column for column in table.numbers if _holds(table, column, *YEARS)]
    months = (c for c in table.numbers if calendar_word(c) == "month" and _holds(table, c, 1, 12))
    whole = [year for year in years if np.all(table.tally(table.numbers[year])[0] % 1 == 0)]
    yield from (Clock((year, month), "month") for month in months for year in whole)
    yield from (Clock((year,), "year") for year in years)
    named = (c for c in table.numbers if calendar_word(c) and c not in years)
    yield from (Clock((column,), "number") for column in named)


def named_clock(table: EncodedTable, column: str) -> Clock:
    """A year or a month brings its partner along, where the table has one."""
    for clock in plain_clocks(table):
        if column in clock.columns:
            return clock
    for clock in (Clock((column,), "number"), Clock((column,), "day")):
        is_read = np.isfinite(clock.times(table)).mean() >= _LEAST_READ
        if is_read and column_of(table, column).kind != "date":
            return clock
    raise InputError(
        f"column {quoted(column)} cannot be the time: it must hold dates, years or numbers"
    )


def _period(text: str, unit: str) -> float:
    """A week or a day in days, and a quarter in years.

    >>> _period("1970-W02", "week"), _period("2020 Q2", "quarter")
    (4.0, 2020.25)
    """
    if found := _PERIODS[unit].fullmatch(text):
        year, number = map(int, found.groups())
        if unit == "quarter":
            return year + (number - 1) / 4
        with suppress(ValueError):
            is_week = unit == "week"
            day = (
                dt.date.fromisocalendar(year, number, 1)
                if is_week
                else dt.date(year, *divmod(number, 100))
            )
            return float((day - dt.date(1970, 1, 1)).days)
    return math.nan


def _holds(table: EncodedTable, column: str, low: float, high: float) -> bool:
    values, counts = table.tally(table.numbers[column])
    return (
        bool(len(values))
        and counts[(values >= low) & (values <= high)].sum() >= 0.99 * counts.sum()
    )


def is_steady(offsets: np.ndarray) -> bool:
    """`offsets` say by what share of the usual step each one is off."""
    return bool(np.mean(np.abs(offsets) < _SAME_STEP) >= _STEADY)
