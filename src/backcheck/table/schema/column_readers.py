"""Turning a column's cells into the values and states of its features.

Each reader has `one`, for a single value, and `many`, which gives the same for a whole column.
Its cells may be a column's different ones, with their `counts`.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import polars as pl

from backcheck.parts import Floats, Ints
from backcheck.table.names import workable
from backcheck.table.parse.clock_numbers import parse_clock_number, parse_clock_numbers
from backcheck.table.parse.dates import (
    DAY,
    WEEKDAYS,
    order_votes,
    parse_date,
    parse_dates,
    parse_serial,
    parse_time,
)
from backcheck.table.parse.moments import PER_SECOND, is_ordinary
from backcheck.table.parse.notation import warn_if_contrary
from backcheck.table.parse.numbers import decimal_votes, parse_number, parse_numbers, without_bound
from backcheck.table.parse.values import ANSWERS, each_distinct, is_gap, spread, text_of, texts_of
from backcheck.table.schema.columns import Column, Feature
from backcheck.table.schema.encoded import BLANK_CODE, State
from backcheck.table.schema.levels import Levels

Encoded = tuple[np.ndarray, np.ndarray]  # values and states
_NUMBERS = (float, bool, np.floating, np.integer, np.bool_)
_PLAIN, _BLANK, _STRAY = int(State.PLAIN), int(State.BLANK), int(State.STRAY)


class Reader(Protocol):
    def one(self, value: Any) -> Sequence[tuple[float, int]]: ...
    def many(self, cells: pl.Series, counts: Ints | None = None) -> Sequence[Encoded]: ...


def reader_for(column: Column, features: Sequence[Feature]) -> Reader:
    if column.kind == "number":
        return NumberReader(column)
    if column.kind == "category":
        return CategoryReader(column, features[0])
    return DateReader(column, features)


class NumberReader:
    def __init__(self, column: Column) -> None:
        self._decimal, self._binary, self._bounds = column.decimal, column.binary, column.bounds

    def one(self, value: Any) -> Sequence[tuple[float, int]]:
        if isinstance(value, _NUMBERS) and not isinstance(value, np.timedelta64):
            return ((float(value), _PLAIN if value == value else _BLANK),)
        if isinstance(value, str):
            return (_settle(value, self._parse(value)),)
        if isinstance(value, int) and value.bit_length() < 1000:
            return ((float(value), _PLAIN),)
        text = text_of(value) or ""
        return (_settle(text, parse_number(text)),)

    def many(self, cells: pl.Series, counts: Ints | None = None) -> Sequence[Encoded]:
        if isinstance(cells.dtype, pl.Duration):
            values = cells.to_physical().to_numpy() / PER_SECOND[cells.dtype.time_unit]
            return [(values, np.isnan(values).view(np.uint8))]
        if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
            values = cells.cast(pl.Float64).to_numpy()
            return [(values, np.isnan(values).view(np.uint8))]
        texts = texts_of(cells)
        quick = parse_numbers(texts, self._decimal)
        if some := _if_unusual(texts, quick, counts):
            warn_if_contrary(cells.name, decimal_votes(some), self._decimal)
        return [_complete(texts, quick, self._parse)]

    def _parse(self, text: str) -> float | None:
        number = parse_number(without_bound(text) if self._bounds else text, self._decimal)
        return ANSWERS.get(text.strip().lower()) if number is None and self._binary else number


class CategoryReader:
    def __init__(self, column: Column, feature: Feature) -> None:
        self._padded = column.padded
        self._levels = Levels(feature.levels)

    def one(self, value: Any) -> Sequence[tuple[float, int]]:
        text = text_of(value)
        return (self._levels.find(text.strip(" ") if text and self._padded else text),)

    def many(self, cells: pl.Series, counts: Ints | None = None) -> Sequence[Encoded]:
        return [self._levels.find_all(level_texts(cells, self._padded))]


class DateReader:
    def __init__(self, column: Column, features: Sequence[Feature]) -> None:
        self._day_first, self._clock_numbers = column.day_first, column.clock_numbers
        self._roles = [feature.role for feature in features]
        weekdays = Levels(next((f.levels for f in features if f.is_coded), ("",)))
        self._weekdays = [weekdays.find(day) for day in WEEKDAYS]

    def one(self, value: Any) -> Sequence[tuple[float, int]]:
        text = text_of(value) or ""
        seconds, state = _settle(text, self._parse(text))
        if state != _PLAIN:
            return [(BLANK_CODE if role == "weekday" else math.nan, state) for role in self._roles]
        found = {
            "hour": (seconds % DAY // 3600, state),
            "weekday": self._weekdays[int(weekday_of(seconds))],
            "moment": (seconds / DAY, state),
        }
        return [found[role] for role in self._roles]

    def many(self, cells: pl.Series, counts: Ints | None = None) -> Sequence[Encoded]:
        seconds, states = self.seconds(cells, counts)
        known = states == _PLAIN
        whole = np.where(known, seconds, 0).astype(np.int64)
        hours = np.where(known, whole % DAY // 3600, np.nan), states
        if self._roles == ["hour"]:
            return [hours]
        codes, day_states = np.array(self._weekdays).T[:, weekday_of(whole)]
        found = {
            "hour": hours,
            "weekday": (np.where(known, codes, BLANK_CODE), np.where(known, day_states, states)),
            "moment": (seconds / DAY, states),
        }
        return [found[role] for role in self._roles]

    def seconds(self, cells: pl.Series, counts: Ints | None = None) -> tuple[Floats, np.ndarray]:
        if cells.dtype in (pl.Date, pl.Datetime):
            values = _on_own_clock(cells)
            return values, np.isnan(values).view(np.uint8)
        texts = texts_of(cells)
        if self._clock_numbers:
            return _complete(texts, parse_clock_numbers(cells), self._parse)
        quick = parse_dates(texts, self._day_first)
        if some := _if_unusual(texts, quick, counts):
            warn_if_contrary(cells.name, order_votes(some), self._day_first)
        return _complete(texts, quick, self._parse)

    def _parse(self, text: str) -> int | None:
        if self._clock_numbers and (seconds := parse_clock_number(text)) is not None:
            return seconds
        seconds = parse_date(text, self._day_first)
        if seconds is not None:
            return seconds
        return parse_serial(text) if "moment" in self._roles else parse_time(text)


def weekday_of(seconds: Any) -> Any:
    return (seconds // DAY + 3) % 7  # 1970 began on a Thursday


def level_texts(cells: pl.Series, padded: bool) -> pl.Series:
    return texts_of(cells).str.strip_chars(" ") if padded else texts_of(cells)


def _on_own_clock(cells: pl.Series) -> Floats:
    """Whole seconds since 1970, as `parse_date` gives them."""
    dtype = cells.dtype
    if not isinstance(dtype, pl.Datetime):
        return cells.to_physical().cast(pl.Float64).to_numpy() * DAY
    if not dtype.time_zone:
        return (cells.to_physical() // PER_SECOND[dtype.time_unit]).cast(pl.Float64).to_numpy()
    far = ~is_ordinary(cells)
    near = workable(cells).to_physical().set(far, None).cast(dtype)
    seconds = _on_own_clock(near.dt.replace_time_zone(None)).copy()
    seconds[far.to_numpy()] = [parse_date(text) for text in texts_of(cells.filter(far))]
    return seconds


def _if_unusual(texts: pl.Series, quick: pl.Series, counts: Ints | None) -> list[str]:
    """A few of the cells, if the quick pass has left many."""
    if quick.null_count() == texts.null_count():
        return []
    counts = np.ones(len(texts), np.int64) if counts is None else counts
    read, filled = (counts[own.is_not_null().to_numpy()].sum() for own in (quick, texts))
    return spread(texts[np.repeat(np.arange(len(texts)), counts)]) if read < 0.8 * filled else []


def _settle(text: str, parsed: float | None) -> tuple[float, int]:
    if parsed is not None:
        return parsed, _PLAIN
    return math.nan, _BLANK if is_gap(text) else _STRAY


def _complete(texts: pl.Series, quick: pl.Series, parse: Callable[[str], float | None]) -> Encoded:
    """Fill in what a quick pass left null, by parsing each distinct cell once."""
    values = quick.cast(pl.Float64).to_numpy(writable=True)
    states = np.isnan(values).view(np.uint8)
    if quick.null_count() > texts.null_count():
        missed = quick.is_null() & texts.is_not_null()
        rows = missed.to_numpy()
        found = each_distinct(texts.filter(missed), lambda text: _settle(text, parse(text)))
        values[rows], states[rows] = found.T
    return values, states
