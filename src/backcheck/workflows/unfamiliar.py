"""Going through a table with a fitted guard or detector, to see which rows are new to it."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.utils.validation import check_is_fitted

from backcheck.detect.base import TableDetector
from backcheck.detect.profile import Profile, profiled
from backcheck.engines import progress
from backcheck.engines.base import batch_rows
from backcheck.errors import InputError
from backcheck.parts import Floats, Mask
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import as_frame
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import is_stored, open_table
from backcheck.table.threads import require_threads

if TYPE_CHECKING:
    from backcheck.guard.familiarity import Familiarity


class Origin(NamedTuple):
    """Where a person finds some rows."""

    file: str
    unit: str  # what the file's own program calls a row's place
    lines: pl.Series


class Piece(NamedTuple):
    table: pl.DataFrame  # under the model's column names
    encoded: EncodedTable | None  # None for sparse rows, whose table is empty
    unfamiliar: Mask
    origin: Origin | None  # a frame has none
    decisions: "Familiarity | None" = None  # of a guard that has its model's answers


class Reading(NamedTuple):
    name: str
    pieces: Iterator[Piece]
    notices: list[str]  # whole once every piece is read


class Baseline:
    """What a model, or the file that holds it, knows of the rows that it was fitted on."""

    def __init__(self, model: Any) -> None:
        if isinstance(model, str | os.PathLike):
            from backcheck.store.models import load

            model = load(model)
        if not isinstance(model, TableDetector) and not hasattr(model, "decide"):
            raise InputError(f"expected a fitted guard or detector, not {type(model).__name__}")
        check_is_fitted(model)
        self.fitted = fitted = getattr(model, "_familiar", model.fitted_)
        self.model: Any = model
        self.is_guard = not isinstance(model, TableDetector)
        # A guard of texts or sparse rows has no features, and then these two are not to be used.
        self.schema: Schema = fitted.schema
        self.profile: Profile = fitted.profile
        self.features = self.schema.features if self.profile else ()
        self.names = self.schema.names if self.schema else []
        if self.profile and len(self.profile.quantiles) != len(profiled(self.features)):
            raise InputError("the model is damaged: its profile does not match its columns")

    @property
    def fitted_rows(self) -> int:
        if self.profile:
            return self.profile.rows
        return len(held_out.top) if (held_out := self.fitted.held_out) else 0

    @property
    def promised_rate(self) -> float | None:
        if not isinstance(self.model, TableDetector):
            return self.fitted.budget.unfamiliar_rate
        return self.model.unfamiliar_rate if getattr(self.model, "novelty", False) else None

    @property
    def expected_rate(self) -> float | None:
        """The promised share of unfamiliar rows, or else their share of the fitted rows."""
        if self.promised_rate is not None:
            return float(self.promised_rate)
        if isinstance(self.model, TableDetector):
            return float(np.mean(self.model.scores_ > self.model.fitted_.threshold))
        if not hasattr(self.model, "report_"):
            return None
        measured = self.model.report_.filter(measure="unfamiliar")["value"].drop_nans().drop_nulls()
        return measured[0] if len(measured) else None

    def extra_columns(self, table: pl.DataFrame) -> list[str]:
        """Those that the fitted table lacked."""
        known = {*self.names, getattr(self.fitted, "target", None)}
        return [name for name in table.columns if name not in known]

    def read(self, table: Any, options: ReadOptions, probabilities: Any = None) -> Reading:
        """A frame reaches a caller's classifier untouched."""
        require_threads()
        if not is_stored(table):
            return Reading("the table", self._judged([(table, None, 1.0)], probabilities), [])
        source = open_table(table, options, schema=self.schema)
        batches = source.batches(batch_rows(len(source.names)))
        tables = ((b.table, Origin(b.file, source.unit, b.lines), b.done) for b in batches)
        return Reading(source.name, self._judged(tables, probabilities), source.notices)

    def _judged(
        self, tables: Iterable[tuple[Any, Origin | None, float]], probabilities: Any
    ) -> Iterator[Piece]:
        progress.begin("Scoring")
        rows, served = 0, self._served(probabilities)
        for table, origin, done in tables:
            piece = self._decided(table, served, rows) if self.is_guard else self._scored(table)
            if piece:
                yield piece._replace(origin=origin)
                progress.advance(len(piece.unfamiliar), done)
                rows += len(piece.unfamiliar)
        if not rows:
            raise InputError("the table has no rows")
        if served is not None and len(served) != rows:
            raise InputError(
                f"the table has {rows:,} rows, but there are answers for {len(served):,}"
            )

    def _served(self, probabilities: Any) -> Floats | None:
        if probabilities is None:
            return None
        if not self.is_guard or not self.model._is_served:
            raise InputError('probabilities and predictions are only for a "precomputed" guard')
        return self.model._served(probabilities)

    def _scored(self, table: Any) -> Piece | None:
        frame, fitted = self.schema.with_names(as_frame(table)), self.model.fitted_
        if frame.is_empty():
            return None
        encoded = self.schema.encode(frame)
        return Piece(frame, encoded, fitted.oddness(encoded) > fitted.threshold, None)

    def _decided(self, table: Any, served: Floats | None, start: int) -> Piece | None:
        decisions = self.model._answering(table)
        rows, frame = decisions.rows, pl.DataFrame()
        if not len(rows):
            return None
        if served is not None and start + len(rows) <= len(served):
            rows.served = served[start : start + len(rows)]
        if self.schema:
            frame = self.schema.with_names(as_frame(rows.cells))
        encoded = rows.encoded if self.schema else None
        has_answers = not self.model._is_served or rows.served is not None
        return Piece(frame, encoded, decisions.unfamiliar, None, decisions if has_answers else None)
