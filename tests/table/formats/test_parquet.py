import datetime as dt
import io
import sys

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import backcheck as bc
from backcheck.errors import InputError
from backcheck.table.sources.source import open_table

START = 1_767_258_000  # 09:00 UTC
KEY = "80000000-0000-4000-8000-000000000005"


@pytest.fixture
def saved(tmp_path):
    def saved(options=None, **columns):
        pq.write_table(pa.table(columns), tmp_path / "table.parquet", **options or {})
        return tmp_path / "table.parquet"

    return saved


@pytest.mark.parametrize("unit", ["s", "us"])
def test_a_fixed_offset_keeps_each_cell_s_own_hour(unit, saved, read, small_blocks, capfd):
    seconds = pa.array([START + day * 90_000 for day in range(40)], pa.timestamp("s"))
    zones = {"india": "+05:30", "japan": "Asia/Tokyo"}
    path = saved(**{name: seconds.cast(pa.timestamp(unit, zone)) for name, zone in zones.items()})
    found = read(path)
    assert found.values["hour of india"].tolist() == [(14 + day) % 24 for day in range(40)]
    assert found.values["hour of japan"].tolist() == [(18 + day) % 24 for day in range(40)]
    assert (found.lines, found.said, capfd.readouterr().err) == (list(range(1, 41)), "", "")
    (part,) = open_table(path).partitions()
    assert pl.concat(batch.written for batch in part.batches(9)).equals(found.frame)


def test_an_unknown_zone_is_refused_by_name(saved, read):
    with pytest.raises(InputError, match="column 'at' has the unknown zone 'Mars/Base'"):
        read(saved(at=pa.array([START * 1000], pa.timestamp("ms", "Mars/Base"))))


def test_an_offset_may_be_written_as_java_does(saved, read):
    found = read(saved(at=pa.array([START * 1000], pa.timestamp("ms", "GMT+05:30"))))
    assert found.frame["at"][0] == "2026-01-01 14:30:00+05:30"


def test_a_cell_cannot_pass_for_the_file_s_writer(saved, read, capfd):
    moment = pa.array([START], pa.timestamp("s", "+05:30"))
    found = read(saved(library=["Polars"], at=moment))
    assert found.frame.rows() == [("Polars", "2026-01-01 14:30:00+05:30")]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (f"uuid '{KEY}', null", [KEY, None]),
        ("json '[1]', json '{}'", ["[1]", "{}"]),
        ("time '09:00:01.5', null, time '24:00'", ["09:00:01.500000", None, "24:00:00"]),
        ("time '09:00', null", [dt.time(9), None]),
        ("interval '1 month 2 days 3 seconds', null", [32 * 86_400 + 3, None]),
    ],
)
def test_parquet_s_own_types_are_read(cells, meant, tmp_path, read, small_blocks, capfd):
    duckdb.sql(f"copy (select unnest([{cells}]) as a, 1 as n) to '{tmp_path}/t.parquet'")
    path = (tmp_path / "t.parquet").rename(tmp_path / "it's [1].parquet")
    assert (read(path).frame["a"].to_list(), capfd.readouterr().err) == (meant, "")


def test_an_interval_names_the_extra_that_it_needs(tmp_path, read, monkeypatch):
    duckdb.sql(f"copy (select interval '1 month' as term) to '{tmp_path}/t.parquet'")
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(InputError, match="'term', which is an INTERVAL, needs the extra duckdb"):
        read(tmp_path / "t.parquet")


def test_int96_keeps_far_dates_or_else_nanoseconds(saved, read):
    far = [dt.datetime(9999, 12, 31), dt.datetime(1500, 1, 1), None]
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    frame = read(saved(options, far=far, fine=pa.array([1, 2, 3], pa.timestamp("ns")))).frame
    assert (frame["far"].to_list(), frame["fine"].to_physical().to_list()) == (far, [1, 2, 3])


def test_unmarked_text_is_judged_as_text(saved):
    cities = ["Köln", "Oslo"] * 100 + ["oslo"]
    found = bc.scan(saved(city=[city.encode() for city in cities]))
    assert found.cells["row", "value", "fix"].rows() == [(200, "oslo", "Oslo")]


def test_polars_own_types_and_repeated_names_are_read(tmp_path, read, capfd):
    pl.Series("n", [2**100], pl.Int128).to_frame().write_parquet(path := tmp_path / "t.parquet")
    assert read(path).frame.rows() == [(2**100,)]
    pq.write_table(pa.table([[1], [2]], names=["a", "a"]), path)
    assert (read(path).frame.to_dicts(), capfd.readouterr().err) == ([{"a": 1, "a_2": 2}], "")


def test_parts_of_two_types_lose_no_digit(tmp_path, read):
    for part, cells in enumerate([pa.array([2**64 - 1], pa.uint64()), pa.array([-1])]):
        pq.write_table(pa.table({"n": cells}), tmp_path / f"{part}.parquet")
    assert read(tmp_path).frame["n"].to_list() == [str(2**64 - 1), "-1"]


def test_an_encrypted_file_is_not_called_damaged(save, read):
    pq.write_table(pa.table({"n": [1]}), data := io.BytesIO())
    with pytest.raises(InputError, match="encrypted"):
        read(save(data.getvalue().replace(b"PAR1", b"PARE"), "table.parquet"))


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
@pytest.mark.parametrize("slip", [1000, 1_000_000, -1000])
def test_a_moment_in_the_wrong_unit_ranks_first(slip, zone, saved, run):
    counts = [(START + hour * 3600) * 1000 for hour in range(400)]
    counts[123] *= slip
    path = saved(at=pa.array(counts, pa.timestamp("ms", zone)), n=[row % 7 for row in range(400)])
    shown = run("scan", path, "--out", "rows.parquet", "--report", "page.html").stdout
    assert f"at is far in the {'future' if slip > 0 else 'past'}" in shown
    rows = pq.read_table("rows.parquet")
    assert (rows["bc_rank"][123].as_py(), rows["at"][123].value) == (1, counts[123])


@pytest.mark.parametrize("stores_schema", [False, True])
def test_int96_is_read_alike_by_the_second_reader(stores_schema, saved, read, small_blocks):
    far = [dt.datetime(2026, 1, 1, 0, 0, 0, 7)] * 20 + [dt.datetime(9999, 12, 31), None]
    options = {"use_deprecated_int96_timestamps": True, "store_schema": stores_schema}
    fine, key = pa.array(range(22), pa.timestamp("ns")), pa.array([bytes(16)] * 22, pa.uuid())
    path = saved(options, key=key, far=far, old=[dt.datetime(1500, 1, 1)] * 22, fine=fine)
    frame = read(path).frame
    assert (frame["far"].to_list(), frame["old"][0]) == (far, dt.datetime(1500, 1, 1))
    assert frame["fine"].to_physical().to_list() == list(range(22))
    assert frame["key"][0] == "00000000-0000-0000-0000-000000000000"
