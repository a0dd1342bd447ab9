"""What a person hands over: files, addresses, connections, cursors and Arrow readers."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.source import open_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def frame(clean_orders):
    return pl.read_csv(clean_orders).head(300)


@pytest.fixture
def shop(frame, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        pd.DataFrame(frame.to_dict(as_series=False)).to_sql("orders", connection, index=False)
        yield connection


class OtherDriver:
    """A connection of which we know only what the DB-API promises."""

    def __init__(self, inner):
        self.inner = inner

    def cursor(self):
        return self.inner.cursor()

    def commit(self):
        raise AssertionError("a scan commits nothing")


def test_connections_cursors_and_readers_give_the_frame(shop, frame, small_blocks):
    duck = duckdb.connect()
    duck.from_arrow(frame.to_arrow()).create("orders")
    shop.row_factory = lambda cursor, row: dict(zip(frame.columns, row, strict=False))
    everything = "select * from orders"
    for table, options in [
        (lambda: shop, {}),
        (lambda: shop.execute(everything), {}),
        (lambda: OtherDriver(shop), {"query": everything}),
        (lambda: duck, {}),
        (lambda: duck.execute(everything), {}),
        (lambda: duck, {"from_table": "orders"}),
        (lambda: frame.to_arrow().to_reader(max_chunksize=70), {}),
    ]:
        assert_frame_equal(open_table(table(), ReadOptions(**options)).whole(), frame)


def test_jobs_and_estimators_take_what_can_be_read_only_once(shop, frame):
    def cursor():
        return shop.execute("select * from orders")

    found = bc.scan(frame)
    assert_frame_equal(pl.from_arrow(bc.scan(frame.to_arrow().to_reader()).rows), found.rows)
    assert isinstance(bc.scan(frame.to_arrow().to_reader()).cells, pa.Table)
    assert_frame_equal(bc.fix(cursor()).table, bc.fix(frame).table)
    scores = bc.Detector().fit(frame).score_samples(frame)
    assert (bc.Detector().fit(cursor()).score_samples(cursor()) == scores).all()


def test_what_cannot_be_read_says_why(shop, frame, orders):
    spent = shop.execute("select * from orders")
    spent.fetchall()
    for table, options, message in [
        (spent, {}, "has no rows"),
        (shop.cursor(), {}, "execute a SELECT on it first"),
        (OtherDriver(shop), {"from_table": "orders"}, "give a query"),
        (shop, {"from_table": "orders", "query": "select 1"}, "not both"),
        (frame, {"query": "select 1"}, "not a database"),
        (orders, {"query": "select 1"}, "not a database"),
        (orders, {"from_table": "orders", "reference": frame}, "not a database"),
        (shop, {"from_table": "orders", "reference": shop}, "would be the same rows"),
    ]:
        with pytest.raises(bc.InputError, match=message):
            bc.scan(table, **options)


def test_a_damaged_file_gives_one_line(shop, refused, tmp_path):
    duckdb.connect("shop.duckdb").execute("create table t as from range(9)").close()
    for name in ["shop.db", "shop.duckdb"]:
        Path("cut").write_bytes(Path(name).read_bytes()[:5000])
        assert refused("scan", "cut").startswith("error: cut: ")


def test_rows_still_in_the_write_ahead_log_are_read(shop, frame, tmp_path):
    shop.executescript("pragma journal_mode = wal; delete from orders where rowid > 10")
    shop.execute("delete from orders")  # and not committed
    assert_frame_equal(open_table(f"sqlite:///{tmp_path}/shop.db").whole(), frame.head(10))


@pytest.mark.parametrize("table", ["shop.db", "sqlite:///shop.db"])
def test_a_database_is_never_an_output(table, shop, refused):
    assert "it is also an input" in refused("fit", table, "--out", "shop.db")


def test_a_primary_key_identifies_the_rows(shop, run):
    shop.executescript("""
        create table keyed(ticket integer primary key, order_id, product, quantity, total);
        insert into keyed select rowid * rowid, order_id, product, quantity, total from orders;
        create table daily(day text primary key, total);
        insert into daily select date('2026-01-01', rowid || ' days'), total from orders;
    """)
    found = json.loads(run("scan", "shop.db", "--table", "keyed", "--json").stdout)
    assert found["table"] == "keyed in shop.db"
    assert found["columns"][0]["kind"] == "identifier"
    assert [row["id"] for row in found["oddest"]] == [
        str(row["line"] ** 2) for row in found["oddest"]
    ]
    assert bc.scan(shop, from_table="daily").columns["kind"][0] == "date"
    assert (
        bc.scan(shop, from_table="keyed", kinds={"ticket": "number"}).columns["kind"][0] == "number"
    )


def test_a_query_is_for_whichever_table_is_a_database(shop, frame, tmp_path):
    query, half = "select * from orders limit 150", frame.head(150)
    frame.write_parquet(file := tmp_path / "orders.parquet")
    (copy := tmp_path / "copy.db").write_bytes((tmp_path / "shop.db").read_bytes())
    for given, meant in [
        ((shop, file), (half, frame)),
        ((file, copy), (frame, half)),
        ((shop, copy), (half, half)),
    ]:
        found = bc.scan(given[0], reference=given[1], query=query)
        assert_frame_equal(found.rows, bc.scan(meant[0], reference=meant[1]).rows)


def test_a_key_of_two_columns_is_shown_whole(shop):
    shop.executescript("""
        create table lines(basket integer, line integer, total, primary key (basket, line));
        insert into lines select rowid / 3, rowid % 3, total from orders;
    """)
    for row in bc.scan(shop, from_table="lines", top=3).to_dict()["oddest"]:
        assert row["id"] == f"{row['line'] // 3}, {row['line'] % 3}"


def test_drift_and_new_classes_take_a_connection_or_a_cursor(shop):
    model = bc.scan(shop, from_table="orders").detector
    assert not bc.drift(model, shop, from_table="orders").drifted
    assert bc.new_classes(model, shop.execute("select * from orders limit 50")).rows == 50
