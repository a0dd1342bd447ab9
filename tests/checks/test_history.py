"""A number is judged by its own series."""

import re
import warnings
from datetime import date, datetime, timedelta

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.checks.history import check
from backcheck.engines import base
from backcheck.series import points as series
from backcheck.workflows import fit

pytestmark = pytest.mark.filterwarnings("ignore:the table is read as")

IS_FAR = pl.col("cause").str.contains("is far (above|below) its series")


def cities(count=20, months=96):
    """Monthly sales with a size, a trend and a season for each city."""
    random, month = np.random.default_rng(0), np.arange(months)
    level = random.uniform(5, 9, (count, 1)) + random.normal(0, 0.008, (count, 1)) * month
    logs = level + 0.3 * np.sin(month * np.pi / 6) + random.normal(0, 0.08, level.shape)
    return pl.DataFrame(
        {
            "city": np.repeat([f"city {number}" for number in range(count)], months),
            "year": np.tile(2000 + month // 12, count),
            "month": np.tile(1 + month % 12, count),
            "sales": np.exp(logs).ravel().round(),
        }
    )


def countries():
    """A dozen censuses of each, growing fast."""
    random, census = np.random.default_rng(0), np.arange(12)
    logs = random.uniform(11, 20, (100, 1)) + random.uniform(0, 0.3, (100, 1)) * census
    return pl.DataFrame(
        {
            "country": np.repeat([f"land {number}" for number in range(100)], 12),
            "year": np.tile(1952 + 5 * census, 100),
            "pop": np.exp(logs + random.normal(0, 0.02, logs.shape)).ravel().round(),
        }
    )


def meter(days=40):
    hours = np.arange(24 * days)
    noise = np.random.default_rng(0).normal(0, 0.05, len(hours))
    return pl.DataFrame(
        {
            "at": [datetime(2026, 3, 2) + timedelta(hours=int(hour)) for hour in hours],
            "load": (50 * np.exp(0.5 * np.sin(hours * np.pi / 12) + noise)).round(2),
        }
    )


def daily(values, start=date(2020, 1, 1)):
    days = [start + timedelta(day) for day in range(len(values))]
    return pl.DataFrame({"day": days, "amount": np.round(values, 2)})


def times(table, column, rows, factor):
    values = table[column].to_numpy().copy()
    values[rows] *= factor
    return table.with_columns(pl.Series(column, values))


def history(table, **options):
    return bc.scan(table, **options).cells.filter(kind="history")


@pytest.mark.parametrize(
    "table", [cities(), countries(), meter()], ids=["cities", "lands", "meter"]
)
def test_a_clean_panel_is_found_unasked_and_has_no_finding(table):
    found = bc.scan(table)
    assert found.notices[0].startswith("the table is read as")
    assert found.cells.filter(kind="history").is_empty()


@pytest.mark.parametrize(
    ("make", "column", "factor"), [(cities, "sales", 5), (countries, "pop", 10)]
)
def test_wrong_values_are_found_against_their_own_neighbours_in_time(make, column, factor):
    rows = np.random.default_rng(1).choice(len(make()), 20, replace=False)
    table = times(make(), column, rows, factor)
    errors = history(table).filter(IS_FAR)
    assert set(errors["row"]) <= set(rows)
    assert len(errors) >= 18
    for row, reason in errors.select("row", "reason").rows():
        if "leaving out" not in reason:
            name, count, low, high = re.search(
                r"is (\w+ \d+), the (\d) .* are (.+) to (.+)", reason
            ).groups()
            near = table.with_row_index()[max(row - 3, 0) : row + 4].filter(
                pl.nth(1) == name, pl.col("index") != row
            )
            assert (len(near), near[column].min(), near[column].max()) == (
                int(count),
                float(low),
                float(high),
            )


def test_summer_days_at_winter_s_level_are_shown_with_the_season_s_range():
    day, noise = np.arange(1461), np.random.default_rng(0).normal(0, 0.12, 1461)
    heating = (55 + 45 * np.cos(2 * np.pi * day / 365.25)) * np.exp(noise)
    heating[926:930] = 95, 102, 98, 105
    found = history(table := daily(heating))
    assert found["row"].to_list() == [926, 927, 928, 929]
    low, high = re.search(r"2022-07-15.* in other years (.+) to (.+)", found["reason"][0]).groups()
    july = table.filter(pl.col("day").dt.month() == 7, pl.col("day").dt.year() != 2022)["amount"]
    assert july.min() <= float(low) < float(high) <= july.max()


def test_drops_in_groups_that_three_columns_name_are_found():
    random = np.random.default_rng(0)
    table = daily(np.zeros(60)).drop("amount")
    for name, count in {"region": 5, "product": 6, "channel": 3}.items():
        table = pl.DataFrame({name: [f"{name} {letter}" for letter in "uvwxyz"[:count]]}).join(
            table, how="cross"
        )
    sizes = np.repeat(random.lognormal(7, 0.7, 90), 60) * random.normal(1, 0.05, len(table))
    rows = [59, 700, 1833, 3000, 5399]
    table = times(table.with_columns(volume=sizes.round()), "volume", rows, 0.2)
    for options in ({}, {"by": ["region", "product", "channel"], "time": "day"}):
        assert history(table, **options).filter(IS_FAR)["row"].to_list() == rows


def test_a_peak_that_comes_every_year_is_no_finding():
    table = daily(100 * np.random.default_rng(0).lognormal(0, 0.05, 1461))
    eves = np.flatnonzero(table["day"].dt.strftime("%m-%d") == "12-24")
    assert history(times(table, "amount", [*eves, 500], 4))["row"].to_list() == [500]


def test_a_sunday_at_a_weekday_s_level_is_judged_by_other_sundays():
    table = daily(1000 * np.random.default_rng(0).lognormal(0, 0.05, 200))
    sundays = np.flatnonzero(table["day"].dt.weekday() == 7)
    found = history(times(table, "amount", np.delete(sundays, 10), 0.1))
    assert found["row"].to_list() == [sundays[10]]
    assert "at that time of the week" in found["reason"].item()


@pytest.mark.parametrize(("factor", "severity"), [(2, "odd"), (0.5, "odd"), (1000, "error")])
def test_a_lasting_step_is_one_finding(factor, severity):
    found = history(times(cities(), "sales", slice(96 * 3 + 40, 96 * 4), factor))
    cause = f"sales steps {'up' if factor > 1 else 'down'} at 2003-05 where city is city 3"
    assert found.select("row", "severity", "cause").rows() == [(96 * 3 + 40, severity, cause)]


def test_a_step_in_every_series_is_one_finding():
    table = cities()
    found = history(times(table, "sales", np.flatnonzero(table["year"] >= 2004), 3))
    assert found["cause"].unique().to_list() == ["sales steps up at 2004-01"]


def test_a_stuck_sensor_is_one_finding_and_one_that_rests_each_night_is_none():
    table = meter()
    table[list(range(301, 330)), "load"] = table[300, "load"]
    found = history(table)
    assert (found["row"].to_list(), found["cause"].n_unique()) == (list(range(301, 330)), 1)
    assert "for 30 values in a row, from 2026-03-14 12:00 to 2026-03-15 17:00" in found["reason"][0]
    solar = meter().with_columns(load=pl.col("load") * pl.col("at").dt.hour().is_between(5, 19))
    assert history(solar).is_empty()


def test_a_gap_is_one_finding_and_weekends_are_none():
    table = meter().filter(pl.col("at").dt.date() != date(2026, 3, 10))
    cause = "no row lies between 2026-03-09 23:00 and 2026-03-11"
    assert history(table).select("row", "cause").rows() == [(None, cause)]
    working = daily(np.random.default_rng(0).normal(100, 3, 400)).filter(
        pl.col("day").dt.weekday() < 6
    )
    assert history(working).is_empty()
    lacking = cities().filter((pl.col("city") != "city 2") | (pl.col("year") != 2003))
    assert history(lacking)["cause"].item().endswith("2002-12 and 2004-01 where city is city 2")


@pytest.fixture(scope="module")
def spoilt():
    table = times(times(cities(), "sales", [5, 700, 1500], 10), "sales", slice(340, 384), 2)
    return table.with_row_index().filter(pl.col("index") != 900).drop("index")


def test_row_order_batches_chunks_and_dask_give_the_same_cells(spoilt, monkeypatch):
    whole = history(spoilt)
    assert whole["cause"].n_unique() == 3
    order = np.random.default_rng(0).permutation(len(spoilt))
    moved = history(spoilt[order]).with_columns(pl.col("row").replace(dict(enumerate(order))))
    assert_frame_equal(moved, whole, check_row_order=False)
    on_dask = bc.scan(dd.from_pandas(spoilt.to_pandas(), npartitions=4)).cells
    assert on_dask.query("kind == 'history'")["reason"].tolist() == whole["reason"].to_list()
    monkeypatch.setattr(base, "BATCH_ROWS", 101)
    assert_frame_equal(history(spoilt), whole)
    monkeypatch.setattr(series, "_CHUNK_POINTS", 1000)
    assert_frame_equal(history(spoilt).drop("expected"), whole.drop("expected"))


def test_a_panel_is_found_from_a_sample(spoilt, monkeypatch):
    whole = history(spoilt)
    monkeypatch.setattr(fit, "FIT_ROWS", 400)
    assert history(spoilt)["reason"].to_list() == whole["reason"].to_list()


@pytest.mark.parametrize(
    ("time", "written"),
    [
        (pl.date("year", "month", 1).dt.strftime("%d %b %Y"), "2000-06-01"),
        (pl.col("year") + (pl.col("month") - 1) / 12, "2000.417"),
        (
            pl.format(
                "{} Q{}", 1950 + pl.int_range(pl.len()) % 96 // 4, 1 + pl.int_range(pl.len()) % 4
            ),
            "1951 Q2",
        ),
        (
            (pl.date(2020, 1, 6) + pl.duration(weeks=pl.int_range(pl.len()) % 96)).dt.strftime(
                "%G-W%V"
            ),
            "2020-W07",
        ),
        (pl.date("year", "month", 1).dt.strftime("%Y%m%d").cast(int), "20000601"),
    ],
    ids=["dates", "years", "quarters", "weeks", "digits"],
)
def test_times_are_taken_in_many_forms(time, written):
    table = times(cities(), "sales", [5], 10).select("city", "sales", when=time)
    assert f" at {written}; " in history(table).filter(row=5)["reason"].item()


def test_history_changes_no_score_and_can_be_turned_off(spoilt):
    found, off = bc.scan(spoilt), bc.scan(spoilt, time="none")
    assert_frame_equal(found.rows["score", "rank"], off.rows["score", "rank"])
    assert (off.notices, len(off.cells.filter(kind="history"))) == ([], 0)
    assert bc.scan(spoilt, by="city", time="month").cells.equals(found.cells)


def test_events_are_no_panel_but_can_be_given_one(clean_orders):
    with warnings.catch_warnings(action="error"):
        assert bc.scan(clean_orders).notices == []
        assert (
            history(clean_orders, by="product", time="placed").filter(severity="error").is_empty()
        )


def test_a_new_batch_continues_the_series_that_a_model_remembers(run):
    table = cities()
    is_new = (table["year"] == 2007) & (table["month"] == 12)
    table.filter(~is_new).write_csv("past.csv")
    times(table.filter(is_new), "sales", [7], 4).write_csv("new.csv")
    run("fit", "past.csv", "--novelty", "--out", "model.bck", "--by", "city", "--time", "year")
    run("predict", "model.bck", "new.csv", "--cells", "cells.csv")
    assert pl.read_csv("cells.csv").filter(IS_FAR)["row"].to_list() == [7]
    run("predict", "model.bck", "new.csv", "--time", "none", "--cells", "cells.csv")
    assert pl.read_csv("cells.csv").filter(kind="history").is_empty()
    assert history("new.csv", reference="past.csv")["row"].to_list() == [7]


def test_the_page_draws_the_series(spoilt):
    page = bc.scan(spoilt)._repr_html_()
    assert page.count('<polyline class="series"') == 2


def test_columns_past_the_room_are_named(spoilt, monkeypatch):
    monkeypatch.setattr(check, "_MOST_CELLS", len(spoilt))
    monkeypatch.setattr(base, "BATCH_ROWS", 300)
    with pytest.warns(bc.BackcheckWarning, match="no room for 'twice'"):
        found = history(spoilt.with_columns(twice=2 * pl.col("sales")))
    assert set(found.drop_nulls("row")["column"]) == {"sales"}


@pytest.mark.parametrize(
    "values",
    [
        [np.inf, -np.inf, 1e308, np.nan] * 24,
        [np.nan] * 96,
        [5.0] * 96,
        [0.0] * 95 + [1.0],
        [1e-320] * 48 + [-1e300] * 48,
    ],
    ids=["extreme", "blank", "constant", "zeros", "tiny"],
)
def test_one_strange_series_spoils_no_other(values):
    table = times(cities(), "sales", [700], 10)
    table[list(range(96)), "sales"] = values
    assert history(table).filter(pl.col("row") >= 96)["row"].to_list() == [700]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--by", "ctiy"], "did you mean 'city'"),
        (["--time", "city"], "'city' cannot be the time"),
        (["--by", "city", "--time", "none"], "turns history off"),
        (["--by", "year", "--time", "year"], "cannot be one of those"),
    ],
)
def test_options_that_make_no_series_are_refused(refused, options, said):
    cities(3).write_csv("sales.csv")
    assert said in refused("scan", "sales.csv", *options)


def stores(days=91):
    """Twelve stores by day, of which the first sells little on Sundays."""
    table = pl.DataFrame({"store": list("abcdefghijkl")}).join(
        daily(np.zeros(days), date(2026, 1, 5)), how="cross"
    )
    rests = (table["store"] == "a") & (table["day"].dt.weekday() == 7)
    amounts = np.where(rests, 20, 100) * np.random.default_rng(0).lognormal(0, 0.04, len(table))
    table = table.with_columns(amount=amounts.round(2))
    return table.filter(pl.col("day") < table["day"].max()), table.filter(
        pl.col("day") == table["day"].max()
    )


def test_a_night_s_rows_are_judged_by_their_weekday_whatever_else_the_batch_holds():
    past, night = stores()
    late = past[500].with_columns(pl.col("amount") + 1)
    assert history(night, reference=past).is_empty()
    batch = pl.concat([times(night, "amount", [0, 4], 8), late])
    far = bc.scan(batch, reference=past).cells.filter(column="amount")
    assert (far["row"].to_list(), far["kind"][0]) == ([0, 4], "history")
    in_cents = bc.scan(times(night, "amount", slice(None), 100), reference=past).cells
    assert in_cents.filter(severity="error")["row"].to_list() == [None, *range(1, 12)]
    assert history(night[:11], reference=past)["reason"].item().startswith("1 of the 12 series")
    with pytest.warns(bc.BackcheckWarning, match="end at 2026-04-04, too long before"):
        history(night.with_columns(pl.col("day") + timedelta(30)), reference=past)


def test_the_hour_that_clocks_skip_is_no_gap_and_a_working_day_is_one():
    assert history(meter().filter(pl.col("at") != datetime(2026, 3, 29, 2))).is_empty()
    assert len(history(meter().filter(pl.col("at") != datetime(2026, 3, 25, 2)))) == 1
    working = daily(np.random.default_rng(0).normal(100, 3, 100)).filter(
        pl.col("day").dt.weekday() < 6
    )
    found = history(working.filter(pl.col("day") != date(2020, 2, 5)))
    assert found["cause"].to_list() == ["no row lies between 2020-02-04 and 2020-02-06"]


def test_a_series_that_goes_below_zero_borrows_no_season_from_larger_ones():
    table, _ = stores()
    sundays, is_small = pl.col("day").dt.weekday() == 7, pl.col("store") == "a"
    large = (pl.col("amount") - 100 - 80 * sundays) * 1000
    table = table.with_columns(amount=pl.when(is_small).then("amount").otherwise(large))
    assert history(times(table, "amount", [48], 6))["row"].to_list() == [48]


def test_a_long_series_gives_the_same_cells_in_stretches(monkeypatch):
    level = np.random.default_rng(0).normal(100, 3, 6000).round(3)
    level[[700, 1999, 2001, 4500]] *= 10  # two of them where stretches meet
    level[5200:5230] = 101.5
    hours = [datetime(2025, 1, 1) + timedelta(hours=n + 50 * (n > 3500)) for n in range(6000)]
    table = pl.DataFrame({"at": hours, "level": level})
    whole = bc.scan(table).cells
    monkeypatch.setattr(series, "_CHUNK_POINTS", 1000)
    monkeypatch.setattr(series, "_OVERLAP", 100)
    assert_frame_equal(bc.scan(table).cells.drop("reason"), whole.drop("reason"))  # counts differ
    assert {700, 1999, 2001, 4500, 5210, None} <= set(whole["row"])
