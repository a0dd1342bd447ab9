"""What is kept of a table once it has been read: its columns' different values, as codes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.evidence.protocols import Places
from backcheck.knowledge.headers import names_own_key, names_part
from backcheck.links.codes import BLANK, are_whole, coded
from backcheck.links.naming import Name, name_of, thing_of
from backcheck.parts import Ints, lazy
from backcheck.regularities.repeats import place_of
from backcheck.table.parse.values import spread, texts_of
from backcheck.table.schema.columns import Column

_KEPT_VALUES = 20_000  # of a column that is no key, an even sample of this many
_SHORT = 2 * _KEPT_VALUES  # cells
_REPEATS, _FEW_ROWS = 0.03, 5  # of a key's cells may be mistakes, or up to two, one in so many
_OF_AN_ID = 0.8  # of the cells of a bare `id` are different
_WHOLE = 0.9  # of the different values, in a column of whole numbers with a few slips


@dataclass(frozen=True, eq=False)
class Values:
    column: Column
    codes: Ints  # ascending
    counts: Ints
    distinct: int
    filled: int
    length: float  # of a usual cell, in characters

    @lazy
    def name(self) -> Name:
        return name_of(self.column.name)

    @property
    def is_complete(self) -> bool:
        return len(self.codes) == self.distinct

    @property
    def is_unique(self) -> bool:
        is_bare_id = self.name.is_id and not self.name.stem
        is_mostly = is_bare_id and self.distinct >= _OF_AN_ID * self.filled
        return is_mostly or is_nearly_unique(self.distinct, self.filled)

    @lazy
    def is_whole(self) -> bool:
        return bool(self.distinct and are_whole(self.codes).mean() >= _WHOLE)

    @property
    def is_date(self) -> bool:
        return self.column.kind == "date" and not self.is_whole

    @property
    def may_be_label(self) -> bool:
        is_measured = self.column.kind == "number" and not self.is_whole
        return self.distinct > 0 and (self.name.is_keyed or not is_measured)


class Stretch(NamedTuple):
    places: Places


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    path: Sequence[str]  # its folders or its database, and last its own name with no suffix
    rows: int = 0
    columns: dict[str, Values] = field(default_factory=dict)
    stated_key: Sequence[str] = ()
    stretches: Sequence[Stretch] = ()
    codes: dict[str, Ints] = field(default_factory=dict)  # of every cell, if the table is short
    damaged: Sequence[int] = ()  # rows
    is_typed: bool = False  # by a database, which writes one number in one way

    @lazy
    def thing(self) -> tuple[str, ...]:
        """What each row is, going by the table's name."""
        return thing_of(self.path[-1])

    @lazy
    def keys(self) -> list[Values]:
        filled = (one for one in self.columns.values() if 2 * one.filled >= self.rows)
        return [one for one in filled if one.is_unique and one.may_be_label]

    @lazy
    def primary(self) -> Values | None:
        """The column that names its rows."""
        if self.stated_key:
            return None if self.stated_key[1:] else self.columns.get(self.stated_key[0])

        def claim(one: Values) -> tuple[bool, ...]:
            is_first = one is next(iter(self.columns.values()))
            is_named = names_own_key(one.column.name) or one.name.stem == self.thing
            return is_named and one.name.is_keyed, is_first, one.name.is_keyed, not one.is_whole

        whole = [one for one in self.keys if is_nearly_unique(one.filled, self.rows)]
        return best if whole and any(claim(best := max(whole, key=claim))) else None

    @property
    def has_own_id(self) -> bool:
        """Its first column is `id`, or is named after it, and no other numbers parts of a row."""
        first = next(iter(self.columns.values()), None)
        if first is None or first is not self.primary or any(map(names_part, self.columns)):
            return False
        return first.name.is_id and first.name.stem in ((), self.thing)

    def place(self, row: int) -> str:
        return place_of(self.stretches, row)


class Tally:
    """Counts a table's values, a batch at a time."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = [one for one in columns if one.kind != "ignored"]
        self._parts: list[list[tuple[Ints, Ints]]] = [[] for _ in self._columns]
        self._lengths: list[float] = []
        self._stretches: list[Stretch] = []
        self._codes: dict[str, Ints] = {}
        self._rows = 0

    def add(self, cells: pl.DataFrame, places: Places) -> None:
        self._rows += len(cells)
        self._stretches.append(Stretch(places))
        cells = pl.DataFrame({one.name: cells.get_column(one.name) for one in self._columns})
        dates = [one.name for one in self._columns if one.kind == "date"]
        every = coded(cells, dates) if cells.width else []
        is_short = self._rows == len(cells) and len(cells) * cells.width <= _SHORT
        self._codes = dict(zip(cells.columns, every, strict=True)) if is_short else {}
        for parts, codes in zip(self._parts, every, strict=True):
            parts.append(np.unique(codes[codes != BLANK], return_counts=True))
        self._lengths = self._lengths or [_usual_length(own) for own in cells]

    def profile(
        self, name: str, path: Sequence[str], key: Sequence[str], damaged: Sequence[int]
    ) -> Profile:
        found = zip(self._columns, self._parts, self._lengths, strict=True)
        columns = {one.name: _values(one, parts, length) for one, parts, length in found}
        key = key if columns.keys() >= set(key) else ()
        return Profile(name, path, self._rows, columns, key, self._stretches, self._codes, damaged)


def is_nearly_unique(distinct: int, filled: int) -> bool:
    return filled - distinct <= max(_REPEATS * filled, min(filled // _FEW_ROWS, 2))


def _usual_length(cells: pl.Series) -> float:
    some = spread(texts_of(cells.head(1000)), 20)
    return sum(map(len, some)) / max(len(some), 1)


def _values(column: Column, parts: list[tuple[Ints, Ints]], length: float) -> Values:
    codes, counts = parts[0]
    if parts[1:]:
        codes, owners = np.unique(np.concatenate([own for own, _ in parts]), return_inverse=True)
        counts = np.bincount(owners, np.concatenate([own for _, own in parts])).astype(np.int64)
    whole = Values(column, codes, counts, len(codes), int(counts.sum()), length)
    if len(codes) <= _KEPT_VALUES or (whole.is_unique and whole.may_be_label):
        return whole
    some = slice(None, None, len(codes) // _KEPT_VALUES + 1)
    return Values(column, codes[some].copy(), counts[some].copy(), len(codes), whole.filled, length)
