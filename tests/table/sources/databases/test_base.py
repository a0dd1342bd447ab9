"""Choosing and reading rows, which is the same in every database."""

import pickle
import signal
import threading

import polars as pl
import pytest

from backcheck.errors import InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.databases import opening
from backcheck.table.sources.source import open_table

ORDERS = "create table orders(n integer, word text)", "insert into orders values (1, 'a'), (2, 'b')"


def rows_of(database, **options):
    return open_table(database.place, ReadOptions(**options)).whole().rows()


def test_one_table_needs_no_name_and_several_are_listed(database):
    database.run(*ORDERS, "create view latest as select * from orders where n = 2")
    assert rows_of(database) == [(1, "a"), (2, "b")]
    assert rows_of(database, from_table="LATEST") == [(2, "b")]
    database.run("create table staff(n integer)")
    with pytest.raises(InputError, match=r"--table .*; it has 'latest', 'orders', 'staff'$"):
        rows_of(database)
    with pytest.raises(InputError, match=r"no table 'order'; it has 'latest', 'orders', 'staff'$"):
        rows_of(database, from_table="order")
    with pytest.raises(InputError, match=r"staff has no rows$"):
        rows_of(database, from_table="staff")


def test_a_name_is_quoted_and_never_pasted(database):
    database.run(*ORDERS)
    for name in ['a "b".c; drop table orders; --', "select", "50% 'off' ?", "Größe"]:
        quoted = '"' + name.replace('"', '""') + '"'
        database.run(f"create table {quoted}({quoted} integer primary key)")
        database.run(f"insert into {quoted} values (7)")
        source = open_table(database.place, ReadOptions(from_table=name))
        assert (source.whole().to_dicts(), source.key) == ([{name: 7}], (name,))
    with pytest.raises(InputError, match="it has no table"):
        rows_of(database, from_table="orders where n = 1")


def test_a_table_in_another_schema(database):
    if database.kind != "sqlite":
        database.run("create schema old", "create table old.orders as select 9 as n")
    database.run(*ORDERS)
    own = "public" if database.kind == "postgres" else "main"
    assert rows_of(database, from_table="orders") == rows_of(database, from_table=f"{own}.orders")
    assert database.kind == "sqlite" or rows_of(database, from_table="old.orders") == [(9,)]


def test_queries_as_people_write_them(database):
    database.run(*ORDERS)
    for query in [
        "select * from orders order by n desc;",
        "-- newest first\nselect * from orders order by n desc -- that is all",
        "with o as (select * from orders) select * from o order by 1 desc; -- done\n",
        "select * from orders where word not like '%;?$1' order by n desc",
    ]:
        assert rows_of(database, query=query) == [(2, "b"), (1, "a")]
    joined = ReadOptions(query="select a.n, b.n from orders a join orders b on b.n = a.n + 1")
    assert open_table(database.place, joined).whole().rows() == [(1, 2)]


def test_a_query_changes_nothing(database, tmp_path):
    database.run(*ORDERS)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for query in [
        "delete from orders returning *",
        "with gone as (delete from orders returning *) select * from gone",
        "with one as (select 1) delete from orders returning *",
        "select 1; drop table orders",
        "select 1) as a; commit; drop table orders; select * from (select 1",
        "select * into copied from orders",
        f"vacuum into '{tmp_path}/copy'",
        f"copy orders to '{tmp_path}/copy'",
        "select 'unclosed",
        "select nothing from orders",
        " ",
    ]:
        with pytest.raises(InputError, match=r"\A[^\n]+\Z"):
            rows_of(database, query=query)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert database.run("select count(*) from orders") == [(2,)]


def test_rows_are_read_once_in_the_order_of_the_key(database, small_blocks):
    values = [(n % 3, 100 - n) for n in range(100)]
    database.run("create table t(a integer, b integer, primary key (b, a))")
    database.run(f"insert into t values {str(values)[1:-1]}")
    source = open_table(database.place)
    database.run("delete from t")
    assert (source.key, source.whole().rows()) == (("b", "a"), values[::-1])
    parts = pickle.loads(pickle.dumps(source.partitions()))
    batches = [batch for part in parts for batch in part.batches(7)]
    assert len(parts) > 1
    assert pl.concat(batch.written for batch in batches).rows() == values[::-1]
    assert [line for batch in batches for line in batch.lines] == list(range(1, 101))


def test_ctrl_c_stops_a_query_that_would_never_end(database, monkeypatch):
    def read_and_be_stopped(*arguments):
        threading.Timer(0.3, signal.pthread_kill, [main, signal.SIGUSR1]).start()
        return read(*arguments)

    database.run(*ORDERS)
    main, read = threading.get_ident(), opening.read
    monkeypatch.setattr(opening, "read", read_and_be_stopped)
    endless = "with recursive r(n) as (select 1 union all select n from r) select count(*) from r"
    earlier = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    signal.siginterrupt(signal.SIGUSR1, False)  # as polars leaves SIGINT
    try:
        with pytest.raises(KeyboardInterrupt):
            rows_of(database, query=endless)
    finally:
        signal.signal(signal.SIGUSR1, earlier)
