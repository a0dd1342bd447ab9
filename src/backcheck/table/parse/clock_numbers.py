"""Times of day written as bare numbers, such as 517 for 05:17 and 2400 for midnight."""

import numpy as np
import polars as pl

from backcheck.table.parse.numbers import parse_number, parse_numbers
from backcheck.table.parse.values import texts_of

_ENOUGH_VALUES = 100  # so that chance cannot keep the last two digits under 60
_NEARLY_ALL = 0.97  # of other whole numbers, only six in ten end in less than 60


def holds_clock_numbers(numbers: np.ndarray) -> bool:
    distinct = np.unique(numbers)
    times = distinct[_is_time(distinct)]
    return bool(
        len(times) >= _ENOUGH_VALUES
        and times[-1] > 1300
        and len(times) >= 0.8 * len(distinct)
        and _is_time(numbers).mean() >= _NEARLY_ALL
    )


def parse_clock_number(text: str) -> int | None:
    """Seconds since midnight.

    >>> parse_clock_number("0517"), parse_clock_number("575")
    (19020, None)
    """
    number = parse_number(text)
    if number is None or not (0 <= number <= 2400 and number.is_integer() and number % 100 < 60):
        return None
    hours, minutes = divmod(int(number), 100)
    return hours * 3600 + minutes * 60


def parse_clock_numbers(cells: pl.Series) -> pl.Series:
    """The fast version of `parse_clock_number`. What it cannot read is null."""
    numbers = as_numbers(cells).to_numpy()
    is_time = _is_time(numbers)
    hours, minutes = np.divmod(np.where(is_time, numbers, 0).astype(np.int32), 100)
    return pl.Series(np.where(is_time, hours * 3600 + minutes * 60, np.nan), nan_to_null=True)


def as_numbers(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.Float64) if cells.dtype.is_numeric() else parse_numbers(texts_of(cells))


def _is_time(numbers: np.ndarray) -> np.ndarray:
    whole = np.fmin(np.fmax(numbers, 0), 2400).astype(np.int32)
    return (whole == numbers) & (whole % 100 < 60)
