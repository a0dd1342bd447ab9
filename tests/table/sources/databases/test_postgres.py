"""Against a real PostgreSQL server."""

import json
import pickle
import socket
import tempfile
import zipfile
from pathlib import Path

import adbc_driver_postgresql.dbapi
import psycopg
import pytest

import backcheck as bc
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.source import open_table

pytestmark = pytest.mark.server

SALES = """
create table sales as
select n as sale, (array['tea', 'rent'])[n % 2 + 1] as item, n % 2 * 900 + n % 7 as price
from generate_series(1, {}) n
"""


@pytest.fixture
def failing(refused, tmp_path, monkeypatch):
    """Gives a scan's one line of error, having seen that it left no file anywhere."""

    def scan(*words):
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        said = refused("scan", *words, "--out", "rows.csv", "--report", "page.html")
        assert list(tmp_path.iterdir()) == []
        return said

    return scan


def test_a_connection_cut_halfway(postgres, frayed, failing):
    postgres.connection.execute(
        "create table t as select repeat('x', 1000) from generate_series(1, 40000)"
    )
    url = postgres.url.replace(f":{postgres.port}", f":{frayed(postgres.port, 20_000_000)}")
    assert failing(url).endswith("server closed the connection unexpectedly")


def test_a_server_that_never_answers(failing, monkeypatch):
    monkeypatch.setattr("backcheck.table.sources.databases.postgres.CONNECT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/sales"
        assert failing(url).endswith("timeout expired")


def test_a_query_that_fails_halfway(postgres, failing):
    query = "select 1 / (30000 - n), repeat('x', 1000) from generate_series(1, 40000) n"
    assert failing(postgres.url, "--query", query).endswith(": division by zero")


def test_a_missing_table(postgres, failing):
    postgres.connection.execute(SALES.format(1))
    assert failing(postgres.url, "--table", "sale").endswith("no table 'sale'; it has 'sales'")
    assert failing(postgres.url, "--query", "table sale").endswith('"sale" does not exist')


@pytest.mark.parametrize("password", ["HUSH", "HU@SH", "HU SH", "HU%SH", "HU#SH", "HU%40SH"])
def test_a_wrong_password(password, postgres, failing):
    before_the_host = postgres.url.replace(postgres.password, password)
    after = postgres.url.replace(f":{postgres.password}", "") + f"?password={password}"
    for url in (before_the_host, after):
        said = failing(url)
        assert said.endswith(': password authentication failed for user "backcheck"')
        assert ("HU" in said, "SH" in said) == (False, False)


@pytest.mark.parametrize("password", ["HU/SH", "HU?SH", "HU?a=SH", "HU[SH", "HU%00SH"])
def test_a_password_that_breaks_the_address(password, postgres, failing):
    said = failing(postgres.url.replace(postgres.password, password))
    assert "the address is not clear" in said
    assert ("HU" in said, "SH" in said) == (False, False)


def test_the_password_is_in_no_output(postgres, run):
    postgres.connection.execute(SALES.format(400))
    url, said = postgres.url.replace("postgresql:", "postgresql+psycopg:"), []
    for words in [
        ["scan", url, "--json", "--report", "scan.html", "--cells", "cells.csv", "--out", "a.csv"],
        ["scan", "a.csv", "--reference", url, "--table", "sales", "--report", "marked.xlsx"],
        ["scan", "a.csv", "--reference", url, "--report", "against.html"],
        ["fix", url, "--out", "fixed.csv"],
        ["rules", url, "--out", "rules.toml"],
        ["fit", url, "--target", "item", "--out", "guard.bck"],
        ["predict", "guard.bck", url, "--new-classes", "--json", "--report", "new.html"],
        ["drift", "guard.bck", url, "--json", "--report", "drift.html"],
        ["evaluate", url, "--target", "item", "--folds", 2, "--json", "--report", "trial.html"],
    ]:
        said.append(run(*words).output.encode())
    assert json.loads(said[0][said[0].index(b"{") :])["table"].startswith("sales in postgresql")
    for path in Path().iterdir():
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                said += map(archive.read, archive.namelist())
        said.append(path.read_bytes())
    said.append(pickle.dumps(bc.scan(url)))
    assert not [text for text in said if postgres.password.encode() in text]


def test_a_function_cannot_write(postgres, failing):
    postgres.connection.execute("create sequence tickets")
    said = failing(postgres.url, "--query", "select nextval('tickets')")
    assert said.endswith("in a read-only transaction")


def test_a_database_in_another_encoding(postgres):
    name = f"{postgres.connection.info.dbname}_latin"
    postgres.connection.execute(f"create database {name} encoding 'LATIN1' template template0")
    found = open_table(f"{postgres.url}_latin", ReadOptions(query="select chr(233) as a")).whole()
    assert found.item() == "é"


@pytest.mark.parametrize("driver", [psycopg, adbc_driver_postgresql.dbapi])
def test_a_callers_transaction_is_seen_and_left_open(driver, postgres):
    with driver.connect(postgres.url) as own, own.cursor() as cursor:
        cursor.execute(SALES.format(3))
        rows = [(1, "rent", 901), (2, "tea", 2), (3, "rent", 903)]
        assert open_table(own, ReadOptions(from_table="sales")).whole().rows() == rows
        cursor.execute("select *, 1.50 as rate from sales")
        found = open_table(cursor).whole()
        assert (found.drop("rate").rows(), str(found["rate"][0])) == (rows, "1.50")
        assert postgres.connection.execute("select to_regclass('sales')").fetchone() == (None,)


@pytest.mark.parametrize(
    "rest",
    ["127.0.0.1:HUSH/a", "127.0.0.1:0/a;password=HUSH", "127.0.0.1:0/a?password=HU&hush=SH"],
)
def test_a_password_where_the_driver_would_take_it_for_something_else(rest, failing):
    said = failing(f"postgresql://{rest}")
    assert "the address is not clear" in said
    assert "hush" not in said.lower()
