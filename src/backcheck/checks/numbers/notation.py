"""A number with a comma, in a column whose other numbers have none."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Ints, Part, require
from backcheck.regularities.readings import column_of
from backcheck.table.schema.encoded import EncodedTable, suits_polars

_LEAST_PEERS = 20
_MOST_SHARE = 0.2  # of the numbers that could have one; with more, the column has both habits
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_DECIMAL = re.compile(r"-?\d+,\d+")


class Notation(Part, tag="notation", frozen=True):
    """A number has a comma where the others have none, so most programs read the column as text.

    pupils is 1,701; 95 numbers of four digits or more have no comma
    """

    # By column: its plain numbers that are long, those with decimals, and the cells with a comma.
    columns: dict[str, tuple[int, int, int]]

    def __post_init__(self) -> None:
        require(all(0 <= n < 2**62 for own in self.columns.values() for n in own), "a bad count")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        columns = {}
        for column, at in table.numbers.items():
            if column_of(table, column).decimal == "." and table.is_text(column):
                rows = _with_comma(table, column)
                values = np.delete(table.values[:, at], rows)
                values = values[np.isfinite(values)]
                own = int(np.sum(np.abs(values) >= 1000)), int(np.sum(values % 1 != 0)), len(rows)
                if max(own[:2]) >= _LEAST_PEERS and len(rows) <= _MOST_SHARE * max(own[:2]):
                    columns[column] = own
        return cls(columns) if columns else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column in filter(table.is_text, self.columns):
            rows = _with_comma(table, column)
            # A later file may be in another notation throughout.
            if len(rows) <= max(_MOST_SHARE * len(table), 1):
                report = partial(_report, column, *self.columns[column])
                yield from filter(None, (report(*pair) for pair in table.by_text(column, rows)))


def _with_comma(table: EncodedTable, column: str) -> Ints:
    cells = table.given(column)
    if isinstance(cells, pl.Series) and table.positions is None and suits_polars(len(table)):
        has_comma = cells.alias("").cast(pl.String).str.contains(",", literal=True)
        return has_comma.arg_true().to_numpy().astype(np.int64)
    found = table.distinct(column)
    return np.flatnonzero(np.array(["," in text for text in found.texts], np.bool_)[found.codes])


def _report(
    column: str, long: int, broken: int, others: int, text: str, rows: Ints
) -> Suspects | None:
    if _GROUPED.fullmatch(text := text.strip()):
        peers, meant, have = long, text.replace(",", ""), "of four digits or more have no comma"
    elif _DECIMAL.fullmatch(text):
        peers, meant, have = broken, text.replace(",", "."), "with decimals have a point"
    else:
        return None
    if peers < _LEAST_PEERS:
        return None
    return Suspects(
        rows,
        column,
        cause=f"{column} has a comma",
        reason=f"{column} is {words.text(text)}; {peers:,} numbers {have}",
        measures={"agreeing": agreeing(peers, peers + others, 5)},
        sort="" if _GROUPED.fullmatch(text) else "decimal",
        expected=meant,
        proposal=meant,
        is_of_form=True,
    )
