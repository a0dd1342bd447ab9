import gzip
import io
import pickle

import numpy as np
import polars as pl
import pytest

from backcheck.errors import InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.table.limits import MAX_COLUMNS, MAX_ROW_BYTES
from backcheck.table.sources.sampling import sample
from backcheck.table.sources.source import open_table
from backcheck.table.write.tables import TableWriter

SUFFIXES = ["csv", "tsv", "csv.gz", "jsonl", "parquet", "xlsx"]


def write(frame, path):
    with TableWriter(path) as writer:
        writer.write(frame)
    return path


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_gives_the_same_cells(suffix, sales, tmp_path, read, assert_same):
    path = write(sales, tmp_path / f"sales [1].{suffix}")
    assert_same(read(path).cells, read(sales).cells)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_standard_input_takes_every_format(suffix, sales, tmp_path, read, monkeypatch):
    path = write(sales, tmp_path / f"sales.{suffix}")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert read("-").frame.equals(read(path).frame)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_partitions_hold_the_same_rows_and_lines(suffix, sales, tmp_path, read, small_blocks):
    path = write(sales, tmp_path / f"sales.{suffix}")
    partitions = pickle.loads(pickle.dumps(open_table(path).partitions()))
    batches = [batch for part in partitions for batch in part.batches(5)]
    whole = read(path)
    assert len(partitions) > 1 or suffix == "csv.gz"
    assert pl.concat(batch.written for batch in batches).equals(whole.frame)
    assert [line for batch in batches for line in batch.lines] == whole.lines


@pytest.mark.parametrize("pattern", ["", "part-*"])
def test_a_folder_or_a_pattern_is_one_table(pattern, sales, tmp_path, read, assert_same):
    write(sales[:30], tmp_path / "part-2.csv")
    write(sales[30:, ::-1], tmp_path / "part-10.parquet")
    (tmp_path / "README.txt").write_text("About these files")
    (tmp_path / "_SUCCESS").touch()
    assert_same(read(tmp_path / pattern).cells, read(sales).cells)
    batches = list(open_table(tmp_path / pattern).batches(20))
    assert [(len(b), b.file.rsplit("-")[-1], b.lines[0]) for b in batches] == [
        (20, "2.csv", 2),
        (10, "2.csv", 22),
        (20, "10.parquet", 1),
        (10, "10.parquet", 21),
    ]
    assert np.all(np.diff([0] + [batch.done for batch in batches]) > 0)
    assert batches[-1].done == 1


def test_files_with_other_columns_are_not_one_table(save, tmp_path):
    save("a,b\n1,2\n", "one.csv")
    save("a,c\n1,2\n", "two.csv")
    with pytest.raises(InputError, match="only one of them has 'b', 'c'"):
        open_table(tmp_path)


def test_a_sample_is_uniform_in_order_and_the_same_for_any_batch_size():
    source = open_table(pl.DataFrame({"n": range(20_000)}))
    drawn, total = sample(source.batches(20_000), 1000, seed=1)
    assert (len(drawn), total, drawn["n"].is_sorted()) == (1000, 20_000, True)
    assert np.abs(np.bincount(drawn["n"] // 5000) - 250).max() < 50
    assert sample(source.batches(333), 1000, seed=1).frame.equals(drawn)
    assert not sample(source.batches(333), 1000, seed=2).frame.equals(drawn)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", lambda: b"", "t.csv: it is empty"),
        ("t.csv", lambda: b" \n\n", "it is empty"),
        ("t.csv", lambda: b"a,b\n", "has no rows"),
        ("t.csv", lambda: np.random.default_rng(0).bytes(5000), "does not look like text"),
        ("t.csv.gz", lambda: gzip.compress(b"a,b\n1,2\n" * 99)[:-12], "unfinished gzip"),
        ("t.parquet", lambda: b"PAR1 and no more", "not a whole Parquet file"),
        ("t.xlsx", lambda: b"PK\x03\x04 and no more", "not a workbook"),
        ("t.arff", lambda: b"a,b\n1,2\n", "no @data"),
        ("t.csv", lambda: b"a," * MAX_COLUMNS + b"a\n", "20,001 columns"),
        ("t.csv", lambda: b"a\n" + b"x" * (MAX_ROW_BYTES + 2), "row longer than"),
        ("t.csv.gz", lambda: gzip.compress(b"x" * 2**20) * 500, "row longer than"),
    ],
)
def test_a_bad_file_gets_one_clear_line(name, content, message, save, read):
    with pytest.raises(InputError, match=message) as error:
        read(save(content(), name))
    assert "\n" not in str(error.value)


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"there is no file .*nothing"):
        open_table(tmp_path / "nothing")
    with pytest.raises(InputError, match="holds no table files"):
        open_table(tmp_path)


def test_a_long_cell_within_the_limit_is_read(save, read):
    cell = "word\n" * 100_000
    found = read(save(f'note,n\nshort,1\n"{cell}",2\nlast,3\n'))
    assert (found.frame["note"][1], found.lines) == (cell, [2, 3, 100_004])


@pytest.mark.parametrize(
    "option", [{"separator": ";;"}, {"encoding": "hex"}, {"decimal": "'"}, {"header_line": -1}]
)
def test_a_bad_option_is_refused(option):
    with pytest.raises(InputError):
        ReadOptions(**option)
