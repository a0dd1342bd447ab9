"""One table gives the same cells and scores wherever it lives. Each program loads its own copy."""

import csv
import datetime as dt
import sqlite3
import zipfile
from contextlib import closing
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc

ZONE = "Europe/Berlin"  # whose clocks go forward within the table's dates
COLUMNS = """(
    order_no integer primary key, region text, placed timestamptz, due date, paid boolean,
    item text, units integer, price decimal(8, 2), total decimal(10, 2), weight real
)"""
PLANTED = {(40, "item"), (170, "total"), (333, "price"), (470, "due")}


def make_rows():
    random, rows = np.random.default_rng(0), []
    for at in range(600):
        item, cents = [("coffee", 450), ("green tea", 325), ("cocoa", 610)][random.integers(3)]
        units, day = int(random.integers(1, 9)), dt.date(2026, 3, 1) + dt.timedelta(at // 10)
        clock = dt.time(random.integers(8, 19), random.integers(60), tzinfo=ZoneInfo(ZONE))
        rows.append(
            {
                "order_no": 1000 + 3 * at,
                "region": ["east", "north", "west/south"][at // 200],
                "placed": dt.datetime.combine(day, clock).isoformat(" "),
                "due": day + dt.timedelta(int(random.integers(5, 30))),
                "paid": random.choice(["true", "false", ""], p=[0.7, 0.25, 0.05]),
                "item": item,
                "units": units,
                "price": f"{cents / 100:.2f}",
                "total": f"{units * cents / 100:.2f}",
                "weight": f"{units * random.uniform(0.2, 0.3):.2f}" * (random.random() > 0.1),
            }
        )
    rows[40]["item"] = rows[40]["item"].title()
    rows[170]["total"] = "999.95"
    rows[333]["price"] = "45.05"
    rows[470]["due"] = dt.date(1926, 5, 1)
    return rows


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("everywhere"), make_rows()
    with (folder / "orders.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    with zipfile.ZipFile(folder / "orders.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder / "orders.csv", "orders.csv")
    with closing(sqlite3.connect(folder / "shop.sqlite")) as shop, shop:
        shop.execute(f"create table orders {COLUMNS}")
        stored = {"": None, "true": 1, "false": 0}
        cells = [[stored.get(str(cell), str(cell)) for cell in row.values()] for row in rows]
        shop.executemany(f"insert into orders values ({','.join('?' * 10)})", cells)
    with duckdb.connect(folder / "shop.duckdb") as shop:
        shop.execute(f"create table orders {COLUMNS}; copy orders from '{folder}/orders.csv'")
        shop.execute(f"set timezone = '{ZONE}'")
        typed = shop.sql("select * replace (weight::text::double as weight) from orders").pl()
    typed.write_parquet(folder / "parts", partition_by="region")
    for part in (folder / "parts").rglob("*.parquet"):  # as Spark and Hive leave them
        pl.read_parquet(part, hive_partitioning=False).drop("region").write_parquet(part)
    return folder


@pytest.fixture(scope="module")
def expected(folder):
    found = bc.scan(folder / "orders.csv")
    assert set(found.cells["row", "column"].rows()) >= PLANTED
    return found


def assert_same(found, expected):
    assert_frame_equal(found.rows, expected.rows, check_exact=True)
    assert_frame_equal(found.cells, expected.cells)
    kinds = [one.columns.drop("note").sort("column") for one in (found, expected)]
    assert_frame_equal(*kinds)


@pytest.mark.parametrize("name", ["parts", "orders.csv.zip", "shop.sqlite"])
def test_from_a_file(name, folder, expected):
    assert_same(bc.scan(folder / name), expected)


def test_from_duckdb(folder, expected):
    with duckdb.connect(folder / "shop.duckdb", read_only=True) as shop:
        shop.execute(f"set timezone = '{ZONE}'")
        assert_same(bc.scan(shop), expected)


def test_from_postgres(postgres, folder, expected):
    postgres.connection.execute(f"create table orders {COLUMNS}")
    with postgres.connection.cursor().copy("copy orders from stdin csv header") as copy:
        copy.write((folder / "orders.csv").read_bytes())
    postgres.connection.execute("update orders set units = units where paid")  # which moves them
    assert_same(bc.scan(f"{postgres.url}?options=-c%20timezone={ZONE}"), expected)


@pytest.mark.parametrize("name", ["orders.csv", "parts", "shop.sqlite"])
def test_from_s3(name, bucket, folder, expected):
    bucket.store.put(str(folder / name), f"{bucket.name}/{name}", recursive=True)
    assert_same(bc.scan(f"{bucket.url}/{name}"), expected)
