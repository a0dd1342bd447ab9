"""A batch is judged as a whole against trusted rows."""

import json
from pathlib import Path

import dask.dataframe as dd
import polars as pl
import pytest

import backcheck as bc
from backcheck.checks.catalogue import BATCH_CHECKS
from backcheck.engines import base
from backcheck.parts import tag_of

DAY = pl.col("pickup").str.slice(0, 10)


@pytest.fixture(scope="module")
def model(trips, tmp_path_factory):
    path = tmp_path_factory.mktemp("trips") / "model.bck"
    bc.save(bc.Detector(novelty=True).fit(trips.trusted()), path)
    return path


def whole(found):
    return found.cells.filter(pl.col("row").is_null())


def spoilt(trips, fault):
    """A batch, the kind and severity of its one finding, and what that must say."""
    week, trusted = trips.week(3), trips.trusted()
    if fault == "sent twice":
        rows = len(trips.week(2))
        said = f"{rows:,} of {rows:,} rows are already in the reference"
        return trips.week(2), "seen_before", "error", said
    if fault == "a day missing":
        last, first = (
            week.filter(DAY < "2026-03-25")[-1, "pickup"],
            week.filter(DAY > "2026-03-25")[0, "pickup"],
        )
        return (
            week.filter(DAY != "2026-03-25"),
            "missing_time",
            "error",
            f"between {last[:19]} and {first[:19]}",
        )
    if fault == "cut off":
        half = week.head(len(week) // 2)
        return half, "batch_size", "error", f"pickup stops at {half[-1, 'pickup'][:19]}"
    if fault == "half lost":
        half = week.gather_every(2)
        return half, "batch_size", "error", f"has {len(half)} rows on 7 days"
    if fault == "an extra column":
        return week.with_columns(tip=1), "extra_column", "odd", "no column tip"
    week = week.with_columns(payment=pl.when(pl.int_range(pl.len()) % 3 > 0).then("payment"))
    said = f"blank in {week['payment'].null_count()} of {len(week):,} rows, "
    said += f"and in 0 of the reference's {len(trusted):,}"
    return week, "blank_jump", "error", said


FAULTS = ["sent twice", "a day missing", "cut off", "half lost", "an extra column", "blanks"]


def test_every_batch_check_has_a_case(trips):
    assert {spoilt(trips, fault)[1] for fault in FAULTS} == set(map(tag_of, BATCH_CHECKS))


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_one_finding_from_a_reference_and_a_model(
    trips, model, run, fault, monkeypatch
):
    batch, kind, severity, said = spoilt(trips, fault)
    found = whole(bc.scan(batch, reference=trips.trusted()))
    assert found.select("kind", "severity").rows() == [(kind, severity)]
    monkeypatch.setattr(base, "BATCH_ROWS", 130)
    batch.write_csv("batch.csv")
    status = int(severity == "error")
    printed = run("predict", model, "batch.csv", "--json", "--fail-on", "error", status=status)
    (plain,) = (one for one in json.loads(printed.stdout)["findings"] if one["row"] is None)
    assert plain["cause"] == found["cause"].item()
    assert said in plain["reason"]
    Path("accepted.txt").write_text(plain["cause"])
    run("predict", model, "batch.csv", "--fail-on", "error", "--accepted", "accepted.txt")


def test_dask_gives_the_same_findings(trips):
    batch = pl.concat([spoilt(trips, "a day missing")[0], trips.week(2).tail(100)]).to_pandas()
    tables = batch, dd.from_pandas(batch, npartitions=3)
    here, there = (bc.scan(table, reference=trips.trusted()).cells for table in tables)
    assert {"seen_before", "missing_time"} <= set(here["kind"])
    assert there.equals(here)


def test_clean_batches_of_any_length_pass_the_gate(trips, model, run):
    week = trips.week(5)
    days = [week.filter(day == DAY) for day in ("2026-04-06", "2026-04-12")]
    window = week.filter(
        pl.col("pickup").is_between(pl.lit("2026-04-07 12"), pl.lit("2026-04-08 12"))
    )
    spilt = pl.concat([days[0], week.filter(DAY == "2026-04-07").head(1)])
    for batch in [
        trips.week(3),
        trips.week(40),
        pl.concat([trips.week(4), week]),
        *days,
        window,
        spilt,
    ]:
        batch.write_csv("batch.csv")
        printed = run("predict", model, "batch.csv", "--fail-on", "error", "--json").stdout
        assert all(one["row"] is not None for one in json.loads(printed)["findings"])


def test_one_day_that_stops_at_noon_is_cut_off(trips):
    morning = trips.week(3).filter(pl.col("pickup") < "2026-03-23 12")
    found = whole(bc.scan(morning, reference=trips.trusted()))
    assert found.select("severity", "cause").rows() == [("error", "the batch is cut off")]


def test_a_part_of_the_same_weeks_is_no_short_batch(trips):
    table = trips.trusted()
    is_new = pl.int_range(pl.len()) % 10 == 0
    assert whole(bc.scan(table.filter(is_new), reference=table.filter(~is_new))).is_empty()


def test_rows_sent_again_are_known_in_another_format(trips):
    again = trips.week(1).with_columns(
        pl.col("pickup", "dropoff").str.to_datetime(), pl.col("fare", "tolls").cast(float)
    )
    found = whole(bc.scan(again.select(again.columns[::-1]), reference=trips.trusted()))
    assert found["kind"].to_list() == ["seen_before"]


def test_two_files_give_the_usual_size_where_there_are_no_dates(trips, tmp_path):
    for number in range(2):
        trips.week(number).drop("pickup", "dropoff").write_csv(tmp_path / f"{number}.csv")
    found = whole(bc.scan(trips.week(3).drop("pickup", "dropoff").head(300), reference=tmp_path))
    assert found.select("severity", "cause").rows() == [("odd", "the batch has too few rows")]


def test_the_fitted_table_itself_is_no_batch(trips, run):
    trips.week(0).write_csv("week.csv")
    run("fit", "week.csv", "--out", "model.bck")
    result = run("predict", "model.bck", "week.csv", "--fail-on", "error")
    assert "the table that the model was fitted on" in result.stderr
