"""The batch in hand against its feed's past, and adding it to that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath

import polars as pl

from backcheck.checks.batch.batch_size import BatchSize
from backcheck.checks.batch.missing_time import MissingTime
from backcheck.checks.learned import credited
from backcheck.detect.fitted import FittedDetector
from backcheck.engines.base import Engine
from backcheck.errors import warn
from backcheck.evidence.decision import decide
from backcheck.evidence.protocols import Places
from backcheck.evidence.suspects import Suspects
from backcheck.feeds.faults import Diagnosis
from backcheck.feeds.findings import caveat, of_columns, of_faults, of_sending
from backcheck.feeds.relations import find_relations
from backcheck.feeds.statistics import Statistic
from backcheck.feeds.summaries import ERRORS, ROWS, Summaries, Summary, contents_of
from backcheck.feeds.usual_errors import Sort, suspect_shares, usual_sorts
from backcheck.feeds.yardstick import LEAST_BATCHES
from backcheck.table.schema.columns import Column, ignored_names
from backcheck.table.sources.sampling import sample_size
from backcheck.table.text import quoted
from backcheck.workflows.feed.cutting import time_column
from backcheck.workflows.feed.earlier import MEASURED_ROWS, earlier_batches, summaries_of
from backcheck.workflows.feed.options import FeedOptions

_TRUSTED_FROM = 6  # earlier batches; with fewer, the plain checks of size and blanks still run
_TURNED = 3  # batches running; one night of error messages must not cost a column its past


@dataclass(frozen=True)
class Gate:
    past: Summaries  # with any column that is new in this batch
    batch: Summary
    rows: pl.DataFrame  # that were measured
    columns: Sequence[Column]  # as this batch would have them read
    findings: Sequence[Suspects] = ()
    usual: frozenset[Sort] = frozenset()

    @classmethod
    def open(
        cls,
        engine: Engine,
        fitted: FittedDetector,
        teacher: Engine | None,
        kept: Summaries | None,
        options: FeedOptions,
        time: str | None,
    ) -> "Gate | None":
        """None if there are no earlier batches, and this one is not to be kept."""
        schema, source = fitted.schema, engine.source
        if teacher is None and options.summaries is None:
            return None
        rows, total = engine.sample(sample_size(MEASURED_ROWS, len(source.names)), 0)
        rows, errors = schema.with_names(rows), partial(_suspects_in, fitted)
        columns = [
            one for one in schema.columns if one.kind != "ignored" and one.name in rows.columns
        ]
        if kept:
            past = kept.under_names(schema.names).without(ignored_names(schema.columns))
        elif teacher:
            past = summaries_of(
                earlier_batches(teacher, schema, rows, time, options.every), columns, errors
            )
        else:
            clock = time_column(schema, rows, time)
            past = Summaries(columns, clock.name if clock else None)
        if not past.batches and options.summaries is None:
            return None
        findings = list(of_columns(past, columns)) if kept else []
        past = past.with_columns(columns)
        table = past.read(rows)
        past = past if past.batches else replace(past, relations=find_relations(table))
        batch = past.summary(table, PurePath(source.name).name, total, contents_of(rows, total))
        batch.values.update(errors(rows))
        findings += of_sending(past, batch) if kept else ()
        diagnosis = Diagnosis(past, batch, rows)
        findings += of_faults(diagnosis.faults()) if len(past.batches) >= LEAST_BATCHES else ()
        if options.summaries is not None or options.every or (teacher and teacher.source.files[1:]):
            source.notify(filter(None, [caveat(diagnosis)]))
        return cls(past, batch, rows, columns, findings, frozenset(usual_sorts(past, batch)))

    @property
    def is_trusted(self) -> bool:
        return len(self.past.batches) >= _TRUSTED_FROM

    def with_batch(self) -> Summaries:
        """A column that is gone, or has come to be of another kind, takes its past with it."""
        about, values = self.batch.about, self.batch.values
        lasting = {one.name for one in self.columns if not self._has_turned(one.name)}
        if not (gone := [one.name for one in self.past.columns if one.name not in lasting]):
            return self.past.with_batch(self.batch)
        for name in filter(self._has_turned, gone):
            warn(f"{quoted(name)} was text in {_TURNED} batches, so its past starts again")
        past = self.past.without(gone).with_columns(self.columns)
        batch = past.summary(past.read(self.rows), about.name, int(values[ROWS]), about.contents)
        batch.values.update((one, share) for one, share in values.items() if one.name == ERRORS)
        return past.with_batch(batch)

    def _has_turned(self, name: str) -> bool:
        stray = Statistic(name, "stray")
        latest = [*self.past.past(stray)[1 - _TURNED :], self.batch.values.get(stray, 0)]
        return all(share >= 0.5 for share in latest) and len(latest) == _TURNED


def _suspects_in(fitted: FittedDetector, rows: pl.DataFrame) -> dict[Statistic, float]:
    table = fitted.schema.encode(rows)
    reports = fitted.checks.in_table(
        table, places := Places(0, range(len(rows)), "{}", rows.columns)
    )
    for check in fitted.checks.of_batch:
        if isinstance(check, MissingTime):
            reports += credited(check, check.conclude(check.summarise(table, places)))
        elif isinstance(check, BatchSize):
            reports += credited(check, check.cut_off(table))
    return suspect_shares(decide(reports, fitted.checks.for_dirt_in(table).dirt), len(rows))
