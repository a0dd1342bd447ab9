"""What the checks on text share: a column's different texts, and a verdict on each of them."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from backcheck.evidence.decision import FAINTEST
from backcheck.evidence.suspects import Suspects
from backcheck.table.parse.values import is_gap
from backcheck.table.schema.encoded import EncodedTable

WORDS = ("category", "identifier", "text")  # the kinds of column that are read as they are written


def columns_of(table: EncodedTable, kinds: Sequence[str] = WORDS) -> list[str]:
    return sorted(column.name for column in table.columns if column.kind in kinds)


def texts_in(table: EncodedTable, column: str) -> list[str]:
    """For each different cell, its text without the spaces around it. A blank is empty.

    A cell that the schema reads as a known level stands as that level, so that `TRUE` for `True` or
    `7` for `007`, as another program saves them, is no difference.
    """
    found = table.distinct(column)
    texts = found.texts
    for at in table.features_of.get(column, ()):
        if (feature := table.features[at]).role == "category":
            codes = np.empty(len(texts), np.int64)
            codes[found.codes] = table.values[:, at]
            pairs = zip(texts, codes.tolist(), strict=True)
            texts = [feature.levels[code] if code > 0 else text for text, code in pairs]
    return ["" if is_gap(text) else text.strip() for text in texts]


def text_counts(table: EncodedTable, column: str) -> dict[str, int]:
    """The filled cells' texts, commonest first. The order of the rows plays no part."""
    counts: Counter[str] = Counter()
    for text, count in zip(
        texts_in(table, column), table.distinct(column).counts.tolist(), strict=True
    ):
        counts[text] += count
    del counts[""]
    return commonest_first(counts)


def commonest_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))


def with_rows(
    table: EncodedTable, column: str, verdicts: Sequence[Suspects | None]
) -> Iterator[Suspects]:
    """`verdicts` are on the column's different texts, in their order."""
    found = {at: one for at, one in enumerate(verdicts) if one and one.log_odds > FAINTEST}
    if found:
        for one, rows in zip(found.values(), table.distinct(column).rows_of(found), strict=True):
            one.rows = rows
            yield one
