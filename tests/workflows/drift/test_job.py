import json

import numpy as np
import polars as pl
import pytest
from sklearn.mixture import GaussianMixture

import backcheck as bc
from backcheck.workflows import unfamiliar


def table(rows, seed, levels="abc", shift=0.0, start="2026-01-05", days=84):
    random = np.random.default_rng(seed)
    minutes = random.integers(0, days * 1440, rows).astype("timedelta64[m]")
    return pl.DataFrame(
        {
            "amount": random.normal(10 + shift, 1, rows),
            "kind": random.choice(list(levels), rows),
            "when": np.datetime64(start, "ms") + minutes,
        }
    )


def fit(rows):
    return bc.Detector(novelty=True).fit(rows)


def column(result, name):
    return result.columns.filter(column=name).row(0, named=True)


@pytest.fixture(scope="module")
def model():
    return fit(table(3000, 0))


def test_more_of_the_same_is_no_drift(model):
    result = bc.drift(model, table(3000, 1))
    assert not result.drifted
    assert result.levels.is_empty()
    assert (result.promised, result.expected_rate) == (True, 0.01)
    assert result.unfamiliar_rate == np.mean(model.predict(table(3000, 1)) == -1)


def test_levels_that_came_and_went_are_named_with_their_shares(model):
    batch = table(900, 1, levels="abd")
    result = bc.drift(model, batch)
    assert set(result.levels.rows()) == {
        ("kind", "d", "appeared", 0.0, (batch["kind"] == "d").mean()),
        ("kind", "c", "vanished", (table(3000, 0)["kind"] == "c").mean(), 0.0),
    }
    assert result.columns.filter("drifted")["column"].to_list() == ["kind"]


def test_a_tiny_shift_in_many_rows_shows_its_size_and_only_a_large_one_is_an_alarm():
    random = np.random.default_rng(0)
    model = bc.BackgroundCheck("detector", detector=GaussianMixture())
    model.fit(random.normal(size=(100_000, 1)))
    rows = random.normal(size=(500_000, 1))
    tiny, large = bc.drift(model, rows + 0.01), bc.drift(model, rows + 1)
    assert (tiny.drifted, large.drifted) == (False, True)
    assert tiny.columns["shift"][0] == pytest.approx(0.01, abs=0.01)
    assert large.columns["shift"][0] == pytest.approx(1, abs=0.03)
    assert large.columns["distance"][0] == pytest.approx(0.383, abs=0.01)  # 2 Phi(1/2) - 1


def test_close_numbers_get_the_digits_that_tell_them_apart():
    def places(middle):
        return pl.DataFrame({"latitude": np.tile(middle + np.arange(-2, 3) / 1000, 100)})

    model = bc.Detector(novelty=True, kinds={"latitude": "number"}).fit(places(40.751))
    result = bc.drift(model, places(40.753))
    assert result.columns["change"][0] == (
        "median 40.753, was 40.751; most are 40.751 to 40.755, were 40.749 to 40.753"
    )
    assert "over 40.751, to 40.752" in result._repr_html_()
    assert bc.drift(model, places(40.751)).columns["change"][0] == (
        "median 40.751, as before; most are 40.749 to 40.753, as before"
    )


def test_a_column_that_the_model_does_not_know_is_named_and_is_no_drift(model):
    batch = table(500, 1).with_columns(coupon=1).rename({"amount": "Amount"})
    result = bc.drift(model, batch)
    assert (result.extra_columns, result.drifted) == (["coupon"], False)
    assert bc.drift(model, batch, ignore="coupon").extra_columns == []


def test_long_names_and_paths_keep_their_ends(tmp_path):
    start = "Which of these is served at your dinner? Please select all that apply. " * 2
    names = {"amount": start + "Corn", "kind": start + "Peas"}
    path = tmp_path / ("folder" * 30) / "monday.csv"
    path.parent.mkdir()
    table(500, 1, levels="abd", shift=2).rename(names).write_csv(path)
    bc.drift(fit(table(500, 0).rename(names)), path).to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    for end in ("apply. Corn <span", "apply. Peas <span", "/monday.csv</p>"):
        assert end in page
    assert start not in page


def test_a_wider_spread_drifts_with_no_shift(model):
    batch = table(3000, 1).with_columns((pl.col("amount") - 10) * 2 + 10)
    amount = column(bc.drift(model, batch), "amount")
    assert amount["drifted"]
    assert abs(amount["shift"]) < 0.1


@pytest.mark.parametrize(("cell", "words"), [(None, "blank"), ("twelve", "not a number")])
def test_cells_that_stop_being_numbers_drift(model, cell, words):
    spoilt = pl.when(pl.int_range(1000) < 300).then(pl.lit(cell, pl.String))
    batch = table(1000, 1).with_columns(amount=spoilt.otherwise(pl.col("amount").cast(pl.String)))
    amount = column(bc.drift(model, batch), "amount")
    assert amount["drifted"]
    assert amount["change"] == f"{words} in 30%, was 0%"


@pytest.mark.parametrize("days", [1, 3, 10, 31])
def test_a_later_batch_does_not_drift_for_its_dates(model, days):
    assert not bc.drift(model, table(2000, 1, start="2026-07-01", days=days)).drifted


def test_a_change_of_hours_drifts(model):
    batch = table(2000, 1).filter(pl.col("when").dt.hour() < 8)
    assert column(bc.drift(model, batch), "hour of when")["drifted"]


def test_a_weekday_never_seen_is_not_listed_by_its_dates():
    weekdays = table(1000, 0).filter(pl.col("when").dt.weekday() < 6)
    result = bc.drift(fit(weekdays), table(1000, 1))
    assert column(result, "weekday of when")["change"].startswith("any new level in")
    assert result.levels.is_empty()


@pytest.mark.parametrize("rows", [1, 10, 60])
def test_chance_in_small_batches_is_not_drift(model, rows):
    assert sum(bc.drift(model, table(rows, seed)).drifted for seed in range(1, 21)) <= 1


def test_a_column_of_many_levels_drifts_only_when_they_are_replaced():
    def accounts(seed, first=0):
        numbers = first + np.random.default_rng(seed).integers(0, 1500, 2000)
        return table(2000, seed).with_columns(account=pl.Series([f"A{n}" for n in numbers]))

    model = bc.Detector(novelty=True, kinds={"account": "category"}).fit(accounts(0))
    assert not column(bc.drift(model, accounts(1)), "account")["drifted"]
    assert column(bc.drift(model, accounts(1, first=5000)), "account")["drifted"]


def test_odd_rows_are_an_alarm_when_too_few_to_move_a_column(model):
    batch = pl.concat([table(2800, 1), table(200, 2, shift=30)])
    result = bc.drift(model, batch)
    assert result.drifted
    assert not result.columns["drifted"].any()
    assert "well above the 1% promised" in repr(result)


def test_tolerance_and_ignore_settle_a_known_change(model):
    batch = table(3000, 1, shift=0.5)
    assert column(bc.drift(model, batch), "amount")["drifted"]
    assert not column(bc.drift(model, batch, tolerance=0.3), "amount")["drifted"]
    assert "amount" not in bc.drift(model, batch, ignore="amount").columns["column"]


def test_files_read_in_batches_give_the_same_result(model, tmp_path, monkeypatch):
    batch = table(700, 1, levels="abd", shift=1)
    batch.write_csv(tmp_path / "batch.csv")
    bc.save(model, tmp_path / "model.bck")
    monkeypatch.setattr(unfamiliar, "batch_rows", lambda columns: 150)
    whole, parts = bc.drift(model, batch), bc.drift(tmp_path / "model.bck", tmp_path / "batch.csv")
    assert parts.columns["distance"].equals(whole.columns["distance"])
    assert parts.levels.equals(whole.levels)
    assert parts.unfamiliar_rate == whole.unfamiliar_rate
    assert column(parts, "amount")["shift"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("amount", [None, np.inf, 1e308])
def test_wild_numbers_give_strict_json_and_a_page(model, amount):
    result = bc.drift(model, table(50, 1).with_columns(amount=pl.lit(amount, pl.Float64)))
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["drifted"]
    assert "Drift in 1 of 4 columns" in result._repr_html_()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tolerance": 10}, "tolerance"),
        ({"ignore": ["amonut"]}, "amonut"),
        ({"table": table(5, 1).drop("kind")}, "kind"),
        ({"table": table(5, 1).clear()}, "no rows"),
        ({"model": object()}, "guard or detector"),
    ],
)
def test_bad_input_is_named(model, change, message):
    with pytest.raises(bc.InputError, match=message):
        bc.drift(**{"model": model, "table": table(5, 1)} | change)
