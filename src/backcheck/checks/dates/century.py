"""Dates that lie a hundred years from where they belong."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import names_birth
from backcheck.parts import Floats, Part, require
from backcheck.regularities.calendar import YEAR_DAYS, days_of, fields, redated
from backcheck.regularities.readings import column_of, date_columns, days_in
from backcheck.table.schema.encoded import EncodedTable

_LEAST_DATES = 20
_LEAST_GAP = 15 * YEAR_DAYS  # with no date at all
_NEAR = 5 * YEAR_DAYS  # to the others, once they are moved
_FAR = 3.0  # times the others' span
_LEAST_PIVOTED = 3  # different dates that carry on where the others start or end
_PIVOTS = 1930, 1950, 1969, 1970  # of spreadsheets, of databases, and of C, Python and R
_FULL_YEAR = re.compile(r"\d{4}")


class Astray(NamedTuple):
    """In days since 1970."""

    years: int  # to add
    first: float
    last: float
    low: float  # of the others
    high: float
    others: int
    is_sure: bool


class Century(Part, tag="century", frozen=True):
    """Some dates stand decades apart, and would join the others a hundred years earlier or later.

        born is 2064-05-17, which looks 100 years too late; 850 other dates are 1969-01-04 to
        2001-12-30

    Two-digit years do this. Where the cells still have two digits, they are only ambiguous.
    """

    columns: dict[str, Astray]

    def __post_init__(self) -> None:
        for one in self.columns.values():
            require(abs(one.years) == 100 and one.low <= one.high, "a bad span")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        found = {c: _astray(c, days_in(table, c)[0]) for c in date_columns(table)}
        columns = {column: one for column, one in found.items() if one}
        return cls(columns) if columns else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column, one in self.columns.items():
            days, day_first = days_in(table, column)[0], column_of(table, column).day_first
            rows = np.flatnonzero((days >= one.first - _NEAR) & (days <= one.last + _NEAR))
            how = f"100 years too {'late' if one.years < 0 else 'early'}"
            for text, own in table.by_text(column, rows):
                year, month, day = fields(days[own[:1]])
                meant = days_of(year + one.years, month, day).item()
                is_written = bool(_FULL_YEAR.search(text))
                yield Suspects(
                    own,
                    column,
                    cause=f"{column} is {how}" if is_written else f"{column} lacks its century",
                    reason=f"{column} is {words.text(text)}, which "
                    f"{'looks' if is_written else 'reads as'} {how}; {one.others:,} other dates "
                    f"are {words.day(one.low)} to {words.day(one.high)}",
                    sort="" if is_written else "two digits",
                    proposal=None
                    if math.isnan(meant)
                    else redated(text, days[own[0]], meant, day_first),
                    role="moment",
                    alike=len(rows),
                    is_notable=True,
                    names_cause=True,
                ).clear_if(one.is_sure and is_written)


def _astray(column: str, days: Floats) -> Astray | None:
    days = np.sort(days[~np.isnan(days)])
    if len(days) < _LEAST_DATES or (gap := np.diff(days).max()) < _LEAST_GAP:
        return None
    early, late = np.split(days, [np.diff(days).argmax() + 1])
    # A program reads two digits as one of the hundred years from its pivot.
    pivot = fields(days[:1])[0].item()
    is_at_pivot = pivot in _PIVOTS
    is_late = len(late) < len(early) or (is_at_pivot and names_birth(column))
    own, others, years = (late, early, -100) if is_late else (early, late, 100)
    (first, last), (low, high) = own[[0, -1]] + years * YEAR_DAYS, others[[0, -1]]
    _, month, day = fields(own)
    is_marker = np.isin(100 * month + day, [101, 1230, 1231]).all()  # for no date, or for no end
    if is_marker or first > high + _NEAR or last < low - _NEAR or high - low > 100 * YEAR_DAYS:
        return None
    carries_on = last <= low + 1 if is_late else first >= high - 1
    is_pivoted = carries_on and len(np.unique(own)) >= _LEAST_PIVOTED
    is_far = gap >= _FAR * (high - low) and first >= low - _NEAR and last <= high + _NEAR
    if not is_pivoted and not is_far:
        return None
    is_sure = is_pivoted and is_at_pivot and (names_birth(column) or not is_late)
    return Astray(
        years, float(own[0]), float(own[-1]), float(low), float(high), len(others), bool(is_sure)
    )
