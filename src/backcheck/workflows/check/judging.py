"""The pass that takes a table's every row through the checks, and counts its values."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.learned import Checks, credited
from backcheck.checks.rows.damaged_file import Survey
from backcheck.engines.base import BATCHES_AT_ONCE
from backcheck.engines.local import LocalEngine
from backcheck.evidence.decision import decide
from backcheck.evidence.protocols import Places, TableCheck
from backcheck.evidence.suspects import WHOLE_TABLE, Suspects
from backcheck.evidence.table import EvidenceTable
from backcheck.kernels.threads import in_order
from backcheck.links.tally import Counted, Tally
from backcheck.parts import Ints
from backcheck.table.distinct import MANY_ROWS
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.table.sources.sampling import detached
from backcheck.workflows.check.cells import entries_of


class _Judged(NamedTuple):
    """One batch."""

    entries: list[pl.DataFrame]  # at most one
    summaries: list[Any]
    survey: Survey
    counted: Counted


class Judging:
    """A long table is decided batch by batch, since entries take far less memory than reports."""

    def __init__(
        self,
        engine: LocalEngine,
        schema: Schema,
        fitted: EncodedTable,
        checks: Checks,
        rules: Sequence[TableCheck],
    ) -> None:
        self._engine, self._schema, self._fitted, self._checks = engine, schema, fitted, checks
        self._rules, self._of_whole = rules, [*rules, *checks.of_table]
        self._is_short = len(fitted) == schema.rows < MANY_ROWS
        self.tally = Tally(fitted)
        if len(fitted) < schema.rows:
            fitted.shared.clear()  # all that was worked out of the sample

    def entries(self) -> pl.DataFrame | None:
        """A line for each suspect cell, if there is one."""
        ((parts, reports),) = self._engine.each("Checking", self._pass)
        if self._is_short:
            reports += self._checks.in_rows(self._fitted)
        elif len(again := _weighed_rows(reports)):
            parts = [one.filter(~pl.col("row").is_in(pl.Series(again).implode())) for one in parts]
            reports += self._engine.each("Checking", self._in_rows, again)[0]
        if decided := decide(reports, self._checks.dirt):
            parts.insert(0, entries_of(decided))
        return pl.concat(parts) if parts else None

    def _pass(self, batches: Iterable[Batch]) -> tuple[list[pl.DataFrame], list[Suspects]]:
        """What the row checks find, and what is reported from the whole table."""
        entries, summaries, survey = list[pl.DataFrame](), list[Any](), Survey.merged([])
        for own in in_order(self._judged, with_first_rows(batches), BATCHES_AT_ONCE, ahead=1):
            entries += own.entries
            both = zip(self._of_whole, summaries, own.summaries, strict=False)
            summaries = [check.merge(pair) for check, *pair in both] or own.summaries
            survey.extend(own.survey)
            self.tally.add(own.counted)
        reports = survey.conclude()
        for at, check in enumerate(self._of_whole):
            found = check.conclude(summaries.pop(0))
            reports += found if at < len(self._rules) else credited(check, found)
        return entries, reports

    def _judged(self, placed: tuple[int, Batch]) -> _Judged:
        (first, batch), schema, source = placed, self._schema, self._engine.source
        is_fitted = len(batch) == len(self._fitted) == schema.rows
        table = self._fitted if is_fitted else schema.encode(batch.for_model)
        file = f" of {batch.file.rpartition('/')[2]}" * (len(source.files) > 1)
        places = Places(first, batch.line_numbers, f"{source.unit} {{}}{file}", schema.names)
        found = [] if self._is_short else self._checks.suspects(table)
        return _Judged(
            [entries_of(found).with_columns(pl.col("row") + first)] if found else [],
            [check.summarise(table, places) for check in self._of_whole],
            Survey.of(batch, places.wording, schema),
            self.tally.count(batch.columns, places),
        )

    def _in_rows(self, batches: Iterable[Batch], rows: Ints) -> list[Suspects]:
        """What the row checks report of these ascending rows."""
        reports: list[Suspects] = []
        for first, batch in with_first_rows(batches):
            if len(own := rows[slice(*rows.searchsorted([first, first + len(batch)]))]):
                table = self._schema.encode(detached(batch.for_model.take(own - first)))
                reports += (one.of_rows(own[one.rows]) for one in self._checks.in_rows(table))
        return reports


def _weighed_rows(of_table: Sequence[Suspects]) -> Ints:
    """These are decided again, on all their evidence together."""
    rows = EvidenceTable.of([one for one in of_table if not one.is_stated]).rows
    return np.setdiff1d(rows, [WHOLE_TABLE])
