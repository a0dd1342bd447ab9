"""What an aggregate keeps of some rows. None is rounded, so they merge alike in any order."""

import math
import operator
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import polars as pl

from backcheck.rules.sql import exact, values
from backcheck.rules.sql.exact import Scaled, Wide
from backcheck.rules.sql.values import Value

_FLOAT_BITS = 53


class Total(Protocol):
    @property
    def filled(self) -> int:
        """The rows that had a value."""

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self: ...

    def result(self, function: str) -> Value: ...


class Count(NamedTuple):
    filled: int

    @classmethod
    def of(cls, is_filled: pl.Series, function: str) -> "Count":
        return cls(int(is_filled.sum()))

    @classmethod
    def merged(cls, parts: Sequence["Count"]) -> "Count":
        return cls(sum(one.filled for one in parts))

    def result(self, function: str) -> Value:
        return exact.whole(self.filled)


class Distinct(NamedTuple):
    filled: int
    hashes: pl.DataFrame  # two for each value, as a key has

    @classmethod
    def of(cls, value: Value, function: str) -> "Distinct":
        own, restored = values.in_order(value)
        distinct = restored(own.drop_nulls().unique())
        # One number is held in different ways in different batches, but has one text.
        cells = distinct if isinstance(distinct, pl.Series) else exact.texts(distinct)
        cells = cells.replace("-0", "0") if cells is not distinct else cells
        return cls(own.count(), pl.DataFrame({"a": cells.hash(1), "b": cells.hash(2)}))

    @classmethod
    def merged(cls, parts: Sequence["Distinct"]) -> "Distinct":
        hashes = pl.concat(one.hashes for one in parts).unique()
        return cls(sum(one.filled for one in parts), hashes)

    def result(self, function: str) -> Value:
        return exact.whole(len(self.hashes))


class Ends(NamedTuple):
    filled: int
    least: Value
    greatest: Value

    @classmethod
    def of(cls, value: Value, function: str) -> "Ends":
        own, restored = values.in_order(value)
        ends = own.min(), own.nan_max() if own.dtype.is_float() else own.max()
        return cls(own.count(), *(restored(pl.Series([end], dtype=own.dtype)) for end in ends))

    @classmethod
    def merged(cls, parts: Sequence["Ends"]) -> "Ends":
        return cls(
            sum(one.filled for one in parts),
            values.extreme(operator.lt, *(one.least for one in parts)),
            values.extreme(operator.gt, *(one.greatest for one in parts)),
        )

    def result(self, function: str) -> Value:
        return self.least if function == "min" else self.greatest


class Sums(NamedTuple):
    filled: int
    total: Fraction
    squares: Fraction  # kept only for a spread
    endless: float  # the sum of the infinities and NaNs
    is_float: bool

    @classmethod
    def of(cls, value: Value, function: str) -> "Sums":
        groups, near = list(_in_units(value)), values.as_floats([value])[0].drop_nulls()
        powers = (1,) if function in ("sum", "avg") else (1, 2)
        total, squares, *_ = [
            sum((_sum(units, power) * unit**power for units, unit in groups), Fraction())
            for power in powers
        ] + [Fraction()]
        endless = sum(_endless(value, near), 0.0)
        return cls(len(near), total, squares, endless, isinstance(value, pl.Series))

    @classmethod
    def merged(cls, parts: Sequence["Sums"]) -> "Sums":
        sums: Any = map(sum, list(zip(*parts, strict=True))[:-1])
        return cls._make([*sums, any(one.is_float for one in parts)])

    def result(self, function: str) -> Value:
        if function == "sum" and not self.is_float:
            found = Decimal(self.endless) if self.endless else exact.decimal_of(self.total)
            return Wide([found if self.filled else None])
        return pl.Series([self._float(function)], dtype=pl.Float64)

    def _float(self, function: str) -> float | None:
        freedom = self.filled - function.endswith("_samp")
        if freedom <= 0:
            return None
        if function in ("sum", "avg"):
            return self.endless or _nearest(self.total / (self.filled if function == "avg" else 1))
        if self.endless:
            return math.nan
        variance = _nearest((self.squares - self.total**2 / self.filled) / freedom)
        return math.sqrt(variance) if function.startswith("stddev") else variance


def _in_units(value: Value) -> Iterator[tuple[pl.Series | list[int], Fraction]]:
    """The finite numbers, in groups of whole counts of one unit."""
    if isinstance(value, pl.Series):
        parts, powers = np.frexp(value.filter(value.is_finite()).cast(pl.Float64).to_numpy())
        whole = pl.DataFrame({"units": np.ldexp(parts, _FLOAT_BITS).astype(np.int64), "p": powers})
        for (power,), own in whole.group_by("p"):
            yield own["units"], Fraction(2) ** (power - _FLOAT_BITS)
    elif isinstance(settled := exact.settled(value), Scaled):
        yield settled.units.drop_nulls(), Fraction(10) ** -settled.scale
    else:
        by_unit: dict[int, list[int]] = {}
        for one in settled.values:
            if one is not None and one.is_finite():
                count, parts_in_one = one.as_integer_ratio()
                by_unit.setdefault(parts_in_one, []).append(count)
        yield from ((counts, Fraction(1, parts)) for parts, counts in by_unit.items())


def _sum(units: pl.Series | list[int], power: int) -> int:
    if isinstance(units, pl.Series) and Scaled.of(units).largest ** power * len(units) < 2**127:
        wide = units.cast(pl.Int128)
        return int((wide * wide if power == 2 else wide).sum())
    return sum(one**power for one in units)


def _endless(value: Value, near: pl.Series) -> list[float]:
    if near.is_finite().all():
        return []
    if isinstance(value, pl.Series):
        return near.filter(~near.is_finite()).to_list()
    return [float(one) for one in exact.decimals(value) if one is not None and not one.is_finite()]


def _nearest(number: Fraction) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
