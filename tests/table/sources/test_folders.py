import gzip
import pickle

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from backcheck.errors import InputError
from backcheck.table.sources.source import open_table

BIRDS = pl.DataFrame(
    {
        "mass": [3.1, 4.2, 3.3, 5.4, 3.5, 4.6],
        "island": ["Dream", "Dream", "Île d'Or/Sud", "a=b 100%", None, "Dream"],
        "year": [2007, 2008, 2007, 2009, 2009, 2007],
        "zip": ["02134", "10001", "02134", "10001", "02134", "02134"],
    }
)


@pytest.fixture(params=["parquet", "csv"])
def split(request, tmp_path):
    """As DuckDB writes it, in a folder whose own name looks like a partition."""
    folder, birds = tmp_path / "run=7", BIRDS.to_arrow()
    how = f"format {request.param}, partition_by (island, year, zip)"
    duckdb.connect().register("birds", birds).execute(f"copy birds to '{folder}' ({how})")
    return folder


def in_order(frame):
    return frame.cast({"mass": pl.Float64}).sort("mass")


@pytest.mark.parametrize("pattern", ["", "**/data*", "island=*"])
def test_the_folders_of_a_split_table_are_columns(pattern, split, read):
    assert_frame_equal(in_order(read(split / pattern).frame), in_order(BIRDS))


def test_workers_get_the_folders_columns_too(split):
    parts = pickle.loads(pickle.dumps(open_table(split).partitions()))
    rows = pl.concat(batch.written for part in parts for batch in part.batches(5))
    assert_frame_equal(in_order(rows), in_order(BIRDS))


def test_one_partition_has_its_own_column_only_for_a_model_that_expects_it(split, read):
    dream = split / "island=Dream"
    assert read(dream).frame.columns == ["mass", "year", "zip"]
    assert read(dream, read(split).schema).frame["island"].to_list() == ["Dream"] * 3


def test_a_column_in_the_file_stands_before_its_folder(save, read, tmp_path):
    save("n,day\n1,Monday\n", "day=1/a.csv")
    save("n\n2\n", "day=2/a.csv")
    assert read(tmp_path).frame.rows() == [("1", "Monday"), ("2", "2")]


@pytest.mark.parametrize(
    "names",
    [
        ["part-00000", "part-00001"],
        ["000000_0", "000001_0.gz"],
        ["part-00000-9f.c000", "part-00001-9f.c000.csv"],
        ["20260131_101500_00007_abcde_1", "more.csv"],
        ["xaa", "xab"],
    ],
)
def test_parts_need_no_suffix(names, save, read, tmp_path):
    for at, name in enumerate(names):
        text = f"n,word\n{at},a\n".encode()
        save(gzip.compress(text) if name.endswith("gz") else text, name)
    for other in ["_SUCCESS", "README", "README.txt", ".part-00000.crc", "_temporary/part-00002"]:
        save("not rows", other)
    assert read(tmp_path).frame["n"].to_list() == ["0", "1"]


def test_a_pattern_passes_over_markers_unless_it_asks_for_them(save, read, tmp_path):
    save("n,word\n1,a\n", "a.csv")
    save("n,word\n2,b\n", "_b.csv")
    save("{}", "_SUCCESS")
    assert read(tmp_path / "*").frame["n"].to_list() == ["1"]
    assert read(tmp_path / "_*.csv").frame["n"].to_list() == ["2"]


@pytest.mark.parametrize("nothing", [b"", b"\r\n", b"\xef\xbb\xbf", gzip.compress(b"", mtime=0)])
def test_an_empty_part_is_skipped_with_a_notice(nothing, save, read, tmp_path):
    save(nothing, "part-0.csv")
    with pytest.raises(InputError, match=r"part-0\.csv: it is empty"):
        read(tmp_path)
    save("n,word\n1,a\n", "part-1.csv")
    save("n,word\n", "part-2.csv")
    found = read(tmp_path)
    assert found.frame.rows() == [("1", "a")]
    assert "part-0.csv is empty, and was skipped" in found.said


def test_files_that_are_not_read_are_named(save, tmp_path):
    for name in ["a.csv", "b.txt", "more/c.json", "_old.csv", "_SUCCESS", "README.md", "~$a.xlsx"]:
        save("n,word\n1,a\n", name)
    with pytest.warns(UserWarning, match="were not read"):
        (notice,) = open_table(tmp_path).notices
    assert notice.endswith(": '_old.csv', 'b.txt', 'more/c.json' were not read")


def test_a_pattern_names_the_folders_that_it_meets_beside_files(save, read, tmp_path):
    save("n,word\n1,a\n", "a.csv")
    save("n,word\n2,b\n", "later/b.csv")
    assert "'later/b.csv' was not read" in read(tmp_path / "*").said


@pytest.mark.parametrize("name", ["b.orc", "part-1.avro", "b.csv.zst"])
def test_a_part_that_cannot_be_read_is_refused_by_name(name, save, read, tmp_path):
    save("n,word\n1,a\n", "a.csv")
    save("rows", name)
    with pytest.raises(InputError, match=f"'{name}' cannot be read"):
        read(tmp_path)


def test_links_are_followed_once_and_a_broken_one_is_named(save, read, tmp_path):
    save("n,word\n1,a\n", "table/a.csv")
    save("n,word\n2,b\n", "elsewhere/b.csv")
    (tmp_path / "table/later").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "table/ring").symlink_to(tmp_path / "table")
    assert read(tmp_path / "table").frame["n"].to_list() == ["1", "2"]
    (tmp_path / "table/c.csv").symlink_to(tmp_path / "gone.csv")
    with pytest.raises(InputError, match=r"c\.csv: No such file"):
        read(tmp_path / "table")


def test_an_option_that_takes_one_value_is_refused_twice(run, orders):
    said = run("scan", orders, "--table", "a", "--table=b", status=2).stderr
    assert "--table is given 2 times" in said


@pytest.fixture(params=["disk", "store"])
def lake(request, tmp_path, monkeypatch):
    """Makes files under one root, and gives its name. The store is the same folder."""
    from fsspec.implementations.dirfs import DirFileSystem
    from fsspec.implementations.local import LocalFileSystem

    store = DirFileSystem(str(tmp_path), LocalFileSystem())
    monkeypatch.setattr(
        "fsspec.core.url_to_fs", lambda url, **_: (store, url.removeprefix("s3://"))
    )

    def lake(*names):
        for name in names:
            (path := tmp_path / "lake" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text("" if name == "_SUCCESS" else "k,n\na,1\n")
        return f"{tmp_path}/lake" if request.param == "disk" else "s3://lake"

    return lake


def test_folders_that_a_pattern_meets_beside_files_are_named(lake, read):
    found = read(lake("a.csv", "old/b.csv") + "/*")
    assert (len(found.frame), "'old/b.csv' was not read" in found.said) == (1, True)


def test_a_marker_does_not_hide_the_folders_that_a_pattern_meets(lake, read):
    found = read(lake("_SUCCESS", "day=1/a.csv", "day=2/a.csv") + "/*")
    assert (found.frame["day"].to_list(), found.said) == ([1, 2], "")
