"""Comparing values of any one type, and choosing among them.

A value is a column, or a single cell that stands for every row.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import polars as pl

from backcheck.parts import Ints
from backcheck.rules.sql import exact
from backcheck.rules.sql.exact import Exact

Value = pl.Series | Exact  # a series holds truths, texts or floats


def as_floats(values: Sequence[Value]) -> list[pl.Series]:
    """An exact number beside a float becomes one, and of 32 bits if every float has 32."""
    dtypes = {one.dtype for one in values if isinstance(one, pl.Series)}
    dtype = pl.Float32 if dtypes == {pl.Float32()} else pl.Float64
    return [(v if isinstance(v, pl.Series) else exact.floats(v)).cast(dtype) for v in values]


def _together(values: Sequence[Any]) -> tuple[list[pl.Series], Callable[[pl.Series], Value]]:
    series = [one for one in values if isinstance(one, pl.Series)]
    if not series:
        return exact.together(values)
    return as_floats(values) if series[0].dtype.is_float() else series, lambda chosen: chosen


def in_order(value: Value) -> tuple[pl.Series, Callable[[pl.Series], Value]]:
    """A column that is ordered as it is, and what turns some of its cells back."""
    (column,), restored = _together([value])
    return column, restored


def taken(value: Value, rows: Ints) -> Value:
    return (
        value.gather(rows) if isinstance(value, pl.Series) else exact.taken(value, pl.Series(rows))
    )


def each_row(expression: pl.Expr, *columns: pl.Series) -> pl.Series:
    """Of `pl.nth(0)`, `pl.nth(1)` and so on."""
    rows = max(map(len, columns))
    full = (one if len(one) == rows else one.new_from_index(0, rows) for one in columns)
    frame = pl.DataFrame({f"c{at}": one for at, one in enumerate(full)})
    return frame.select(expression).to_series()


def compared(compare: Callable[..., pl.Series], left: Value, right: Value) -> pl.Series:
    if isinstance(left, pl.Series) or isinstance(right, pl.Series):
        return compare(*_together([left, right])[0])
    return exact.compared(compare, left, right)


def same(left: pl.Series, right: pl.Series) -> pl.Series:
    return left.eq_missing(right)


def _alike(values: Sequence[Value]) -> Sequence[Value]:
    """One float among numbers makes floats of them all."""
    return _together(values)[0] if any(isinstance(one, pl.Series) for one in values) else values


def is_between(*values: Value) -> pl.Series:
    value, low, high = _alike(values)
    return compared(operator.ge, value, low) & compared(operator.le, value, high)


def is_any_of(*values: Value) -> pl.Series:
    value, *others = _alike(values)
    return any_of(*(compared(operator.eq, value, one) for one in others))


def is_among(value: Value, listed: Value) -> pl.Series:
    (cells, known), _ = _together([value, listed])
    return cells.is_in(known.implode())


def is_null(value: Value) -> pl.Series:
    return _together([value])[0][0].is_null()


def is_true(truths: pl.Series) -> pl.Series:
    return truths.fill_null(False)


def all_of(*truths: pl.Series) -> pl.Series:
    return reduce(operator.and_, truths)


def any_of(*truths: pl.Series) -> pl.Series:
    return reduce(operator.or_, truths)


def first_filled(*values: Value) -> Value:
    columns, restored = _together(values)
    return restored(each_row(pl.coalesce(pl.all()), *columns))


def extreme(compare: Callable[..., pl.Series], *values: Value) -> Value:
    """Not polars' own, which pass over a NaN. In SQL it is the largest of numbers."""
    (best, *others), restored = _together(values)
    for other in others:
        is_better = compare(other, best).fill_null(False) | best.is_null()
        best = each_row(
            pl.when(pl.nth(0)).then(pl.nth(1)).otherwise(pl.nth(2)), is_better, other, best
        )
    return restored(best)


def chosen(tests: Sequence[pl.Series], values: Sequence[Value]) -> Value:
    """The value of the first test that is true, or else the last value."""
    columns, restored = _together(values)
    choice: Any = pl
    for at in range(len(tests)):
        choice = choice.when(pl.nth(at)).then(pl.nth(len(tests) + at))
    return restored(each_row(choice.otherwise(pl.last()), *tests, *columns))
