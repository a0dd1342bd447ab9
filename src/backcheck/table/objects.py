"""Python's values as a column. What no one type of column can hold exactly becomes text."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import containing_panics
from backcheck.table.limits import MOST_DIGITS
from backcheck.table.parse.moments import duration_of, nanoseconds_in, zone_name
from backcheck.table.parse.typed import values_of
from backcheck.table.parse.values import text_of


def series_of(name: str, values: Sequence[Any]) -> pl.Series:
    types = set(map(type, values)) - {type(None)}
    if not (types <= {int, float} or types <= {str}):
        values = [_plain(value) for value in values]
        types = set(map(type, values)) - {type(None)}
    try:
        with containing_panics():
            cells = _typed(name, values, types)
        if cells is not None and cells.dtype != pl.Object:
            return cells
    except (TypeError, ValueError, OverflowError, RuntimeError, pl.exceptions.PolarsError):
        pass
    return pl.Series(name, [text_of(value) for value in values], pl.String)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | dict | np.ndarray):
        return value
    if text_of(value) is None:
        return None
    if isinstance(value, dt.timedelta | np.timedelta64):
        return duration_of(nanoseconds_in(value))
    return value.item() if isinstance(value, np.number | np.bool_) else value


def _typed(name: str, values: Sequence[Any], types: set[type]) -> pl.Series | None:
    """None where polars would change a value, which it does in silence."""
    if types == {int, float}:
        is_exact = all(abs(value) <= 2**53 for value in values if type(value) is int)
        return pl.Series(name, values, pl.Float64) if is_exact else None
    if len(types) > 1:
        return None
    kind = next(iter(types), object)
    if issubclass(kind, dt.datetime | dt.time):
        return _clocks(name, values)
    if kind is Decimal and not _share_a_scale([value for value in values if value is not None]):
        return None
    if issubclass(kind, list | tuple | dict | np.ndarray):
        return _nested(name, values)
    return pl.Series(name, values, pl.Float64 if kind is float else None)


def _nested(name: str, values: Sequence[Any]) -> pl.Series | None:
    """polars fits every cell to the type of the first, so [2.5] after [1] would become [2]."""
    filled = [value for value in values if value is not None]
    if isinstance(filled[0], np.ndarray):
        if len({value.dtype for value in filled}) == 1:
            return pl.Series(name, values)
        values = [value if value is None else value.tolist() for value in values]
    given = list(_leaves(values))
    if not {int, float} <= set(map(type, given)):
        return pl.Series(name, values)
    for own in (values, _with_floats(values)):
        with suppress(TypeError):
            cells = pl.Series(name, own)
            kept = filter(_is_number, _leaves(values_of(cells)))
            if Counter(kept) == Counter(filter(_is_number, given)):
                return cells
    return None


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and value == value


def _with_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_floats(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_floats(item) for item in value]
    return float(value) if type(value) is int else value


def _clocks(name: str, values: Sequence[Any]) -> pl.Series | None:
    """Each cell keeps the hour that it shows."""
    filled = [value for value in values if value is not None]
    zones = {None if one.tzinfo is None else zone_name(one.tzinfo) or "" for one in filled}
    if len(zones) > 1 or "" in zones or any(getattr(one, "nanosecond", 0) for one in filled):
        return None
    if (zone := zones.pop()) is None:
        return pl.Series(name, values)
    if isinstance(filled[0], dt.time):
        return None
    start, micro = dt.datetime(1970, 1, 1, tzinfo=dt.UTC), dt.timedelta(microseconds=1)
    counts = [None if value is None else (value - start) // micro for value in values]
    return pl.Series(name, counts, pl.Int64).cast(pl.Datetime("us", zone))


def _share_a_scale(numbers: list[Decimal]) -> bool:
    if not all(number.is_finite() for number in numbers):
        return False
    before = max(max(number.adjusted() + 1, 0) for number in numbers)
    after = max(max(-int(number.as_tuple().exponent), 0) for number in numbers)
    return before + after <= MOST_DIGITS
