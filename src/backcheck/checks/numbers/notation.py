"""A number with a comma, in a column whose other numbers have none."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part
from backcheck.regularities.readings import cells_of, column_of
from backcheck.table.schema.encoded import EncodedTable, suits_polars

_LEAST_PEERS = 20
_MOST_SHARE = 0.2  # of the numbers that could have one; with more, the column has both habits
_MOST_CELLS = 10_000  # and so it has with this many
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_DECIMAL = re.compile(r"-?\d+,\d+")


class Tally(NamedTuple):
    long: int  # of the numbers with no comma, those of four digits or more
    broken: int  # and those with decimals
    others: list[tuple[int, str]]  # the first cells with a comma, by row


class Notation(Part, tag="notation", frozen=True):
    """A number has a comma where the others have none, so most programs read the column as text.

        pupils is 1,701; 95 numbers of four digits or more have no comma

    A file that has commas throughout is no finding.
    """

    columns: tuple[str, ...]

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        own = [c for c in table.numbers if column_of(table, c).decimal == "." and table.is_text(c)]
        return cls(tuple(own)) if own and suits_polars(len(table)) else None

    def summarise(self, table: EncodedTable, places: Places) -> dict[str, Tally]:
        summary = {}
        for column in filter(table.is_text, self.columns):
            own = table.texts(column)
            rows = own.rows_where(own.cells.str.contains(",", literal=True))
            plain = table.numbers_of([column])[:, 0]
            plain[rows] = np.nan
            long, broken = map(np.count_nonzero, (np.abs(plain) >= 1000, plain > np.floor(plain)))
            rows = rows[:_MOST_CELLS]
            texts = cells_of(table, column)[rows] if len(rows) else ()
            others = zip((rows + places.first_row).tolist(), texts, strict=True)
            summary[column] = Tally(int(long), int(broken), list(others))
        return summary

    def merge(self, summaries: Sequence[dict[str, Tally]]) -> dict[str, Tally]:
        merged: dict[str, Tally] = {}
        for column, one in (pair for summary in summaries for pair in summary.items()):
            long, broken, others = merged.get(column, (0, 0, []))
            others = (others + one.others)[:_MOST_CELLS]
            merged[column] = Tally(long + one.long, broken + one.broken, others)
        return merged

    def conclude(self, summary: dict[str, Tally]) -> Iterator[Suspects]:
        for column, tally in summary.items():
            if len(tally.others) < _MOST_CELLS:
                reports = (_report(column, tally, row, text.strip()) for row, text in tally.others)
                yield from filter(None, reports)


def _report(column: str, tally: Tally, row: int, text: str) -> Suspects | None:
    if is_grouped := _GROUPED.fullmatch(text):
        peers, meant = tally.long, text.replace(",", "")
    else:
        peers, meant = tally.broken * bool(_DECIMAL.fullmatch(text)), text.replace(",", ".")
    if peers < max(_LEAST_PEERS, len(tally.others) / _MOST_SHARE):
        return None
    have = "of four digits or more have no comma" if is_grouped else "with decimals have a point"
    return Suspects(
        [row],
        column,
        cause=f"{column} has a comma",
        reason=f"{column} is {words.text(text)}; {peers:,} numbers {have}",
        measures={"agreeing": agreeing(peers, peers + len(tally.others), 5)},
        sort="" if is_grouped else "decimal",
        expected=meant,
        proposal=meant,
        is_of_form=True,
    )
