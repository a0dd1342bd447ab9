"""From whatever a caller names as a table to a reader for each of its files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from backcheck.errors import InputError
from backcheck.table.formats.base import Block, InMemory, Piece, Reader
from backcheck.table.formats.options import ReadOptions
from backcheck.table.formats.streams import Spool
from backcheck.table.frames import as_frame, is_path
from backcheck.table.index import Index
from backcheck.table.sources import stores
from backcheck.table.sources.addresses import address_of, shown
from backcheck.table.sources.databases import opening as databases
from backcheck.table.sources.databases.snapshot import Snapshot
from backcheck.table.sources.files import EMPTY, open_file
from backcheck.table.sources.folders import DATABASES, folder_columns
from backcheck.table.sources.lakes import read_lake
from backcheck.table.sources.places import Place, find_files, find_places, naming
from backcheck.table.sources.stamps import CHANGED, Stamp


@dataclass(frozen=True)
class File:
    name: str
    reader: Reader
    size: int = 1  # 0 for an empty part of a folder
    elsewhere: Piece | None = None  # for other machines, if the reader has only a private copy
    copy: Spool | None = None
    stamp: Stamp | None = None
    index: Index | None = None  # of a frame
    constants: list[pl.Series] = field(default_factory=list)

    @property
    def dtypes(self) -> dict[str, pl.DataType]:
        return self.reader.dtypes | {cell.name: cell.dtype for cell in self.constants}


class Opened(NamedTuple):
    name: str  # which holds no password
    files: list[File]  # a frame or a query is one
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class _Reopened:
    """A compressed or transcoded file, which a worker has to unpack for itself."""

    path: Path
    options: ReadOptions
    expected: Sequence[str]

    def blocks(self) -> Iterator[Block]:
        reader, _ = open_file(self.path, self.options, self.expected)
        yield from reader.blocks()


@dataclass(frozen=True)
class _Refetched:
    """An object, which a worker has to download for itself."""

    address: str
    version: str
    options: ReadOptions
    expected: Sequence[str]

    def blocks(self) -> Iterator[Block]:
        copy, version = stores.download(self.address)
        if version != self.version:
            raise InputError(CHANGED)
        yield from _Reopened(copy.path, self.options, self.expected).blocks()


def open_files(table: Any, options: ReadOptions, expected: Sequence[str]) -> Opened:
    if databases.is_server(table):
        with naming(name := shown(table)):
            file = _of_database(name, databases.read_server(address_of(table) or "", options))
    elif databases.is_live(table):
        is_connection = databases.is_connection(table)
        with naming(name := "the database" if is_connection else "table"):
            file = _of_database(name, databases.read_live(table, options))
    elif is_path(table):
        return _of_places(address_of(table) or os.fsdecode(table), options, expected)
    elif options.selects:
        raise InputError(f"the table: {databases.NOT_A_DATABASE}")
    else:
        file = File("table", InMemory(as_frame(table)), index=Index.of(table))
    return Opened(file.name, [file])


def is_database(table: Any) -> bool:
    """As far as can be known without reading it, which for an object is by its suffix."""
    if databases.is_server(table) or not is_path(table):
        return databases.is_server(table) or databases.is_connection(table)
    if stores.is_object(table):
        return str(table).lower().endswith(DATABASES)
    with suppress(InputError, OSError):  # reading it will say what is wrong
        first = find_files(os.fsdecode(table))[0][0]
        return first.is_file() and databases.is_database_file(first)
    return False


def _of_database(name: str, rows: Snapshot) -> File:
    return File(f"{rows.label} in {name}" if rows.label else name, rows)


def _of_places(given: str, options: ReadOptions, expected: Sequence[str]) -> Opened:
    places, listing = find_places(given)
    if listing.lake:
        with naming(name := shown(given)):
            if options.selects:
                raise InputError(databases.NOT_A_DATABASE)
            return Opened(name, [File(name, read_lake(listing.lake))])
    columns = folder_columns([place.name for place in places], listing.root, expected)
    files = []
    for at, place in enumerate(places):
        with naming(place.name):
            file = file_at(place, options, expected)
        own = [cells[at : at + 1] for cells in columns if cells.name not in file.reader.dtypes]
        files.append(replace(file, constants=own))
    if not any(file.size for file in files):
        with naming(files[0].name):
            raise InputError(EMPTY)
    is_named = given == "-" or (len(files) == 1 and isinstance(files[0].reader, Snapshot))
    return Opened(files[0].name if is_named else given, files, listing.notices)


def file_at(place: Place, options: ReadOptions, expected: Sequence[str]) -> File:
    stamp = Stamp.of(place.path)
    try:
        reader, text = open_file(place.path, options, expected)
    except InputError as error:
        if str(error) != EMPTY:
            raise
        return File(place.name, InMemory(pl.DataFrame()), size=0)
    if isinstance(reader, Snapshot):
        return _of_database(place.name, reader)
    if place.copy:
        again = _Refetched(place.name, place.version, options, expected) if place.version else None
        return File(place.name, reader, stamp.size, again, place.copy)
    elsewhere = _Reopened(place.path, options, expected) if text and text.is_copy else None
    return File(place.name, reader, stamp.size, elsewhere, stamp=stamp)
