"""The ways in which a column's fitted numbers or dates were written, where they were text."""

import datetime as dt
import re
from collections.abc import Sequence
from itertools import product

from backcheck.table.parse.dates import order_votes, parse_date
from backcheck.table.parse.values import text_of
from backcheck.table.schema.columns import Column

_THOUSANDS = {mark: re.compile(rf"(?<=\d)([^\d{mark}])(?=\d{{3}}(?!\d))") for mark in ".,"}
_OF_ANY_NUMBER = re.compile(r"^-|(?<=\d)e[-+]?(?=\d)|[0-9]")
_LEADING_ZERO = re.compile(r"-?0\d")
_FRACTION = re.compile(r"(?<=:\d\d[.,])\d+")
_WORD = re.compile(r"[^\W\d]{2,}")
_NINES = str.maketrans("0123456789+", "9999999999-")
_CLOCKS = ("", " %H:%M:%S", "T%H:%M:%S", " %H:%M", "T%H:%M")
_START = dt.datetime(1970, 1, 1)


class NumberNotation:
    def __init__(self, column: Column, examples: Sequence[str]) -> None:
        self._decimal = column.decimal
        shapes = list(map(self.shape, examples))
        self._allowed = frozenset().union(*shapes)
        # A small number has no thousands, and a large one no leading zero.
        self._required = {mark for mark in self._allowed if len(mark) == 1}.intersection(*shapes)

    def shape(self, text: str) -> frozenset[str]:
        """What a number has besides its digits, its minus and the column's decimal mark.

        >>> sorted(NumberNotation(Column("price", "number"), []).shape("-$1,234.50"))
        ['$', 'thousands ,']
        """
        gaps = _THOUSANDS[self._decimal]
        rest = _OF_ANY_NUMBER.sub("", gaps.sub("", text).replace(self._decimal, "", 1))
        zero = ["leading zero"] if _LEADING_ZERO.match(text) else []
        return frozenset([*rest, *zero, *(f"thousands {gap}" for gap in gaps.findall(text))])

    def has(self, text: str) -> bool:
        return self._required <= self.shape(text) <= self._allowed

    def write(self, number: float) -> str | None:
        """None unless the column had plain numbers."""
        return None if self._required else (text_of(number) or "").replace(".", self._decimal)


class DateNotation:
    def __init__(self, column: Column, examples: Sequence[str]) -> None:
        self._day_first = column.day_first
        self._shapes = set(map(self.shape, examples))
        self._layout = next(filter(None, map(self._layout_of, examples)), None)

    def shape(self, text: str) -> str:
        """The same for every day and hour, and another for the other order of day and month.

        >>> shape = DateNotation(Column("placed", "date"), []).shape
        >>> shape("1/2/2026 9:30 PM"), shape("12/25/2026"), shape("25/12/2026")
        ('9/9/Y 9:9 word', '9/9/Y', '9/9/Y, reversed')
        """
        shape = _WORD.sub("word", _FRACTION.sub("9", text)).translate(_NINES)
        shape = shape.replace("9999", "Y").replace("99", "9")
        is_reversed = shape.startswith("9") and order_votes([text])[not self._day_first]
        return f"{shape}, reversed" if is_reversed else shape

    def has(self, text: str) -> bool:
        return self.shape(text) in self._shapes

    def write(self, seconds: float) -> str | None:
        """None unless the column had one of the usual layouts."""
        moment = moment_at(seconds)
        return moment.strftime(self._layout) if moment and self._layout else None

    def _layout_of(self, example: str) -> str | None:
        seconds = parse_date(example, self._day_first)
        if seconds is None or not (moment := moment_at(seconds)):
            return None
        order = "%d{0}%m{0}%Y" if self._day_first else "%m{0}%d{0}%Y"
        layouts = map("".join, product(["%Y-%m-%d", *map(order.format, "/.-")], _CLOCKS))
        return next((layout for layout in layouts if moment.strftime(layout) == example), None)


def moment_at(seconds: float) -> dt.datetime | None:
    try:
        return _START + dt.timedelta(seconds=seconds)
    except OverflowError:
        return None


def notation_of(column: Column, examples: Sequence[str]) -> NumberNotation | DateNotation:
    return (NumberNotation if column.kind == "number" else DateNotation)(column, examples)
