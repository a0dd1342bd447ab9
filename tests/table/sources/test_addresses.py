import subprocess
import sys

import pytest

from backcheck.table.sources.addresses import shown

PASSWORDS = ["HUSH", "HU@SH", "HU/SH", "HU?a=SH", "HU#SH", "HU:SH", "HU SH", "HU&SH", "HU\nSH"]


@pytest.mark.parametrize("password", PASSWORDS)
@pytest.mark.parametrize(
    "address",
    [
        "postgresql://shop:{}@db:5432/sales",
        "postgresql://:{}@db/sales?password={}",
        "postgresql://db:5432/sales?sslmode=require&password={}",
        "jdbc:sqlserver://db;user=shop;password={}",
        "s3://KEY:{}@db/orders.csv",
        "az://db/orders.csv?sig={}",
    ],
)
def test_no_part_of_a_password_is_shown(address, password):
    name = shown(address.replace("{}", password))
    assert "db" in name or {"?", "@"} & set(password)
    assert not {"HU", "SH"} & {name[at : at + 2] for at in range(len(name))}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["scan", "mysql://shop:HUSH@db/sales"], "mysql://shop@db/sales: an address must start"),
        (["scan", "host=db password=HUSH"], "there is no file host=db"),
        (["scan", "s3://KEY:HUSH@shop/orders.csv"], "takes no keys"),
        (["scan", "a.csv", "--out", "postgres://shop:HUSH@db/sales"], "cannot write postgres://"),
        (["scan", "a.csv", "--rules", "postgres://shop:HUSH@db/sales"], "must start with s3://"),
        (["predict", "postgres://shop:HUSH@db/sales", "a.bck"], "must start with s3://"),
        (["scan", "a.csv", "postgres://shop:HUSH@db/sales"], "postgres://shop@db/sales"),
        (["postgres://shop:HUSH@db/sales"], "No such command"),
    ],
)
def test_an_address_in_the_wrong_place_keeps_its_password(words, message, run):
    said = run(*words, status=2).output
    assert message in said
    assert "HUSH" not in said


@pytest.mark.parametrize(
    ("table", "module", "command"),
    [
        ("postgresql://127.0.0.1:0/a", "adbc_driver_postgresql", "adbc-driver-postgresql pyarrow"),
        ("shop.duckdb", "duckdb", "duckdb pyarrow"),
        ("s3://shop/orders.csv", "s3fs", "s3fs"),
        ("gs://shop/orders.csv", "gcsfs", "gcsfs"),
        ("az://shop/orders.csv", "adlfs", "adlfs"),
    ],
)
def test_a_missing_extra_gives_its_command(table, module, command, refused, monkeypatch):
    import duckdb

    duckdb.connect("shop.duckdb").close()
    monkeypatch.setitem(sys.modules, module, None)
    assert refused("scan", table).endswith(f": pip install {command}")


def test_sqlite_needs_no_extra(tmp_path):
    program = """
import sqlite3, sys
sys.modules.update(dict.fromkeys(["pyarrow", "pandas", "duckdb", "fsspec", "adbc_driver_manager"]))
from backcheck.table.sources.source import open_table
sqlite3.connect("shop.db").executescript("create table t(a, b); insert into t values (1, 'x')")
print(open_table("shop.db").whole().rows())
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"[(1, 'x')]\n"
