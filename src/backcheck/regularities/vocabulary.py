"""A column's values that repeat, as the codes that dependencies are found among."""

from itertools import takewhile

import numpy as np

from backcheck import words
from backcheck.parts import Floats, Ints, Part, lazy, require, require_array
from backcheck.regularities.dependencies import BLANK, OTHER, places_in
from backcheck.regularities.texts import column_texts
from backcheck.table.parse.dates import parse_date, parse_time
from backcheck.table.schema.encoded import EncodedTable, State

_LEAST_REPEATED = 0.3  # of the rows; a column with less can neither be a key nor follow one


class Vocabulary(Part, tag="vocabulary", frozen=True):
    """A column's values that repeat, as numbers or else as texts."""

    column: str
    numbers: Floats  # ascending
    texts: tuple[str, ...]
    day_first: bool | None  # for dates, which are the same in any layout

    def __post_init__(self) -> None:
        require_array(self.numbers, np.float64, None)
        require(bool(len(self.numbers)) != bool(self.texts), "a vocabulary is empty")

    @classmethod
    def learn(cls, table: EncodedTable, column: str) -> "Vocabulary | None":
        (day_first,) = (
            c.day_first if c.kind == "date" else None for c in table.columns if c.name == column
        )
        numbers = np.empty(0)
        texts: tuple[str, ...] = ()
        if column in table.numbers:
            values, counts = table.tally(table.numbers[column])
            numbers, repeated = values[counts > 1], counts[counts > 1].sum()
        else:
            counted = column_texts(table, column).counts.items()
            kept = dict(takewhile(lambda pair: pair[1] > 1, counted))
            texts, repeated = tuple(kept), sum(kept.values())
        return (
            cls(column, numbers, texts, day_first)
            if repeated >= max(_LEAST_REPEATED * len(table), 1)
            else None
        )

    def __len__(self) -> int:
        return len(self.numbers) + len(self.texts)

    def codes(self, table: EncodedTable) -> Ints:
        if self.texts:
            own = list(map(self._code, column_texts(table, self.column).texts))
            return np.array(own, np.int64)[table.distinct(self.column).codes]
        if (at := table.numbers.get(self.column)) is None:
            return np.full(len(table), BLANK)
        codes = places_in(self.numbers, table.values[:, at])
        return np.where(table.states[:, at] == int(State.BLANK), BLANK, codes)

    def code_of(self, row: EncodedTable) -> int:
        """`codes` for a single row, but a blank number counts as `OTHER`."""
        if self.texts:
            return self._code(column_texts(row, self.column).texts[0])
        at = row.numbers.get(self.column)
        return OTHER if at is None else self._of_numbers.get(row.values.item(0, at), OTHER)

    def written(self, code: int) -> str:
        return self.texts[code] if self.texts else words.number(self.numbers[code])

    def _code(self, text: str) -> int:
        code = self._as_written.get(text)
        return self._codes.get(self._meaning(text), OTHER) if code is None else code

    def _meaning(self, text: str) -> str | int:
        if self.day_first is None:
            return text
        seconds = parse_date(text, self.day_first)
        seconds = parse_time(text) if seconds is None else seconds
        return text if seconds is None else seconds

    @lazy
    def _codes(self) -> dict[str | int, int]:
        codes = reversed(list(enumerate(self._meanings)))
        return {meaning: code for code, meaning in codes} | {"": BLANK}

    @lazy
    def _meanings(self) -> list[str | int]:
        return list(map(self._meaning, self.texts))

    @lazy
    def _of_numbers(self) -> dict[float, int]:
        return {number: code for code, number in enumerate(self.numbers.tolist())}

    @lazy
    def _as_written(self) -> dict[str, int]:
        return dict(zip(self.texts, map(self._codes.__getitem__, self._meanings), strict=True))
