"""A caller's rows, in their own form for their models and encoded for ours."""

from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array, issparse

from backcheck.guard.adapters.layout import Layout
from backcheck.guard.adapters.spellings import Spellings, Spelt
from backcheck.guard.adapters.texts import texts_in
from backcheck.guard.defaults.words import term_counts, text_columns
from backcheck.parts import Floats, Ints, lazy
from backcheck.table.frames import as_array, as_frame, is_row
from backcheck.table.names import check_known
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import in_memory


class Rows:
    """`served` holds what a model served elsewhere said of these rows.

    `spellings` are for rows that a caller's model was not fitted on.
    """

    spellings: Spellings | None = None

    def __init__(self, given: Any, schema: Schema | None, layout: Layout | None = None) -> None:
        self.schema = schema
        self.served: Floats | None = None
        self.layout = layout or Layout("other", tuple(schema.names) if schema else ())
        if self.layout.form == "texts" and isinstance(given, str):
            given = [given]
        self.given = in_memory(given, schema)

    @lazy
    def cells(self) -> Any:
        """The rows as a table that the schema reads."""
        assert self.schema is not None
        if self.layout.form == "texts":
            return texts_in(self.given, self.schema)
        if issparse(self.given):
            return self.given.toarray()
        return self.given if self.schema.features else as_frame(self.given)

    @lazy
    def texts(self) -> list[str]:
        """The columns of free text that these rows have."""
        assert self.schema is not None
        names = (
            self.cells
            if is_row(self.cells)
            else self.schema.with_names(as_frame(self.cells)).columns
        )
        return [name for name in text_columns(self.schema) if name in names]

    def check_texts(self) -> None:
        """For a model that cannot do without them."""
        if self.schema and len(self.texts) < len(wanted := text_columns(self.schema)):
            check_known(wanted, as_frame(self.cells).columns)

    @lazy
    def encoded(self) -> EncodedTable:
        assert self.schema is not None
        return self.schema.encode(self.cells)

    @lazy
    def counts(self) -> Any:
        """The terms of the rows' free text, or else the caller's sparse matrix."""
        if self.schema is not None:
            return term_counts(self.encoded, self.texts)
        counts = csr_array(self.given if issparse(self.given) else as_array(self.given), copy=True)
        counts.sum_duplicates()
        counts.eliminate_zeros()
        return counts

    @lazy
    def table(self) -> Any:
        """What a caller's model gets."""
        if self.schema is None:
            return self.given
        table = self.layout.arranged(self.spelt.rows, self.schema)
        return self.spellings.with_blanks(table) if self.spellings else table

    @lazy
    def spelt(self) -> Spelt:
        return self.spellings.of(self.given) if self.spellings else Spelt(self.given, {})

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
        self.layout = whole.layout

    @lazy
    def given(self) -> Any:
        return take_rows(self.whole.table, self.positions)

    @lazy
    def table(self) -> Any:
        return self.given

    @lazy
    def counts(self) -> Any:
        return self.whole.counts[self.positions]

    @lazy
    def encoded(self) -> EncodedTable:
        return self.whole.encoded.take(self.positions)

    def __len__(self) -> int:
        return len(self.positions)


def take_rows(table: Any, positions: Ints) -> Any:
    if hasattr(table, "iloc"):
        return table.iloc[positions]
    if hasattr(table, "tocsr"):
        return table.tocsr()[positions]
    if isinstance(table, pl.DataFrame | pl.Series | np.ndarray):
        return table[positions]
    if isinstance(table, list | tuple):
        return [table[position] for position in positions]
    return table.take(positions) if hasattr(table, "take") else np.asarray(table)[positions]
