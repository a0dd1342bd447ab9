"""Which tables a check takes, and the keys that are declared for them."""

import json
import sqlite3
import time
import zipfile
from contextlib import closing, contextmanager
from inspect import getclosurevars
from multiprocessing import active_children
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.engines import base, local
from backcheck.workflows.check import helpers, job, one_table, reading, shelf

SLIPS = [("customers", 20), ("orders", 12), ("orders", 30), ("orders", 56)]
# Nothing in the names or the values would show these references.
DECLARED = """
create table a (k integer primary key, v text);
create table b (x integer, y integer, primary key (x, y));
create table c (n integer primary key, p integer references a, q integer, r integer,
                foreign key (q, r) references b (x, y));
insert into a values (1, 'one'), (2, 'two');
insert into b values (1, 1), (2, 2);
insert into c values (10, 1, 1, 1), (11, null, 2, null);
"""
OF_DECLARED = {("c", "p", "a", "k", "declared"), ("c", "q, r", "b", "x, y", "declared")}


@pytest.fixture
def spoilt(shop_maker):
    return shop_maker.shop()


def slips(checked):
    cells = pl.DataFrame(checked.cells).filter(severity="error")
    return sorted(
        (Path(table).name.partition(".")[0], row) for table, row in cells["table", "row"].rows()
    )


def references(checked):
    return set(checked.references["table", "column", "target", "target_column", "basis"].rows())


def test_every_way_to_name_the_tables_gives_the_same_errors(spoilt, save):
    save(spoilt)
    files = sorted(Path("data").iterdir())
    with zipfile.ZipFile("shop.zip", "w") as archive:
        for file in files:
            archive.write(file)
    with pd.ExcelWriter("shop.xlsx") as book, closing(sqlite3.connect("shop.db")) as database:
        for file in files:
            pd.read_csv(file).to_excel(book, sheet_name=file.stem, index=False)
            pd.read_csv(file).to_sql(file.stem, database, index=False)
        assert slips(bc.check(database)) == SLIPS
    for given in (
        "data",
        "data/*.csv",
        files,
        [*files, "./data"],
        "shop.zip",
        "shop.xlsx",
        "shop.db",
    ):
        assert slips(bc.check(given)) == SLIPS, given
    of_pandas = bc.check({file.stem: pd.read_csv(file) for file in files})
    assert isinstance(of_pandas.cells, pd.DataFrame)
    assert slips(of_pandas) == SLIPS


def test_one_table_has_the_errors_of_a_scan(write_orders, tmp_path):
    write_orders(path := tmp_path / "orders.csv", rows=1200, mishaps=True)
    scanned = bc.scan(path).cells.filter(severity="error").sort("row", "column")
    checked = bc.check(path).cells.filter(severity="error").sort("row", "column")
    scanned = scanned.drop("expected")  # which a detector may add
    assert len(scanned) > 10
    assert_frame_equal(checked[scanned.columns], scanned)


def test_large_tables_are_read_again_in_batches_to_the_same_end(spoilt, save, monkeypatch):
    save(spoilt)
    whole = bc.check()
    monkeypatch.setattr(base, "BATCH_ROWS", 37)
    monkeypatch.setattr(one_table, "FIT_ROWS", 200)
    monkeypatch.setattr(local, "KEPT_BYTES", 0)
    monkeypatch.setattr(shelf, "KEPT_BYTES", 0)
    assert_frame_equal(
        bc.check().cells.filter(severity="error"), whole.cells.filter(severity="error")
    )


@contextmanager
def waiting(tasks):
    """As `helped`, but it does no task itself."""
    with helpers.helped(tasks) as result_of:
        done = getclosurevars(result_of).nonlocals["done"]
        for _ in range(6000):
            time.sleep(0.02 * (len(done) < len(tasks)))
        yield result_of


def test_no_process_is_left_when_this_one_outruns_the_others(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    tasks, before = [SimpleNamespace(name=str(at)) for at in range(40)], {*active_children()}
    with helpers.helped(tasks) as result_of:
        for _ in range(500):
            time.sleep(0.02 * ({*active_children()} <= before))
        assert {*active_children()} - before
        assert not any(map(result_of, tasks))
    assert {*active_children()} <= before


def test_another_process_gives_what_this_one_does(spoilt, save, monkeypatch):
    save(spoilt)
    alone, here = bc.check(), []
    monkeypatch.setattr(helpers, "TABLES_A_HELPER", 1)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    monkeypatch.setattr(reading, "helped", waiting)
    monkeypatch.setattr(reading, "check_table", lambda *given: here.append(given))
    assert_frame_equal(bc.check().cells, alone.cells)
    assert not here


def test_with_no_argument_it_takes_what_git_would(shop, save):
    products = {"products": shop["products"]}
    for folder in ("_data", "data", "data/out", "data/keep", "build", ".cache", "env/lib", "old"):
        save(products, folder)
    Path("env/pyvenv.cfg").touch()
    Path("package.json").write_text('[{"a": 1}]')
    Path(".gitignore").write_text("/build\nout/\n**/keep/*.csv\n!\n")
    Path("data/.gitignore").write_text("!keep/products.csv\n")
    Path("backcheck.toml").write_text('exclude = ["old"]')
    folders = [str(Path(name).parent) for name in bc.check().tables["table"]]
    assert folders == ["_data", "data/keep", "data"]
    assert bc.check("build").tables["table"].to_list() == ["build/products.csv"]


def test_a_folder_of_parts_is_one_table(spoilt, save):
    orders = pl.DataFrame(spoilt.pop("orders"))
    save(spoilt)
    Path("data/orders").mkdir()
    orders[:50].write_parquet("data/orders/part-00000.parquet")
    orders[50:].write_parquet("data/orders/part-00001.parquet")
    assert slips(bc.check()) == SLIPS


def test_what_cannot_be_read_is_reported_and_the_rest_is_checked(spoilt, save, run):
    save(spoilt)
    Path("data/broken.parquet").write_text("PAR1 and no more")
    Path("data/empty.csv").touch()
    Path("data/gone.csv").symlink_to("nowhere.csv")
    Path("data/later.csv").write_text("a,b\n")
    result = run("check", "data", "absent.csv", status=2)
    assert len(result.stdout.splitlines()) == 4
    said = sorted(line for line in result.stderr.splitlines() if line.startswith("error: "))
    assert [line.split()[1] for line in said] == [
        "data/broken.parquet:",
        "data/empty.csv:",
        "data/gone.csv:",
        "there",
    ]
    assert "4 could not be read" in result.stderr


def test_nothing_to_check_is_no_pass(save, refused):
    assert "there are no tables to check" in refused("check")


def test_sqlite_s_keys_are_taken_as_stated(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as database:
        database.executescript(DECLARED + "insert into c values (12, 0, 1, 2); create table d (z);")
    checked = bc.check(path)
    assert references(checked) == OF_DECLARED
    assert checked.cells["table", "row", "column", "probability"].rows() == [
        ("c", 2, "p", 1),
        ("c", 2, "q", 1),
    ]
    assert checked.notices == ["d has no rows"]


def test_duckdb_s_keys_are_taken_as_stated(tmp_path):
    with duckdb.connect(path := tmp_path / "shop.duckdb") as database:
        database.execute(DECLARED)
    assert references(bc.check(path)) == OF_DECLARED


def test_a_table_in_a_schema_is_known_by_its_own_name(spoilt, tmp_path):
    with duckdb.connect(path := tmp_path / "firm.duckdb") as database:
        database.execute("create schema shop")
        for name, rows in spoilt.items():
            database.register("given", pl.DataFrame(rows))
            database.execute(f"create table shop.{name} as from given")
    errors = bc.check(path).cells.filter(severity="error")
    assert errors["table", "row"].rows() == [(f"shop.{table}", row) for table, row in SLIPS]


def test_a_postgresql_schema(postgres, spoilt, run):
    execute = postgres.connection.execute
    execute("create schema keyed; create schema shop; set search_path = keyed;" + DECLARED)
    for name, rows in spoilt.items():
        execute(f"create table shop.{name} ({', '.join(f'{column} text' for column in rows[0])})")
        with postgres.connection.cursor().copy(f"copy shop.{name} from stdin") as copy:
            for row in rows:
                copy.write_row(row.values())
    assert references(bc.check(postgres.connection, schema="keyed")) == OF_DECLARED
    result = run("check", postgres.url, "--schema", "shop", status=1)
    assert [line.split(":")[:2] for line in result.stdout.splitlines()] == [
        [f"shop.{t}", str(row + 1)] for t, row in SLIPS
    ]
    assert "7 tables" in run("check", postgres.url, status=1).stderr
    assert (
        "it has 'keyed', 'shop'" in run("check", postgres.url, "--schema", "shops", status=2).stderr
    )


def package(fields="p"):
    keys = [{"fields": fields, "reference": {"resource": "first", "fields": "k"}}]
    schema = {"primaryKey": ["n"], "foreignKeys": keys, "missingValues": ["", "-"]}
    resources = [
        {"name": "first", "path": "data/a.csv"},
        {"name": "second", "path": "data/c.csv", "schema": schema},
    ]
    Path("datapackage.json").write_text(json.dumps({"resources": resources}))


@pytest.mark.parametrize("given", [None, "datapackage.json", "data/c.csv"])
def test_a_data_package_s_keys_are_taken_as_stated(save, given):
    save({"a": [{"k": 1}, {"k": 2}], "c": [{"n": 7, "p": 1}, {"n": 8, "p": "-"}, {"n": 7, "p": 3}]})
    package()
    assert bc.check(given).cells["line", "column", "kind"].rows() == [
        (4, "n", "repeated_key"),
        (4, "p", "orphan"),
    ]


def test_a_mistaken_data_package_is_reported_and_the_tables_are_checked(save, run):
    save({"a": [{"k": 1}], "c": [{"n": 7, "p": 1}]})
    package("pp")
    assert (
        "datapackage.json: data/c.csv: the table has no column 'pp'"
        in run("check", status=2).stderr
    )
    Path("datapackage.json").write_text('{"resources": 3}')
    assert "No errors in 2 tables; 1 could not" in run("check", status=2).stderr


def test_every_kind_that_is_found_can_be_skipped(spoilt):
    assert set(bc.check(spoilt).cells["kind"]) <= set(job.KINDS)


def test_what_a_healthy_database_holds_is_no_error(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "notes.db")) as database, database:
        database.execute("create virtual table notes using fts5(body)")
        database.execute("insert into notes values ('hello')")
        database.execute("create table agents (code text primary key, name text)")
        codes = ["007", *map(str, range(1, 40))]
        database.executemany("insert into agents values (?, 'x')", zip(codes))
    checked = bc.check(path)
    assert checked.passed
    assert sorted(checked.tables["table"]) == ["agents", "notes"]


def test_a_workbook_s_spare_sheet_is_no_failure(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        pl.DataFrame({"id": range(20), "size": [3, 4] * 10}).write_excel(book, "Data")
        book.add_worksheet("Spare")
    checked = bc.check(path)
    assert (checked.passed, checked.unreadable) == (True, {})
    assert [one for one in checked.notices if one.endswith("Spare has no rows")]
