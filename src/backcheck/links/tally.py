"""Counting a table's values a batch at a time, which leaves its profile."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.evidence.protocols import Places
from backcheck.links.codes import BLANK, coded, scattered
from backcheck.links.naming import name_of
from backcheck.links.profile import Profile, Stretch, Values
from backcheck.parts import Ints
from backcheck.table.distinct import FactoredColumns
from backcheck.table.parse.values import spread, texts_of
from backcheck.table.schema.columns import Column
from backcheck.table.schema.encoded import EncodedTable

_KEPT_VALUES = 20_000  # of a column that is no key, an even sample of this many
_SHORT = 2 * _KEPT_VALUES  # cells
_MOST_MEASURES = 2**18  # past this, a column's different measurements are counted by a sample
_UNMERGED = 2**19  # codes of one column


class Codes(NamedTuple):
    codes: Ints
    counts: Ints | None  # None where each counts once


class Counted(NamedTuple):
    """One batch."""

    places: Places
    rows: int
    parts: list[Codes]
    lengths: list[float]
    codes: dict[str, Ints]  # of every cell, if it is short


class Tally:
    def __init__(self, fitted: EncodedTable) -> None:
        self._columns = [one for one in fitted.columns if one.kind != "ignored"]
        self._counters = [_Counter(_is_measured(fitted, one)) for one in self._columns]
        self._batches: list[Counted] = []

    def count(self, cells: FactoredColumns, places: Places) -> Counted:
        """It changes nothing, so batches may be counted side by side."""
        columns, rows = [cells[one.name] for one in self._columns], cells.rows
        every = coded([own.cells for own in columns], [c.kind == "date" for c in self._columns])
        parts, is_first = [], not places.first_row
        for own, codes in zip(columns, every, strict=True):
            is_filled = codes != BLANK
            parts.append(
                Codes(codes[is_filled], None if own.codes is None else own.counts[is_filled])
            )
        named = zip(self._columns, columns, every, strict=True)
        is_short = is_first and rows * len(columns) <= _SHORT
        return Counted(
            places,
            rows,
            parts,
            [_usual_length(cells.frame.get_column(one.name)) for one in self._columns if is_first],
            {column.name: own.by_row(codes) for column, own, codes in named if is_short},
        )

    def add(self, batch: Counted) -> None:
        for counter, part in zip(self._counters, batch.parts, strict=True):
            counter.add(part)
        self._batches.append(batch._replace(parts=[]))

    def profile(
        self, name: str, path: Sequence[str], key: Sequence[str], damaged: Sequence[int]
    ) -> Profile:
        first, *later = self._batches
        found = zip(self._columns, self._counters, first.lengths, strict=True)
        columns = {one.name: counter.values(one, length) for one, counter, length in found}
        return Profile(
            name,
            path,
            sum(one.rows for one in self._batches),
            columns,
            key if columns.keys() >= set(key) else (),
            [Stretch(one.places) for one in self._batches],
            {} if later else first.codes,
            damaged,
        )


class _Counter:
    """Of one column."""

    def __init__(self, is_measured: bool) -> None:
        self._is_measured = is_measured
        self._parts: list[Codes] = []
        self._filled = 0
        self._halvings = 0  # of the codes that are kept

    def add(self, part: Codes) -> None:
        self._filled += len(part.codes) if part.counts is None else int(part.counts.sum())
        self._parts.append(self._thinned(part))
        merged, *later = (len(one.codes) for one in self._parts)
        may_shrink = self._is_measured or part.counts is not None
        if may_shrink and sum(later) > max(_UNMERGED, 2 * merged):
            self._merge()

    def values(self, column: Column, length: float) -> Values:
        self._merge()
        ((codes, counts),) = self._parts
        # Ones that take no memory, as a key may have many millions.
        counts = np.broadcast_to(np.int64(1), len(codes)) if counts is None else counts
        distinct = min(len(codes) << self._halvings, self._filled)
        whole = Values(column, codes, counts, distinct, self._filled, length)
        if len(codes) <= _KEPT_VALUES or (whole.is_unique and whole.may_be_label):
            return whole
        some = slice(None, None, len(codes) // _KEPT_VALUES + 1)
        return Values(
            column, codes[some].copy(), counts[some].copy(), distinct, self._filled, length
        )

    def _merge(self) -> None:
        merged = _merged(self._parts)
        while self._is_measured and len(merged.codes) > _MOST_MEASURES:
            self._halvings += 1
            merged = self._thinned(merged)
        self._parts = [merged]

    def _thinned(self, part: Codes) -> Codes:
        if not self._halvings:
            return part
        is_kept = scattered(part.codes) >> np.uint64(64 - self._halvings) == 0
        return Codes(part.codes[is_kept], None if part.counts is None else part.counts[is_kept])


def _merged(parts: list[Codes]) -> Codes:
    """Each code once, ascending. It empties `parts`, to spare memory.

    A sort that gives no order is quick, and most counts are 1.
    """
    weighty = [(codes[own > 1], own[own > 1] - 1) for codes, own in parts if own is not None]
    codes = np.concatenate([one.codes for one in parts])
    parts.clear()
    codes.sort()
    is_edge = np.ones(len(codes) + 1, np.bool_)
    is_edge[1:-1] = codes[1:] != codes[:-1]
    if is_edge.all() and not any(len(some) for some, _ in weighty):
        return Codes(codes, None)
    codes, counts = codes[is_edge[:-1]], np.diff(np.flatnonzero(is_edge))
    for some, more in weighty:
        order = np.argsort(some)  # a search is several times as quick in order
        np.add.at(counts, codes.searchsorted(some[order]), more[order])
    return Codes(codes, counts)


def _is_measured(fitted: EncodedTable, column: Column) -> bool:
    """Mostly fractions, which nothing refers to."""
    if len(fitted) == fitted.fitted_rows or (at := fitted.numbers.get(column.name)) is None:
        return False
    values = fitted.tally(at)[0]
    return 2 * int(np.count_nonzero(values % 1)) > len(values) and not name_of(column.name).is_keyed


def _usual_length(cells: pl.Series) -> float:
    some = spread(texts_of(cells.head(1000)), 20)
    return sum(map(len, some)) / max(len(some), 1)
