"""A symbol that neither prose nor the rest of the column has."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Self

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part
from backcheck.regularities.texts import column_texts, columns_of
from backcheck.table.schema.encoded import EncodedTable

_SYMBOLS = re.compile(r"[*^~|\\`¬¦§¤]")
# A grave for an apostrophe, a byte that was written out, and a sign among misread letters.
_DAMAGE = re.compile(
    r"\w`(?:s|t|ll|re|ve)?(?!\w)|\b[dDlLO]`\w|\\x[89a-f][0-9a-f]|[^\0-\x7f]¬|¬[^\0-\x7f]"
)
_MARKDOWN = re.compile(r"(?<!\w)`[^`]+`")
_LONGEST_NAME = 8  # words
_USUAL_SHARE = 0.15  # of a column's cells make a symbol its own


class StraySymbol(Part, tag="symbol", frozen=True):
    """Text holds a symbol such as `*`, `~` or `|` that is rare in its column.

        city is Lyon**; 3 of 2,000 rows have a *

    A star may mark a footnote, so it takes other signs or a dirty table to make an error. A grave
    accent in place of an apostrophe, or a byte that was written out, is one by itself.
    """

    rows: int
    symbols: dict[str, dict[str, int]]  # by column: the cells that hold each

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        symbols = {}
        for column in columns_of(table):
            held: Counter[str] = Counter()
            if table.distinct(column).matching(_SYMBOLS):
                for text, count in column_texts(table, column).counts.items():
                    held.update(dict.fromkeys(_SYMBOLS.findall(text), count))
            symbols[column] = dict(held)
        return cls(len(table), symbols) if symbols else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        rows = words.rows(self.rows, self.rows < table.fitted_rows)
        for column in self.symbols:
            own = column_texts(table, column)
            if places := own.matching(_SYMBOLS):
                yield from own.reported(places, partial(self._report, column, rows))

    def _report(self, column: str, rows: str, text: str) -> Suspects | None:
        for symbol in _SYMBOLS.findall(text):
            if (count := self.symbols[column].get(symbol, 0)) < _USUAL_SHARE * self.rows:
                reason = f"{column} is {words.text(text)}; {words.have(count, rows)} a {symbol}"
                cause = f"{column} holds a stray symbol"
                measures = {
                    "is_no_sentence": len(text.split()) <= _LONGEST_NAME,
                    "is_doubled": 2 * symbol in text,
                }
                return Suspects(
                    None,
                    column,
                    cause,
                    reason,
                    measures,
                    peers=self.rows,
                    matches=count,
                    is_of_wording=True,
                ).clear_if(bool(_DAMAGE.search(text)) and not _MARKDOWN.search(text))
        return None
