"""JSON's numbers are decimals of any length. Those that no float holds keep their digits."""

import json
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import polars as pl

_MAY_BE_LONG = "[0-9.]{17,}"  # a float holds any 15 digits


class _Digits(float):
    """A number that its float spells otherwise."""

    text: str

    @property
    def is_printed_float(self) -> bool:
        """Some writers give every float 17 digits, as in 0.10000000000000001."""
        return Decimal(f"{self:.17g}") == Decimal(self.text)


def _number(text: str) -> float:
    number = float(text)
    if len(text) <= 16 or not 0 < abs(number) < 1e308 or Decimal(repr(number)) == Decimal(text):
        return number
    long = _Digits(number)
    long.text = text
    return long


_QUICK, _CAREFUL = json.JSONDecoder(), json.JSONDecoder(parse_float=_number)


def decoders_for(texts: Sequence[str]) -> list[json.JSONDecoder]:
    """One for each text. The careful one is slow, so it gets only those that may need it."""
    runs = pl.Series(texts, dtype=pl.String).str.extract_all(_MAY_BE_LONG)
    again = pl.element().cast(pl.Float64, strict=False).cast(pl.String)
    are_long = runs.list.eval(again != pl.element()).list.any()
    return [_CAREFUL if is_long else _QUICK for is_long in are_long.to_list()]


def with_every_digit(values: list[Any]) -> list[Any]:
    """A column's values, the long numbers as text if floats would change any."""
    long = [value for value in values if type(value) is _Digits]
    as_held: Any = float if all(one.is_printed_float for one in long) else lambda one: one.text
    return [as_held(one) if type(one) is _Digits else one for one in values] if long else values
