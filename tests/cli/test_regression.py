import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import backcheck as bc


@pytest.fixture(scope="module")
def trips():
    random = np.random.default_rng(0)
    km, kind = random.uniform(1, 30, 400).round(1), random.choice(["bus", "cab"], 400)
    fare = (km * np.where(kind == "cab", 3, 1) * random.normal(1, 0.05, 400)).round(2)
    return pl.DataFrame({"km": km, "kind": kind, "stars": random.integers(1, 6, 400), "fare": fare})


def test_a_number_is_fitted_predicted_and_watched(run, trips):
    trips.write_csv("trips.csv", separator=";", decimal_comma=True)
    fitted = run("fit", "trips.csv", "--target", "fare", "--out", "m.bck")
    assert "'fare' is taken for a number to predict" in fitted.stderr
    assert "BackgroundCheckRegressor" in fitted.stdout
    trips.drop("fare").write_csv("new.csv")
    said = json.loads(run("predict", "m.bck", "new.csv", "--max-width", 6, "--json").stdout)
    assert (
        "ambiguous" in run("predict", "m.bck", "new.csv", "--max-width", 6, "--out", "o.csv").stdout
    )
    rows, direct = pl.read_csv("o.csv"), bc.load("m.bck").with_budget(max_width=6).decide(trips)
    assert rows.columns[3:] == [f"bc_{name}" for name in direct.columns]
    assert rows["bc_high"].to_numpy() == pytest.approx(direct["high"].to_numpy())
    assert rows["bc_prediction"].to_numpy() == pytest.approx(
        trips["fare"].to_numpy(), rel=0.25, abs=2
    )
    assert (said["task"], said["ambiguous"]) == (
        "regression",
        (direct["status"] == "ambiguous").sum(),
    )
    assert run("drift", "m.bck", "new.csv").stdout.startswith("No drift")


def test_the_kind_of_guard_is_said_and_can_be_told(run, trips):
    trips.head(100).write_csv("trips.csv")

    def fitted(*options):
        result = run("fit", "trips.csv", "--target", "stars", "--out", "m.bck", "--json", *options)
        return json.loads(result.stdout)["task"], "is taken for 5 classes" in result.stderr

    assert fitted() == ("classification", True)
    assert fitted("--task", "regression") == fitted("--coverage", 0.8) == ("regression", False)


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("", [], "'fare' is blank or no number in 1 row, first at line 5;"),
        ("free", [], "first at line 5, which has 'free'"),
        ("1", ["--coverage", 0.999], "it takes 999 held-out rows"),
        ("1", ["--task", "regression", "--max-error", 0.1], "only for classification"),
        ("1", ["--weights", "stars"], "weights are only for classification"),
    ],
)
def test_what_cannot_be_fitted_is_one_line(refused, trips, cell, options, message):
    trips.with_columns(trips["fare"].cast(str).scatter(3, cell)).write_csv("trips.csv")
    assert message in refused("fit", "trips.csv", "--target", "fare", "--out", "m.bck", *options)


def test_an_evaluation_is_shown_by_range_and_by_group(run, trips):
    trips.write_csv("trips.csv")
    shown = run("evaluate", "trips.csv", "--target", "fare", "--folds", 2, "--report", "r.html")
    for text in (shown.stdout, Path("r.html").read_text(encoding="utf-8")):
        for part in ("where 90% is asked", "By predicted range", "cab", "--task classification"):
            assert part in text.replace("\n", " ")
