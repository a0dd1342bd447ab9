"""A row that was loaded twice."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np

from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part
from backcheck.regularities.repeats import Hashed, by_original, hashes_of, repeats, whole
from backcheck.table.schema.encoded import EncodedTable, suits_polars

REPEATED = "the row is repeated"

_LEAST_ROWS = 20
_MOST_LOADS = 3  # where rows stand more often on average, they are kinds of thing and not records
_NEARLY_UNIQUE = 0.95  # of the different rows have a value of their own in one column


class RepeatedRow(Part, tag="repeated_row", frozen=True):
    """A row equals an earlier one in every cell, where rows could not do so by chance.

        the row repeats line 14 in every cell

    That takes a column in which different rows hardly ever agree, such as an invoice number. Equal
    rows in a table of a few categories are no finding. Without an identifier they are only odd.
    """

    has_identifier: bool

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        if len(table) < _LEAST_ROWS or not suits_polars(len(table)):
            return None
        columns = [column for column in table.columns if column.kind != "ignored"]
        # Against the different rows, since a table that was loaded twice has no unique column.
        rows = len(np.unique(hashes_of(table, [column.name for column in columns])))
        if _MOST_LOADS * rows < len(table):
            return None
        unique = [c for c in columns if c.distinct >= _NEARLY_UNIQUE * rows >= _LEAST_ROWS]
        # In two columns, equal rows may well be two people's answers to one question.
        has_identifier = len(columns) > 2 and any(c.kind != "number" for c in unique)
        return cls(has_identifier) if unique and len(columns) > 1 else None

    def summarise(self, table: EncodedTable, places: Places) -> list[Hashed]:
        return [Hashed(places, {"": hashes_of(table, [column.name for column in table.columns])})]

    def merge(self, summaries: Sequence[list[Hashed]]) -> list[Hashed]:
        return list(chain(*summaries))

    def conclude(self, summary: list[Hashed]) -> Iterator[Suspects]:
        for place, rows in by_original(summary, *repeats(whole(summary, ""))):
            reason = f"the row repeats {place} in every cell"
            yield Suspects(rows, None, REPEATED, reason).clear_if(self.has_identifier)
