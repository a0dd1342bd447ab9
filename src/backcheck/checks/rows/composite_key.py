"""A row that repeats a key of several columns, in a table that has no identifier."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np

from backcheck import words
from backcheck.checks.rows.repeated_row import REPEATED
from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Ints, Part
from backcheck.regularities.repeats import Hashed, by_original, hashes_of, repeats, whole
from backcheck.table.distinct import MIXER
from backcheck.table.names import calendar_word, suggests_serial
from backcheck.table.schema.columns import Column
from backcheck.table.schema.encoded import EncodedTable, suits_polars

_LEAST_ROWS = 20
_MOST_LABELS, _MOST_PARTS = 8, 5  # columns that are tried, and that a key may have
_LEADING = 4  # columns, where whole numbers under any name may be labels

# These were chosen on the real tables for training, and the tuning sets of related tables.
_MOST_CLASHES = 0.002  # of the rows share the key with a different row
_MOST_COPIES = 0.2  # of the rows; with more, equal rows are what the table counts
_BEYOND_CHANCE = 10  # repeats that chance would give, for each that there is


class CompositeKey(Part, tag="composite_key", frozen=True):
    """Several columns together tell the rows apart, but here two rows share them all.

        the row repeats line 14 in every cell; year, team and player tell 240 of 241 rows apart

    The columns are a key only if chance would have given many repeats. A row that was pasted twice
    is then an error. Two different rows that share the key are odd.
    """

    columns: tuple[str, ...]
    by_chance: float  # repeats for each row that chance would give
    has_measures: bool  # other columns, in which rows that share a key would differ

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        if len(table) < _LEAST_ROWS or not suits_polars(len(table)):
            return None
        used = [column for column in table.columns if column.kind != "ignored"]
        labels = [c.name for at, c in enumerate(used) if _is_label(table, c, at)][:_MOST_LABELS]
        if len(labels) < 2:
            return None
        rows = np.unique(hashes_of(table, [c.name for c in used]), return_index=True)[1]
        if len(rows) < (1 - _MOST_COPIES) * len(table):
            return None
        codes = {name: table.distinct(name).codes[rows] for name in labels}
        key = _smallest_key(codes, int(_MOST_CLASHES * len(rows)) + (len(rows) >= 5 * _LEAST_ROWS))
        if not 1 < len(key) <= _MOST_PARTS:
            return None
        agreeing = math.prod(_chance_to_agree(codes[name]) for name in key)
        others = (c for c in used if c.name not in key and c.distinct >= _LEAST_ROWS // 2)
        has_measures = any(
            _varies_within(table, one.name, rows, [codes[n] for n in key]) for one in others
        )
        return cls(key, agreeing * (len(rows) - 1) / 2, has_measures)

    def summarise(self, table: EncodedTable, places: Places) -> list[Hashed]:
        every = [column.name for column in table.columns]
        hashes = {"key": hashes_of(table, self.columns), "row": hashes_of(table, every)}
        return [Hashed(places, hashes)]

    def merge(self, summaries: Sequence[list[Hashed]]) -> list[Hashed]:
        return list(chain(*summaries))

    def conclude(self, summary: list[Hashed]) -> Iterator[Suspects]:
        keys = whole(summary, "key")
        copies, firsts = repeats(whole(summary, "row"))
        rows, originals = repeats(keys)
        differs = ~np.isin(rows, copies)
        clashes, expected = int(differs.sum()), self.by_chance * len(keys)
        if clashes > _MOST_CLASHES * len(keys) + 1 or len(copies) > _MOST_COPIES * len(keys):
            return
        named = words.listed(self.columns)
        basis = f"{named} tell {words.of(len(keys) - len(rows), words.rows(len(keys)))} apart"
        # Were equal rows chance, more still would share the key and differ in what they measure.
        is_pasted = expected >= _BEYOND_CHANCE * len(rows) or (self.has_measures and not clashes)
        for place, own in by_original(summary, copies, firsts) if is_pasted else ():
            reason = f"the row repeats {place} in every cell; {basis}"
            yield Suspects(own, None, REPEATED, reason).clear_if(True)
        if expected >= _BEYOND_CHANCE**2 * clashes:
            for place, own in by_original(summary, rows[differs], originals[differs]):
                reason = f"{named} are also those of {place}, a different row; {basis}"
                yield Suspects(own, None, f"{named} are repeated", reason)


def _is_label(table: EncodedTable, column: Column, place: int) -> bool:
    if column.distinct < 2 or column.kind != "number":
        return column.distinct > 1
    values = table.tally(table.numbers[column.name])[0]
    is_named = calendar_word(column.name) is not None or suggests_serial(column.name)
    return (is_named or place < _LEADING) and bool(np.all(values == np.floor(values)))


def _smallest_key(codes: dict[str, Ints], allowed: int) -> tuple[str, ...]:
    """Keys stand on the left, so columns are dropped from the right. Empty if there is none."""

    def clashes(names: Sequence[str]) -> int:
        return len(mixed := _mixed([codes[name] for name in names])) - len(np.unique(mixed))

    key = list(codes)
    if clashes(key) > allowed:
        return ()
    for name in reversed(codes):
        if (others := [other for other in key if other != name]) and clashes(others) <= allowed:
            key = others
    return tuple(key)


def _mixed(columns: Sequence[Ints]) -> np.ndarray:
    mixed = np.zeros(len(columns[0]), np.uint64)
    for codes in columns:
        mixed = (mixed + codes.astype(np.uint64)) * MIXER
        mixed ^= mixed >> np.uint64(31)
    return mixed


def _chance_to_agree(codes: Ints) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1) / (len(codes) * (len(codes) - 1)))


def _varies_within(table: EncodedTable, column: str, rows: Ints, key: Sequence[Ints]) -> bool:
    """Whether rows that share all but one part of the key nearly always differ in this column."""
    own = table.distinct(column).codes[rows]
    for at in range(len(key)):
        near = _mixed([*key[:at], *key[at + 1 :]])
        alike = len(near) - len(np.unique(near))
        same = len(near) - len(np.unique(_mixed([near, own])))
        if alike >= _BEYOND_CHANCE and 2 * same > alike:
            return False
    return True
