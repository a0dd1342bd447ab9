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
from backcheck.engines.base import BATCHES_AT_ONCE
from backcheck.engines.local import SMALL_CELLS, LocalEngine
from backcheck.engines.packing import Packed
from backcheck.evidence.decision import decide
from backcheck.evidence.protocols import Places, TableCheck
from backcheck.evidence.suspects import WHOLE_TABLE, Suspects
from backcheck.evidence.table import EvidenceTable
from backcheck.kernels.runtime import without_compiler
from backcheck.kernels.threads import in_order
from backcheck.links.profile import Profile
from backcheck.links.tally import Counted, Tally
from backcheck.parts import Ints, tag_of
from backcheck.table.distinct import MANY_ROWS
from backcheck.table.schema.columns import Column
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.table.sources.sampling import FIT_ROWS, detached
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
    kept: list[Packed] | None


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
    tally, survey = Tally(fitted), Survey.merged([])
    of_whole: list[TableCheck] = [*rules, *checks.of_table]
    summaries: list[list[Any]] = [[] for _ in of_whole]
    is_short, of_rows = len(fitted) == schema.rows < MANY_ROWS, list[pl.DataFrame]()

    def judged(placed: tuple[int, Batch]) -> tuple[list[pl.DataFrame], list[Any], Survey, Counted]:
        first, batch = placed
        table = (
            fitted if len(batch) == len(fitted) == schema.rows else schema.encode(batch.for_model)
        )
        file = f" of {batch.file.rpartition('/')[2]}" * (len(source.files) > 1)
        places = Places(first, batch.line_numbers, f"{source.unit} {{}}{file}", schema.names)
        found = [] if is_short else checks.suspects(table)
        return (
            [entries_of(found).with_columns(pl.col("row") + first)] if found else [],
            [check.summarise(table, places) for check in of_whole],
            Survey.of(batch, places.wording, schema),
            tally.count(batch.columns, places),
        )

    def judge(batches: Iterable[Batch]) -> None:
        in_turn = in_order(judged, with_first_rows(batches), BATCHES_AT_ONCE, ahead=1)
        for entries, summed, surveyed, counted in in_turn:
            of_rows.extend(entries)
            for own, check, summary in zip(summaries, of_whole, summed, strict=True):
                own[:] = [check.merge([*own, summary])] if own else [summary]
            survey.extend(surveyed)
            tally.add(counted)

    if len(fitted) < schema.rows:
        fitted.shared.clear()  # all that was worked out of the sample
    engine.each("Checking", judge)
    reports = survey.conclude()
    for check, summary in zip(of_whole, summaries, strict=True):
        found = check.conclude(summary.pop())
        reports += found if any(check is one for one in rules) else credited(check, found)
    if is_short:
        reports += checks.in_rows(fitted)
    elif len(again := _weighed_rows(reports)):
        of_rows = [one.filter(~pl.col("row").is_in(pl.Series(again).implode())) for one in of_rows]
        reports += engine.each("Checking", _in_rows, schema, checks, again)[0]
    parts = (
        [entries_of(decided), *of_rows] if (decided := decide(reports, checks.dirt)) else of_rows
    )
    entries = pl.concat(parts) if parts else None
    damaged = [] if entries is None else _askew(entries)
    profile = tally.profile(task.name, task.path, task.key or source.key, damaged)
    return Checked(
        replace(profile, is_typed=bool(source.key)),
        schema.columns,
        entries,
        _firm(checks),
        source.unit,
        source.notices,
        engine.kept,
    )


def _weighed_rows(of_table: Sequence[Suspects]) -> Ints:
    """These are decided again, on all their evidence together."""
    rows = EvidenceTable.of([one for one in of_table if not one.is_stated]).rows
    return np.setdiff1d(rows, [WHOLE_TABLE])


def _in_rows(
    batches: Iterable[Batch], schema: Schema, checks: Checks, rows: Ints
) -> list[Suspects]:
    """What the row checks report of these ascending rows."""
    reports: list[Suspects] = []
    for first, batch in with_first_rows(batches):
        if len(own := rows[slice(*rows.searchsorted([first, first + len(batch)]))]):
            table = schema.encode(detached(batch.for_model.take(own - first)))
            reports += (one.of_rows(own[one.rows]) for one in checks.in_rows(table))
    return reports


def _askew(entries: pl.DataFrame) -> list[int]:
    is_askew = entries["kind"].is_in(_ASKEW) & entries["column"].is_null()
    return sorted(set(entries["row"].filter(is_askew)))


def _firm(checks: Checks) -> set[tuple[str, str]]:
    """An edit to one row breaks these in another."""
    columns = {
        RepeatedKey: [key for one in checks.of_kind(RepeatedKey) for key in one.keys],
        TotalRow: [amount for one in checks.of_kind(TotalRow) for amount in one.amounts],
        RunningTotal: [name for one in checks.of_kind(RunningTotal) for name in one.columns],
    }
    return {(tag_of(check), column) for check, own in columns.items() for column in own}
