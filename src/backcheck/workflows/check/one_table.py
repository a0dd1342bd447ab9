"""One table through the checks and its rules, which also leaves its profile."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.learned import Checks, credited
from backcheck.checks.rows import damaged_file
from backcheck.checks.rows.damaged_file import Survey
from backcheck.checks.rows.repeated_key import RepeatedKey
from backcheck.checks.rows.shifted import Shifted
from backcheck.checks.totals.running_total import RunningTotal
from backcheck.checks.totals.total_row import TotalRow
from backcheck.detect.learner import FIT_ROWS
from backcheck.engines.local import SMALL_CELLS, LocalEngine
from backcheck.evidence.decision import FAINT, decide
from backcheck.evidence.protocols import Places, TableCheck
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.weights import trained
from backcheck.kernels.runtime import without_compiler
from backcheck.links.profile import Profile, Tally
from backcheck.parts import tag_of
from backcheck.table.schema.columns import Column
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.table.sources.source import Source
from backcheck.workflows.check.cells import entries_of
from backcheck.workflows.training_rows import training_rows

_ASKEW = (damaged_file.KIND, tag_of(Shifted))


@dataclass(frozen=True)
class Task:
    """All that checking a table takes, so that another process can do it."""

    name: str
    path: Sequence[str]
    open: Callable[[], Source]
    kinds: dict[str, str]  # these and the next two may name columns that it lacks
    ignore: Sequence[str]
    key: Sequence[str]
    rules: Any  # a `RulesFile`, or None


class Checked(NamedTuple):
    profile: Profile
    columns: Sequence[Column]
    entries: pl.DataFrame | None
    firm: set[tuple[str, str]]  # the kind and column of what holds among its rows
    unit: str
    notices: Sequence[str]
    kept: list[Batch] | None
    size: int  # in bytes, of those


class _Model(NamedTuple):
    kinds: dict[str, str]
    ignore: Sequence[str]
    random_state: int = 0


def check_table(task: Task, engine: LocalEngine) -> Checked:
    source, has = engine.source, engine.source.names.__contains__
    kinds = {name: kind for name, kind in task.kinds.items() if has(name)}
    schema, rows, _ = training_rows(engine, _Model(kinds, [*filter(has, task.ignore)]), FIT_ROWS)
    fitted = schema.encode(rows)
    with without_compiler(len(rows) * rows.width <= SMALL_CELLS):  # and so without threads
        checks, rules = Checks.learn(fitted), list[Any]()
    if task.rules:
        from backcheck.rules.check import Rules  # its SQL parser is slow to import

        kinds = {column.name: column.kind for column in schema.columns}
        rules.append(Rules.bound(task.rules, schema.names, kinds, source.digits))
    tally, survey = Tally(schema.columns), Survey.merged([])
    reports: list[Suspects] = []
    of_whole: list[TableCheck] = [*rules, *checks.of_table]
    summaries: list[list[Any]] = [[] for _ in of_whole]

    def judge(batches: Iterable[Batch]) -> None:
        for first, batch in with_first_rows(batches):
            is_whole = len(batch) == len(fitted) == schema.rows
            table = fitted if is_whole else schema.encode(batch.table)
            file = f" of {batch.file.rpartition('/')[2]}" * (len(source.files) > 1)
            places = Places(first, batch.line_numbers, f"{source.unit} {{}}{file}", schema.names)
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
    decided = decide([*of_table, *reports], checks.dirt)
    are_askew = (one for one in decided if one.kind in _ASKEW and one.column is None)
    damaged = sorted({int(row) for one in are_askew for row in np.asarray(one.rows)})
    profile = tally.profile(task.name, task.path, task.key or source.key, damaged)
    return Checked(
        replace(profile, is_typed=bool(source.key)),
        schema.columns,
        entries_of(decided) if decided else None,
        _firm(checks),
        source.unit,
        source.notices,
        engine.kept,
        engine.kept_bytes,
    )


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
