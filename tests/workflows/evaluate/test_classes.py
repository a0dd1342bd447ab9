"""An evaluation by class, the labels that it doubts, and the commands' budgets."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import backcheck as bc
from backcheck.guard.defaults import forest
from backcheck.workflows.evaluate import job as evaluating

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")

FLIPPED = list(range(5, 900, 45))


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(forest, "TREES", 15)


def sizes(gap):
    random = np.random.default_rng(0)
    kind = random.choice(3, 900, p=[0.45, 0.4, 0.15])
    cells = {name: random.normal(gap * kind, 1).round(2) for name in ("long", "wide")}
    return pl.DataFrame(cells | {"size": kind + 1})


def test_flipped_labels_come_first_with_their_line_even_from_a_sample(tmp_path, monkeypatch):
    clean = sizes(gap=5)
    wrong = clean["size"].clone().scatter(FLIPPED, clean["size"][FLIPPED] % 3 + 1)
    clean.with_columns(wrong).write_parquet(path := tmp_path / "sizes.parquet")
    monkeypatch.setattr(evaluating, "MOST_ROWS", 700)
    found = bc.evaluate(path, "size", folds=3)
    first = found.mislabelled.head(10)
    assert set(first["row"]) < set(FLIPPED)
    assert first["suggestion"].to_list() == clean["size"][first["row"]].to_list()
    assert first["label"].to_list() == wrong[first["row"]].to_list()
    assert (first["line"] == first["row"] + 1).all()
    found.to_html(tmp_path / "page.html")
    section = (tmp_path / "page.html").read_text(encoding="utf-8").partition("Labels to check")[2]
    assert f">{first['line'][0]}<" in section
    assert f">{clean['long'][first['row'][0]]}<" in section


def test_each_class_s_figures_are_those_of_the_confusion_matrix():
    budgets = {"max_error": {2: 0.15}, "max_missed": {3: 0.05}}
    found = bc.evaluate(sizes(gap=1.8), "size", folds=3, **budgets)
    counts, third = found.confusion[:, 1:].to_numpy(), found.classes.row(2, named=True)
    assert third["missed"] == pytest.approx(counts[2, :2].sum() / counts[2].sum())
    assert third["answer_error"] == pytest.approx(counts[:2, 2].sum() / counts[:, 2].sum())
    assert third["missed"] < 0.09
    assert found.suggested["max_missed"] == {3: 0.05}
    assert found.suggested["max_error"][2] == 0.15
    assert len(found.left_out) == 3  # a budget on a class does not stop its being left out


def test_the_commands_take_class_budgets_costs_and_weights(run, refused):
    table = sizes(gap=1.8).with_columns(worth=pl.int_range(900) % 3 + 1)
    table.write_parquet("sizes.parquet")
    Path("costs.csv").write_text("true;1;2;3;rejection\n3;40;9;;1,5\n1;0;2;3;1\n2;2;0;3;1\n")
    given = ["--max-error", "2=15%", "--max-missed", "3=0.05", "--costs", "costs.csv"]
    fit = ["fit", "sizes.parquet", "--target", "size", "--weights", "worth", "--out", "guard.bck"]
    assert "By class" in run(*fit, *given).stdout
    costs = np.array([[0, 2, 3, 1], [2, 0, 3, 1], [40, 9, 0, 1.5]])
    guard = bc.BackgroundCheck(max_error={2: 0.15}, max_missed={3: 0.05}, costs=costs)
    wanted = guard.fit(table["long", "wide"], table["size"], sample_weight=table["worth"]).decide(
        table
    )
    run("predict", "guard.bck", "sizes.parquet", "--out", "rows.parquet")
    assert (
        pl.read_parquet("rows.parquet")["bc_status", "bc_candidates"].rows()
        == wanted["status", "candidates"].rows()
    )
    stricter = run(
        "predict",
        "guard.bck",
        "sizes.parquet",
        "--max-missed",
        "0.01",
        "--json",
        "--out",
        "rows.csv",
    )
    assert json.loads(stricter.stdout)["accepted"] < (wanted["status"] == "accepted").sum()
    shown = run("evaluate", "sizes.parquet", "--target", "size", "--folds", "2", *given, "--json")
    assert json.loads(shown.stdout)["settings"]["max_missed"] == {"3": 0.05}
    assert "'4' is not one of the classes" in refused(*fit, "--max-missed", "4=0.1")
    assert "CLASS=SHARE" in refused(*fit, "--max-error", "low")
