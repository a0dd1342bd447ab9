"""One table through the checks and its rules, which also leaves its profile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import polars as pl

from backcheck.checks.learned import Checks
from backcheck.checks.rows import damaged_file
from backcheck.checks.rows.repeated_key import RepeatedKey
from backcheck.checks.rows.shifted import Shifted
from backcheck.checks.totals.running_total import RunningTotal
from backcheck.checks.totals.total_row import TotalRow
from backcheck.engines.local import SMALL_CELLS, LocalEngine
from backcheck.engines.packing import Packed
from backcheck.kernels.runtime import without_compiler
from backcheck.links.profile import Profile
from backcheck.parts import tag_of
from backcheck.table.schema.columns import Column
from backcheck.table.sources.sampling import FIT_ROWS
from backcheck.table.sources.source import Source
from backcheck.workflows.check.judging import Judging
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
    judging = Judging(engine, schema, fitted, checks, rules)
    damaged = [] if (entries := judging.entries()) is None else _askew(entries)
    profile = judging.tally.profile(task.name, task.path, task.key or source.key, damaged)
    return Checked(
        replace(profile, is_typed=bool(source.key)),
        schema.columns,
        entries,
        _firm(checks),
        source.unit,
        source.notices,
        engine.kept,
    )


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
