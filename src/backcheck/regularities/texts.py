"""A column's different texts, with their counts and words, found once for all the checks."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import polars as pl

from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.formats import format_of
from backcheck.parts import lazy
from backcheck.table.parse.values import is_gap
from backcheck.table.schema.encoded import Distinct, EncodedTable, suits_polars

WORDS = ("category", "identifier", "text")  # the kinds of column that are read as they are written
WORD = re.compile(r"[^\W\d_]{4,}")  # shorter words are nearly all near some other
PIECE = re.compile(r"[^\W_]+")  # a run of letters and digits
FIRST_IDEOGRAPH = "\u2e80"  # from here on a character is a word or a syllable, and no letter
_MANY_TEXTS = 300  # from here polars searches them sooner than Python does


@dataclass(frozen=True)
class Texts:
    written: Distinct
    texts: list[str]  # for each of those, without the spaces around it. A blank is empty

    @lazy
    def counts(self) -> dict[str, int]:
        """Of the filled cells, commonest first. The order of the rows plays no part."""
        counts: Counter[str] = Counter()
        for text, count in zip(self.texts, self.written.counts.tolist(), strict=True):
            counts[text] += count
        del counts[""]
        return commonest_first(counts)

    @lazy
    def words(self) -> dict[str, list[str]]:
        return {text: WORD.findall(text) for text in self.texts}

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        """The places of the texts that hold it. Polars must read the pattern as Python does."""
        if len(self.texts) < _MANY_TEXTS or not suits_polars(len(self.texts)):
            return list(compress(range(len(self.texts)), map(pattern.search, self.texts)))
        near = self._series.str.contains(pattern.pattern).arg_true()
        return [at for at in near if pattern.search(self.texts[at])]

    def reported(
        self, places: Iterable[int], report: Callable[[str], Suspects | None]
    ) -> Iterator[Suspects]:
        """What `report` says of the texts at these places, with their rows."""
        return self._with_rows({at: one for at in places if (one := report(self.texts[at]))})

    def with_rows(self, reports: Sequence[Suspects | None]) -> Iterator[Suspects]:
        """`reports` are on the different texts, in their order."""
        return self._with_rows({at: one for at, one in enumerate(reports) if one})

    @lazy
    def _series(self) -> pl.Series:
        return pl.Series(self.texts, dtype=pl.String)

    def _with_rows(self, found: dict[int, Suspects]) -> Iterator[Suspects]:
        if found:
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
        texts = found.texts
        for at in table.features_of.get(column, ()):
            if (feature := table.features[at]).role == "category":
                codes = np.empty(len(texts), np.int64)
                codes[found.codes] = table.values[:, at]
                pairs = zip(texts, codes.tolist(), strict=True)
                texts = [feature.levels[code] if code > 0 else text for text, code in pairs]
        plain = ["" if is_gap(text) else text.strip() for text in texts]
        known = table.shared[Texts, column] = Texts(found, plain)
    return known


def format_in(table: EncodedTable, column: str) -> str | None:
    """The known format that the column's values have, if any."""
    if (key := (format_of, column)) not in table.shared:
        table.shared[key] = format_of(column, list(column_texts(table, column).counts))
    return table.shared[key]


def commonest_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
