"""A value that a spreadsheet counted up, when it was dragged down to be copied."""

import re
from collections.abc import Iterator
from typing import Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Part
from backcheck.regularities.first_rows import MOST_ROWS, Cells, KeptRows, OnFirstRows
from backcheck.regularities.readings import numbers_in
from backcheck.regularities.texts import column_texts, columns_of
from backcheck.table.schema.encoded import EncodedTable

_MOST_COLUMNS = 16
_LEAST_ROWS, _LEAST_STEPS = 30, 4
_STEADY = 0.6  # of the rows have the value of the row above
_OWN_VALUES = 0.8  # of the dragged values stand nowhere else
_LEAST_COPIES = 3  # of the value that was dragged
_MOST_COUNTING = 0.1  # other steps of one for each dragged one; with more, the column counts
_LAST_NUMBER = re.compile(r"(.*?)(\d{1,9})")
_PROBED_TEXTS = 20


class Dragged(Part, OnFirstRows, tag="dragged", frozen=True):
    """In a column whose values stay the same from row to row, one is counted up instead.

    season counts up by one for 14 rows after line 52, as when a cell is dragged down
    """

    numbers: tuple[str, ...]
    codes: tuple[str, ...]  # that end in a number

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        if not _LEAST_ROWS <= table.fitted_rows <= MOST_ROWS:
            return None
        numbers = [c for c, at in table.numbers.items() if _is_steady(table.values[:, at])]
        codes = [
            column
            for column in columns_of(table, ["category"])
            if any(map(_LAST_NUMBER.fullmatch, table.distinct(column).texts[:_PROBED_TEXTS]))
            and _is_steady(_counts_in(table, column))
        ]
        numbers, codes = numbers[:_MOST_COLUMNS], codes[:_MOST_COLUMNS]
        return cls(tuple(numbers), tuple(codes)) if numbers or codes else None

    def kept(self, table: EncodedTable) -> Cells:
        numbers: Cells = {column: numbers_in(table, column)[0] for column in self.numbers}
        return numbers | {column: _counts_in(table, column) for column in self.codes}

    def judge(self, rows: KeptRows) -> Iterator[Suspects]:
        for column in (*self.numbers, *self.codes):
            values = rows.array(column)
            if not (runs := list(_runs(values))):
                continue
            steps, dragged = _steps(values), sum(last - first for first, last in runs)
            others, same = int(np.sum(steps == 1)) - dragged, int(np.sum(steps == 0))
            for first, last in runs:
                returns = values[first] in values[last + 1 : last + 2]
                if not returns and others > _MOST_COUNTING * dragged + 1:
                    continue
                meant = words.number(values[first]) if column in self.numbers else None
                yield Suspects(
                    np.arange(first + 1, last + 1),
                    column,
                    cause=f"{column} was dragged on",
                    reason=f"{column} counts up by one for {last - first:,} rows after "
                    f"{rows.place(first)}, as when a cell is dragged down; in {same:,} other rows "
                    "it is that of the row above",
                    expected=meant,
                    proposal=meant,
                    names_cause=True,
                ).clear_if(True)


def _counts_in(table: EncodedTable, column: str) -> Floats:
    """Each text's last number. What comes before it is told apart by a large multiple."""
    own = column_texts(table, column)
    found = [_LAST_NUMBER.fullmatch(text[-40:]) for text in own.texts]
    counts = [
        1e10 * (sum(one[1].encode()) % 1000) + int(one[2]) if one else np.nan for one in found
    ]
    return np.array(counts)[own.written.codes]


def _steps(values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.diff(values).round(6)


def _is_steady(values: Floats) -> bool:
    steps = _steps(values)
    return bool(np.sum(steps == 0) >= max(_STEADY * np.sum(~np.isnan(steps) & (steps != 1)), 10))


def _runs(values: Floats) -> Iterator[tuple[int, int]]:
    """The row that was dragged, and the last that it was dragged to."""
    edges = np.flatnonzero(np.diff(_steps(values) == 1, prepend=False, append=False)).reshape(-1, 2)
    if not len(edges := edges[edges[:, 1] - edges[:, 0] >= _LEAST_STEPS]):
        return
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    for first, last in edges.tolist():
        copies = counts[places[first : last + 1]]
        # A counter goes on from where it was, or starts again from nothing.
        goes_on = last + 1 < len(values) and 0 <= values[last + 1] - values[last] <= 2
        counts_up = goes_on or values[first] in (0, 1)
        if copies[0] >= _LEAST_COPIES and np.mean(copies[1:] == 1) >= _OWN_VALUES and not counts_up:
            yield first, last
