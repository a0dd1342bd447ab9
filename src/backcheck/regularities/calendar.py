"""Days since 1970 as years, months and days, and a date's text with other ones in their place."""

import re
from itertools import permutations

import numpy as np

from backcheck.parts import Floats, Ints
from backcheck.table.parse.dates import DAY, parse_date

YEAR_DAYS = 365.25


def fields(days: Floats) -> tuple[Ints, Ints, Ints]:
    """
    >>> [own.item() for own in fields(np.array([40.5]))]
    [1970, 2, 10]
    """
    dates = np.floor(days).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    years, month = np.divmod(months.astype(np.int64), 12)
    return years + 1970, month + 1, (dates - months).astype(np.int64) + 1


def days_of(year: Ints, month: Ints, day: Ints) -> Floats:
    """NaN where there is no such date."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    exists = (month <= 12) & (dates.astype("datetime64[M]") == months)
    return np.where(exists, dates.astype(np.int64), np.nan)


def weekdays(days: Floats) -> Ints:
    """From 0 for Monday."""
    return (np.floor(days).astype(np.int64) + 3) % 7


def redated(text: str, day: float, meant: float, day_first: bool) -> str | None:
    """In its own layout, if that can say it.

    >>> redated("02/01/1970 9:30", 1, 31, day_first=True)
    '01/02/1970 9:30'
    """
    old, new = np.array(fields(np.array([day, meant]))).T.tolist()
    pieces = re.split(r"(\d+)", text)
    for order in (*permutations(range(3)), (2, 0), (0, 2)):
        places = list(zip(range(1, len(pieces), 2), order, strict=False))
        if all(int(pieces[at]) in (old[own], old[own] % 100) for at, own in places):
            mended = pieces.copy()
            for at, own in places:
                if old[own] != new[own]:
                    mended[at] = str(new[own]).zfill(len(pieces[at]))
            seconds = parse_date("".join(mended), day_first)
            if seconds is not None and seconds // DAY == meant // 1:
                return "".join(mended)
    return None
