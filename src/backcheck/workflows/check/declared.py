"""The keys and references that a database, a data package or the settings state."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from backcheck.errors import InputError
from backcheck.links.profile import Profile
from backcheck.links.reference import Reference
from backcheck.rules.toml_file import check_among
from backcheck.table.names import check_known
from backcheck.table.sources.folders import names_table
from backcheck.table.sources.places import naming
from backcheck.table.text import printable
from backcheck.workflows.check.gathering import PACKAGE, Gathering, relative
from backcheck.workflows.check.packages import Resource, read_package
from backcheck.workflows.check.settings import as_list, folders_above, is_meant

_FOLDERS_UP = 3  # from a table to the package that describes it

Blame = Callable[[], AbstractContextManager[None]]  # says where a mistaken declaration stands


@dataclass
class Declared:
    gathering: Gathering
    keys: dict[str, tuple[list[str], Blame]] = field(default_factory=dict)  # by table
    references: list[tuple[Reference, Blame]] = field(default_factory=list)
    context: set[str] = field(default_factory=set)  # tables that are read only as targets

    @classmethod
    def of(cls, gathering: Gathering) -> "Declared":
        """It adds the tables of a package that was named, and any target that is missing."""
        declared = cls(gathering)
        declared._add_packages()
        declared._add_foreign_keys()
        declared._add_settings()
        return declared

    def key_of(self, table: str) -> list[str]:
        return self.keys[table][0] if table in self.keys else []

    def check_key(self, table: str, columns: Sequence[str]) -> None:
        if table in self.keys:
            with self.keys[table][1]():
                _check_columns(table, self.key_of(table), columns)

    def among(
        self, profiles: Mapping[str, Profile], names: Mapping[str, Sequence[str]]
    ) -> Iterator[Reference]:
        """Those whose tables were read. `names` are all their columns, even the ignored."""
        seen = set()
        for one, blame in self.references:
            sides = [(one.table, one.columns), *((own, one.target_columns) for own in one.targets)]
            if any(table not in profiles for table, _ in sides) or not profiles[one.table].rows:
                continue
            sides = [(table, columns) for table, columns in sides if profiles[table].rows]
            with blame():
                for table, columns in sides:
                    _check_columns(table, columns, names[table])
                if not all(c in profiles[table].columns for table, own in sides for c in own):
                    self._leave(one.table, one.columns, "a column of it is ignored, or holds bytes")
                elif (subject := (one.table, one.columns, one.targets)) not in seen:
                    seen.add(subject)
                    yield one

    def _add_foreign_keys(self) -> None:
        for table, key, target in self.gathering.foreign_keys:
            if target is None:
                self._leave(table, key.columns, f"{key.target.label} is not among the tables")
            else:
                columns, theirs = tuple(key.columns), tuple(key.target_columns)
                one = Reference(
                    table, columns, (target,), theirs, "the database declares it", "declared"
                )
                self.references.append((one, partial(self._failing, table)))

    def _add_settings(self) -> None:
        settings = self.gathering.settings
        for name, table in list(self.gathering.tables.items()):
            own = settings.of_table(table.names(settings.root))
            for keys, value in own.each("id"):
                self.keys[name] = as_list(value), partial(settings.at, *keys)
            for keys, entries in own.each("references"):
                for title, entry in entries.items():
                    blame = partial(settings.at, *keys, title)
                    with blame():
                        targets = self._meant_by(entry["table"])
                    columns, theirs = as_list(entry.get("from", title)), as_list(entry["column"])
                    why = "the settings declare it"
                    one = Reference(name, tuple(columns), targets, tuple(theirs), why, "declared")
                    self.references += [(one, blame)] * bool(targets)

    def _meant_by(self, pattern: str) -> tuple[str, ...]:
        root, tables = self.gathering.settings.root, self.gathering.tables
        if (root / pattern).is_file():
            return self._names_of([Path(relative(root / pattern, Path.cwd()))], is_context=True)
        if "*" in pattern or not any(is_meant(pattern, one.names(root)) for one in tables.values()):
            self._names_of(self.gathering.files_meant_by(pattern), is_context=True)
        known = {name: table.names(root) for name, table in tables.items()}
        if not (meant := tuple(name for name, own in known.items() if is_meant(pattern, own))):
            check_among(pattern, [own[0] for own in known.values()], "table")
        return meant

    def _add_packages(self) -> None:
        gathering = self.gathering
        folders = {one.file.parent.resolve() for one in gathering.tables.values() if one.file}
        above = {one for own in folders for one in folders_above(own)[:_FOLDERS_UP]}
        near = {Path(relative(one / PACKAGE, Path.cwd())) for one in above}
        for path in dict.fromkeys([*gathering.packages, *sorted(filter(os.path.isfile, near))]):
            blame, resources = partial(self._failing, path.as_posix()), list[Resource]()
            try:
                resources = read_package(path)
            except InputError as error:
                gathering.failures[path.as_posix()] = str(error)
            for one in resources if path in gathering.packages else ():
                self._names_of([own for own in one.files if one.schema or names_table(own)], False)
            for one in resources:
                for name in self._known(one.files) if one.schema else ():
                    with blame():
                        self._add_resource(name, one, resources, path, blame)

    def _add_resource(
        self, name: str, resource: Resource, every: Sequence[Resource], path: Path, blame: Blame
    ) -> None:
        assert resource.schema
        if name in self.context:
            return
        if resource.schema.primary_key:
            self.keys[name] = as_list(resource.schema.primary_key), blame
        named = {one.name: one for one in every} | {"": resource}
        for key in resource.schema.foreign_keys:
            columns, theirs = tuple(as_list(key.fields)), tuple(as_list(key.reference.fields))
            if not columns or len(columns) != len(theirs):
                raise InputError(f"a foreign key of {printable(name)} has unequal sides")
            target = named.get(key.reference.resource)
            if not (targets := self._names_of(target.files, is_context=True) if target else ()):
                self._leave(name, columns, f"{key.reference.resource} is no file of the package")
                continue
            why, blanks = f"{path.as_posix()} declares it", resource.schema.blanks
            one = Reference(name, columns, targets, theirs, why, "declared", blanks=blanks)
            self.references.append((one, blame))

    def _names_of(self, files: Sequence[Path], is_context: bool) -> tuple[str, ...]:
        for file in files:
            if not self._known([file]):
                self.gathering.add_file(file)
                self.context.update(self._known([file]) if is_context else ())
        return self._known(files)

    def _known(self, files: Sequence[Path]) -> tuple[str, ...]:
        return tuple(name for file in files for name in self.gathering.names_at(file))

    def _leave(self, table: str, columns: Sequence[str], why: str) -> None:
        notice = f"{table}: the reference of {', '.join(columns)} was not checked, since {why}"
        self.gathering.notices.append(printable(notice))

    @contextmanager
    def _failing(self, name: str) -> Iterator[None]:
        """Unlike a mistake in the settings, this leaves the rest to be checked."""
        try:
            with naming(name):
                yield
        except InputError as error:
            self.gathering.failures.setdefault(name, str(error))


def _check_columns(table: str, wanted: Sequence[str], columns: Sequence[str]) -> None:
    with naming(table):
        check_known(wanted, columns)
