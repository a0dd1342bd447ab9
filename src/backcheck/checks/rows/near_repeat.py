"""One thing that was entered twice, not quite alike."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import names_key
from backcheck.parts import Ints, Mask, Part, require
from backcheck.regularities.differences import bare
from backcheck.regularities.first_rows import Cells, KeptRows, OnFirstRows
from backcheck.regularities.readings import cells_of
from backcheck.regularities.repeats import NOTHING, hashes_of
from backcheck.regularities.texts import PIECE, WORD, column_texts, columns_of
from backcheck.table.distinct import MIXER, distinct_numbers
from backcheck.table.parse.values import texts_of
from backcheck.table.schema.encoded import EncodedTable, suits_polars

_LEAST_ROWS, _LEAST_TRAITS, _MOST_TRAITS = 50, 3, 21
_NEARLY_UNIQUE, _PROBED_TEXTS, _LONGEST_NAME = 0.9, 50, 150
_BLOCKS = 3  # of traits; two rows that differ in fewer traits agree in a whole block
_DIFFERING = 0.15  # of the traits
_MOST_TRIED = 50_000  # pairs of names
_MOST_PAIRS = 0.02  # for each row; with more, such rows are what the table is made of
_TELLING = 0.9  # of the rows have traits that no other has
_SHORTEST_WORD, _LETTERS_AN_EDIT = 4, 5


class _Pair(NamedTuple):
    first: int
    second: int
    sort: str


class NearRepeat(Part, OnFirstRows, tag="near_repeat", frozen=True):
    """Two rows have the same name or nearly, and agree in almost everything but their key.

    the row nearly repeats line 14: name is Jon Smith here and John Smith there, and 9 of 9
    other columns agree
    """

    name: str
    traits: tuple[str, ...]
    keys: tuple[str, ...]

    def __post_init__(self) -> None:
        require(len(self.traits) >= _BLOCKS, "too few columns to compare")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        if len(table) < _LEAST_ROWS or not suits_polars(len(table)):
            return None
        order = [column.name for column in table.columns if column.kind != "ignored"]
        names = set(filter(lambda column: _holds_names(table, column), columns_of(table)))
        if not (name := next((column for column in order if column in names), None)):
            return None
        varied = [c for c in table.columns if c.name in order and c.name != name and c.distinct > 1]
        unique = (c for c in varied if c.distinct >= _NEARLY_UNIQUE * len(table))
        keys = [c.name for c in unique if c.kind == "identifier" or names_key(c.name)]
        varied.sort(key=lambda column: (-column.distinct, column.name))
        traits = [column.name for column in varied if column.name not in keys][:_MOST_TRAITS]
        if len(traits) < _LEAST_TRAITS:
            return None
        is_telling = len(np.unique(hashes_of(table, traits))) >= _TELLING * len(table)
        return cls(name, tuple(traits), tuple(sorted(keys))) if is_telling else None

    def kept(self, table: EncodedTable) -> Cells:
        traits = {f"{column} trait": hashes_of(table, [column]) for column in self.traits}
        own: Cells = {"name": texts_of(cells_of(table, self.name))}
        return own | traits | {"key": hashes_of(table, self.keys)}

    def judge(self, rows: KeptRows) -> Iterator[Suspects]:
        traits = np.array([rows.array(f"{column} trait") for column in self.traits]).T
        names, keys = rows.texts("name"), rows.array("key")
        firsts, seconds = _candidates(traits, names)[:, :_MOST_TRIED]
        is_copy = (traits[firsts] == traits[seconds]).all(axis=1) & (keys[firsts] == keys[seconds])
        tried = zip(
            firsts.tolist(), seconds.tolist(), names[firsts], names[seconds], is_copy, strict=True
        )
        pairs = [
            _Pair(first, second, sort)
            for first, second, one, other, is_same in tried
            if (one != other or not is_same) and (sort := _likeness(one, other))
        ]
        if len(pairs) <= max(_MOST_PAIRS * len(names), 2):
            for pair in pairs:
                yield self._report(rows, traits[list(pair[:2])], names, pair, len(pairs))

    def _report(
        self, rows: KeptRows, traits: np.ndarray, names: pl.Series, pair: _Pair, count: int
    ) -> Suspects:
        differs, is_filled = traits[0] != traits[1], traits[0] != NOTHING
        differing = [column for column, own in zip(self.traits, differs, strict=True) if own]
        there, here = (words.text(names[row]) for row in pair[:2])
        named = f"{here} in both" if here == there else f"{here} here and {there} there"
        return Suspects(
            [pair.second],
            None,
            cause="the row nearly repeats another",
            reason=f"the row nearly repeats {rows.place(pair.first)}: {self.name} is {named}, and "
            f"{np.sum(~differs)} of {len(differs)} other columns agree"
            + (f", all but {words.listed(differing)}" if differing else ""),
            measures={
                "agreeing": math.log(np.sum(is_filled & ~differs) / _LEAST_TRAITS),
                "is_alike_in_all": not differing,
                "seldom": min(math.log(len(names) / count / 100), 3),
            },
            sort=pair.sort,
            is_notable=True,
        )


def _holds_names(table: EncodedTable, column: str) -> bool:
    counts = column_texts(table, column).counts
    if len(counts) < _NEARLY_UNIQUE * len(table):
        return False
    some = list(counts)[:: len(counts) // _PROBED_TEXTS + 1]
    worded = sum(
        " " in text and bool(WORD.search(text)) and len(text) <= _LONGEST_NAME for text in some
    )
    return 2 * worded > len(some)


def _candidates(traits: np.ndarray, names: pl.Series) -> Ints:
    """Rows that agree in a block of traits are sorted by name, and each meets only the next."""
    named = names.str.to_lowercase().to_frame("name").with_row_index()
    by_name = named.sort("name", maintain_order=True)["index"].to_numpy().astype(np.int64)
    weights, found = np.cumprod(np.full(traits.shape[1], MIXER)), []
    for block in range(_BLOCKS):
        hashes = traits[:, block::_BLOCKS] @ weights[block::_BLOCKS]
        placed = np.sort(distinct_numbers(hashes[by_name])[1] << 32 | np.arange(len(names)))
        at, order = np.flatnonzero(np.diff(placed >> 32) == 0), by_name[placed & (2**32 - 1)]
        ones, others = order[at], order[at + 1]
        pairs = np.minimum(ones, others) << 32 | np.maximum(ones, others)
        found.append(pairs[_are_alike(traits, ones, others)])
    pairs = np.sort(np.concatenate(found))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return np.array([pairs >> 32, pairs & (2**32 - 1)])


def _are_alike(traits: np.ndarray, ones: Ints, others: Ints) -> Mask:
    agreeing, differing = np.zeros((2, len(ones)), np.uint8)
    for own in traits.T:
        cells = own.take(ones)
        differs = cells != own.take(others)
        agreeing += ~differs & (cells != NOTHING)
        differing += differs
    return (agreeing >= _LEAST_TRAITS) & (differing <= _DIFFERING * (agreeing + differing))


def _likeness(one: str, other: str) -> str | None:
    """None where they may well name two things, as Unit 1 and Unit 2, or North and South, do."""
    if not bare(one):
        return None
    if bare(one) == bare(other):
        return "same name"
    own, others = (set(PIECE.findall(text.casefold())) for text in (one, other))
    lost, added = own - others, others - own
    if any(not word.isalpha() for word in lost | added) or len(own & others) < 1:
        return None
    if len(lost) + len(added) <= 1 and len(own & others) > 1:
        return "longer name" if lost | added else "same name"
    if len(lost) != 1 or len(added) != 1:
        return None
    longest = max(len(word) for word in lost | added)
    is_near = OSA.distance(*lost, *added) <= max(longest // _LETTERS_AN_EDIT, 1)
    return "respelt" if is_near and longest >= _SHORTEST_WORD else None
