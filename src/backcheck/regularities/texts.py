"""A column's different texts, with their counts and words, found once for all the checks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.formats import format_of
from backcheck.parts import lazy
from backcheck.table.parse.values import is_gap
from backcheck.table.schema.encoded import Distinct, EncodedTable

WORDS = ("category", "identifier", "text")  # the kinds of column that are read as they are written
WORD = re.compile(r"[^\W\d_]{4,}")  # shorter words are nearly all near some other
FIRST_IDEOGRAPH = "\u2e80"  # from here on a character is a word or a syllable, and no letter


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

    def with_rows(self, reports: Sequence[Suspects | None]) -> Iterator[Suspects]:
        """`reports` are on the different texts, in their order."""
        if found := {at: one for at, one in enumerate(reports) if one}:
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
