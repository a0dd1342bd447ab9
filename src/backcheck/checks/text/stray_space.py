"""Spaces that the rest of a column does not have."""

import re
from collections.abc import Iterator
from typing import Self

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import allows_any_spelling
from backcheck.parts import Part, require
from backcheck.regularities.texts import column_texts, columns_of
from backcheck.table.parse.values import is_gap
from backcheck.table.schema.encoded import EncodedTable, State

_MOST_PADDED = 0.2  # of the cells; with more, the spaces are the column's layout
_LEAST_CELLS = 20
_LONGEST = 100  # characters; nobody joins or groups by a longer text
_EDGE = re.compile(r"^[\s\x1c-\x1f]|[\s\x1c-\x1f]$")  # those four are spaces only to Python


class StraySpace(Part, tag="spaces", frozen=True):
    """Text begins or ends with a space, in a column whose other cells do not.

        city is "Lyon ", with a space at its end; 1,996 of 2,000 values have none at either end

    Such a cell drops out of every filter and join. Remarks and long texts are left alone, and an
    indent is never removed unasked.
    """

    rows: int
    columns: dict[str, tuple[int, int]]  # the cells with no such space, and all filled ones

    def __post_init__(self) -> None:
        require(
            all(0 < own <= cells < 2**62 for own, cells in self.columns.values()), "a bad count"
        )

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        columns = {}
        for column in columns_of(table):
            own = column_texts(table, column)
            filled, written = sum(own.counts.values()), own.written
            places = written.matching(_EDGE)
            pairs = zip(written.at(places), written.counts[places].tolist(), strict=True)
            padded = sum(count for text, count in pairs if not is_gap(text))
            is_bare = filled >= _LEAST_CELLS and padded <= _MOST_PADDED * filled
            if is_bare and not allows_any_spelling(column):
                columns[column] = filled - padded, filled
        return cls(len(table), columns) if columns else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        values = "sampled values" if self.rows < table.fitted_rows else "values"
        for column, counts in self.columns.items():
            written = table.distinct(column)
            if places := set(written.matching(_EDGE)):
                # Where the bare text is a far commoner level, the check of variants says so.
                for at in table.features_of[column]:
                    places -= set(written.codes[table.states[:, at] == int(State.VARIANT)].tolist())
                own = sorted(places)
                reports = (_report(column, text, *counts, values) for text in written.at(own))
                yield from column_texts(table, column).with_rows(zip(own, reports, strict=True))


def _report(column: str, text: str, bare: int, filled: int, values: str) -> Suspects | None:
    if (meant := text.strip()) == text or len(meant) > _LONGEST or is_gap(text):
        return None
    end = "start" if text[0].isspace() else "end"
    is_indented = text[:2].isspace() or text[0] == "\t"  # as the parts of a total are, beneath it
    return Suspects(
        None,
        column,
        cause=f"{column} has spaces around it",
        reason=f"{column} is {words.text(text)}, with a space at its {end}; "
        f"{bare:,} of {filled:,} {values} have none at either end",
        measures={} if is_indented else {"agreeing": agreeing(bare, filled, 5)},
        is_of_form=True,
        is_of_wording=True,
        expected=meant,
        proposal=None if is_indented else meant,
        sort="indent" if is_indented else "",
        peers=filled,
        matches=bare,
        usual="have no such space",
    )
