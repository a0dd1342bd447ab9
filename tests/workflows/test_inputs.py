"""No output is written over an input, or where it would be read as one."""

import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import backcheck as bc
from backcheck.workflows import inputs
from backcheck.workflows.inputs import GuardedPage, Inputs, guarded
from backcheck.workflows.outputs import check_outputs

TABLE = pl.DataFrame({"item": ["tea", "rent"] * 30, "price": [4, 900] * 30})


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/deep").mkdir(parents=True)
    Path("elsewhere").mkdir()
    TABLE.write_csv("data/a.csv")
    TABLE.write_csv("data/deep/b.csv")
    Path("door").symlink_to("data")
    Path("data/link.html").symlink_to("../elsewhere/page.html")


@pytest.mark.parametrize(
    ("table", "output"),
    [
        ("data", "data/rows.csv"),
        ("data", "data/deep/page.html"),
        ("data", "door/rows.csv"),
        ("door", "elsewhere/../data/rows.csv"),
        ("data", "data/link.html"),
        (".", "rows.csv"),
        ("data/*.csv", "data/rows.csv"),
        ("door/*.csv", "data/rows.csv"),
        ("**/*.csv", "elsewhere/rows.csv"),
        ("d*a/dee?", "data/deep/page.html"),
    ],
)
def test_an_output_among_the_parts_is_refused(table, output):
    with pytest.raises(bc.InputError, match="it is inside the"):
        check_outputs([output], [table])


@pytest.mark.parametrize(
    ("table", "output"),
    [
        ("data", "data.csv"),
        ("data/deep", "data/rows.csv"),
        ("data/a.csv", "data/rows.csv"),
        ("data/*.csv", "data/page.html"),
        ("data/*.csv", "data/deep/rows.csv"),
    ],
)
def test_an_output_beside_them_is_not(table, output):
    assert check_outputs([output], [table]).files


@pytest.mark.parametrize(
    "words",
    [
        ["scan", "data", "--out", "data/x.csv"],
        ["scan", "data", "--cells", "data/x.csv"],
        ["scan", "data/a.csv", "--reference", "data/deep", "--report", "data/deep/x.html"],
        ["fix", "data", "--out", "data/x.csv"],
        ["fix", "data/*.csv", "--out", "data/x.parquet"],
        ["fit", "data", "--out", "data/x.bck"],
        ["rules", "data", "--out", "data/x.toml"],
        ["evaluate", "data", "--target", "item", "--report", "data/x.html"],
    ],
)
def test_every_command_refuses_one(refused, words):
    assert "it is inside the" in refused(*words)


@pytest.mark.parametrize("table", ["s3://shop/data", "s3://shop/data/", "s3://shop/data/*.csv"])
def test_the_same_holds_in_an_object_store(table, monkeypatch):
    monkeypatch.setattr(inputs, "find_objects", lambda _: (["s3://shop/data/a.csv"], None))
    Inputs.of(table).protect("s3://shop/data.csv")
    for name, cause in [("a.csv", "also an input"), ("b.csv", "it is inside")]:
        with pytest.raises(bc.InputError, match=cause):
            Inputs.of(table).protect(f"s3://shop/data/{name}")


def test_a_page_is_not_written_over_what_was_scanned(monkeypatch, tmp_path):
    Path("verdicts.csv").write_text("row,column,was,verdict\n0,price,4,fine\n")
    found = bc.scan("data/a.csv", reference="data/deep").with_verdicts("verdicts.csv")
    found = pickle.loads(pickle.dumps(found))
    monkeypatch.chdir("elsewhere")
    for name in ("data/a.csv", "door/a.csv", "data/deep/page.html", "verdicts.csv"):
        with pytest.raises(bc.InputError, match="cannot write"):
            found.to_html(tmp_path / name)
    assert pl.read_csv(tmp_path / "data/a.csv").equals(TABLE)
    shutil.rmtree(tmp_path / "data")
    Path("page.html").write_text("earlier")
    found.to_html("page.html")
    assert "<html" in Path("page.html").read_text()


def test_nor_over_a_database():
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("create table sales (item, price)")
        database.executemany("insert into sales values (?, ?)", TABLE.rows())
    with pytest.raises(bc.InputError, match="also an input"):
        bc.scan("sqlite:///shop.db").to_html("shop.db")


def test_any_result_can_be_guarded_and_keeps_no_secret():
    with pytest.raises(bc.InputError, match="also an input"):
        guarded(GuardedPage(), TABLE, "data/a.csv").to_html("data/a.csv")
    assert Inputs.of("postgresql://ann:pass@db/shop", "s3://key:pass@shop/a.csv") == Inputs()
