import json
from pathlib import Path

import polars as pl
import pytest

import backcheck as bc


@pytest.fixture(scope="module")
def model(clean_orders, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "guard.bck"
    rows = pl.read_csv(clean_orders)
    bc.save(bc.BackgroundCheck(cv=2).fit(rows.drop("product"), rows["product"]), path)
    return path


@pytest.fixture
def renamed(run, orders):
    Path("batch.csv").write_text(orders.read_text().replace(",app,", ",[red]\x1b[2J,"))
    return "batch.csv"


def test_a_batch_like_the_fitted_rows_passes_a_pipeline(run, model, orders):
    assert run("drift", model, orders, "--fail-on-drift").stdout.startswith("No drift\n")


def test_drift_fails_only_when_asked_and_still_reports(run, model, renamed):
    shown = run("drift", model, renamed).stdout
    assert "Drift in 1 of" in shown
    assert "[red]\\x1b[2J" in shown
    options = ["--fail-on-drift", "--json", "--report", "drift.html"]
    result = json.loads(run("drift", model, renamed, *options, status=1).stdout)
    assert (result["drifted"], result["expected_rate"]) == (True, 0.01)
    assert result["columns"][0]["column"] == "channel"
    assert "vanished" in Path("drift.html").read_text(encoding="utf-8")


def test_an_extra_column_is_named_everywhere_and_the_label_is_not(run, model, clean_orders):
    pl.read_csv(clean_orders).with_columns(coupon=1).write_csv("wider.csv")
    words = "New to the model, and not compared: coupon."
    assert words in run("drift", model, "wider.csv", "--report", "d.html", columns=300).stdout
    assert words in Path("d.html").read_text(encoding="utf-8")
    result = json.loads(run("drift", model, "wider.csv", "--json").stdout)
    assert result["extra_columns"] == ["coupon"]


def test_bad_input_is_one_line(refused, model, renamed):
    assert "also an input" in refused("drift", model, renamed, "--report", renamed)
    assert "tolerance" in refused("drift", model, renamed, "--tolerance", 10)
    assert "batch.csv" in refused("drift", renamed, model)
