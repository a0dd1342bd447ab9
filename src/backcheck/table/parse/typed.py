"""A typed column's cells as Python's values, with nothing lost."""

from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from backcheck.table.parse.moments import count_reader


def values_of(cells: pl.Series) -> list[Any]:
    """As `to_list`, which would drop nanoseconds, and fail on a year past 9999."""
    counted = _with_counts(cells.dtype)
    if counted == cells.dtype:
        return cells.to_list()
    return list(map(_value_reader(cells.dtype), cells.cast(counted).to_list()))


def value_rows(frame: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
    return zip(*map(values_of, frame.get_columns()), strict=True)


def _with_counts(dtype: Any) -> Any:
    """The type with a whole number in place of each date, time or duration."""
    if dtype == pl.List:
        return pl.List(_with_counts(dtype.inner))
    if dtype == pl.Array:
        return pl.Array(_with_counts(dtype.inner), dtype.size)
    if dtype == pl.Struct:
        return pl.Struct({field.name: _with_counts(field.dtype) for field in dtype.fields})
    if dtype == pl.Map:
        return pl.Map(dtype.key, _with_counts(dtype.value))
    return pl.Int64() if dtype.is_temporal() else dtype


def _value_reader(dtype: Any) -> Callable[[Any], Any]:
    """What turns a value of `_with_counts(dtype)` into one of `dtype`."""
    if dtype in (pl.List, pl.Array):
        item = _value_reader(dtype.inner)
        return lambda items: items and [item(one) for one in items]
    if dtype == pl.Struct:
        own = {field.name: _value_reader(field.dtype) for field in dtype.fields}
        return lambda fields: fields and {name: own[name](one) for name, one in fields.items()}
    if dtype == pl.Map:
        item = _value_reader(dtype.value)
        return lambda pairs: pairs and {key: item(one) for key, one in pairs.items()}
    read = count_reader(dtype) if dtype.is_temporal() else None
    return lambda value: read(value) if read and value is not None else value
