"""What moves from night to night is no fault, and what broke is named."""

import re

import numpy as np
import polars as pl
import pytest
from scipy import stats

from backcheck.feeds import forecast, summaries, yardstick
from backcheck.feeds.periods import NAMED, Period
from backcheck.feeds.statistics import Statistic
from backcheck.table.schema.columns import Column

DAY = 23
SOME = pl.int_range(pl.len()) % 10 < 3


def changed(**columns):
    return lambda rows: rows.with_columns(**columns)


FAULTS = {
    "distance is 1.61 times its usual size, as kilometres are to miles": changed(
        distance=(pl.col("distance") * 1.609344).round(2)
    ),
    "fare is 10 times its usual size": changed(fare=pl.col("fare") * 10),
    "fare is 100 times its usual size, as cents are to dollars": changed(fare=pl.col("fare") * 100),
    "temp is 0.556 times its usual size less 17.8, as °C is to °F": changed(
        temp=((pl.col("temp") - 32) / 1.8).round(1)
    ),
    "fare is -1 times its usual size": changed(fare=-pl.col("fare")),
    r"fare is [\d.]+ times its usual size: ": changed(fare=pl.col("fare") * (1 + 99 * SOME)),
    "fare has 0 decimals on average": changed(fare=pl.col("fare").floor()),
    r"payment has no cash, which was \d+% to \d+% in each of 23": lambda rows: rows.filter(
        pl.col("payment") != "cash"
    ),
    "payment has no cash, .*; CASH is new": changed(
        payment=pl.col("payment").replace("cash", "CASH")
    ),
    "riders is 1 in every filled cell": changed(riders=1),
    r"zone is blank in 3\d% of the rows; that was 0% in each": changed(
        zone=pl.when(~SOME).then("zone")
    ),
    "(distance and fare|fare and distance) look swapped": changed(distance="fare", fare="distance"),
    "(zone and payment|payment and zone) look swapped": changed(zone="payment", payment="zone"),
    "district no longer goes with zone": changed(district=pl.col("district").shuffle(0)),
    "(fare|distance) no longer goes with": changed(fare=pl.col("fare").shuffle(0)),
    "note has 8 characters on average": changed(note=pl.col("note").str.slice(0, 8)),
    "0% of the cells of note have a small letter": changed(note=pl.col("note").str.to_uppercase()),
    "rider": changed(rider="x" + pl.col("rider")),
    "the times of pickup centre on hour 10": changed(pickup=pl.col("pickup").dt.offset_by("-5h")),
    "3\\d% of the cells of fare are no number": changed(
        fare=pl.when(SOME).then(pl.lit("error")).otherwise(pl.col("fare").cast(pl.String))
    ),
    r"the batch has \d+ rows, where about 3\d\d was expected": lambda rows: rows.gather_every(2),
    r"2\d% of the rows repeat another": lambda rows: pl.concat([rows, rows.filter(SOME)]),
}


@pytest.mark.parametrize("said", FAULTS)
def test_the_first_error_says_what_broke(pasts, night, faults, said):
    assert re.search(said, faults(pasts[DAY], FAULTS[said](night(DAY)))[0].said.reason)


def test_case_129_weekends_growth_seasons_months_and_north_winds_are_no_faults(
    pasts, night, faults
):
    failed = [day for day in range(8, 75) if faults(pasts[day], night(day))]
    assert len(failed) <= 1


def test_a_weekend_s_rows_on_a_working_day_are_too_few(pasts, night, faults):
    assert not faults(pasts[40], night(40))  # a Saturday
    assert (
        faults(pasts[42], night(42).sample(len(night(40)), seed=0))[0].said.cause
        == "the batch has too few rows"
    )


def test_the_figures_in_a_reason_are_the_table_s(pasts, night, faults):
    (fault,) = faults(pasts[DAY], night(DAY).filter(pl.col("payment") != "cash"))[:1]
    shares = [(night(day)["payment"] == "cash").mean() for day in range(DAY)]
    assert f"{min(shares):.0%} to {max(shares):.0%}" in fault.said.reason


def test_many_columns_share_one_budget_of_false_alarms(faults):
    chance, names = np.random.default_rng(0), [f"x{at}" for at in range(30)]
    past, failed = summaries.Summaries([Column(name, "number") for name in names], None), 0
    for day in range(45):
        rows = pl.DataFrame(
            chance.normal(20 + 4 * chance.normal(size=30), 1, (40, 30)).round(2), names
        )
        failed += day >= 8 and bool(faults(past, rows))
        past = past.with_batch(past.summary(past.read(rows), "", len(rows)))
    assert failed <= 1


def test_a_change_that_was_let_in_once_is_the_new_rule(pasts, night, faults):
    past, in_cents = (
        pasts[DAY],
        changed(fare=pl.col("fare") * 100, payment=pl.col("payment").replace("cash", "coins")),
    )
    for day in range(DAY, DAY + 22):
        rows = in_cents(night(day))
        assert bool(faults(past, rows)) == (day == DAY), day
        past = past.with_batch(past.summary(past.read(rows), "", len(rows)))
    assert faults(past, night(DAY + 22))[0].column in ("fare", "payment")


def test_only_the_latest_batches_are_kept(pasts, night, monkeypatch):
    monkeypatch.setattr(summaries, "MOST_BATCHES", 10)
    past = pasts[30].with_batch(pasts[30].summary(pasts[30].read(night(30)), "30", 300))
    assert [one.name for one in past.batches] == list(map(str, range(21, 31)))
    assert past.past(Statistic("", "rows"))[:-1].tolist() == [
        len(night(day)) for day in range(21, 30)
    ]


@pytest.mark.parametrize("misses", [3, 7, 19])
@pytest.mark.parametrize("tests", [1, 50, 2000])
def test_the_limit_is_student_s(misses, tests):
    exact = stats.t.isf(yardstick.FALSE_ALARMS / 2 / tests, misses + 1)
    assert yardstick.limit(misses, tests) == pytest.approx(exact, rel=0.2 if misses < 7 else 0.05)


def test_quantiles_are_numpy_s():
    values = np.random.default_rng(0).normal(size=(15, 9))
    values[values > 1] = np.nan
    np.testing.assert_allclose(forecast.quantile(values, 0.8), np.nanquantile(values, 0.8, axis=0))


def test_a_season_is_known_from_the_year_before():
    weeks = np.arange(104)
    rhythm = np.random.default_rng(0).normal(size=52)[weeks % 52, None]
    assert forecast.forecast(rhythm[:103], 7.0 * weeks).expected[-1] == pytest.approx(rhythm[103])


@pytest.mark.parametrize(
    ("first", "last", "period"),
    [
        (10.1, 10.9, Period(1, 10)),
        (10, 10, Period(1, 10)),
        (4, 8, Period(7, 4)),
        (10.25, 11.2, Period(1, 10.25)),
        (31, 58, NAMED["month"]),
    ],
)
def test_a_batch_shows_its_own_period(first, last, period):
    assert Period.like(np.linspace(first, last, 200)) == period
