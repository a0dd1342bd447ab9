"""Whether the rest of their rows says that two texts name one thing."""

from dataclasses import dataclass

import numpy as np

from backcheck.parts import Ints, lazy
from backcheck.regularities.texts import column_texts
from backcheck.table.schema.encoded import EncodedTable

_MOST_COLUMNS = 30
_FOLLOWING = 0.9  # of the rows that repeat a text have the value that its first row has
_LEAST_REPEATS = 10
_TELLING = 0.2  # the chance that two rows agree in a column, for their agreement to count


@dataclass(frozen=True)
class Witnesses:
    """The columns that follow this one, as a code or a county does a town's name."""

    table: EncodedTable
    column: str

    def tie(self, text: str, other: str) -> int:
        """The witnesses that have one value for the two, less those that have two."""
        rows = [self._first_rows[one] for one in (text, other)]
        pairs = (codes[rows] for codes in self._followers)
        return sum(1 if one == other else -1 for one, other in pairs if one >= 0 <= other)

    @lazy
    def _first_rows(self) -> dict[str, int]:
        texts = column_texts(self.table, self.column).texts
        return dict(zip(texts[::-1], self._firsts[::-1].tolist(), strict=True))

    @lazy
    def _firsts(self) -> Ints:
        return np.unique(self.table.distinct(self.column).codes, return_index=True)[1]

    @lazy
    def _followers(self) -> list[Ints]:
        """Their codes, with -1 for a blank."""
        own, found = _codes(self.table, self.column), []
        firsts = self._firsts[self.table.distinct(self.column).codes]
        repeats = np.flatnonzero((own >= 0) & (firsts != np.arange(len(own))))
        others = [c for c in self.table.columns if c.name != self.column and c.kind != "ignored"]
        for column in sorted(others, key=lambda one: (-one.distinct, one.name))[:_MOST_COLUMNS]:
            codes = _codes(self.table, column.name)
            both = repeats[(codes[repeats] >= 0) & (codes[firsts[repeats]] >= 0)]
            if (
                len(both) >= _LEAST_REPEATS
                and np.mean(codes[both] == codes[firsts[both]]) >= _FOLLOWING
            ):
                shares = np.bincount(codes[codes >= 0]) / np.sum(codes >= 0)
                found += [codes] * bool(shares @ shares <= _TELLING)
        return found


def _codes(table: EncodedTable, column: str) -> Ints:
    if (key := (Witnesses, column)) not in table.shared:
        if column in table.numbers:
            values = table.values[:, table.numbers[column]]
            codes, is_blank = (
                table.tally(table.numbers[column])[0].searchsorted(values),
                np.isnan(values),
            )
        else:
            own = column_texts(table, column)
            codes = own.written.codes
            is_blank = np.array([not text for text in own.texts], np.bool_)[codes]
        table.shared[key] = np.where(is_blank, -1, codes)
    return table.shared[key]
