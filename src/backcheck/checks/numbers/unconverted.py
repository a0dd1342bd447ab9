"""A group of numbers in a rival unit, or that lost their minus."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import ODD_AT_MOST, Suspects
from backcheck.knowledge.quantities import Conversion, conversions_of, names_coordinate, names_unit
from backcheck.parts import Floats, Ints, Mask, Part, require
from backcheck.regularities.groups import is_set_apart
from backcheck.regularities.placeholders import CANDIDATES
from backcheck.table.schema.encoded import EncodedTable

_SIGN = Conversion("", "", -1.0)
_LEAST_ROWS, _LEAST_VALUES = 30, 8
_MOST_SHARE = 0.3  # with more, nothing says which of the two groups is the right one
_TRIM, _SPARE = 0.02, 0.25  # the usual range, and how far past it a mended value may lie
# In widths of that range. The southern hemisphere mirrors the northern, so a sign needs more.
_LEAST_GAP, _WIDE_GAP, _MIRRORED_GAP = 0.5, 1.5, 3.0
_OFF_THE_LINE = 2.0  # degrees; nearer places may well lie across the equator or the meridian
_RETURNING = 0.8  # of the values that lie so far out come back once they are mended
_LEAST_GROUP = 3  # different values; a lone one fits some conversion by chance


class Group(NamedTuple):
    column: str
    conversion: Conversion
    low: float  # of the other values
    high: float
    others: int
    cells: int
    values: int  # different ones
    is_sure: bool

    def holds(self, values: Floats) -> Mask:
        spare, mended = _SPARE * (self.high - self.low), self.conversion.undone(values)
        is_back = (mended >= self.low - spare) & (mended <= self.high + spare)
        return is_back & (_distance(values, self.low, self.high) >= _LEAST_GAP)


class Unconverted(Part, tag="unconverted", frozen=True):
    """Some numbers stand apart, and would fit in with a minus, or out of °F, pounds or inches.

        temp_c is 98.6, which would fit as 37; it looks as if it is in °F among °C

    Units are tried where the header names a temperature, a weight or a length.
    """

    groups: tuple[Group, ...]

    def __post_init__(self) -> None:
        for one in self.groups:
            require(one.conversion.factor and one.low < one.high, "a bad range")
            require(one.values > 0, "a count is out of range")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        has_units = any(names_unit(column.name) for column in table.columns)
        groups = []
        for column, at in table.numbers.items():
            values = table.tally(at)[0]
            conversions = [] if has_units else conversions_of(column)
            # Negative values among positive amounts are for the check of scale.
            if len(values) >= _LEAST_VALUES and values[0] < 0 < values[-1]:
                conversions += [_SIGN] * bool(np.median(values) < 0 or names_coordinate(column))
            found = filter(None, (_group(table, column, one) for one in conversions))
            groups += sorted(found, key=lambda one: -one.cells)[:1]
        return cls(tuple(groups)) if groups else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for group in self.groups:
            if (at := table.numbers.get(group.column)) is not None:
                for value, rows in table.by_value(at, group.holds(table.values[:, at])):
                    yield _report(group, value, rows)


def _report(group: Group, value: float, rows: Ints) -> Suspects:
    column, conversion = group.column, group.conversion
    is_sign = conversion == _SIGN
    fault = f"is in {conversion.other} among {conversion.usual}"
    if is_sign:
        fault = "has lost its minus" if value > 0 else "has a minus too many"
    mended = words.number(-value if is_sign else words.rounded(conversion.undone(value), 4))
    return Suspects(
        rows,
        column,
        cause=f"{column} {fault}",
        reason=f"{column} is {words.number(value)}, which would fit as {mended}; it looks as if it "
        f"{fault}, since {group.others:,} values are "
        f"{words.span(*words.widened(group.low, group.high))}",
        expected=mended,
        proposal=mended,
        peers=group.others,
        matches=group.others,
        low=group.low,
        high=group.high,
        alike=group.cells,
        is_notable=is_sign or group.values >= _LEAST_GROUP,
        names_cause=True,
        ceiling=1.0 if group.is_sure else ODD_AT_MOST,
    ).clear_if(group.is_sure)


def _distance(values: Floats, low: float, high: float) -> Floats:
    with np.errstate(over="ignore"):
        return np.maximum(low - values, values - high) / (high - low)


def _group(table: EncodedTable, column: str, conversion: Conversion) -> Group | None:
    cells = table.values[:, table.numbers[column]]
    values = cells[np.isfinite(cells) & ~np.isin(cells, CANDIDATES)]
    if len(values) < _LEAST_ROWS:
        return None
    middle = np.median(values)
    is_usual = np.abs(values - middle) <= np.abs(conversion.undone(values) - middle)
    usual, apart = values[is_usual], values[~is_usual]
    if not 0 < len(apart) <= _MOST_SHARE * len(values) or len(np.unique(usual)) < _LEAST_VALUES:
        return None
    low, high = np.quantile(usual, [_TRIM, 1 - _TRIM], method="nearest").tolist()
    if low == high:
        return None
    others = int(np.sum((usual >= low) & (usual <= high)))
    group = Group(column, conversion, low, high, others, 0, 0, False)
    own = apart[group.holds(apart)]
    if len(own) < _RETURNING * len(apart):
        return None
    gap, rows, count = _distance(own, low, high).min(), group.holds(cells), len(np.unique(own))
    if conversion == _SIGN:
        is_sure = names_coordinate(column)
        is_mirrored = gap >= _MIRRORED_GAP and np.abs(own).min() >= _OFF_THE_LINE
        if is_sure and not (is_mirrored and _is_in_place(table, column, rows)):
            return None
    elif count < _LEAST_GROUP and not conversion.offset:
        return None
    else:
        # A weight that is twice the others may be true, and so may the heat of another place.
        is_sure = bool(conversion.offset and gap >= _WIDE_GAP and count >= _LEAST_GROUP)
        is_sure &= not is_set_apart(table, table.numbers[column], rows, by_size=False)
    return group._replace(cells=len(own), values=count, is_sure=is_sure)


def _is_in_place(table: EncodedTable, column: str, rows: Mask) -> bool:
    """Or else the rows may truly lie across the world."""
    for other in table.numbers:
        if other != column and names_coordinate(other):
            values = table.values[:, table.numbers[other]]
            usual = values[~rows & np.isfinite(values)]
            if (
                len(usual)
                and np.ptp(usual)
                and _distance(values[rows], usual.min(), usual.max()).max() <= _SPARE
            ):
                return True
    return False
