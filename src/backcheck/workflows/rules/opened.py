"""A table that rules are drafted from or tried on, and the batches in which it came."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from backcheck.detect.cuts import Cut
from backcheck.engines.base import Engine
from backcheck.errors import InputError
from backcheck.feeds.periods import Period
from backcheck.parts import lazy
from backcheck.rules.check import Rules
from backcheck.rules.file import RulesFile
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.sampling import FIT_ROWS
from backcheck.table.text import quoted
from backcheck.workflows.feed.cutting import Cutting
from backcheck.workflows.options import ModelOptions
from backcheck.workflows.training_rows import training_rows


class BatchOptions(NamedTuple):
    time: str | None = None  # a column, or "none" to cut the table by no column
    every: str | None = None


@dataclass(frozen=True)
class Opened:
    engine: Engine
    schema: Schema
    rows: pl.DataFrame  # a sample
    batches: BatchOptions

    @classmethod
    def of(cls, engine: Engine, model: ModelOptions, batches: BatchOptions) -> "Opened":
        schema, rows, _ = training_rows(engine, model.learner(Cut(), novelty=False), FIT_ROWS)
        return cls(engine, schema, rows, batches)

    @lazy
    def sample(self) -> EncodedTable:
        return self.schema.encode(self.rows)

    @lazy
    def cutting(self) -> Cutting | None:
        time, every = self.batches
        if time == "none" and time not in self.schema.names:
            if every:
                raise InputError("a period needs a column of dates, so the time cannot be none")
            return found if (found := self._cut(None, None)) and not found.period else None
        found = self._cut(time, every)
        if time and not (found and found.time):
            raise InputError(f"{quoted(time)} holds no dates, so it cannot cut the table")
        return found

    def bound(self, file: RulesFile) -> Rules:
        kinds = {column.name: column.kind for column in self.schema.columns}
        return Rules.bound(file, self.schema.names, kinds, self.engine.source.digits)

    def _cut(self, time: str | None, every: str | None) -> Cutting | None:
        period = Period.named(every) if every else None
        return Cutting.of(self.engine.source, self.schema, self.rows, time, period, bool(every))
