"""Quantities that a header names: the values that they can have, and their rival units."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from backcheck.parts import Floats
from backcheck.table.names import header_words

Value = TypeVar("Value", float, Floats)


class Range(NamedTuple):
    called: str
    low: float
    high: float
    is_strict: bool = True  # or else a header of this name may mean something else


class Conversion(NamedTuple):
    """From the column's unit to the other."""

    other: str
    usual: str
    factor: float
    offset: float = 0.0

    def undone(self, value: Value) -> Value:
        return (value - self.offset) / self.factor

    @property
    def reversed(self) -> "Conversion":
        return Conversion(self.usual, self.other, 1 / self.factor, -self.offset / self.factor)


LATITUDE, LONGITUDE = Range("a latitude", -90, 90), Range("a longitude", -180, 360)
PERCENTAGE = Range("a percentage", 0, 100, is_strict=False)

_BY_ANY_WORD = {
    **dict.fromkeys(["lat", "latitude", "latitud"], LATITUDE),
    **dict.fromkeys(["lon", "lng", "longitude", "longitud"], LONGITUDE),
    **dict.fromkeys(["percent", "percentage", "pct"], PERCENTAGE),
    "probability": Range("a probability", 0, 1),
}
_BY_WHOLE_NAME = {
    "long": LONGITUDE,
    "month": Range("a month", 1, 12, is_strict=False),
    "hour": Range("an hour", 0, 24, is_strict=False),
    "age": Range("an age", 0, 125, is_strict=False),
    "ph": Range("a pH", 0, 14),
}
_OF_A_DIFFERENCE = {
    "change",
    "diff",
    "difference",
    "delta",
    "growth",
    "error",
    "margin",
    "increase",
}
_DEGREES = [Conversion("°F", "°C", 1.8, 32), Conversion("kelvin", "°C", 1, 273.15)]
_WEIGHTS = [Conversion("pounds", "kilograms", 2.20462)]
_LENGTHS = [Conversion("centimetres", "inches", 2.54), Conversion("feet", "metres", 1 / 0.3048)]
_CONVERSIONS = {
    **dict.fromkeys(["temp", "temperature", "tmax", "tmin", "celsius", "fahrenheit"], _DEGREES),
    **dict.fromkeys(["weight", "mass", "kg", "lb", "lbs"], _WEIGHTS),
    **dict.fromkeys(["height", "length", "width", "depth", "cm", "inches"], _LENGTHS),
}


def range_of(name: str) -> Range | None:
    """
    >>> [(own := range_of(name)) and own.called for name in ["startLat", "Use (%)", "pct_change"]]
    ['a latitude', 'a percentage', None]
    """
    words = header_words(name) + ["percent"] * ("%" in name)
    if not _OF_A_DIFFERENCE.isdisjoint(words):
        return None
    known = (_BY_ANY_WORD[word] for word in words if word in _BY_ANY_WORD)
    return next(known, _BY_WHOLE_NAME.get("".join(words)))


def is_as_named(name: str, values: Floats, names: Iterable[str]) -> bool:
    """Short words mean other things too: lat a latency, and PH a country."""
    own, words = range_of(name), set(header_words(name))
    if own in (LATITUDE, LONGITUDE) and words.isdisjoint(["latitude", "longitude"]):
        return {LATITUDE, LONGITUDE} <= set(map(range_of, names))
    return words != {"ph"} or bool(np.any(values % 1))


def names_coordinate(name: str) -> bool:
    return range_of(name) in (LATITUDE, LONGITUDE)


def conversions_of(name: str) -> list[Conversion]:
    known = next((_CONVERSIONS[word] for word in header_words(name) if word in _CONVERSIONS), [])
    return [*known, *(one.reversed for one in known)]


def names_unit(name: str) -> bool:
    return not {"unit", "units", "uom", "scale"}.isdisjoint(header_words(name))
