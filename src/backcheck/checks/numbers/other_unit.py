"""A number with another currency or unit than its column's."""

from collections import Counter
from collections.abc import Iterator
from typing import Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, require
from backcheck.regularities.texts import column_texts
from backcheck.table.parse.numbers import unit_of
from backcheck.table.schema.encoded import EncodedTable

_PROBED_ROWS = 200  # a unit that most cells have shows in these, so plain numbers cost nothing more
_USUAL_SHARE = 0.8  # with less, the column holds several currencies on purpose


class OtherUnit(Part, tag="unit", frozen=True):
    """A number carries another currency or sign than nearly all in its column do.

        price is €12; 99% of 2,000 numbers are written with $

    A number that only lacks the sign is read rightly, and is no finding.
    """

    units: dict[str, tuple[str, int, int]]  # by column: the unit, its cells, and all filled ones

    def __post_init__(self) -> None:
        require(
            all(0 < own <= cells < 2**62 for _, own, cells in self.units.values()), "a bad count"
        )

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        units = {}
        probed = table.take(np.arange(0, len(table), len(table) // _PROBED_ROWS + 1))
        for column in table.numbers:
            if not table.is_text(column) or not any(map(unit_of, probed.distinct(column).texts)):
                continue
            counts: Counter[str | None] = Counter()
            for text, count in column_texts(table, column).counts.items():
                counts[unit_of(text)] += count
            del counts[None]
            ((unit, own),) = counts.most_common(1)
            if unit and own >= _USUAL_SHARE * counts.total():
                units[column] = unit, own, counts.total()
        return cls(units) if units else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column, usual in self.units.items():
            if table.is_text(column):
                reports = [
                    _report(column, text, *usual) for text in column_texts(table, column).texts
                ]
                yield from column_texts(table, column).with_rows(enumerate(reports))


def _report(column: str, text: str, unit: str, own: int, cells: int) -> Suspects | None:
    if unit_of(text) in (None, "", unit):
        return None
    return Suspects(
        None,
        column,
        cause=f"{column} is not written with {unit}",
        reason=f"{column} is {words.text(text)}; "
        f"{words.share(own, cells)} of {cells:,} numbers are written with {unit}",
        peers=cells,
        matches=own,
        usual=f"have {unit}",
        measures={"agreeing": agreeing(own, cells)},
    )
