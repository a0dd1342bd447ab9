"""The stretches of time that a feed's batches cover."""

import math
from typing import NamedTuple

import numpy as np

from backcheck import words
from backcheck.errors import InputError
from backcheck.parts import Floats, Ints

_MONDAY = 4.0  # the first of 1970, in days
_MONTH = 30.436875  # days
_WEEK_FROM, _MONTH_FROM = 4, 24  # days that a batch spans; a week may lack a holiday and its end
_MOST_HOURS = 3  # with more, a batch is a day that was cut short
_SPILL = 0.02  # of a batch's rows may lie outside its time, as late ones do


class Period(NamedTuple):
    days: float  # `_MONTH` stands for a calendar month
    start: float = 0.0  # of one of them, in days since 1970

    @classmethod
    def named(cls, every: str) -> "Period":
        if every not in NAMED:
            raise InputError(f"every must be one of {', '.join(NAMED)}, not {every!r}")
        return NAMED[every]

    @classmethod
    def like(cls, times: Floats) -> "Period":
        """That of the batch which has these times."""
        first, last = np.quantile(times, [_SPILL, 1 - _SPILL], method="nearest").tolist()
        days = math.floor(last) - math.floor(first) + 1
        if days >= _MONTH_FROM and days <= 31:
            return NAMED["month"]
        hours = math.floor(24 * last) - math.floor(24 * first) + 1
        if hours <= _MOST_HOURS and np.any(times % 1):
            return cls(hours / 24, math.floor(24 * first) / 24)
        if days == 2 and last - first < 1:  # a day by another clock
            return cls(1, math.floor(24 * times.min()) / 24)
        return cls(7 if _WEEK_FROM <= days <= 7 else days, math.floor(first))

    def numbers(self, times: Floats) -> Ints:
        """Of the period that each time lies in."""
        if self.days == _MONTH:
            return np.floor(times).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
        return np.floor((times - self.start) / self.days + 1e-9).astype(np.int64)

    def bounds(self, number: int) -> tuple[float, float]:
        if self.days != _MONTH:
            return self.start + number * self.days, self.start + (number + 1) * self.days
        months = np.array([number, number + 1], "datetime64[M]")
        start, stop = months.astype("datetime64[D]").astype(np.int64).tolist()
        return start, stop

    def name(self, number: int) -> str:
        return words.moment(self.bounds(number)[0])


NAMED = {
    "hour": Period(1 / 24),
    "day": Period(1),
    "week": Period(7, _MONDAY),
    "month": Period(_MONTH),
}
