"""What a check must offer. Each is also a `Part`, whose tag is the `kind` of its findings."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, Self, runtime_checkable

from backcheck.checks.suspects import Suspects
from backcheck.table.schema.encoded import EncodedTable


class Check(Protocol):
    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        """From the fitted rows, which may be a sample. None if there is nothing to check."""


@runtime_checkable
class RowCheck(Check, Protocol):
    """Judges a row by what it learned and by that row alone, and so can add to its score."""

    def find(self, table: EncodedTable) -> Iterator[Suspects]: ...


@runtime_checkable
class TableCheck(Check, Protocol):
    """Judges the table in hand from summaries of its batches. It never changes a score."""

    def summarise(self, table: EncodedTable, first_row: int) -> Any:
        """Of one batch, which starts at this row of the whole table."""

    def merge(self, summaries: Sequence[Any]) -> Any:
        """The summary of consecutive stretches, from theirs. It must not matter where they meet."""

    def conclude(self, summary: Any) -> Iterator[Suspects]:
        """From the whole table's summary."""
