"""Telling a database by its address, its first bytes or its connection, and reading from it."""

import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from backcheck.errors import InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.addresses import scheme_of
from backcheck.table.sources.databases import duckdb, postgres, sqlite
from backcheck.table.sources.databases.base import (
    Contents,
    Database,
    Table,
    in_one_line,
    one_statement,
    read,
    read_all,
)
from backcheck.table.sources.databases.cursors import of_arrow, of_cursor
from backcheck.table.sources.databases.snapshot import Snapshot

Read = TypeVar("Read")
NOT_A_DATABASE = "it is not a database, so it takes no table's name and no query"
_STATUS_COLUMNS = (["Count"], ["Success"])  # all that DuckDB gives for a statement with no rows


def is_server(place: Any) -> bool:
    return scheme_of(place) in ("postgresql", "postgres")


def is_database_file(path: Path) -> bool:
    return _opener(path) is not None


def is_connection(table: Any) -> bool:
    return callable(getattr(type(table), "cursor", None)) and hasattr(type(table), "commit")


def is_live(table: Any) -> bool:
    """Whether this is a connection, a cursor or an Arrow reader."""
    marks = "fetchmany", "read_next_batch"
    is_stream = any(hasattr(type(table), mark) for mark in marks)
    return is_connection(table) or (is_stream and not hasattr(table, "columns"))


def read_server(address: str, options: ReadOptions) -> Snapshot:
    with in_one_line(), postgres.opened(address) as database:
        return _until_stopped(database, partial(read, database, options))


def read_file(path: Path, options: ReadOptions) -> Snapshot:
    with in_one_line(), _opener(path)(path) as database:
        return _until_stopped(database, partial(read, database, options))


def read_live(table: Any, options: ReadOptions) -> Snapshot:
    """The caller's connection stays open, and its transaction is neither ended nor changed."""
    with in_one_line():
        if is_connection(table) and (options.selects or not _has_result(table)):
            database = _database_of(table)
            return read(database, options) if database else _read_any(table, options)
        if options.selects:
            raise InputError(NOT_A_DATABASE)
        frames = of_cursor(table) if hasattr(table, "fetchmany") else of_arrow(table)
        return Snapshot(frames, "the last result" if is_connection(table) else "")


def read_contents(place: Any, is_wanted: Callable[[Table], bool]) -> Contents:
    """Of a server's address, a file's path or a connection."""
    with in_one_line():
        if is_connection(place):
            if not (database := _database_of(place)):
                raise InputError("we cannot list its tables; give them as a dict of frames")
            return read_all(database, is_wanted)
        with postgres.opened(place) if is_server(place) else _opener(place)(place) as own:
            return _until_stopped(own, partial(read_all, own, is_wanted))


def _until_stopped(database: Database, work: Callable[[], Read]) -> Read:
    """In a thread, because a driver that waits for rows keeps Ctrl-C and SIGTERM from Python."""
    with ThreadPoolExecutor(1) as thread:
        reading = thread.submit(work)
        try:
            while not reading.done():  # polars has Ctrl-C resume a wait that has no limit
                wait([reading], timeout=0.1)
            return reading.result()
        finally:
            while not reading.done():  # an interruption between two statements is lost
                with suppress(Exception):
                    database.interrupt()
                wait([reading], timeout=0.1)


def _opener(path: Path) -> Any:
    with path.open("rb") as file:
        head = file.read(16)
    if head == b"SQLite format 3\0":
        return sqlite.opened
    # After a checksum, and before the storage version as a small number.
    return duckdb.opened if head[8:12] == b"DUCK" and head[14:] == bytes(2) else None


def _has_result(connection: Any) -> bool:
    """In DuckDB, a connection is also its own cursor."""
    columns = getattr(connection, "description", None)
    return bool(columns) and [column[0] for column in columns or ()] not in _STATUS_COLUMNS


def _database_of(connection: Any) -> Database | None:
    library = type(connection).__module__
    if isinstance(connection, sqlite3.Connection):
        return sqlite.Sqlite(connection)
    if "duckdb" in library.partition(".")[0]:
        return duckdb.DuckDB(connection)
    vendor = hasattr(connection, "adbc_get_info") and connection.adbc_get_info()["vendor_name"]
    if vendor == "PostgreSQL" or library.startswith("psycopg"):
        return postgres.Postgres(connection)
    return None


def _read_any(connection: Any, options: ReadOptions) -> Snapshot:
    if options.query is None:
        raise InputError("give a query, since we cannot list or quote this database's tables")
    cursor = connection.cursor()
    try:
        cursor.execute(one_statement(options.query, ""))
        return Snapshot(of_cursor(cursor), "the query")
    finally:
        cursor.close()
