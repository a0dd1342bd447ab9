"""Telling dates that lost their format in a spreadsheet, and show as its count of days."""

import re

import numpy as np

from backcheck.parts import Floats
from backcheck.table.parse.dates import DAY

_ANY = 20_000, 80_000  # from 1954 to 2119, as `parse_serial` reads them
_RECENT = 36_526, 49_310  # from 2000 to 2034
_DATE_NAME = re.compile(
    r"(?i:(^|[^a-z])(date|datum|fecha|dob|birthday|datetime|timestamp|day|dt)($|[^a-z]))"
    r"|[a-z]Date($|[^a-z])|(?i:(^|[^a-z])[a-z]{3,}(ed|due)[ _](at|on)$)|ed(At|On)$"
)
_NOT_A_DATE = re.compile(r"(?i)(^|[^a-z])(per|to|by|a|of)[ _](day|date)|day[ _].")
_NEARLY_ALL = 0.95  # leaves room for slips
_LEAST_CLOCKS = 13  # twelfths, as of a year's pay, also fall on whole seconds
_LEAST_DAYS = 10


def are_serials(name: str, numbers: Floats) -> bool:
    """By a name such as order_date, or by long fractions that are all whole seconds."""
    if not len(numbers) or np.mean((numbers >= _ANY[0]) & (numbers < _ANY[1])) < _NEARLY_ALL:
        return False
    if _DATE_NAME.search(name) and not _NOT_A_DATE.search(name):
        return True
    fractions = numbers[np.isfinite(numbers)] % 1
    clocks = fractions[~_are_whole(fractions * 10**4)]
    is_on_seconds = np.mean(_are_whole(fractions * DAY)) >= _NEARLY_ALL
    return bool(is_on_seconds and len(np.unique(np.round(clocks * DAY))) >= _LEAST_CLOCKS)


def may_be_serials(numbers: Floats) -> bool:
    """Whole numbers that would all be recent dates. They may as well be salaries."""
    if not len(numbers) or numbers.min() < _RECENT[0] or numbers.max() >= _RECENT[1]:
        return False
    return bool(np.all(numbers == np.floor(numbers)) and len(np.unique(numbers)) >= _LEAST_DAYS)


def _are_whole(numbers: Floats) -> np.ndarray:
    return np.abs(numbers - np.round(numbers)) < 2e-3  # as near as 8 decimals of a day can come
