"""Cells arrive as the database shows them, whatever their type."""

import datetime as dt
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import polars as pl
import pytest

import backcheck as bc
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.databases import cursors
from backcheck.table.sources.source import open_table

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
IN_POSTGRES = [
    ("numeric(8, 2)", ["1.5", "-20"], [Decimal("1.50"), Decimal("-20.00")]),
    ("numeric", ["1.5", "1.25"], ["1.5", "1.25"]),
    ("numeric", ["NaN", "1e40"], ["NaN", "1" + "0" * 40]),
    ("money", ["1.5", "1200"], [Decimal("1.50"), Decimal("1200.00")]),
    ("real", ["1.1", "Infinity"], [1.1, float("inf")]),
    ("bigint", ["9223372036854775807", "0"], [2**63 - 1, 0]),
    ("positive", ["1", "2"], [1, 2]),
    ("mood", ["glad", "sad"], ["glad", "sad"]),
    ("char(4)", ["a", "ü"], ["a", "ü"]),
    ("uuid", [UUID, UUID], [UUID, UUID]),
    ("inet", ["10.1.2.0/24", "::1/128"], ["10.1.2.0/24", "::1/128"]),
    ("date", ["2026-01-31", "9999-12-31"], [dt.date(2026, 1, 31), dt.date.max]),
    ("date", ["2026-01-31", "infinity"], ["2026-01-31", "infinity"]),
    ("date", ["0044-03-15 BC", "12026-01-01"], ["0044-03-15 BC", "12026-01-01"]),
    ("timestamp", ["2026-01-31 10:00", "-infinity"], ["2026-01-31 10:00:00", "-infinity"]),
    ("time", ["10:00", "23:59"], [dt.time(10), dt.time(23, 59)]),
    ("time", ["10:00", "24:00"], ["10:00:00", "24:00:00"]),
    ("timetz", ["10:00+05:30", "11:00+00"], ["10:00:00+05:30", "11:00:00+00"]),
    ("interval", ["1 day 1 hour", "-0.5 s"], [90_000.0, -0.5]),
    ("jsonb", ['{"a":1}', "[]"], ['{"a": 1}', "[]"]),
    ("int[]", ["{{1,2},{3,4}}", "{}"], ["{{1,2},{3,4}}", "{}"]),
    ("point", ["(1,2)", "(3,4)"], ["(1,2)", "(3,4)"]),
    ("bytea", ["\\xff00", "a"], [b"\xff\0", b"a"]),
]


def test_the_types_of_postgres(postgres, tmp_path):
    own = postgres.connection
    own.execute("create type mood as enum ('glad', 'sad')")
    own.execute("create domain positive as integer check (value > 0)")
    kinds, given, expected = zip(*IN_POSTGRES, strict=True)
    own.execute(f"create table t({', '.join(f'k{at} {k}' for at, k in enumerate(kinds))})")
    for row in [*zip(*given, strict=True), [None] * len(kinds)]:
        own.execute(f"insert into t values ({', '.join(['%s'] * len(kinds))})", row)
    for table in [postgres.url, own]:
        found = open_table(table).whole()
        assert [cells.to_list() for cells in found] == [[*cells, None] for cells in expected]
    query = "select t.* from t, generate_series(1, 9)"
    assert len(bc.scan(postgres.url, query=query, out=tmp_path / "rows.csv").rows) == 27


@pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")
def test_the_least_and_greatest_value_of_every_duckdb_type(tmp_path):
    own, query = duckdb.connect(), "select * from test_all_types()"
    found = open_table(own, ReadOptions(query=query)).whole()
    for name, kind in zip(found.columns, own.sql(query).types, strict=True):
        cells = [] if kind.id == "blob" else found[name].cast(pl.String).to_list()
        if kind.id == "interval":
            assert (cells[0], cells[2]) == ("0.0", None)
        elif kind.id == "blob":
            assert found[[name]].rows() == own.sql(f'select "{name}" from ({query})').fetchall()
        else:
            texts = [row[0] for row in own.sql(f'select "{name}"::text from ({query})').fetchall()]
            same = "select ? is not distinct from ? or try_cast(? as {0}) = try_cast(? as {0})"
            for pair in zip(cells, texts, strict=True):
                is_same = (
                    pair[0] == pair[1] or own.execute(same.format(kind), pair * 2).fetchall()[0][0]
                )
                assert is_same, (name, pair)
    assert len(bc.scan(own, query=f"{query}, range(9)", out=tmp_path / "rows.csv").rows) == 27


def test_sqlite_lets_any_value_into_any_column(tmp_path, monkeypatch):
    monkeypatch.setattr(cursors, "_FETCHED_CELLS", 1)  # so that each row is a batch
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.executescript("""
            create table t(amount integer, rate real, paid boolean, sent bool, note, late integer);
            insert into t values (1, 1, 1, 1, 'é', null),
                (2.5, 2.5, 0, 'maybe', cast(x'e9' as text), null),
                ('twelve', null, null, 0, 7, 3);
        """)
    for options in [ReadOptions(), ReadOptions(query="select * from t")]:
        found = open_table(tmp_path / "shop.db", options).whole()
        assert found.to_dict(as_series=False) == {
            "amount": ["1", "2.5", "twelve"],
            "rate": [1.0, 2.5, None],
            "paid": [True, False, None],
            "sent": ["true", "maybe", "false"],
            "note": ["é", "\\xe9", "7"],
            "late": [None, None, 3],
        }
        assert found["paid"].dtype == pl.Boolean


def test_decimals_keep_their_digits_when_the_scale_changes_between_batches(postgres, monkeypatch):
    monkeypatch.setattr(cursors, "_FETCHED_CELLS", 1)
    query = "values (null::numeric), (1.50), (12345678901234567890.125)"
    found = open_table(postgres.connection, ReadOptions(query=query)).whole()
    assert found.to_series().to_list() == [None, "1.50", "12345678901234567890.125"]
