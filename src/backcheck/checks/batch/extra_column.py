"""A column that the reference lacks."""

from collections.abc import Iterator, Sequence
from typing import Self

from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part
from backcheck.table.schema.encoded import EncodedTable


class ExtraColumn(Part, tag="extra_column", frozen=True):
    """The batch has a column that the reference lacks, which nothing can then judge.

        the reference has no column surcharge, so its cells are not judged

    This is odd and no error. A batch that lacks a judged column is refused.
    """

    @classmethod
    def learn(cls, table: EncodedTable) -> Self:
        return cls()

    def summarise(self, table: EncodedTable, places: Places) -> list[str]:
        return [name for name in places.columns if name not in table.features_of]

    def merge(self, summaries: Sequence[list[str]]) -> list[str]:
        return summaries[0]

    def conclude(self, summary: list[str]) -> Iterator[Suspects]:
        for name in summary:
            reason = f"the reference has no column {name}, so its cells are not judged"
            yield Suspects(None, name, f"{name} is a new column", reason)
