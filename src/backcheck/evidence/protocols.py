"""What a check must offer. Each is also a `Part`, whose tag is the `kind` of its findings."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

from backcheck.evidence.suspects import Suspects
from backcheck.parts import Ints
from backcheck.table.schema.encoded import EncodedTable


class Places(NamedTuple):
    """Where a batch lies in the whole table."""

    first_row: int
    lines: Ints | range
    wording: str  # for a line, as in "line {} of march.csv"
    columns: Sequence[str] = ()  # all that the table has of its own, under the model's names

    def of(self, row: int) -> str:
        return self.wording.replace("{}", str(self.lines[row - self.first_row]), 1)


class Check(Protocol):
    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        """From the fitted rows, which may be a sample. None if there is nothing to check."""


@runtime_checkable
class RowCheck(Check, Protocol):
    """Judges a row by what it learned and by that row alone, and so can add to its score."""

    def find(self, table: EncodedTable) -> Iterator[Suspects]: ...


@runtime_checkable
class Screens(Protocol):
    """A row check whose reports are many and mostly weak. Most rows of a long table need none."""

    def leads(self, table: EncodedTable) -> Iterator[Suspects]:
        """For each cell that `find` names, one of its sort, as notable and no lower in any measure.

        Unless it is the report itself it has no cause, and a measure may be an array, by row.
        """


@runtime_checkable
class TableCheck(Check, Protocol):
    """Judges the table in hand from summaries of its batches. It never changes a score."""

    def summarise(self, table: EncodedTable, places: Places) -> Any:
        """Of one batch."""

    def merge(self, summaries: Sequence[Any]) -> Any:
        """The summary of consecutive stretches, from theirs. It must not matter where they meet."""

    def conclude(self, summary: Any) -> Iterator[Suspects]:
        """From the whole table's summary."""
