"""From paths, patterns, databases and frames to a list of tables, none of them read yet."""

import glob
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from backcheck.errors import InputError, NoRows
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import is_frame, is_path
from backcheck.table.sources import stores
from backcheck.table.sources.addresses import address_of, said_by, shown
from backcheck.table.sources.databases import opening as databases
from backcheck.table.sources.databases.base import ForeignKey
from backcheck.table.sources.databases.snapshot import Snapshot
from backcheck.table.sources.files import EMPTY
from backcheck.table.sources.folders import WORKBOOKS, folder_of_part, natural_order, suffix_of
from backcheck.table.sources.opening import File, file_at
from backcheck.table.sources.places import Place, find_places, local_path, naming
from backcheck.table.sources.source import Source, open_table
from backcheck.table.text import encodable, listed, printable
from backcheck.workflows.check.settings import Settings, is_meant
from backcheck.workflows.check.walking import tables_below

PACKAGE = "datapackage.json"


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # as it is shown
    open: Callable[[ReadOptions], Source]
    file: Path | None = None  # or folder, as it was given
    part: str = ""  # of that file or of a server: a sheet, a member or a table
    frame: Any = None  # that the caller gave
    schema: str = ""  # of a database, which its name may start with
    links: list[Path] = field(default_factory=list)  # other paths to its file

    def key(self, root: Path) -> str:
        """Its name from that folder, wherever the command is run."""
        if self.file is None:
            return self.name
        return encodable("/".join(filter(None, [relative(self.file, root), self.part])))

    def names(self, root: Path) -> list[str]:
        """Those that the settings may know it by."""
        paths = [encodable(relative(one, root)) for one in self.links]
        return [self.key(root), *[self.part] * bool(self.part), *paths]

    @property
    def path(self) -> list[str]:
        *folders, last = PurePosixPath(self.name).parts or [""]
        if self.schema and last.startswith(f"{self.schema}."):
            return [*folders, self.schema, last.removeprefix(f"{self.schema}.")]
        return [*folders, last if self.part and "." not in last else _without_suffix(last)]


@dataclass
class Gathering:
    settings: Settings
    schema: str | None = None
    tables: dict[str, Table] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # by name, the message
    notices: list[str] = field(default_factory=list)
    foreign_keys: list[tuple[str, ForeignKey, str | None]] = field(default_factory=list)
    packages: list[Path] = field(default_factory=list)  # that were named
    _at: dict[str, dict[str, str]] = field(default_factory=dict)  # names, by real path and part

    def add_all(self, given: Any) -> None:
        """With nothing given, those of the settings, or else all below their folder."""
        if isinstance(given, Mapping):
            for name, table in given.items():
                table = _with_its_key(table)
                frame = None if is_path(table) else table
                self._add(Table(encodable(str(name)), partial(open_table, table), frame=frame))
        elif given is None and not self.settings.listed("tables"):
            self._add_folder(Path(relative(self.settings.root, Path.cwd())), is_named=False)
        else:
            every = (
                self._of_settings() if given is None else given if _are_several(given) else [given]
            )
            for one in every:
                self._add_one(one, is_alone=len(every) == 1)

    def add_file(self, path: Path, is_alone: bool = False) -> None:
        if path.parts[:1] == ("..",):  # as the settings give it to a run in a folder below them
            path = Path(relative(path, Path.cwd()))
        name = encodable(path.as_posix())
        with self._failing(name):
            with naming(name):
                is_database = path.is_file() and databases.is_database_file(path)
            if is_database:
                self._add_database(path, "" if is_alone else name, name, path)
            elif path.is_file() and suffix_of(path) == "" and path.suffix.lower() == ".zip":
                self._add_places(str(path), path)
            elif len(sheets := self._sheets(path)) > 1:
                for sheet in sheets:
                    self._add_part(
                        Table(f"{name}/{sheet}", partial(_of_sheet, path, sheet), path, sheet)
                    )
            elif path.is_file() or path.is_dir():
                self._add(table_at(path))
            else:
                self._add_places(str(path), None)  # a pipe, which can be read only once

    def names_at(self, file: Path) -> list[str]:
        return list(self._at.get(os.path.realpath(file), {}).values())

    def files_meant_by(self, pattern: str) -> list[Path]:
        """Below the settings' folder, whether or not this run has them."""
        root = Path(relative(self.settings.root, Path.cwd()))
        every = tables_below(root, False, lambda _: None)
        return [one for one in every if is_meant(pattern, [relative(one, self.settings.root)])]

    def _of_settings(self) -> list[str]:
        root = relative(self.settings.root, Path.cwd())
        return [
            one if address_of(one) else str(Path(root, Path(one).expanduser()))
            for one in self.settings.listed("tables")
        ]

    def _add_one(self, given: Any, is_alone: bool) -> None:
        if databases.is_connection(given):
            self._add_database(given, "", "the database", None)
        elif isinstance(given, list | tuple) and any(map(is_frame, given)):
            raise InputError('give frames in a dict, by name, as in {"orders": orders}')
        elif not is_path(given):
            given = _with_its_key(given)
            self._add(Table("table", partial(open_table, given), frame=given))
        elif databases.is_server(given):
            name = shown(given)
            with self._failing(name):
                self._add_database(address_of(given), "" if is_alone else name, name, None)
        elif str(given) == "-" or stores.is_object(given):
            with self._failing(shown(given)):
                self._add_places(address_of(given) or "-", None)
        elif (path := local_path(os.fsdecode(given))).is_dir():
            self._add_folder(path, is_named=True)
        elif path.name == PACKAGE and path.is_file():
            self.packages.append(path)
        elif os.path.lexists(path):
            self.add_file(path, is_alone)
        else:
            self._add_matches(path)

    def _add_matches(self, pattern: Path) -> None:
        matches = sorted(glob.glob(str(pattern), recursive=True), key=natural_order)  # noqa: PTH207
        if not matches:
            self.failures[shown(pattern)] = f"there is no file {shown(pattern)}"
        for path in map(Path, matches):
            if path.is_dir():
                self._add_folder(path, is_named=False)
            elif path.name == PACKAGE:
                self.packages.append(path)
            elif not self.settings.excludes([relative(path, self.settings.root)]):
                self.add_file(path)

    def _add_folder(self, folder: Path, is_named: bool) -> None:
        def refuse(error: OSError) -> None:
            name = shown(error.filename)
            self.failures[name] = f"{name}: {said_by(error)}"

        for path in sorted(tables_below(folder, is_named, refuse), key=Path.is_symlink):
            if not self.settings.excludes([relative(path, self.settings.root)]):
                self.add_file(path)

    def _add_places(self, given: str, file: Path | None) -> None:
        """Those of an archive, a store or a stream, which are copied here."""
        places, listing = find_places(given)
        self.notices += listing.notices
        if not places or all(folder_of_part(PurePosixPath(one.name)) for one in places):
            self._add(Table(shown(given), partial(open_table, given), file))
            return
        for place in places:
            part = place.name.removeprefix(f"{file}/") if file else ""
            name = encodable(place.name)
            if databases.is_database_file(place.path):
                self._add_database(place.path, name, name, None)
            else:
                self._add_part(Table(name, partial(_of_place, place), file, part))

    def _add_database(self, place: Any, prefix: str, name: str, file: Path | None) -> None:
        def table_of(stored: Any, rows: Snapshot | InputError | None = None) -> Table:
            own = encodable(f"{prefix}/{stored.label}" if prefix else stored.label)
            opener = partial(_of_snapshot, own, rows)
            return Table(own, opener, file, stored.label, schema=stored.schema or "")

        schemas = set()

        def is_wanted(stored: Any) -> bool:
            schemas.add(stored.schema)
            names = table_of(stored).names(self.settings.root)
            return self.schema in (None, stored.schema) and not self.settings.excludes(names)

        with naming(name):
            contents = databases.read_contents(place, is_wanted)
            if self.schema is not None and self.schema not in schemas:
                has = listed(sorted(schemas)) or "none"
                raise InputError(f"it has no tables in the schema {self.schema!r}; it has {has}")
        for stored, rows in contents.tables.items():
            self._add(table_of(stored, rows))
        for key in contents.foreign_keys:
            if key.table in contents.tables:
                target = table_of(key.target).name if key.target in contents.tables else None
                self.foreign_keys.append((table_of(key.table).name, key, target))

    def _sheets(self, path: Path) -> list[str]:
        chosen = self.settings.of_table([relative(path, self.settings.root)]).last("sheet")
        if suffix_of(path) not in WORKBOOKS or chosen is not None:
            return []
        from backcheck.table.formats.workbook import shown_sheets

        return shown_sheets(path)

    def _add_part(self, table: Table) -> None:
        if not self.settings.excludes(table.names(self.settings.root)):
            self._add(table)

    def _add(self, table: Table) -> None:
        """Once, however many paths lead to it."""
        if table.file:
            if table.part in (parts := self._at.setdefault(os.path.realpath(table.file), {})):
                if known := self.tables.get(parts[table.part]):
                    known.links.append(table.file)
                return
            parts[table.part] = table.name
        elif table.name in self.tables and not table.name.count("://"):
            raise InputError(f"two tables are called {table.name!r}; give them in a dict, by name")
        self.tables[table.name] = table

    @contextmanager
    def _failing(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.failures[name] = str(error)


def table_at(path: Path) -> Table:
    return Table(encodable(path.as_posix()), partial(open_table, path), path)


def relative(path: Path, root: Path) -> str:
    try:
        return Path(os.path.relpath(path, root)).as_posix()
    except ValueError:  # on another drive
        return path.absolute().as_posix()


def _are_several(given: Any) -> bool:
    """A list of dicts is one table's rows."""
    return isinstance(given, Sequence) and not isinstance(given, str) and all(map(is_path, given))


def _with_its_key(table: Any) -> Any:
    """A named index of pandas is what other tables refer to."""
    names = getattr(getattr(table, "index", None), "names", [None])
    is_apart = is_frame(table) and all(name is not None and name not in table for name in names)
    return table.reset_index() if is_apart else table


def _without_suffix(name: str) -> str:
    path = PurePosixPath(name)
    return name[: name.lower().rfind(suffix_of(path))] if suffix_of(path) else name


def _of_sheet(path: Path, sheet: str, options: ReadOptions) -> Source:
    try:
        return open_table(path, replace(options, sheet=sheet))
    except InputError as error:
        if str(error).endswith(EMPTY):  # as the spare sheets of a new workbook are
            raise NoRows(str(error)) from None
        raise


def _of_place(place: Place, options: ReadOptions) -> Source:
    with naming(place.name):
        if not (file := file_at(place, options, ())).size:
            raise InputError("it is empty")
    return Source(place.name, [file], options, None)


def _of_snapshot(name: str, rows: Snapshot | InputError | None, options: ReadOptions) -> Source:
    if not isinstance(rows, Snapshot):
        raise rows if isinstance(rows, NoRows) else InputError(f"{printable(name)}: {rows}")
    return Source(name, [File(name, rows)], options, None)
