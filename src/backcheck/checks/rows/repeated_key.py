"""An identifier that two different rows share."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np
import polars as pl

from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import names_key, names_own_key, names_part, names_shared_code
from backcheck.parts import Part
from backcheck.regularities.repeats import NOTHING, Hashed, by_original, hashes_of, repeats, whole
from backcheck.regularities.shapes import learn_patterns
from backcheck.regularities.texts import column_texts
from backcheck.table.parse.numbers import parse_numbers
from backcheck.table.schema.encoded import EncodedTable, suits_polars

_LEAST_ROWS = 30
_MOST_KEYS = 4  # each keeps eight bytes a row
_PROBED_TEXTS = 500

# These were chosen on the development tables of the benchmark of cells.
_LEAST_UNIQUE = 0.7
_SHORT_UNIQUE = (
    0.9  # a short code that repeats more often refers to something, as a customer's does
)
_FIRMLY_UNIQUE = 100  # different values for each repeat
_SELDOM_BLANK = 0.95
_SHORT_MARGIN = 3  # different values for each repeat, in the whole table
_COUNTER_RANGE = 1.4  # times the number of different values
_LONG_CODE = 24  # characters; a code this long was made to be unique
_MEASURE = re.compile(r"\W*\d+(?:[.,:\xb1]\d+){1,3}\W*")  # or a time


class RepeatedKey(Part, tag="repeated_key", frozen=True):
    """A code or counter that is nearly always unique stands in two rows that differ.

        invoice is also that of line 14, a different row; 1,990 of 2,000 values are different

    The first row keeps the key, and the later ones are named. Names, measurements, postal codes and
    telephone numbers are no keys. A column other than the table's own key may refer to something
    else, and counts for less.
    """

    keys: dict[str, bool]  # by column: whether it was made to be unique, as a counter is
    own_key: str | None = None  # the likeliest to name the rows; empty if no one column does

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        if not suits_polars(len(table)):
            return None
        made = {
            column.name: _is_made_unique(table, column.name)
            for column in table.columns
            if column.kind in ("identifier", "category", "number")
            and not names_shared_code(column.name)
            and column.distinct >= max(_LEAST_UNIQUE * len(table), _LEAST_ROWS)
        }
        keys = sorted(
            ((c, own) for c, own in made.items() if own is not None), key=lambda pair: -pair[1]
        )
        if not keys:
            return None
        rivals = (
            c for c in table.columns if c.kind == "identifier" or made.get(c.name) is not None
        )
        own = max(
            rivals, key=lambda c: (names_own_key(c.name), names_key(c.name), c.distinct, c.name)
        )
        has_parts = any(names_part(column.name) for column in table.columns)
        return cls(dict(keys[:_MOST_KEYS]), "" if has_parts else own.name)

    def summarise(self, table: EncodedTable, places: Places) -> list[Hashed]:
        hashes = {column: hashes_of(table, [column]) for column in self.keys}
        return [Hashed(places, hashes | {"": hashes_of(table, [c.name for c in table.columns])})]

    def merge(self, summaries: Sequence[list[Hashed]]) -> list[Hashed]:
        return list(chain(*summaries))

    def conclude(self, summary: list[Hashed]) -> Iterator[Suspects]:
        copies = repeats(whole(summary, ""))[0]
        for column, is_made_unique in self.keys.items():
            hashes = whole(summary, column)
            filled, unique = _counts(hashes)
            if unique < (1 if is_made_unique else _SHORT_MARGIN) * (filled - unique - len(copies)):
                continue  # before listing its repeats, which takes many times the memory
            rows, originals = repeats(hashes)
            differs = ~np.isin(rows, copies)
            share = max(unique, 1) / max(differs.sum(), 1)
            is_own = self.own_key in (None, column)
            measures = {
                "unique": min(math.log(share), 6),
                "is_made_unique": is_made_unique,
                "is_named_as_key": names_key(column),
                "is_seldom_blank": filled >= _SELDOM_BLANK * len(hashes),
            }
            for place, own in by_original(summary, rows[differs], originals[differs]):
                yield Suspects(
                    own,
                    column,
                    cause=f"{column} is repeated",
                    reason=f"{column} is also that of {place}, a different row; "
                    f"{unique:,} of {filled:,} values are different",
                    peers=filled,
                    matches=unique,
                    usual="are different",
                    measures=measures,
                    sort="" if is_own else "further",
                ).clear_if(is_own and names_key(column) and share >= _FIRMLY_UNIQUE)


def _counts(hashes: np.ndarray) -> tuple[int, int]:
    """Of the filled cells, and of the different ones."""
    filled = hashes[hashes != NOTHING]
    filled.sort()
    return len(filled), int(np.count_nonzero(filled[1:] != filled[:-1])) + bool(len(filled))


def _is_made_unique(table: EncodedTable, column: str) -> bool | None:
    """None if it is no key at all. Whole numbers that fill their range were handed out in turn."""
    if column in table.numbers:
        return _is_counter(table.tally(table.numbers[column])[0]) or None
    counts = column_texts(table, column).counts
    if _is_counter(parse_numbers(pl.Series(list(counts), dtype=pl.String)).to_numpy()):
        return True
    texts = list(counts)[:: len(counts) // _PROBED_TEXTS + 1]
    if not learn_patterns(dict.fromkeys(texts, 1)) or not all(
        map(_is_code, texts[len(texts) // 2 :][:9])
    ):
        return None
    if len(texts[-1]) >= _LONG_CODE:
        return True
    return False if len(counts) >= _SHORT_UNIQUE * sum(counts.values()) else None


def _is_counter(values: np.ndarray) -> bool:
    return bool(
        len(values)
        and np.all(values == np.floor(values))
        and np.ptp(values / 2) < _COUNTER_RANGE / 2 * len(values)
    )


def _is_code(text: str) -> bool:
    return " " not in text and any(map(str.isdigit, text)) and not _MEASURE.fullmatch(text)
