"""A weekday, day, month or year that is not that of the row's date."""

import calendar
import math
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Ints, Part, require
from backcheck.regularities.calendar import fields, weekdays
from backcheck.regularities.readings import date_columns, days_in
from backcheck.regularities.texts import column_texts
from backcheck.table.names import header_words
from backcheck.table.parse.dates import WEEKDAYS
from backcheck.table.schema.encoded import EncodedTable

Unit = Literal["weekday", "year", "month", "day"]

_MOST_DATES, _MOST_LEVELS = 4, 200
_PROBED_ROWS, _LEAST_DATES, _LEAST_VALUES = 300, 25, 4
_AGREEING = 0.95  # a season or a financial year strays from its dates more often
_FIRM = 0.99
# A night's work, or a month's or a year's, may be booked to the one before or after.
_EDGE_DAYS: dict[Unit, int] = {"weekday": 1, "day": 1, "month": 10, "year": 120}
_REMEMBERED_DAYS = 4096
_DAY_WORDS = {"day", "weekday", "dow", "wday", "dayofweek"}
_SHORT_NAMES = {name[:3].lower(): at for at, name in enumerate(WEEKDAYS)}


class Link(NamedTuple):
    date: str
    column: str  # the date's own, where its cells start with a weekday
    unit: Unit
    meanings: dict[str, int]  # of the column's texts
    kept: int
    filled: int


class DatePart(Part, tag="date_part", frozen=True):
    """A weekday, day, month or year agrees with the date in nearly every row, but not in this one.

    weekday is Tue, but date, 2026-03-05, is a Thursday; they agree in 729 of 730 rows
    """

    links: tuple[Link, ...]

    def __post_init__(self) -> None:
        require(all(0 < one.kept <= one.filled < 2**62 for one in self.links), "a bad count")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        dates = date_columns(table)[:_MOST_DATES]
        parts = [
            column.name
            for column in table.columns
            if column.kind in ("category", "number")
            and _LEAST_VALUES <= column.distinct <= _MOST_LEVELS
        ]
        probed = table.take(np.arange(0, len(table), len(table) // _PROBED_ROWS + 1))
        best: dict[str, Link] = {}
        for date in dates:
            for column, unit in [*product(parts, _EDGE_DAYS), (date, "weekday")]:
                link = _link(probed, date, column, unit) and _link(table, date, column, unit)
                if link and (column not in best or link.kept > best[column].kept):
                    best[column] = link
        return cls(tuple(best.values())) if best else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for link in self.links:
            rows, days, said = _paired(table, link)
            is_off = said != _parts(days, link.unit)
            for one in zip(*(own[is_off].tolist() for own in (rows, days, said)), strict=True):
                yield _report(table, link, *one)


def _report(table: EncodedTable, link: Link, row: int, day: float, said: int) -> Suspects:
    date, column, unit, meanings, kept, filled = link
    true, around = _around(math.floor(day), unit)
    named = {
        "weekday": f"a {WEEKDAYS[true % 7]}",
        "month": f"in {calendar.month_name[true % 13]}",
        "year": f"in {true}",
    }.get(unit, f"on day {true}")
    is_clear_of_edge = said not in around
    # A timetable may say Sunday of a holiday.
    is_weekday = unit == "weekday" and (
        column == date or not _DAY_WORDS.isdisjoint(header_words(column))
    )
    return Suspects(
        [row],
        column,
        cause=f"{column} is not the {unit} of {date}"
        if column != date
        else f"{date} has the wrong weekday",
        reason=f"{column} is {words.text(table.written(row, column))}, but "
        f"{f'{date}, {words.day(day)},' if column != date else 'that day'} is {named}, so one of "
        f"the two is wrong; they agree in {kept:,} of {filled:,} rows",
        measures={"agreeing": agreeing(kept, filled, 6), "is_clear_of_edge": is_clear_of_edge},
        expected=next((text for text, own in meanings.items() if own == true), None),
        peers=filled,
        matches=kept,
        usual="agree",
        relies_on=(date,) * (column != date),
        is_notable=True,
    ).clear_if(kept >= _FIRM * filled and is_weekday and (is_clear_of_edge or not day % 1))


@lru_cache(_REMEMBERED_DAYS)
def _around(day: int, unit: Unit) -> tuple[int, set[int]]:
    """The day's own part, and those of the days near it."""
    parts = _parts(np.arange(-_EDGE_DAYS[unit], _EDGE_DAYS[unit] + 1.0) + day, unit).tolist()
    return parts[_EDGE_DAYS[unit]], set(parts)


def _parts(days: Floats, unit: Unit) -> Ints:
    if unit == "weekday":
        return weekdays(days)
    return fields(days)[("year", "month", "day").index(unit)]


def _paired(table: EncodedTable, link: Link) -> tuple[Ints, Floats, Ints]:
    """The rows that have both, their dates, and what the other cell says."""
    own, width = column_texts(table, link.column), 3 if link.column == link.date else None
    said = [link.meanings.get(text[:width].lower() if width else text, -1) for text in own.texts]
    codes, days = np.array(said, np.int64)[own.written.codes], days_in(table, link.date)[0]
    rows = np.flatnonzero((codes >= 0) & ~np.isnan(days))
    return rows, days[rows], codes[rows]


def _link(table: EncodedTable, date: str, column: str, unit: Unit) -> Link | None:
    meanings = _SHORT_NAMES if column == date else _meanings(table, date, column, unit)
    link = Link(date, column, unit, meanings, 0, 0)
    rows, days, said = _paired(table, link)
    kept = int(np.sum(said == _parts(days, unit)))
    is_varied = len(np.unique(days)) >= _LEAST_DATES and len(np.unique(said)) >= _LEAST_VALUES
    is_linked = is_varied and kept >= _AGREEING * len(rows)
    return link._replace(kept=kept, filled=len(rows)) if is_linked else None


def _meanings(table: EncodedTable, date: str, column: str, unit: Unit) -> dict[str, int]:
    """Numbers stand for themselves. Names, and a weekday's number, mean what their dates say."""
    own = column_texts(table, column)
    if unit != "weekday" and (column in table.numbers or unit != "month"):
        return {text: int(text) for text in own.counts if text.isdecimal() and len(text) <= 4}
    if len(own.counts) > 24:
        return {}
    days = days_in(table, date)[0]
    known = np.flatnonzero(~np.isnan(days))
    pairs = zip(own.written.codes[known].tolist(), _parts(days[known], unit).tolist(), strict=True)
    meanings: dict[str, int] = {}
    for (code, part), _ in sorted(Counter(pairs).items(), key=lambda pair: (-pair[1], pair[0][1])):
        if own.texts[code] and own.texts[code] not in meanings and part not in meanings.values():
            meanings[own.texts[code]] = part
    # A level that merely falls in one month, as a tournament does, is no name of it.
    return meanings if len(meanings) >= 0.8 * len(own.counts) else {}
