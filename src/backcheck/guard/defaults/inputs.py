"""What the default models read of some rows."""

from typing import Any, Protocol

from backcheck.parts import Ints
from backcheck.table.schema.encoded import EncodedTable


class Inputs(Protocol):
    @property
    def encoded(self) -> EncodedTable: ...

    @property
    def counts(self) -> Any:
        """A sparse matrix: the terms of the rows' free text, or the caller's own columns."""

    def take(self, positions: Ints) -> "Inputs": ...
