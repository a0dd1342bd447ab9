"""Numbers that are never rounded, each held in the quickest form that is exact for it.

polars' own decimals will not do: they round a product, and end at 38 digits.
"""

import decimal
import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from backcheck.parts import lazy
from backcheck.table.parse.numbers import parse_numbers
from backcheck.table.text import in_ascii

FAITHFUL = 15  # digits; no two numbers that have so few share a float
_WIDEST = 38  # digits that 128 bits hold
_PROBED = 200  # cells, which nearly always show how many places a column has
# Enough for the sum of the largest float and the smallest. No operation raises.
_CONTEXT = decimal.Context(prec=2000, traps=[])

Rounding = Literal["ROUND_HALF_UP", "ROUND_FLOOR", "ROUND_CEILING", "ROUND_DOWN"]


class Scaled(NamedTuple):
    """Whole numbers of a unit, 10**-scale."""

    units: pl.Series
    scale: int
    largest: int  # no count of units is further from zero

    @classmethod
    def of(cls, units: pl.Series, scale: int = 0) -> "Scaled":
        ends: list = [units.min() or 0, units.max() or 0]
        return cls(units, scale, max(map(abs, ends)))


class Wide(NamedTuple):
    """Python's decimals, which are slow: for infinities, and numbers past 38 digits."""

    values: list[Decimal | None]


@dataclass(frozen=True)
class Written:
    """Numbers from text. Their nearest floats settle most comparisons, with no more parsing."""

    near: pl.Series
    texts: pl.Series | None = None  # not needed if every number is short enough for its float
    decimal: str = "."

    @classmethod
    def of(cls, near: pl.Series, texts: pl.Series, decimal: str = ".") -> "Written":
        is_long = (texts.str.len_bytes() > FAITHFUL).any()
        return cls(near, texts if is_long else None, decimal)

    @classmethod
    def plain(cls, texts: pl.Series) -> "Written":
        return cls.of(parse_numbers(texts), texts)

    def long_texts(self) -> pl.Series:
        """The long numbers, with no separator or currency. The others are null."""
        assert self.texts is not None
        is_long = (self.texts.str.len_bytes() > FAITHFUL) & self.near.is_finite() & (self.near != 0)
        texts = self.texts.set(~is_long.fill_null(False), None)
        is_dressed = parse_numbers(texts, self.decimal).is_null() & texts.is_not_null()
        plain = texts.str.replace(",", ".", literal=True) if self.decimal == "," else texts
        if is_dressed.any():
            rows = (is_dressed & (texts.str.count_matches(r"\d") > FAITHFUL)).arg_true()
            own = map(_undressed, texts.gather(rows), self.near.gather(rows))
            plain = plain.set(is_dressed, None).scatter(rows, pl.Series(own, dtype=pl.String))
        return plain

    @lazy
    def exact(self) -> Scaled | Wide:
        if self.texts is None:
            if found := _from_floats(self.near):
                return found
            texts = self.near.cast(pl.String)
        else:
            texts = self.texts.set(self.near.is_null(), None)
            if self.decimal == "." and (found := _from_texts(texts)):
                return found
            texts = self.long_texts()
            rows = (texts.is_null() & self.near.is_not_null()).arg_true()
            texts.scatter(rows, self.near.gather(rows).cast(pl.String))
        return _from_texts(texts) or Wide(
            [Decimal(one) if one else None for one in texts.to_list()]
        )


Exact = Scaled | Wide | Written


def _undressed(text: str, near: float) -> str:
    """The text has the digits, and the float says where the point and the sign go.

    >>> _undressed("($12,345,678,901,234,567.89)", -1.2345678901234568e16)
    '-1234567890123456789e-2'
    """
    digits = int(re.sub(r"[eE][+-]?[0-9]+|[^0-9]", "", in_ascii(text)))
    power = round(math.log10(abs(near)) - math.log10(digits))
    return f"{'-' * (near < 0)}{digits}e{power}"


def _from_floats(near: pl.Series) -> Scaled | None:
    values = (near.fill_null(0) if near.has_nulls() else near).to_numpy()
    largest, first = float(max(values.max(initial=0), -values.min(initial=0))), values[:_PROBED]
    for scale in range(FAITHFUL + 1):
        unit = 10.0**scale
        if largest * unit >= 10**FAITHFUL:
            break
        if np.array_equal(np.rint(first * unit) / unit, first):
            units = np.rint(values * unit)
            if np.array_equal(units / unit, values):
                own = pl.Series(units.astype(np.int64))
                own = own.set(near.is_null(), None) if near.has_nulls() else own
                return Scaled(own, scale, round(largest * unit))
    return None


def _from_texts(texts: pl.Series) -> Scaled | None:
    """If all are plain numbers, and 38 digits hold them."""
    digits, powers = texts, pl.Series([0])
    if texts.str.contains_any(["e", "E"]).any():
        digits, powers = texts.str.to_lowercase().str.split_exact("e", 1).struct.unnest()
        powers = powers.cast(pl.Int64, strict=False).fill_null(0)
    places = digits.str.len_bytes() - digits.str.find(".", literal=True) - 1
    scale = int((places.cast(pl.Int64).fill_null(0) - powers).to_numpy().max(initial=0))
    if scale <= _WIDEST:
        units = texts.cast(pl.Decimal(_WIDEST, scale), strict=False).to_physical()
        if units.null_count() == texts.null_count():
            return Scaled.of(units, scale)
    return None


def settled(value: Exact) -> Scaled | Wide:
    return value.exact if isinstance(value, Written) else value


def _held(units: pl.Series, largest: int) -> pl.Series:
    return units.cast(pl.Int64 if largest < 2**63 else pl.Int128)


def _single(number: int, largest: int) -> pl.Series:
    return pl.Series([number], dtype=pl.Int64 if largest < 2**63 else pl.Int128)


def _aligned(values: Sequence[Exact]) -> tuple[list[pl.Series], int, int] | None:
    """In one unit and a type that holds their sum, which is given too. None if no type does."""
    scaled = [one for one in map(settled, values) if isinstance(one, Scaled)]
    if len(scaled) < len(values):
        return None
    scale = max(one.scale for one in scaled)
    largest = sum(max(one.largest, 1) * 10 ** (scale - one.scale) for one in scaled)
    if largest >= 10**_WIDEST:
        return None
    units = [
        _held(one.units, largest) * _single(10 ** (scale - one.scale), largest)
        if one.scale < scale
        else _held(one.units, largest)
        for one in scaled
    ]
    return units, scale, largest


def decimals(value: Exact) -> list[Decimal | None]:
    if isinstance(own := settled(value), Wide):
        return own.values
    units, power, scaled = own.units.to_list(), Decimal(-own.scale), _CONTEXT.scaleb
    return [None if one is None else scaled(one, power) for one in units]


def decimal_of(number: Fraction) -> Decimal:
    return _CONTEXT.divide(number.numerator, number.denominator)


def _each(function: Callable[..., Decimal], *values: Exact) -> Wide:
    """Of one value or two."""
    columns = list(map(decimals, values))
    rows = max(map(len, columns))
    full = (own * rows if len(own) == 1 else own for own in columns)
    pairs = zip(*full, strict=True)
    return Wide([None if row[0] is None or row[-1] is None else function(*row) for row in pairs])


def floats(value: Exact) -> pl.Series:
    """The nearest."""
    if isinstance(value, Written):
        return value.near
    if isinstance(value, Scaled) and not value.scale:
        return value.units.cast(pl.Float64)
    if isinstance(value, Scaled) and value.largest < 2**53 and value.scale <= 22:
        # Both are whole floats. polars would multiply by the reciprocal, and so round twice.
        units = value.units.cast(pl.Float64).to_numpy()
        return pl.Series(units / 10.0**value.scale, nan_to_null=True)
    if isinstance(value, Scaled):
        return (value.units.cast(pl.String) + f"e-{value.scale}").cast(pl.Float64)
    return pl.Series([one if one is None else float(one) for one in value.values], dtype=pl.Float64)


def together(values: Sequence[Exact]) -> tuple[list[pl.Series], Callable[[pl.Series], Exact]]:
    """Columns of one type that are ordered as these are, and what makes a choice of them exact."""
    if all(map(_is_short, values)):
        return list(map(floats, values)), Written
    if aligned := _aligned(values):
        units, scale, largest = aligned
        return units, lambda chosen: Scaled(chosen, scale, largest)
    columns = list(map(decimals, values))
    distinct = {one for column in columns for one in column if one is not None}
    ascending = sorted(one for one in distinct if not one.is_nan())
    ranks = {one: rank for rank, one in enumerate(ascending)}
    ascending.append(Decimal("nan"))  # above all others, as among floats
    ranked = [
        pl.Series([c if c is None else ranks.get(c, len(ranks)) for c in own], dtype=pl.Int64)
        for own in columns
    ]
    return ranked, lambda chosen: Wide([at if at is None else ascending[at] for at in chosen])


def compared(compare: Callable[..., pl.Series], left: Exact, right: Exact) -> pl.Series:
    are_written = isinstance(left, Written) and isinstance(right, Written)
    if not are_written and (aligned := _aligned([left, right])):
        return compare(*aligned[0])
    # Rounding keeps the order, so only numbers that share a float need a closer look.
    near = floats(left), floats(right)
    found = compare(*near)
    if not (_is_short(left) and _is_short(right)) and len(ties := (near[0] == near[1]).arg_true()):
        found.scatter(ties, compare(*together([taken(left, ties), taken(right, ties)])[0]))
    return found


def _is_short(value: Exact) -> bool:
    return isinstance(value, Written) and value.texts is None


def taken(value: Exact, rows: pl.Series) -> Exact:
    """A single cell stands for any rows."""
    if isinstance(value, Wide):
        return Wide([value.values[row] for row in rows]) if value.values[1:2] else value
    if isinstance(value, Scaled):
        return value._replace(units=value.units.gather(rows)) if len(value.units) > 1 else value
    if len(value.near) == 1:
        return value
    near = value.near.gather(rows)
    return (
        Written(near) if value.texts is None else Written.of(near, value.texts[rows], value.decimal)
    )


def add(left: Exact, right: Exact) -> Exact:
    if aligned := _aligned([left, right]):
        return Scaled(operator.add(*aligned[0]), *aligned[1:])
    return _each(_CONTEXT.add, left, right)


def subtract(left: Exact, right: Exact) -> Exact:
    if aligned := _aligned([left, right]):
        return Scaled(operator.sub(*aligned[0]), *aligned[1:])
    return _each(_CONTEXT.subtract, left, right)


def multiply(left: Exact, right: Exact) -> Exact:
    one, other = settled(left), settled(right)
    if isinstance(one, Scaled) and isinstance(other, Scaled):
        largest = max(one.largest, 1) * max(other.largest, 1)
        if largest < 10**_WIDEST:
            units = _held(one.units, largest) * _held(other.units, largest)
            return Scaled(units, one.scale + other.scale, largest)
    return _each(_CONTEXT.multiply, left, right)


def remainder(left: Exact, right: Exact) -> Exact:
    """With the sign of `left`."""
    if aligned := _aligned([left, right]):
        units, divisor = aligned[0]
        return Scaled(units.abs() % divisor.abs() * units.sign(), *aligned[1:])
    return _each(_CONTEXT.remainder, left, right)


def absolute(value: Exact) -> Exact:
    if aligned := _aligned([value]):
        return Scaled(aligned[0][0].abs(), *aligned[1:])
    return _each(_CONTEXT.abs, value)


def rounded(value: Exact, places: int, rounding: Rounding, divisor: int = 1) -> Exact:
    """`value / divisor`, to so many decimal places."""
    if isinstance(own := settled(value), Scaled):
        if places >= own.scale and divisor == 1:
            return own
        up, down = 10 ** max(places - own.scale, 0), divisor * 10 ** max(own.scale - places, 0)
        step = 10 ** max(-places, 0)
        if (bound := (max(own.largest, 1) * up + down) * step) < 10**_WIDEST:
            units = _held(own.units, bound) * _single(up, bound)
            lead = {"ROUND_HALF_UP": down // 2, "ROUND_CEILING": down - 1}.get(rounding, 0)
            if rounding in ("ROUND_FLOOR", "ROUND_CEILING"):
                steps = (units + _single(lead, bound)) // _single(down, bound)
            else:
                steps = (units.abs() + _single(lead, bound)) // _single(down, bound) * units.sign()
            largest = (own.largest * up // down + 1) * step
            return Scaled(steps * _single(step, bound), max(places, 0), largest)
    unit = _CONTEXT.scaleb(1, -places)

    def one(number: Decimal) -> Decimal:
        number = _CONTEXT.divide(number, divisor)
        return number.quantize(unit, rounding, _CONTEXT) if number.is_finite() else number

    return _each(one, value)


def whole(number: int) -> Scaled:
    return Scaled(_single(number, abs(number)), 0, abs(number))


def texts(value: Exact) -> pl.Series:
    """With no zeros at the end of a fraction."""
    if isinstance(own := settled(value), Scaled) and not own.scale:
        return own.units.cast(pl.String)
    found = (one if one is None else f"{_CONTEXT.normalize(one):f}" for one in decimals(own))
    return pl.Series(found, dtype=pl.String)
