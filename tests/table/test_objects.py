import datetime as dt
import json
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

import backcheck as bc
from backcheck.table.frames import as_frame
from backcheck.table.objects import series_of
from backcheck.table.parse.values import texts_of
from backcheck.table.schema.schema import Schema

HOURS = [day * 24 + 9 + day % 8 for day in range(100)]


def in_zone(zone, kind=dt.datetime):
    return [kind(2026, 1, 1, tzinfo=zone) + dt.timedelta(hours=hour) for hour in HOURS]


def offset(hours):
    return dt.timezone(dt.timedelta(hours=hours))


COLUMNS = {
    "half an hour off": in_zone(offset(5.5)),
    "whole hours off": in_zone(offset(-8)),
    "two offsets": in_zone(offset(1))[:50] + in_zone(offset(2))[50:],
    "some without": in_zone(offset(7))[:50] + in_zone(None)[50:],
    "a named zone": in_zone(ZoneInfo("Asia/Kolkata")),
    "pandas moments": [pd.Timestamp(one) + pd.Timedelta(1) for one in in_zone(offset(5.5))],
    "NumPy durations": [np.timedelta64(hour, "ns") for hour in HOURS],
    "pandas durations": [pd.Timedelta(hour) for hour in HOURS],
    "Python durations": [dt.timedelta(microseconds=hour) for hour in HOURS],
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_list_a_frame_and_one_row_at_a_time_are_read_alike(kind):
    rows = [{"at": cell} for cell in COLUMNS[kind]]
    schema = Schema.infer(rows)
    together = schema.encode(rows).values
    if "durations" in kind:
        meant = np.array(HOURS) / (1e6 if "Python" in kind else 1e9)
    else:
        meant = np.array(HOURS) % 24
    assert together[:, 0].tolist() == meant.tolist()
    assert np.array_equal(np.vstack([schema.encode(row).values for row in rows]), together)
    assert np.array_equal(schema.encode(pd.DataFrame(rows)).values, together)


def test_rows_with_an_offset_get_the_same_scores_one_at_a_time():
    rows = [{"at": cell, "n": at % 9} for at, cell in enumerate(COLUMNS["half an hour off"])]
    detector = bc.Detector().fit(rows)
    singly = [detector.score_samples(row)[0] for row in rows]
    assert singly == detector.score_samples(rows).tolist()


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        ([Decimal("Infinity"), Decimal("1.5"), Decimal("NaN")], ["Infinity", "1.5", None]),
        ([Decimal("1e30"), Decimal("1e-30")], ["1" + "0" * 30, "0." + "0" * 29 + "1"]),
        ([Decimal("1e-50")], ["0." + "0" * 49 + "1"]),
        ([2**53 + 1, 0.5], [str(2**53 + 1), "0.5"]),
        ([10**400, 0.5], [str(10**400), "0.5"]),
        ([dt.time(9, tzinfo=offset(2))], ["09:00:00+02:00"]),
        ([dt.timedelta.max], ["86399999999999.999999"]),
        (["a\ud800", "b"], ["a\\ud800", "b"]),
    ],
)
def test_what_polars_would_change_or_panic_at_is_kept_as_text(cells, texts, capfd):
    assert texts_of(as_frame({"a": cells})["a"]).to_list() == texts
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("cell", [Decimal("Infinity"), "\ud800"])
def test_such_a_cell_is_the_oddest_in_a_table_and_alone(cell):
    rows = [{"n\udcff": Decimal(at % 50) / 4} for at in range(200)]
    found = bc.scan([*rows, odd := {"n\udcff": cell}])
    assert found.rows["rank"][200] == 1
    assert found.detector.explain(odd)["column"].to_list() == ["n\\udcff"]


def test_a_pandas_column_keeps_its_zone_and_nanoseconds_on_the_way_out(tmp_path):
    moments = pd.date_range("2026-01-01", periods=50, freq="7h", tz="Asia/Tokyo", unit="ns")
    table = pd.DataFrame({"at": moments + pd.Timedelta(1), "took": pd.to_timedelta(range(50))})
    bc.scan(table, out=tmp_path / "rows.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "rows.parquet")[["at", "took"]], table)
    assert pl.read_parquet(tmp_path / "rows.parquet")["at"].dtype.time_zone == "Asia/Tokyo"


@pytest.mark.parametrize(
    "cells",
    [[[1], [2.5]], [[[1]], None, [[2, 0.5]]], [{"a": [1]}, {"a": [2.5]}], [(1, 2.5), (3, 4)]],
)
def test_whole_numbers_in_a_first_list_cost_later_ones_no_digits(cells):
    assert series_of("", cells).to_list() == json.loads(json.dumps(cells))
