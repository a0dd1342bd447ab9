import subprocess
import sys

import pytest

from backcheck.table.sources.addresses import said_by, shown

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
        "s3://db/orders.csv?X-Amz-Signature={}",
        "https://db/orders.csv#{}",
        "https://db/shared/{}/orders.csv",
        "oracle+cx_oracle://shop:{}@db/sales",
        "mssql+pyodbc://db?odbc_connect=PWD%3D{}",
        "jdbc:oracle:thin:shop/{}@db:1521/sales",
        "jdbc:teradata://db/password={}",
        "shop:{}@tcp(db)/sales",
        "host=db sslpassword = '{}'",
        "Server=db;Uid=shop;Pwd={}",
        "AccountName=db;AccountKey={}",
        "zip://orders.csv::s3://KEY:{}@db/orders.zip",
    ],
)
def test_no_part_of_a_password_is_shown(address, password):
    name = shown(address.replace("{}", password))
    assert "db" in name or {"?", "@"} & set(password)
    assert not {"HU", "SH"} & {name[at : at + 2] for at in range(len(name))}


@pytest.mark.parametrize(
    "place",
    [
        "s3://lake/year=202?/month=1/part-?.csv",
        "s3://lake/token=ETH/12:00/a@2#1.csv",
        "abfss://shop@lake.dfs.core.windows.net/orders.csv",
        "postgresql://shop@[::1]:5432/sales",
        "postgresql://one:5432,two:5433/sales",
        "sqlite:////data/shop.db",
        "C:/data/orders@2.csv",
    ],
)
def test_a_place_with_no_secret_is_shown_whole(place):
    assert shown(place) == place


def test_a_library_s_error_loses_its_secrets_before_it_is_cut_short():
    error = OSError(f"{'no answer ' * 17}from http://shop:{'HUSH' * 20}@lake/orders.csv")
    assert said_by(error).endswith("from http://lake")
    assert said_by(ValueError("bad dsn: host=db password=HUSH")) == "bad dsn: host=db password=***"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["scan", "mysql://shop:HUSH@db/sales"], "mysql://db/sales: an address must start"),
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
