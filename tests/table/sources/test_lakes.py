"""Real Delta and Iceberg tables, from which their own libraries deleted rows."""

import shutil
import sys

import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake
from polars.testing import assert_frame_equal
from pyiceberg.catalog.sql import SqlCatalog

from backcheck.errors import InputError

ROWS = pl.DataFrame({"n": range(100), "island": ["Dream", "Île d'Or 5%"] * 50})
KEPT = ROWS.filter(pl.col("n") >= 10)


def write_delta(folder):
    write_deltalake(folder / "birds", ROWS.to_arrow(), partition_by=["island"])
    DeltaTable(folder / "birds").delete("n < 10")
    return folder / "birds"


def write_iceberg(folder, **how):
    how = {"uri": "sqlite:///:memory:", "warehouse": f"file://{folder}"} | how
    catalog = SqlCatalog("lake", **how)
    catalog.create_namespace("zoo")
    table = catalog.create_table("zoo.birds", ROWS.to_arrow().schema)
    table.append(ROWS.to_arrow())
    table.delete("n < 10")
    return folder / "zoo" / "birds"


@pytest.fixture(scope="module", params=[write_delta, write_iceberg])
def lake(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("lake"))


def test_only_the_current_rows_are_read(lake, read):
    assert sum(len(pl.read_parquet(part)) for part in lake.rglob("*.parquet")) == 190
    found = read(lake)
    assert_frame_equal(found.frame.sort("n"), KEPT)
    assert (found.lines, found.said) == (list(range(1, 91)), "")


def test_its_files_are_refused_when_they_are_reached_another_way(lake, read, tmp_path):
    zipped = shutil.make_archive(tmp_path / "birds", "zip", lake)
    inner = next(lake.rglob("*.parquet")).parent
    for way in [lake.parent, lake / "**/*.parquet", inner, zipped]:
        with pytest.raises(InputError, match=r"Delta|Iceberg"):
            read(way)


def test_without_the_extra_the_message_says_what_to_install(lake, read, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    monkeypatch.setitem(sys.modules, "pyiceberg", None)
    with pytest.raises(
        InputError, match=r"extra (delta: pip install deltal|iceberg: .* pyiceberg)"
    ):
        read(lake)


def test_a_missing_file_is_an_error(tmp_path, read):
    for write in (write_delta, write_iceberg):
        for part in (folder := write(tmp_path)).rglob("*.parquet"):
            part.unlink()
        with pytest.raises(InputError, match="it cannot be read as"):
            read(folder)


def test_a_hint_or_a_metadata_file_picks_an_iceberg_table_s_version(tmp_path, read):
    folder = write_iceberg(tmp_path)
    (earlier,) = folder.glob("metadata/00001-*")
    assert len(read(earlier).frame) == 100
    shutil.copy(earlier, earlier.with_name("00002-failed.metadata.json"))
    with pytest.raises(InputError, match="current metadata file cannot be told"):
        read(folder)
    (folder / "metadata/version-hint.text").write_text("1")
    assert len(read(folder).frame) == 100


def test_a_hudi_table_is_refused(save, read, tmp_path):
    save("", ".hoodie/hoodie.properties")
    ROWS.write_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="is a Hudi table"):
        read(tmp_path)


def test_both_are_read_in_a_store(bucket, read, tmp_path):
    bucket.store.put(str(write_delta(tmp_path)), f"{bucket.name}/delta", recursive=True)
    how = {"warehouse": bucket.url, "py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO"}
    write_iceberg(tmp_path, **how)
    for name in ["delta", "zoo/birds/"]:
        assert_frame_equal(read(f"{bucket.url}/{name}").frame.sort("n"), KEPT)
    for pattern in ["delta/*/*.parquet", "zoo/birds/data"]:
        with pytest.raises(InputError, match="rows that were deleted"):
            read(f"{bucket.url}/{pattern}")


def test_a_link_into_a_table_is_refused_and_a_path_past_it_is_not(tmp_path, read):
    pl.DataFrame({"k": ["a"], "n": [1]}).write_delta(
        tmp_path / "sales", delta_write_options={"partition_by": ["k"]}
    )
    (tmp_path / "link").symlink_to(tmp_path / "sales" / "k=a")
    with pytest.raises(InputError, match="is a Delta table"):
        read(tmp_path / "link")
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain" / "a.csv").write_text("k,n\na,1\n")
    assert len(read(tmp_path / "sales" / ".." / "plain").frame) == 1
