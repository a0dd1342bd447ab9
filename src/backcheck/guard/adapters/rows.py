"""A caller's rows, kept untouched for their own models and encoded for ours."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from backcheck.parts import Floats, Ints, lazy
from backcheck.table.frames import as_frame
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import in_memory


class Rows:
    """`served` holds the probabilities that a model served elsewhere gave these rows."""

    def __init__(self, given: Any, schema: Schema | None, served: Floats | None = None) -> None:
        self.given = in_memory(given, schema)
        self.schema = schema
        self.served = served

    @lazy
    def encoded(self) -> EncodedTable:
        assert self.schema is not None
        return self.schema.encode(self.given)

    @lazy
    def table(self) -> Any:
        """What a caller's model gets. A dict, which scikit-learn cannot take, becomes a frame."""
        if self.schema is None or not isinstance(self.given, Mapping):
            return self.given
        names = [name for name in self.schema.names if name in self.given]
        return as_frame({name: self.given[name] for name in names} or self.given)

    def __len__(self) -> int:
        if hasattr(self.given, "shape"):
            return int(self.given.shape[0])
        return len(self.given if self.schema is None else self.encoded)

    def take(self, positions: Ints) -> "Rows":
        return _Taken(self, positions)


class _Taken(Rows):
    """Some of the rows, gathered only in the form that is asked for."""

    def __init__(self, whole: Rows, positions: Ints) -> None:
        self.whole, self.positions, self.schema = whole, positions, whole.schema
        self.served = None if whole.served is None else whole.served[positions]

    @lazy
    def given(self) -> Any:
        return _take(self.whole.table, self.positions)

    @lazy
    def encoded(self) -> EncodedTable:
        return self.whole.encoded.take(self.positions)

    def __len__(self) -> int:
        return len(self.positions)


def _take(table: Any, positions: Ints) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[positions]
    if hasattr(table, "tocsr"):
        return table.tocsr()[positions]
    if isinstance(table, pl.DataFrame | pl.Series | np.ndarray):
        return table[positions]
    if isinstance(table, list | tuple):
        return [table[position] for position in positions]
    return table.take(positions) if hasattr(table, "take") else np.asarray(table)[positions]
