"""A column's different texts, with their counts and words, found once for all the checks."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.formats import format_of
from backcheck.parts import Ints, lazy
from backcheck.regularities.sketches import Sketches
from backcheck.regularities.tokens import Tokens
from backcheck.table.distinct import Distinct, matches
from backcheck.table.parse.values import is_gap, tally, without_gaps
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.strings import Strings

WORDS = ("category", "identifier", "text")  # the kinds of column that are read as they are written
WORD = re.compile(r"[^\W\d_]{4,}")  # shorter words are nearly all near some other
PIECE = re.compile(r"[^\W_]+")  # a run of letters and digits
FIRST_IDEOGRAPH = "\u2e80"  # from here on a character is a word or a syllable, and no letter
_VERY_MANY = 2000  # texts; for fewer, polars' calls cost more than they save


class Texts(Strings):
    """One for each of those that are `written`, without the spaces around it. A blank is empty."""

    def __init__(self, written: Distinct, texts: list[str] | pl.Series) -> None:
        super().__init__(texts)
        self.written = written

    @lazy
    def counts(self) -> dict[str, int]:
        """Of the filled cells, commonest first. The order of the rows plays no part."""
        if self.size >= _VERY_MANY and self.are_many:
            counted = tally(self.series, self.written.counts).filter(pl.col("text") != "")
            counted = counted.sort("count", "text", descending=[True, False])
            return dict(zip(*(own.to_list() for own in counted), strict=True))
        counts: Counter[str] = Counter()
        for text, count in zip(self.texts, self.written.counts.tolist(), strict=True):
            counts[text] += count
        del counts[""]
        return commonest_first(counts)

    @lazy
    def sketches(self) -> Sketches:
        return Sketches(self.series)

    @lazy
    def tokens(self) -> Tokens:
        return Tokens.of(self)

    @lazy
    def words(self) -> dict[str, list[int]]:
        """Each with the places of the tokens that hold it."""
        found: dict[str, list[int]] = {}
        for at, token in enumerate(self.tokens.distinct.texts):
            for word in WORD.findall(token):
                found.setdefault(word, []).append(at)
        return found

    def word_counts(self) -> dict[str, int]:
        """The cells that hold each."""
        groups, texts = self.tokens.uses_of(list(self.words.values()))
        counts = np.bincount(groups, self.written.counts[texts], len(self.words)).astype(np.int64)
        return dict(zip(self.words, counts.tolist(), strict=True))

    def holders(self, tokens: list[int]) -> list[int]:
        """The places of the texts that hold any of these."""
        return self.tokens.uses_of([tokens])[1].tolist() if tokens else []

    def rows_holding(self, groups: Sequence[Sequence[int]]) -> list[Ints]:
        """For each group of tokens."""
        if not groups:
            return []
        owners, texts = self.tokens.uses_of(groups)
        at, rows = matches(texts, self.written.codes, self.size)
        return np.split(rows, owners[at].searchsorted(np.arange(1, len(groups))))

    def reported(
        self, places: Iterable[int], report: Callable[[str], Suspects | None]
    ) -> Iterator[Suspects]:
        """What `report` says of the texts at these places, with their rows."""
        if not (places := list(places)):
            return iter(())
        return self.with_rows(zip(places, map(report, self.at(places)), strict=True))

    def with_rows(self, reports: Iterable[tuple[int, Suspects | None]]) -> Iterator[Suspects]:
        """Each report comes with the place of its text."""
        if found := {at: one for at, one in reports if one}:
            for one, rows in zip(found.values(), self.written.rows_of(found), strict=True):
                one.rows = rows
                yield one


def columns_of(table: EncodedTable, kinds: Sequence[str] = WORDS) -> list[str]:
    return sorted(column.name for column in table.columns if column.kind in kinds)


def column_texts(table: EncodedTable, column: str) -> Texts:
    """A cell that the schema reads as a known level stands as that level, so that `TRUE` for
    `True` or `7` for `007`, as another program saves them, is no difference."""
    if (known := table.shared.get((Texts, column))) is None:
        found = table.distinct(column)
        known = table.shared[Texts, column] = Texts(found, _plain(found, *_levels(table, column)))
    return known


def _levels(table: EncodedTable, column: str) -> tuple[Sequence[str], Ints]:
    """The column's levels, if it has any, and the code of each of its different texts."""
    found = table.distinct(column)
    codes = np.zeros(found.size, np.int64)
    for at in table.features_of.get(column, ()):
        if table.features[at].role == "category":
            codes[found.codes] = table.values[:, at]
            return table.features[at].levels, codes
    return (), codes


def _plain(found: Distinct, levels: Sequence[str], codes: Ints) -> list[str] | pl.Series:
    if found.size < _VERY_MANY or not found.are_many:
        pairs = zip(found.texts, codes.tolist(), strict=True)
        texts = [levels[code] if code > 0 else text for text, code in pairs]
        return ["" if is_gap(text) else text.strip() for text in texts]
    if not levels:
        return without_gaps(found.series)
    known = pl.Series(levels, dtype=pl.String).gather(codes.clip(0))
    return without_gaps(known.zip_with(pl.Series(codes > 0), found.series))


def format_in(table: EncodedTable, column: str) -> str | None:
    """The known format that the column's values have, if any."""
    if (key := (format_of, column)) not in table.shared:
        table.shared[key] = format_of(column, list(column_texts(table, column).counts))
    return table.shared[key]


def commonest_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
