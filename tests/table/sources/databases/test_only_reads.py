"""No query changes a database, or writes a file."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import duckdb
import pytest

from backcheck import InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.databases import duckdb as our_duckdb
from backcheck.table.sources.databases import sqlite as our_sqlite
from backcheck.table.sources.source import open_table

ANALYSE = "select 1 from pragma_optimize(65534) union all select 2"  # a SELECT that writes
IN_SQLITE = [
    "attach 'new.db' as new",
    "vacuum into 'new.db'",
    "pragma user_version = 7",
    "pragma journal_mode = wal",
    "with gone as (select 1) delete from t",
    "select 1; vacuum into 'new.db'",
    ANALYSE,
]
IN_DUCKDB = [
    "copy t to 'new.csv'",
    "attach 'new.duckdb'",
    "export database 'new'",
    "with out as (copy t to 'new.csv') select 1",
    "with more as (insert into t values (3) returning a) select * from more",
    "from query('copy t to ''new.csv''')",
    "select 1); copy t to 'new.csv'; select * from (select 1",
    # Some parsers take all between the braces for a comment.
    "select map {#1: 2} from t); copy t to 'new.csv'; select * from (select 1 -- #}\n, 2",
]


@pytest.fixture(autouse=True)
def shops(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = "create table t(a int); create index i on t(a); insert into t values (1), (2)"
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.executescript(script)
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute(script)


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("file", "connect", "queries"),
    [("shop.db", sqlite3.connect, IN_SQLITE), ("shop.duckdb", duckdb.connect, IN_DUCKDB)],
)
def test_no_query_writes_through_a_file_or_a_connection(file, connect, queries):
    before = files()
    for query in queries:
        with suppress(InputError):
            open_table(file, ReadOptions(query=query))
        with closing(connect(file)) as connection, suppress(InputError):
            open_table(connection, ReadOptions(query=query))
        assert files() == before, query


@pytest.mark.parametrize("statement", IN_SQLITE[:3])
def test_sqlite_itself_refuses_what_our_check_of_the_text_might_miss(statement):
    before = files()
    with our_sqlite.opened(Path("shop.db")) as database, pytest.raises(sqlite3.Error):
        database._run(statement)
    assert files() == before


@pytest.mark.parametrize(
    "function",
    [
        "enable_logging(storage = 'file', storage_path = 'log.csv', storage_buffer_size = 0)",
        "enable_profiling(format = 'json', save_location = 'profile.json')",
    ],
)
def test_a_query_cannot_have_duckdb_keep_a_log(function):
    before = files()
    with our_duckdb.opened(Path("shop.duckdb")) as database:
        with suppress(duckdb.Error, OSError):
            list(database.frames(f"select count(*) from {function}"))
        assert database.tables()
    assert files() == before


def test_a_caller_s_sqlite_connection_cannot_write_meanwhile_and_can_afterwards():
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.create_function("wipe", 0, lambda: connection.execute("delete from t").rowcount)
        connection.execute("insert into t values (3)")
        with pytest.raises(InputError):
            open_table(connection, ReadOptions(query="select wipe()"))
        assert connection.in_transaction
        connection.execute("insert into t values (4)")
        connection.execute("pragma query_only = on")
        assert open_table(connection).whole()["a"].to_list() == [1, 2, 3, 4]
        assert connection.execute("pragma query_only").fetchone() == (1,)


def test_duckdb_still_reads_other_files_and_semicolons_in_text():
    Path("more.csv").write_text("a\n5\n")
    query = "select a, 'é;' as \"b;\" from 'more.csv' /* ; */ where true;"
    assert open_table("shop.duckdb", ReadOptions(query=query)).whole().rows() == [(5, "é;")]
