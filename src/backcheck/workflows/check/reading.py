"""Each table in turn through its own checks. One that cannot be read does not stop the others."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.errors import InputError, NoRows
from backcheck.links.profile import Profile
from backcheck.rules.toml_file import check_among
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import is_frame
from backcheck.table.names import check_known
from backcheck.table.schema.columns import Column
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.places import naming
from backcheck.table.text import printable
from backcheck.workflows.check.baseline_file import HEADER
from backcheck.workflows.check.cache import Cache
from backcheck.workflows.check.cells import entries_of
from backcheck.workflows.check.declared import Declared
from backcheck.workflows.check.gathering import Gathering, Table, relative
from backcheck.workflows.check.helpers import helped
from backcheck.workflows.check.one_table import Checked, Task, check_table
from backcheck.workflows.check.own_checks import OwnCheck, run_checks, with_numbers
from backcheck.workflows.check.settings import TableSettings, as_list
from backcheck.workflows.check.shelf import Shelf

_SMALL_FILE = 2 * 2**20  # bytes; a helper holds no more than one at a time
_NEARLY = 0.9  # as difflib measures it: a letter or two of a path
_OF_OUR_CELLS = {"row", "column", "value", "severity", "kind", "cause", "reason", "fingerprint"}


@dataclass
class Library:
    """What is kept of the tables, by their names."""

    gathering: Gathering
    declared: Declared
    checks: Mapping[str, OwnCheck]
    cache: Cache
    shelf: Shelf = field(default_factory=Shelf)
    profiles: dict[str, Profile] = field(default_factory=dict)
    columns: dict[str, Sequence[Column]] = field(default_factory=dict)
    entries: dict[str, list[pl.DataFrame]] = field(default_factory=dict)
    firm: dict[str, set[tuple[str, str]]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    _rules: dict[str, Any] = field(default_factory=dict)

    @property
    def names(self) -> dict[str, list[str]]:
        return {name: [one.name for one in own] for name, own in self.columns.items()}

    def settings_of(self, name: str) -> TableSettings:
        settings = self.gathering.settings
        return settings.of_table(self.gathering.tables[name].names(settings.root))

    def read_all(self, is_whole_run: bool) -> None:
        gathering = self.gathering
        if not gathering.tables and not gathering.failures:
            raise InputError("there are no tables to check; name a file, a folder or a database")
        self._check_sections(is_whole_run)
        tasks = {table: self._task(table) for table in gathering.tables.values()}
        known = {table: self._cached(table, task) for table, task in tasks.items()}
        small = [
            task for table, task in tasks.items() if not known[table] and _is_small_file(table)
        ]
        with helped(small) as result_of:
            for table, task in tasks.items():
                try:
                    checked = known.pop(table) or result_of(task)
                    checked = checked or check_table(task, self.shelf.open(task.name, task.open))
                except InputError as error:
                    self._fail(table, error)
                else:
                    self._keep(table, task, checked)
        self._check_named_columns(is_whole_run)

    def _task(self, table: Table) -> Task:
        own = self.settings_of(table.name)
        kinds = (
            dict.fromkeys(key, "identifier") if len(key := as_list(own.last("id", ()))) == 1 else {}
        )
        for _, given in own.each("kinds"):
            kinds |= given
        ignore = [column for _, given in own.each("ignore") for column in as_list(given)]
        opener, key = partial(table.open, own.reading), self.declared.key_of(table.name)
        return Task(table.name, table.path, opener, kinds, ignore, key, self._rules_of(own))

    def _cached(self, table: Table, task: Task) -> Checked | None:
        if not _is_whole_file(table):
            return None
        reading, rules = (
            self.settings_of(table.name).reading,
            task.rules and (task.rules.name, task.rules.text),
        )
        settings = task.name, task.path, reading, task.kinds, task.ignore, task.key, rules
        is_lasting = not (task.rules and task.rules.reads_clock)
        file = Path(table.file or "")
        return self.cache.checked(table.name, file, repr(settings) if is_lasting else None)

    def _keep(self, table: Table, task: Task, checked: Checked) -> None:
        name, shown = table.name, printable(table.name)
        names = [one.name for one in checked.columns]
        if table.file and _are_ours(names):
            self.gathering.notices.append(f"{shown} was written by backcheck, and is not checked")
            return
        self.declared.check_key(name, names)
        self.cache.keep(name, checked)
        self.gathering.notices += (_about(table, one) for one in checked.notices)
        self.shelf.put(name, task.open, checked.profile.rows, checked.kept)
        self.profiles[name], self.columns[name] = checked.profile, checked.columns
        self.firm[name], self.units[name] = checked.firm, checked.unit
        self.entries[name] = [] if checked.entries is None else [checked.entries]
        if found := list(self._own_findings(table)):
            self.entries[name].append(entries_of(found))

    def _fail(self, table: Table, error: InputError) -> None:
        if isinstance(error, NoRows):
            self.gathering.notices.append(f"{printable(table.name)} has no rows")
            self.profiles[table.name] = Profile(table.name, table.path)
            self.columns[table.name] = ()
        else:
            self.gathering.failures[table.name] = _about(table, str(error))

    def _own_findings(self, table: Table) -> Iterable[Any]:
        name, skips = table.name, self.settings_of(table.name).skips
        checks = {kind: one for kind, one in self.checks.items() if (None, kind) not in skips}
        if not checks or name in self.declared.context:
            return ()

        def whole(batches: Iterable[Batch]) -> pl.DataFrame:
            return with_numbers(pl.concat(one.written for one in batches), self.columns[name])

        cells = table.frame if is_frame(table.frame) else self.shelf.each(name, whole)
        names = [one.name for one in self.columns[name]]
        return run_checks(checks, cells, name, self.profiles[name].rows, names)

    def _rules_of(self, own: TableSettings) -> Any:
        for keys, path in list(own.each("rules"))[-1:]:
            if path not in self._rules:
                from backcheck.rules.file import read_rules  # its SQL parser is slow to import

                with own.whole.at(*keys):
                    self._rules[path] = read_rules(relative(own.whole.root / path, Path.cwd()))
            return self._rules[path]
        return None

    def _check_sections(self, is_whole_run: bool) -> None:
        """On some of the tables, a section is mistyped if it nearly names one of them."""
        settings, tables = self.gathering.settings, self.gathering.tables
        used = {pattern for name in tables for pattern in self.settings_of(name).patterns}
        keys = [one.key(settings.root) for one in tables.values()]
        for pattern in settings.sections:
            is_left_out = settings.excludes([pattern]) or (settings.root / pattern).exists()
            if pattern in used or is_left_out or self.gathering.failures:
                continue
            is_near = get_close_matches(pattern, keys, 1, _NEARLY)
            if is_whole_run or (is_near and not self.gathering.files_meant_by(pattern)):
                with settings.at("table", pattern):
                    check_among(pattern, keys, "table")

    def _check_named_columns(self, is_whole_run: bool) -> None:
        """A section for many tables may name a column that only some of them have."""
        having: dict[str, list[str]] = {}
        named = {}
        for name, columns in self.names.items():
            for pattern, keys, column in self.settings_of(name).named_columns() if columns else ():
                having.setdefault(pattern, []).extend(columns)
                named[pattern, keys, column] = name
        for (pattern, keys, column), name in named.items():
            is_near = get_close_matches(column, having[pattern], 1, _NEARLY)
            if "*" not in pattern or is_whole_run or is_near:
                with self.gathering.settings.at(*keys), naming(pattern if "*" in pattern else name):
                    check_known([column], list(dict.fromkeys(having[pattern])))


def is_our_output(table: Table, if_unreadable: bool = False) -> bool:
    try:
        return _are_ours(table.open(ReadOptions()).names)
    except InputError:
        return if_unreadable


def _are_ours(columns: Sequence[str]) -> bool:
    return list(columns) == HEADER or _OF_OUR_CELLS.issubset(columns)


def _about(table: Table, message: str) -> str:
    """With the table's name, unless it has that."""
    name = printable(table.name)
    is_named = message.startswith(name.removesuffix(f"/{table.part}"))
    return message if is_named else f"{name}: {message}"


def _is_whole_file(table: Table) -> bool:
    return bool(table.file and not table.part and os.path.isfile(table.file))  # noqa: PTH113


def _is_small_file(table: Table) -> bool:
    try:
        return _is_whole_file(table) and Path(table.file or "").stat().st_size <= _SMALL_FILE
    except OSError:
        return False
