"""Two cells of a row that stand in each other's columns."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import names_direction
from backcheck.knowledge.quantities import names_coordinate
from backcheck.parts import Floats, Mask, Part, require
from backcheck.regularities.habits import habit_rows
from backcheck.regularities.texts import column_texts
from backcheck.table.schema.encoded import EncodedTable

_LEAST_ROWS = 30
_MOST_SWAPPED = 0.2
_TRIM, _SPARE = 0.02, 0.25  # the usual range, and how far past it a value may lie, in its widths
_MOST_LEVELS, _LEAST_COPIES, _FAR_COMMONER = 200, 5, 4
_KEEPING = 0.9  # of the rows have each cell in its own column
_FEW_HALVES = 2  # rows with one cell astray, for each that has both


class Side(NamedTuple):
    """What belongs in one of the columns."""

    column: str
    span: tuple[float, float] | None
    levels: tuple[str, ...]

    def holds(self, table: EncodedTable, column: str) -> Mask:
        if self.span:
            values = table.numbers_of([column])[:, 0]
            return (values >= self.span[0]) & (values <= self.span[1])
        own, levels = column_texts(table, column), set(self.levels)
        return np.array([text in levels for text in own.texts], np.bool_)[own.written.codes]


class Pair(NamedTuple):
    sides: tuple[Side, Side]
    kept: int
    swapped: int
    halves: int


class Swapped(Part, tag="swapped", frozen=True):
    """Two columns have no values in common, and in this row each has one of the other's.

        latitude is -97.74 and longitude is 30.27, which look swapped; 960 rows have such values
        the other way round

    Columns that stand side by side are compared, and coordinates.
    """

    pairs: tuple[Pair, ...]

    def __post_init__(self) -> None:
        require(all(one.kept > 0 <= min(one[2:]) for one in self.pairs), "a count is out of range")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        used = [c.name for c in table.columns if c.kind in ("number", "category")]
        coordinates = [column for column in used if names_coordinate(column)][:4]
        near = dict.fromkeys([*pairwise(used), *combinations(coordinates, 2)])
        pairs = tuple(filter(None, (_pair(table, *columns) for columns in near)))
        return cls(pairs) if pairs else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for pair in self.pairs:
            one, other = pair.sides
            if (is_astray := one.holds(table, other.column)).any():
                for row in np.flatnonzero(is_astray & other.holds(table, one.column)).tolist():
                    yield from _reports(table, pair, row)


def _reports(table: EncodedTable, pair: Pair, row: int) -> Iterator[Suspects]:
    columns = [side.column for side in pair.sides]
    texts = [table.written(row, column) for column in columns]
    cells = [f"{column} is {words.text(text)}" for column, text in zip(columns, texts, strict=True)]
    is_sure = all(map(names_coordinate, columns)) or (
        pair.halves <= _FEW_HALVES * pair.swapped and pair.swapped > 2
    )
    for column, meant in zip(columns, texts[::-1], strict=True):
        yield Suspects(
            [row],
            column,
            cause=f"{words.listed(sorted(columns))} are swapped",
            reason=f"{words.listed(cells)}, which look swapped; {pair.kept:,} rows have such "
            "values the other way round",
            is_notable=pair.halves <= _FEW_HALVES * pair.swapped,
            measures={
                "both_astray": agreeing(pair.swapped + 1, pair.swapped + pair.halves + 1, 2),
            },
            expected=meant,
            proposal=meant,
            alike=pair.swapped,
            names_cause=True,
        ).clear_if(is_sure)


def _pair(table: EncodedTable, first: str, second: str) -> Pair | None:
    if names_direction(first) and names_direction(second):
        return None
    numeric = (first in table.numbers) + (second in table.numbers)
    if numeric == 1 or not (sides := (_spans if numeric else _levels)(table, first, second)):
        return None
    one, other = sides
    astray = one.holds(table, second), other.holds(table, first)
    kept = int(np.sum(one.holds(table, first) & other.holds(table, second)))
    swapped, halves = int(np.sum(astray[0] & astray[1])), int(np.sum(astray[0] ^ astray[1]))
    if numeric and swapped >= habit_rows(len(table)):
        both = table.numbers_of([first, second])[astray[0] & astray[1]]
        if not np.ptp(both, axis=0).any():  # one pair of numbers, so often, is a level of its own
            return None
    # With none to see, only coordinates are watched, so that wide tables stay quick.
    is_watched = swapped or (names_coordinate(first) and names_coordinate(second))
    is_apart = kept >= max(
        _LEAST_ROWS, _KEEPING * (kept + halves), swapped / _MOST_SWAPPED - swapped
    )
    return Pair(sides, kept, swapped, halves) if is_watched and is_apart else None


def _spans(table: EncodedTable, first: str, second: str) -> tuple[Side, Side] | None:
    values = table.numbers_of([first, second])
    values = values[np.isfinite(values).all(axis=1)]
    is_rising = values[:, 0] < values[:, 1]
    values = values[is_rising == (2 * is_rising.sum() > len(values))]
    if len(values) < _LEAST_ROWS:
        return None
    one, other = map(_span, values.T)
    is_apart = one[1] < other[0] or other[1] < one[0]
    is_varied = one[0] < one[1] and other[0] < other[1]
    return (Side(first, one, ()), Side(second, other, ())) if is_apart and is_varied else None


def _span(values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, [_TRIM, 1 - _TRIM], method="nearest").tolist()
    return low - _SPARE * (high - low), high + _SPARE * (high - low)


def _levels(table: EncodedTable, first: str, second: str) -> tuple[Side, Side] | None:
    counts = [column_texts(table, column).counts for column in (first, second)]
    if max(map(len, counts)) > _MOST_LEVELS or counts[0].keys().isdisjoint(counts[1]):
        return None
    one, other = (
        tuple(t for t, n in own.items() if n >= max(_LEAST_COPIES, _FAR_COMMONER * rival.get(t, 0)))
        for own, rival in (counts, counts[::-1])
    )
    # Two columns of answers on one scale share their commonest ones.
    is_own = all(
        sum(map(own.__getitem__, levels)) >= _KEEPING * (1 - _MOST_SWAPPED) * sum(own.values())
        for own, levels in zip(counts, (one, other), strict=True)
    )
    return (Side(first, None, one), Side(second, None, other)) if is_own and one and other else None
