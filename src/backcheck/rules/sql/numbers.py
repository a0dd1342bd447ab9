"""Arithmetic: exact on exact numbers, and as IEEE 754 has it once a float takes part."""

import operator
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from backcheck.parts import Floats
from backcheck.rules.sql import exact
from backcheck.rules.sql.exact import Exact, Rounding, Written
from backcheck.rules.sql.values import Value, as_floats, compared
from backcheck.table.parse.values import texts_of


def _on_floats(function: Callable[..., Floats], *values: Value) -> pl.Series:
    """In NumPy, since polars divides by a constant through its reciprocal, which rounds twice."""
    columns = as_floats(values)
    with np.errstate(all="ignore"):
        found = pl.Series(function(*(one.to_numpy() for one in columns)))
    for one in columns:
        if one.has_nulls():
            found = found.clear(len(found)) if len(one) == 1 else found.set(one.is_null(), None)
    return found


def _either(
    on_exact: Callable[..., Exact], on_floats: Callable[..., Floats], *values: Value
) -> Value:
    if any(isinstance(one, pl.Series) for one in values):
        return _on_floats(on_floats, *values)
    return on_exact(*values)


def _on_doubles(function: Callable[..., Floats], *values: Value) -> pl.Series:
    return _on_floats(function, *(as_floats([one])[0].cast(pl.Float64) for one in values))


add = partial(_either, exact.add, np.add)
subtract = partial(_either, exact.subtract, np.subtract)
multiply = partial(_either, exact.multiply, np.multiply)
remainder = partial(_either, exact.remainder, np.fmod)
absolute = partial(_either, exact.absolute, np.abs)
negative = partial(multiply, exact.whole(-1))
divide = partial(_on_floats, np.divide)
power = partial(_on_doubles, np.float_power)  # `np.power` may be a last digit off the C library's
root = partial(_on_doubles, np.sqrt)
logarithm = partial(_on_doubles, np.log)


def has_no_remainder(left: Value, right: Value) -> pl.Series:
    """Where SQL would stop at a division by zero. Among floats it gives NaN."""
    if isinstance(left, pl.Series) or isinstance(right, pl.Series):
        return pl.Series([False])
    is_filled = compared(operator.eq, left, left)
    return is_filled & compared(operator.eq, right, exact.whole(0))


def rounded(value: Value, places: int = 0, rounding: Rounding = "ROUND_HALF_UP") -> Value:
    """A half goes away from zero."""
    if not isinstance(value, pl.Series):
        return exact.rounded(value, places, rounding)
    if rounding == "ROUND_HALF_UP":
        return _on_doubles(partial(_nearest, places=places), value).cast(value.dtype)
    return _on_floats(
        {"ROUND_FLOOR": np.floor, "ROUND_CEILING": np.ceil}.get(rounding, np.trunc), value
    )


def _nearest(values: Floats, places: int) -> Floats:
    unit = float(10 ** abs(places))
    parts, wholes = np.modf(values * unit if places >= 0 else values / unit)
    wholes += np.trunc(2 * parts)
    found = wholes / unit if places >= 0 else wholes * unit
    return np.where(np.isfinite(found), found, values)


def from_text(texts: pl.Series) -> Written:
    own = Written.plain(texts.str.strip_chars())
    return Written(own.near.fill_nan(None), own.texts)


def from_truth(truths: pl.Series) -> Exact:
    return exact.Scaled(truths.cast(pl.Int64), 0, 1)


def is_no_number(texts: pl.Series) -> pl.Series:
    return texts.is_not_null() & from_text(texts).near.is_null()


def as_text(value: Value) -> pl.Series:
    return texts_of(value) if isinstance(value, pl.Series) else exact.texts(value)
