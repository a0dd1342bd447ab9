"""Parquet keeps its schema, its metadata and its compression, as pyarrow and others see them."""

import datetime as dt
import uuid
from decimal import Decimal
from random import Random

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS, START = 30, dt.datetime(2026, 1, 1)
LEVELS = ["small", "unused", "medium", "large"]
# A type, and a value of it for a number below 100. Each is written as `str` spells it.
EDITED = {
    "text": (pa.string(), lambda n: f"é{n}"),
    "large": (pa.large_string(), lambda n: f"t{n}"),
    "bytes": (pa.binary(), lambda n: b"b%d" % n),
    "small": (pa.int8(), lambda n: n - 50),
    "unsigned": (pa.uint32(), lambda n: 4 * 10**7 * n),
    "huge": (pa.uint64(), lambda n: 18 * 10**16 * n),
    "single": (pa.float32(), lambda n: n + 0.5),
    "double": (pa.float64(), lambda n: n + 0.1),
    "ok": (pa.bool_(), lambda n: n % 2 == 0),
    "price": (pa.decimal128(9, 2), lambda n: Decimal(n) - Decimal("50.25")),
    "wide": (pa.decimal128(30, 3), lambda n: Decimal(n) - Decimal("50.125")),
    "day": (pa.date32(), lambda n: (START + dt.timedelta(n)).date()),
    "moment": (pa.timestamp("ms"), lambda n: START + dt.timedelta(n, n)),
    "zoned": (pa.timestamp("us", "UTC"), lambda n: START.replace(microsecond=n, tzinfo=dt.UTC)),
    "time": (pa.time32("ms"), lambda n: dt.time(n % 24, n % 60)),
    "size": (pa.dictionary(pa.int32(), pa.string(), True), lambda n: LEVELS[[3, 0, 2][n % 3]]),
}
CARRIED = {
    "list": (pa.list_(pa.int64()), lambda n: [n, None][: n % 3]),
    "struct": (pa.struct({"a": pa.string(), "b": pa.list_(pa.bool_())}), lambda n: {"a": str(n)}),
    "map": (pa.map_(pa.string(), pa.float64()), lambda n: [("k", n / 2)]),
    "uuid": (pa.uuid(), lambda n: uuid.UUID(int=n).bytes),
    "span": (pa.duration("s"), lambda n: dt.timedelta(seconds=n)),
    "nothing": (pa.null(), lambda n: None),
}
TYPES = EDITED | CARRIED


def as_table(columns):
    def array(name, values):
        if name != "size":
            return pa.array(values, TYPES[name][0])
        codes = pa.array([value and LEVELS.index(value) for value in values], pa.int32())
        return pa.DictionaryArray.from_arrays(codes, LEVELS, ordered=True)

    fields = [
        pa.field(name, TYPES[name][0], name != "small", {"unit": name, "PARQUET:field_id": str(at)})
        for at, name in enumerate(columns)
    ]
    arrays = [array(*column) for column in columns.items()]
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields, {"owner": "sales"}))


def text(value):
    return value.decode() if isinstance(value, bytes) else None if value is None else str(value)


def layout(path):
    about = pq.read_metadata(path)
    chunks = map(about.row_group(0).column, range(about.num_columns))
    facts = [(one.path_in_schema, one.physical_type, one.compression) for one in chunks]
    return str(about.schema).partition("\n")[2], about.metadata, about.created_by, facts


def test_any_changes_to_any_file(seeds, copied, tmp_path):
    path, out = tmp_path / "a.parquet", tmp_path / "b.parquet"
    for seed in seeds:
        random = Random(seed)

        def drawn(name, random=random):
            is_blank = name != "small" and random.random() < 0.2
            return None if is_blank else TYPES[name][1](random.randrange(100))

        names = random.sample([*EDITED], 6) + random.sample([*CARRIED], 2)
        columns = {name: [drawn(name) for _ in range(ROWS)] for name in random.sample(names, 8)}
        pq.write_table(
            as_table(columns),
            path,
            row_group_size=random.choice([1, 7, 7, 20, ROWS, ROWS]),
            compression=random.choice(["none", "snappy", "gzip", "brotli", "zstd", "lz4"]),
            use_dictionary=random.random() < 0.7,
            data_page_version=random.choice(["1.0", "2.0"]),
            write_page_index=random.random() < 0.5,
            write_page_checksum=True,
            store_decimal_as_integer=random.random() < 0.5,
            use_deprecated_int96_timestamps=random.random() < 0.3,
        )
        before = pq.read_table(path)
        cells = {(random.randrange(ROWS), name): drawn(name) for name in names[:6] * 2}
        gone = random.sample(range(ROWS), random.choice([0, 1, 4]))
        changes = [(*cell, text(new)) for cell, new in cells.items()]
        log, left = copied(path, out, changes + [(row, None, None) for row in gone])
        assert not left, seed
        due = {(r, n) for (r, n), new in cells.items() if r not in gone and new != columns[n][r]}
        assert {(row, name) for row, name, *_ in log if row not in gone} == due, seed
        for (row, name), new in cells.items():
            columns[name][row] = new
        kept = {
            n: [v for row, v in enumerate(own) if row not in gone] for n, own in columns.items()
        }
        after = pq.read_table(out, page_checksum_verification=True)
        assert after.schema.equals(before.schema, check_metadata=True), seed
        assert after.to_pylist() == as_table(kept).cast(before.schema).to_pylist(), seed
        assert layout(out) == layout(path), seed
        if "size" in names and before["size"].chunk(0).dictionary.to_pylist() == LEVELS:
            assert all(one.dictionary.to_pylist() == LEVELS for one in after["size"].chunks), seed
        for (row, name), new in cells.items():  # a wrong bound or index would hide it from a filter
            if row not in gone and new is not None and name not in ("zoned", "size"):
                found = duckdb.execute(f"select count(*) from '{out}' where \"{name}\" = ?", [new])
                assert found.fetchone() == (kept[name].count(new),), (seed, name)
        undo = [
            (row - sum(at < row for at in gone), n, old)
            for row, n, old, _ in log
            if row not in gone
        ]
        copied(out, back := tmp_path / "c.parquet", undo)
        was = [cells for row, cells in enumerate(before.to_pylist()) if row not in gone]
        assert pq.read_table(back).to_pylist() == was, seed


def test_with_nothing_to_mend_it_is_the_same_bytes(copied, tmp_path):
    pq.write_table(as_table({"text": ["a"]}), path := tmp_path / "a.parquet")
    copied(path, out := tmp_path / "b.parquet", [])
    assert out.read_bytes() == path.read_bytes()


def test_a_file_from_pandas_reads_back_as_its_frame(copied, tmp_path):
    sizes = pd.Categorical(["large", "small", "large", "medium"], LEVELS, ordered=True)
    frame = pd.DataFrame({"n": pd.array([1, None, 3, 4], "Int64"), "size": sizes}, [9, 7, 5, 8])
    frame.attrs["source"] = "till"
    frame.to_parquet(path := tmp_path / "a.parquet")
    changes = [(0, "size", "medium"), (1, "n", "2"), (2, None, None)]
    copied(path, out := tmp_path / "b.parquet", changes)
    frame.loc[9, "size"], frame.loc[7, "n"] = "medium", 2
    pd.testing.assert_frame_equal(pd.read_parquet(out), frame.drop(5))
    assert pd.read_parquet(out).attrs == frame.attrs


def test_a_file_from_polars_keeps_the_types_that_only_polars_has(copied, tmp_path):
    schema = {"size": pl.Enum(LEVELS), "big": pl.Int128, "pair": pl.Array(pl.Int8, 2)}
    rows = [("large", 2**100, [1, 2]), ("small", -1, [3, 4]), ("small", 5, [5, 6])]
    pl.DataFrame(rows, schema, orient="row").write_parquet(path := tmp_path / "a.parquet")
    changes = [(0, "size", "medium"), (2, "size", "tiny"), (1, None, None)]
    _, left = copied(path, out := tmp_path / "b.parquet", changes)
    assert pl.read_parquet(out).schema == pl.Schema(schema)
    assert pl.read_parquet(out).rows() == [("medium", 2**100, [1, 2]), rows[2]]
    assert list(left) == [(2, "size")]


def test_a_file_from_duckdb_keeps_working_bloom_filters(copied, tmp_path):
    path, out = tmp_path / "a.parquet", tmp_path / "b.parquet"
    rows = "select 'k' || i % 9 as kind, i % 7 as n, '[1]'::json as doc from range(900) t(i)"
    duckdb.execute(f"copy ({rows}) to '{path}'")
    _, left = copied(path, out, [(5, "kind", "k44"), (5, "doc", "[1"), (6, "doc", "[2]")])
    probe = f"select bloom_filter_excludes from parquet_bloom_probe('{out}', ?, ?)"
    asked = [("kind", "k44"), ("kind", "k45"), ("n", 3), ("n", 99)]
    assert [duckdb.execute(probe, one).fetchone()[0] for one in asked] == [False, True] * 2
    assert (list(left), layout(out)) == ([(5, "doc")], layout(path))


@pytest.mark.parametrize(
    ("name", "new"),
    [
        ("small", None),
        ("small", "300"),
        ("small", "1.5"),
        ("price", "1.005"),
        ("single", "1e40"),
        ("time", "10:00:00.0001"),
        ("uuid", "x"),
        ("list", "[1]"),
    ],
)
def test_a_value_that_its_type_cannot_hold_is_left(copied, tmp_path, name, new):
    pq.write_table(as_table({name: [TYPES[name][1](2)]}), path := tmp_path / "a.parquet")
    log, left = copied(path, out := tmp_path / "b.parquet", [(0, name, new)])
    assert (log, list(left)) == ([], [(0, name)])
    assert pq.read_table(out) == pq.read_table(path)


def test_a_column_is_no_longer_said_to_be_sorted_once_it_is_edited(copied, tmp_path):
    table, path = as_table({"small": [1, 2], "text": ["a", "b"]}), tmp_path / "a.parquet"
    pq.write_table(table, path, sorting_columns=[pq.SortingColumn(0)])
    for name, count in [("text", 1), ("small", 0)]:
        copied(path, out := tmp_path / "b.parquet", [(0, name, "9")])
        assert len(pq.read_metadata(out).row_group(0).sorting_columns) == count
