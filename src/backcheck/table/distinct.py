"""A column as its different cells, so that work on a cell is done once for all that hold it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.parts import Ints, lazy
from backcheck.table.names import workable
from backcheck.table.strings import Strings

MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it loses nothing
MANY_ROWS = 10_000  # from here, finding the different cells saves more than it costs
_PROBED_ROWS, _HARDLY_REPEATS = 4096, 0.98  # which leaves out columns of over 100,000 values


class Factored(NamedTuple):
    """With no `codes`, there is a cell for each row."""

    cells: pl.Series
    codes: np.ndarray | None = None  # for each row, its place among `cells`

    @classmethod
    def of(cls, texts: pl.Series) -> "Factored":
        """In order of first appearance.

        >>> cells, codes = Factored.of(pl.Series(["b", None, "b", "a"]))
        >>> cells.to_list(), codes.tolist()
        (['b', None, 'a'], [0, 1, 0, 2])
        """
        # By hashes of 64 bits, which takes a fifth of the time of `unique` and a cast to an Enum.
        firsts, codes = firsts_and_codes(texts.hash().to_numpy())
        return cls(texts.gather(firsts), codes)

    @property
    def counts(self) -> Ints:
        if self.codes is None:
            return np.ones(len(self.cells), np.int64)
        return np.bincount(self.codes, minlength=len(self.cells))

    def column(self) -> pl.Series:
        return self.cells if self.codes is None else self.cells.gather(self.codes)

    def by_row(self, by_cell: np.ndarray) -> np.ndarray:
        return by_cell if self.codes is None else by_cell.take(self.codes)

    def by_cell(self, by_row: np.ndarray) -> np.ndarray:
        """Of something that follows from the cell."""
        if self.codes is None:
            return by_row
        found = np.empty(len(self.cells), by_row.dtype)
        found[self.codes] = by_row
        return found

    def rows_where(self, is_wanted: pl.Series) -> Ints:
        if not is_wanted.any():
            return np.empty(0, np.int64)
        return np.flatnonzero(self.by_row(is_wanted.fill_null(False).to_numpy()))


class FactoredColumns:
    """A frame and its factored columns, either made from the other when it is first asked for.

    Only long columns of text that repeats are factored.
    """

    def __init__(self, given: pl.DataFrame | dict[str, Factored]) -> None:
        self._known = given if isinstance(given, dict) else {}
        if isinstance(given, dict):
            cells, codes = next(iter(given.values()))
            self.names, self.rows = list(given), len(cells if codes is None else codes)
        else:
            vars(self)["frame"] = given
            self.names, self.rows = given.columns, len(given)

    @lazy
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame({name: own.column() for name, own in self._known.items()})

    def __getitem__(self, name: str) -> Factored:
        if (found := self._known.get(name)) is None:
            cells = workable(self.frame.get_column(name))
            found = self._known[name] = Factored.of(cells) if _repeats(cells) else Factored(cells)
        return found

    def take(self, rows: Ints) -> pl.DataFrame:
        if "frame" in vars(self):
            return self.frame[rows]
        own = self._known.items()
        return pl.DataFrame(
            {n: cells[rows if codes is None else codes[rows]] for n, (cells, codes) in own}
        )

    def only(self, names: Iterable[str]) -> pl.DataFrame:
        if "frame" in vars(self):
            return pl.DataFrame({name: self.frame.get_column(name) for name in names})
        return pl.DataFrame({name: self._known[name].column() for name in names})


class Distinct(Strings):
    """A column's different texts, in order of first appearance. An empty cell is empty text."""

    def __init__(self, texts: list[str] | pl.Series, codes: Ints) -> None:
        super().__init__(texts)
        self.codes = codes  # for each row, its place among the texts

    @classmethod
    def of(cls, texts: Factored) -> "Distinct":
        cells = texts.cells.fill_null("")
        if texts.codes is not None and (cells == "").sum() <= 1:
            return cls(cells, texts.codes.astype(np.int64, copy=False))
        merged = Factored.of(cells)
        assert merged.codes is not None
        return cls(merged.cells, texts.by_row(merged.codes))

    @lazy
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=self.size)

    def rows_of(self, places: Iterable[int]) -> Iterator[Ints]:
        """The rows that hold each of these texts."""
        wanted = np.fromiter(places, np.int64)
        at, rows = matches(wanted, self.codes, self.size)
        ends = at.searchsorted(np.arange(len(wanted) + 1)).tolist()
        return (rows[start:end] for start, end in pairwise(ends))


def matches(wanted: Ints, codes: Ints, size: int) -> tuple[Ints, Ints]:
    """The places in each of the two at which they are equal, in order. Both are below `size`.

    >>> [own.tolist() for own in matches(np.array([2, 0, 2]), np.array([0, 2, 1, 2]), 3)]
    [[0, 0, 1, 2, 2], [1, 3, 0, 1, 3]]
    """
    is_wanted = np.zeros(size, np.bool_)
    is_wanted[wanted] = True
    places = np.flatnonzero(is_wanted[codes])
    counts = np.bincount(codes[places], minlength=size)
    places = np.sort(codes[places] << 32 | places) & (2**32 - 1)
    sizes, starts = counts[wanted], (np.cumsum(counts) - counts)[wanted]
    at = np.repeat(np.arange(len(wanted)), sizes)
    return at, places[np.arange(len(at)) + (starts - np.cumsum(sizes) + sizes)[at]]


def firsts_and_codes(hashes: np.ndarray) -> tuple[Ints, Ints]:
    """The first row that has each hash, ascending, and each row's place among those."""
    rows, bits = np.arange(len(hashes)), len(hashes).bit_length() + 1
    slots, table = (hashes >> np.uint64(64 - bits)).view(np.int64), np.full(1 << bits, len(hashes))
    np.minimum.at(table, slots, rows)
    leaders = table.take(slots)
    if len(displaced := np.flatnonzero(hashes.take(leaders) != hashes)):
        _, firsts, copy_of = np.unique(hashes[displaced], return_index=True, return_inverse=True)
        leaders[displaced] = displaced[firsts][copy_of]
    firsts, places = np.flatnonzero(leaders == rows), np.empty_like(rows)
    places[firsts] = np.arange(len(firsts))
    return firsts, places.take(leaders)


def distinct_numbers(values: np.ndarray) -> tuple[np.ndarray, Ints]:
    """The different ones, of eight bytes each, and each value's place among them."""
    firsts, codes = firsts_and_codes(_hashes(values))
    return values[firsts], codes


def slots_of(values: np.ndarray, bits: int) -> Ints:
    """For numbers of eight bytes each, a hash of so many bits."""
    return (_hashes(values) >> np.uint64(64 - bits)).view(np.int64)


def _hashes(values: np.ndarray) -> np.ndarray:
    """No two numbers share one."""
    bits = values.view(np.uint64)
    return (bits ^ (bits >> np.uint64(32))) * MIXER


def _repeats(cells: pl.Series) -> bool:
    if cells.dtype != pl.String or len(cells) < MANY_ROWS:
        return False
    probed = np.sort(cells[:_PROBED_ROWS].hash().to_numpy())
    return int(np.count_nonzero(probed[1:] != probed[:-1])) < _HARDLY_REPEATS * _PROBED_ROWS
