"""A table as models and checks see it: a number and a state for each cell, beside its text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from backcheck.parts import Floats, Ints, Mask, lazy
from backcheck.table.distinct import Distinct, Factored
from backcheck.table.parse.typed import values_of
from backcheck.table.parse.values import text_of, texts_of
from backcheck.table.schema.columns import Column, Feature
from backcheck.table.threads import has_threads

BLANK_CODE = 0
NEW_CODE = -1

_FEW_ROWS = 16  # up to here, reading cell by cell beats the fixed cost of each polars call
_LISTED_ROWS = 2000  # and up to here, a dict finds the different texts sooner than polars does
_ONE_CODE = np.zeros(1, np.int64)


class State(IntEnum):
    PLAIN = 0
    BLANK = 1
    STRAY = 2  # text that is not the number or date its column holds
    NEW = 3  # a level that the fitted rows do not have
    VARIANT = 4  # a level that differs from a far commoner one only by case or spaces


class Bounds(NamedTuple):
    columns: list[str]
    low: Floats
    high: Floats

    @classmethod
    def of(cls, ranges: Mapping[str, Sequence[float]]) -> "Bounds":
        return cls(list(ranges), *np.array(list(ranges.values())).reshape(-1, 2).T.copy())


@dataclass(frozen=True)
class EncodedTable:
    """Rows by features, the features sorted by column name so that column order cannot matter.

    A number that is blank or stray is NaN, and infinities are kept. A new level is `NEW_CODE`.
    The arrays may lie in memory by row or by column.
    """

    columns: Sequence[Column]
    features: tuple[Feature, ...]
    fitted_rows: int  # in the whole table that the schema was learned from
    values: Floats
    states: NDArray[np.uint8]
    given: Callable[[str], Any]  # a column's cells as they came, or None if the table lacks it
    positions: np.ndarray | None = None  # of these rows among the given ones, unless they are all
    factored: Callable[[str], Factored | None] = lambda _: None  # a given column, if it is text

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> "EncodedTable":
        """The rows at these positions."""
        positions = rows if self.positions is None else self.positions[rows]
        return replace(
            self, values=self.values[rows], states=self.states[rows], positions=positions
        )

    @lazy
    def features_of(self) -> dict[str, list[int]]:
        """By column, the positions of its features. One that was set aside has none."""
        found: dict[str, list[int]] = {column.name: [] for column in self.columns}
        for index, feature in enumerate(self.features):
            found[feature.column].append(index)
        return found

    def written(self, row: int, column: str) -> str | None:
        cells, at = self.given(column), row if self.positions is None else self.positions[row]
        if isinstance(cells, pl.Series):
            return text_of(values_of(cells.slice(int(at), 1))[0])
        return None if cells is None else text_of(cells[int(at)])

    def is_text(self, column: str) -> bool:
        """Whether the cells came as text, and not as numbers or dates."""
        cells = self.given(column)
        if isinstance(cells, pl.Series):
            return cells.dtype in (pl.String, pl.Categorical, pl.Enum)
        return cells is not None and isinstance(cells[0], str)

    def distinct(self, column: str) -> Distinct:
        if (found := self.shared.get((Distinct, column))) is None:
            found = self.shared[Distinct, column] = self._find_distinct(column)
        return found

    def texts(self, column: str) -> Factored:
        """For polars to search. The column must be a series."""
        if self.positions is None and (found := self.factored(column)):
            return found
        cells = self.given(column)
        return Factored(texts_of(cells if self.positions is None else cells.gather(self.positions)))

    def by_text(self, column: str, rows: Ints) -> Iterator[tuple[str, Ints]]:
        """These rows, grouped by what their cell says."""
        if len(rows):
            found = self.take(rows).distinct(column)
            groups = found.rows_of(range(found.size))
            yield from zip(found.texts, (rows[group] for group in groups), strict=True)

    def by_value(self, at: int, wanted: Mask) -> Iterator[tuple[float, Ints]]:
        """The wanted rows, grouped by their value of this feature."""
        if wanted.any():
            rows = np.flatnonzero(wanted)
            rows = rows[np.argsort(self.values[rows, at], kind="stable")]
            values, firsts = np.unique(self.values[rows, at], return_index=True)
            yield from zip(values.tolist(), np.split(rows, firsts[1:]), strict=True)

    @lazy
    def numbers(self) -> dict[str, int]:
        """The columns of numbers, and the position of each one's feature."""
        return {f.column: at for at, f in enumerate(self.features) if f.role == "number"}

    def numbers_of(self, columns: Sequence[str]) -> Floats:
        """Rows by these columns. One that does not hold numbers is all NaN."""
        places = [self.numbers.get(column, -1) for column in columns]
        values = self.values[:, places]
        if -1 in places:
            values[:, np.array(places) < 0] = np.nan
        return values

    def outside(self, bounds: Bounds) -> Iterator[tuple[str, int, Mask]]:
        """Each column of numbers that has values out of bounds: its feature, and those rows."""
        values = self.numbers_of(bounds.columns)
        beyond = (values < bounds.low) | (values > bounds.high)
        for place in marked_columns(beyond):
            yield bounds.columns[place], self.numbers[bounds.columns[place]], beyond[:, place]

    def tally(self, at: int) -> tuple[Floats, Ints]:
        """A feature's different finite values in order, and their counts."""
        if at not in self.shared:
            values = self.values[:, at]
            self.shared[at] = np.unique(values[np.isfinite(values)], return_counts=True)
        return self.shared[at]

    @lazy
    def shared(self) -> dict[Any, Any]:
        """What has been worked out of these rows, so that no two checks do it twice."""
        return {}

    def _find_distinct(self, column: str) -> Distinct:
        cells = self.given(column)
        if type(cells) is list and len(cells) == len(self.values) == 1:  # a row that is served
            return Distinct([text_of(cells[0]) or ""], _ONE_CODE)
        if isinstance(cells, pl.Series) and suits_polars(len(self)):
            if len(self) > _LISTED_ROWS:
                return Distinct.of(self.texts(column))
            texts = self.texts(column).column().to_list()
        else:
            texts = [self.written(row, column) for row in range(len(self))]
        seen: dict[str, int] = {}
        codes = [seen.setdefault(text or "", len(seen)) for text in texts]
        return Distinct(list(seen), np.array(codes, np.int64))


def marked_columns(marks: Mask) -> list[int]:
    """Those with a mark in any row. Most often there is none, which is quicker to tell."""
    return np.flatnonzero(marks.any(axis=0)).tolist() if np.count_nonzero(marks) else []


def suits_polars(rows: int) -> bool:
    return rows > _FEW_ROWS and has_threads()
