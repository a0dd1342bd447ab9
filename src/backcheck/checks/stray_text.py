"""Text in a column of numbers or dates."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from backcheck.checks import words
from backcheck.checks.suspects import Suspects
from backcheck.parts import Part, require_positive
from backcheck.table.schema.encoded import EncodedTable, State


class StrayText(Part, tag="stray", frozen=True):
    """A cell cannot be read as the number or date that its column holds.

    quantity is two, which is not a number; 4,999 of 5,000 rows have one
    """

    rows: int
    readable: dict[str, int]  # by column

    def __post_init__(self) -> None:
        require_positive(self.rows, *(count + 1 for count in self.readable.values()))

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        counts = np.count_nonzero(~np.isnan(table.values), axis=0).tolist()
        pairs = zip(table.features, counts, strict=True)
        readable = {feature.column: count for feature, count in pairs if not feature.is_coded}
        return cls(len(table), readable) if readable else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        stray = table.states == int(State.STRAY)
        # A date's features all share its state.
        places = {table.features[at].column: at for at in stray.any(axis=0).nonzero()[0].tolist()}
        for column, at in places.items():
            holds = "number" if table.features[at].role == "number" else "date or time"
            readable, rows = self.readable.get(column, 0), np.flatnonzero(stray[:, at])
            of_all = f"{readable:,} of {words.rows(self.rows, self.rows < table.fitted_rows)}"
            for text, some in table.by_text(column, rows):
                yield Suspects(
                    some,
                    column,
                    cause=f"{column} is not a {holds}",
                    reason=f"{column} is {words.text(text)}, which is not a {holds}; "
                    f"{of_all} have one",
                    peers=self.rows,
                    matches=readable,
                    usual="can be read",
                )
