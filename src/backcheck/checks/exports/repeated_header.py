"""The header among the rows, as when files are pasted together."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from backcheck.evidence.suspects import Suspects
from backcheck.parts import Ints, Part
from backcheck.regularities.readings import column_of
from backcheck.regularities.texts import WORDS
from backcheck.table.schema.encoded import EncodedTable, State

_NAMED, _LEAST_NAMED = 0.85, 2  # of the columns; a repeated or empty name was changed in reading
_PROBED_COLUMNS = 2


class RepeatedHeader(Part, tag="header", frozen=True):
    """A row holds the names of the columns.

    the row repeats the header, as when files are pasted together
    """

    columns: tuple[str, ...]

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        names = sorted(column.name for column in table.columns if column.kind != "ignored")
        return cls(tuple(names)) if len(names) >= _LEAST_NAMED else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        probed = self.columns[:_PROBED_COLUMNS] + self.columns[-1:]
        rows = np.unique(np.concatenate([_naming(table, column) for column in probed]))
        if len(rows):
            some = table.take(rows)
            named = np.bincount(np.concatenate([_naming(some, one) for one in self.columns]))
            rows = rows[np.flatnonzero(named >= max(_NAMED * len(self.columns), _LEAST_NAMED))]
        if len(rows):
            reason = "the row repeats the header, as when files are pasted together"
            found = Suspects(rows, None, "the row repeats the header", reason, covers_row=True)
            yield found.clear_if(True)


def _naming(table: EncodedTable, column: str) -> Ints:
    """The rows whose cell is the column's name."""
    rows, own = np.arange(len(table)), table.features_of.get(column)
    if own and column_of(table, column).kind not in WORDS:
        if not len(rows := np.flatnonzero(table.states[:, own[0]] == int(State.STRAY))):
            return rows
        table = table.take(rows)
    found = table.distinct(column)
    if not (places := found.holding(column)):
        return rows[:0]
    named = [
        at
        for at, text in zip(places, found.at(places), strict=True)
        if text.strip("\ufeff ") == column
    ]
    return rows[np.isin(found.codes, named)]
