"""Text in a column of numbers or dates."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, require_positive
from backcheck.table.schema.encoded import EncodedTable, State, marked_columns

# Nobody makes the same slip this often.
_HABIT_ROWS, _HABIT_SHARE = 10, 0.02


class StrayText(Part, tag="stray", frozen=True):
    """A cell cannot be read as the number or date that its column holds.

        quantity is two, which is not a number; 4,999 of 5,000 rows have one

    Words that many rows share, such as `not measured`, are deliberate and no finding. A bound such
    as `<0.3` is read as its number.
    """

    rows: int
    readable: dict[str, int]  # by column
    habits: dict[str, tuple[str, ...]]

    def __post_init__(self) -> None:
        require_positive(self.rows, *(count + 1 for count in self.readable.values()))

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        counts = np.count_nonzero(~np.isnan(table.values), axis=0).tolist()
        pairs = zip(table.features, counts, strict=True)
        readable = {feature.column: count for feature, count in pairs if not feature.is_coded}
        habits = {column: tuple(sorted(_habits(table, column))) for column in readable}
        return (
            cls(len(table), readable, {c: h for c, h in habits.items() if h}) if readable else None
        )

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        stray = table.states == int(State.STRAY)
        # A date's features all share its state.
        places = {table.features[at].column: at for at in marked_columns(stray)}
        for column, at in places.items():
            holds = "number" if table.features[at].role == "number" else "date or time"
            readable, rows = self.readable.get(column, 0), np.flatnonzero(stray[:, at])
            of_all = f"{readable:,} of {words.rows(self.rows, self.rows < table.fitted_rows)}"
            for text, some in table.by_text(column, rows):
                if text.strip() in self.habits.get(column, ()):
                    continue
                yield Suspects(
                    some,
                    column,
                    cause=f"{column} is not a {holds}",
                    reason=f"{column} is {words.text(text)}, which is not a {holds}; "
                    f"{of_all} have one",
                    measures={"has_digit": (has_digit := any(map(str.isdigit, text)))},
                    instance=None if has_digit else words.text(text.strip()),  # a word may be meant
                    peers=self.rows,
                    matches=readable,
                    usual="can be read",
                )


def _habits(table: EncodedTable, column: str) -> Iterator[str]:
    stray = np.flatnonzero(table.states[:, table.features_of[column][0]] == int(State.STRAY))
    for text, rows in table.by_text(column, stray):
        is_words = not any(map(str.isdigit, text))
        if is_words and len(rows) >= max(_HABIT_ROWS, _HABIT_SHARE * len(table)):
            yield text.strip()
