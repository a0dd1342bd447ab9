"""Telling dates that lost their format in a spreadsheet, and show as its count of days."""

import re

import numpy as np

from backcheck.parts import Floats
from backcheck.table.parse.dates import DAY

_ANY = 20_000, 80_000  # from 1954 to 2119, as `parse_serial` reads them
_RECENT = 36_526, 49_310  # from 2000 to 2034
_LATELY = 32_874, 51_136  # from 1990 to 2039
# These search a name's words, in lower case.
_DATE_NAME = re.compile(r"\b(date|datum|fecha|dob|birthday|datetime)\b")
_LOOSE_NAME = re.compile(r"\b(timestamp|dt)\b|(?<!s )\bday$|\w(ed|due) (at|on)$")  # or an amount's
_NOT_A_DATE = re.compile(
    r"(\b(per|by|a|of)|/) (day|date)\b|\w to date\b|\w (at|on) (\w+ )*(day|date)\b"
    r"|\bdate (\w+ )*(count|amount|balance|total|price|cost|sales|diff|seconds|ms)$"
)
_NEARLY_ALL = 0.95  # allows for slips
_LEAST_CLOCKS = 13  # twelfths, as of a year's pay, also fall on whole seconds
_LEAST_DAYS = 10


def are_serials(name: str, numbers: Floats) -> bool:
    """By a name such as order_date, or by long fractions that are all whole seconds."""
    if not len(numbers) or not _mostly_within(_ANY, numbers):
        return False
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|/", name)).lower()
    fractions = numbers[np.isfinite(numbers)] % 1
    if not _NOT_A_DATE.search(words):
        if _DATE_NAME.search(words):
            return True
        has_cents = _mostly_in(100, fractions) and not _mostly_in(4, fractions)
        if _LOOSE_NAME.search(words) and _mostly_within(_LATELY, numbers) and not has_cents:
            return True
    return _are_times_of_day(fractions)


def _are_times_of_day(fractions: Floats) -> bool:
    """And not minutes or seconds of an hour, as on an engine's meter, which would also fit."""
    if _mostly_in(60, fractions) or (
        _mostly_in(3600, fractions) and not _mostly_in(1440, fractions)
    ):
        return False
    clocks = fractions[~_are_whole(fractions * 10**4)]
    return _mostly_in(DAY, fractions) and len(np.unique(np.round(clocks * DAY))) >= _LEAST_CLOCKS


def _mostly_within(ends: tuple[int, int], numbers: Floats) -> bool:
    return bool(np.mean((numbers >= ends[0]) & (numbers < ends[1])) >= _NEARLY_ALL)


def _mostly_in(parts: float, fractions: Floats) -> bool:
    """Whether they are whole numbers of so many parts."""
    return bool(np.mean(_are_whole(fractions * parts)) >= _NEARLY_ALL)


def may_be_serials(numbers: Floats) -> bool:
    """Whole numbers that would all be recent dates. They may as well be salaries."""
    if not len(numbers) or numbers.min() < _RECENT[0] or numbers.max() >= _RECENT[1]:
        return False
    return bool(np.all(numbers == np.floor(numbers)) and len(np.unique(numbers)) >= _LEAST_DAYS)


def _are_whole(numbers: Floats) -> np.ndarray:
    return np.abs(numbers - np.round(numbers)) < 2e-3  # as near as 8 decimals of a day can come
