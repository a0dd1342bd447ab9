"""One table through the checks and its rules, which also leaves its profile."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from backcheck.checks.learned import Checks, credited
from backcheck.checks.rows.damaged_file import Survey
from backcheck.checks.rows.repeated_key import RepeatedKey
from backcheck.checks.totals.running_total import RunningTotal
from backcheck.checks.totals.total_row import TotalRow
from backcheck.detect.learner import FIT_ROWS
from backcheck.engines.local import LocalEngine
from backcheck.evidence.decision import FAINT, decide
from backcheck.evidence.protocols import Places, TableCheck
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.weights import trained
from backcheck.links.profile import Tally
from backcheck.parts import tag_of
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.workflows.training_rows import training_rows


@dataclass(frozen=True)
class Reading:
    """How to take the columns, in the form that a model gives it."""

    kinds: dict[str, str]
    ignore: Sequence[str]
    random_state: int = 0


class Checked(NamedTuple):
    schema: Schema
    tally: Tally
    found: list[Suspects]
    firm: set[tuple[str, str]]  # the kind and column of what holds among its rows


def check_table(engine: LocalEngine, reading: Reading, rules_file: Any) -> Checked:
    schema, rows, _ = training_rows(engine, reading, FIT_ROWS)
    fitted = schema.encode(rows)
    checks, rules = Checks.learn(fitted), list[TableCheck]()
    if rules_file:
        from backcheck.rules.check import Rules  # its SQL parser is slow to import

        kinds = {column.name: column.kind for column in schema.columns}
        rules.append(Rules.bound(rules_file, schema.names, kinds, engine.source.digits))
    tally, survey = Tally(schema.columns), Survey.merged([])
    reports: list[Suspects] = []
    of_whole: list[TableCheck] = [*rules, *checks.of_table]
    summaries: list[list[Any]] = [[] for _ in of_whole]

    def judge(batches: Iterable[Batch]) -> None:
        for first, batch in with_first_rows(batches):
            is_whole = len(batch) == len(fitted) == schema.rows
            table = fitted if is_whole else schema.encode(batch.table)
            file = f" of {batch.file.rpartition('/')[2]}" * (len(engine.source.files) > 1)
            places = Places(
                first, batch.line_numbers, f"{engine.source.unit} {{}}{file}", schema.names
            )
            reports.extend(checks.in_rows(table) if is_whole else _lasting(checks, table, first))
            for own, check in zip(summaries, of_whole, strict=True):
                own.append(check.summarise(table, places))
                own[:] = [check.merge(own)] if own[1:] else own
            survey.extend(Survey.of(batch, places.wording, schema))
            tally.add(batch.written, places)

    engine.each("Checking", judge)
    of_table = survey.conclude()
    for check, (summary,) in zip(of_whole, summaries, strict=True):
        found = check.conclude(summary)
        of_table += found if any(check is one for one in rules) else credited(check, found)
    return Checked(schema, tally, decide([*of_table, *reports], checks.dirt), _firm(checks))


def _lasting(checks: Checks, table: EncodedTable, first_row: int) -> Iterable[Suspects]:
    """The reports that can count, in words, so that they no longer keep their batch in memory."""
    for one in checks.in_rows(table):
        odds = trained().log_odds(
            one.weighed_as, one.measures, checks.dirt.get(one.column or "", 0)
        )
        if odds > FAINT or one.is_notable:
            reason = one.reason() if callable(one.reason) else one.reason
            yield replace(one, rows=np.asarray(one.rows) + first_row, reason=reason)


def _firm(checks: Checks) -> set[tuple[str, str]]:
    """An edit to one row breaks these in another."""
    columns = {
        RepeatedKey: [key for one in checks.of_kind(RepeatedKey) for key in one.keys],
        TotalRow: [amount for one in checks.of_kind(TotalRow) for amount in one.amounts],
        RunningTotal: [name for one in checks.of_kind(RunningTotal) for name in one.columns],
    }
    return {(tag_of(check), column) for check, own in columns.items() for column in own}
