"""Advice is tested by following it."""

import re
import shlex
from html import unescape

import numpy as np
import polars as pl
import pytest

import backcheck as bc
from backcheck.guard.defaults import forest
from backcheck.workflows.misspelt_labels import misspelt_labels

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(forest, "TREES", 15)


def parcels(rows, gap, seed=0, spreads=(1, 1, 1)):
    random = np.random.default_rng(seed)
    kind = random.choice(3, rows, p=[0.5, 0.4, 0.1])
    cells = {name: random.normal(gap * kind, np.take(spreads, kind)) for name in "abc"}
    return pl.DataFrame(cells | {"kind": np.take(["letter", "packet", "big box"], kind)})


def page_of(result, tmp_path):
    result.to_html(tmp_path / "page.html")
    return unescape((tmp_path / "page.html").read_text(encoding="utf-8"))


def test_case_131_the_advice_keeps_the_budgets_that_were_set(run, tmp_path):
    table, new = parcels(1200, gap=1.1), parcels(4000, gap=1.1, seed=1)
    given = {"max_missed": {"big box": 0.04}, "unfamiliar_rate": 0.02, "ignore": ["c"]}
    found = bc.evaluate(table, "kind", folds=2, **given)
    assert given.items() <= found.suggested.items()
    page = page_of(found, tmp_path)
    assert "Use the defaults" not in page
    table.write_csv("parcels.csv")
    options = shlex.split(re.search(r"fit with <code>(.*?)</code>", page)[1])
    run("fit", "parcels.csv", "--target", "kind", "--out", "guard.bck", *options)

    def missed(guard):
        decided = guard.decide(new.filter(kind="big box"))
        return ((decided["status"] == "accepted") & (decided["label"] != "big box")).mean()

    X, y = table.drop("kind"), table["kind"]
    assert missed(bc.load("guard.bck")) < 0.08 < missed(bc.BackgroundCheck(ignore=["c"]).fit(X, y))
    assert missed(bc.BackgroundCheck(**found.suggested).fit(X, y)) < 0.08


def test_an_error_budget_is_never_loosened_or_dropped():
    found = bc.evaluate(parcels(600, gap=1.1), "kind", folds=2, max_error=0.03)
    assert found.suggested["max_error"] <= 0.03


def test_a_check_per_class_is_advised_with_the_figures_that_it_gives(tmp_path):
    table = parcels(1500, gap=12, spreads=(1, 1, 3))
    found = bc.evaluate(table, "kind", folds=2, unfamiliar_rate=0.02)
    assert found.suggested["per_class"]
    followed = bc.evaluate(table, "kind", folds=2, **found.suggested)
    before, after = (one.classes["unfamiliar"].max() for one in (found, followed))
    assert after < before / 2
    assert f"to {round(100 * after, 1):g}%" in page_of(found, tmp_path)
    assert followed.suggested == found.suggested


def test_case_133_a_misspelt_label_is_named_and_never_advised(run, tmp_path):
    table = parcels(600, gap=1.5)
    slips = {
        "packt": table["kind"].eq("packet").arg_true()[:3],
        "Letter": [table["kind"].index_of("letter")],
    }
    for slip, rows in slips.items():
        table = table.with_columns(table["kind"].clone().scatter(rows, slip))
    found = bc.evaluate(table, "kind", folds=2)
    assert found.misspelt == {"packt": "packet", "Letter": "letter"}
    first = found.mislabelled.head(4)
    assert set(first["row"]) == {*slips["packt"], *slips["Letter"]}
    assert set(first["label", "suggestion"].rows()) == set(found.misspelt.items())
    assert not {*found.mislabelled["suggestion"], *found.left_out["class"]} & slips.keys()
    said = "'packt', in 3 rows, is likely a misspelling of 'packet'"
    assert said in page_of(found, tmp_path)
    table.write_csv("parcels.csv")
    assert said in run("fit", "parcels.csv", "--target", "kind", "--out", "g.bck").stderr


@pytest.mark.parametrize("rare", ["level 2", "better", "letters and packets"])
def test_a_rare_class_with_a_name_of_its_own_is_no_misspelling(rare):
    labels = pl.Series(["level 1", "letter", "packet"] * 100 + [rare] * 3)
    assert misspelt_labels(labels) == {}


def visits():
    random = np.random.default_rng(0)
    kinds = random.integers(0, 2, 200)
    columns = {"size": random.normal(3 * kinds), "customer": np.arange(200) // 5}
    return pl.DataFrame(columns | {"kind": np.array(["a", "b"])[kinds]})


def test_the_advice_keeps_the_groups(run):
    visits().write_csv("visits.csv")
    shown = run("evaluate", "visits.csv", "--target", "kind", "--groups", "customer").stdout
    assert "--groups customer" in shown.partition("In all:")[2]


def test_checks_alone_are_evaluated_with_no_error_budget():
    trial = bc.evaluate(visits().drop("customer"), "kind", classifier="detector", folds=2)
    assert trial.budgets.is_empty()
    assert trial.unguarded_error < 0.2
    assert trial._headline in trial._repr_html_()
