"""Going through a table with a fitted guard or detector, to see which rows are new to it."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.utils.validation import check_is_fitted

from backcheck.detect.base import TableDetector
from backcheck.detect.profile import Profile, profiled
from backcheck.engines import progress
from backcheck.engines.base import batch_rows
from backcheck.errors import InputError
from backcheck.parts import Mask
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import as_frame, is_path
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import open_table


class Origin(NamedTuple):
    """Where a person finds some rows."""

    file: str
    unit: str  # what the file's own program calls a row's place
    lines: pl.Series


class Piece(NamedTuple):
    table: pl.DataFrame  # under the model's column names
    encoded: EncodedTable
    unfamiliar: Mask
    origin: Origin | None  # a frame has none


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
        fitted: Any = model.fitted_
        if fitted.schema is None or fitted.profile is None:
            raise InputError(
                "this guard was not fitted on a table, so it has no columns to compare"
            )
        self.model: Any = model
        self.schema: Schema = fitted.schema
        self.profile: Profile = fitted.profile
        if len(self.profile.quantiles) != len(profiled(self.schema.features)):
            raise InputError("the model is damaged: its profile does not match its columns")

    @property
    def promised_rate(self) -> float | None:
        if not isinstance(self.model, TableDetector):
            return self.model.fitted_.budget.unfamiliar_rate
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
        known = {*self.schema.names, getattr(self.model.fitted_, "target", None)}
        return [name for name in table.columns if name not in known]

    def read(self, table: Any, options: ReadOptions) -> Reading:
        """A frame reaches a caller's classifier untouched."""
        if not is_path(table):
            return Reading("the table", self._judged([(table, None, 1.0)]), [])
        source = open_table(table, options, schema=self.schema)
        batches = source.batches(batch_rows(len(source.names)))
        tables = ((b.table, Origin(b.file, source.unit, b.lines), b.done) for b in batches)
        return Reading(source.name, self._judged(tables), source.notices)

    def _judged(self, tables: Iterable[tuple[Any, Origin | None, float]]) -> Iterator[Piece]:
        progress.begin("Scoring")
        rows = 0
        for table, origin, done in tables:
            frame = self.schema.with_names(as_frame(table))
            if frame.is_empty():
                continue
            encoded = self.schema.encode(frame)
            if isinstance(self.model, TableDetector):
                unfamiliar = self.model.fitted_.oddness(encoded) > self.model.fitted_.threshold
            else:
                unfamiliar = self.model._judge(table)["status"] == "unfamiliar"
            yield Piece(frame, encoded, unfamiliar, origin)
            progress.advance(len(frame), done)
            rows += len(frame)
        if not rows:
            raise InputError("the table has no rows")
