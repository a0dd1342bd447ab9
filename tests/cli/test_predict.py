"""`fit`, `info` and `predict`, which meet in the model file."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

import backcheck as bc
from backcheck.engines import base
from backcheck.workflows import fit
from backcheck.workflows.scan import checking


def fruit(rows, seed, kinds=("apple", "melon")):
    random = np.random.default_rng(seed)
    kind = random.choice(kinds, rows)
    usual = {"apple": (150, 7), "melon": (1500, 20), "plank": (700, 200)}
    grams, width = np.array([usual[name] for name in kind]).T * random.normal(1, 0.08, (2, rows))
    return pl.DataFrame({"grams": grams.round(1), "kind": kind, "width": width.round(3)})


@pytest.fixture
def guard(run):
    fruit(400, 0).write_csv("train.csv")
    fruit(300, 1, ("apple", "melon", "plank")).write_csv("new.csv")
    run("fit", "train.csv", "--target", "kind", "--out", "guard.bck")
    return "guard.bck"


@pytest.mark.parametrize(
    "options", [[], ["--contamination", 0.02, "--seed", 3], ["--method", "encoding-ensemble"]]
)
@pytest.mark.parametrize("sample", [300, 5000])
def test_a_scan_equals_fit_and_then_predict(run, orders, monkeypatch, options, sample):
    for module in (fit, checking):
        monkeypatch.setattr(module, "FIT_ROWS", sample)
    run("scan", orders, "--out", "scanned.csv", *options)
    run("fit", orders, "--out", "model.bck", *options)
    run("predict", "model.bck", orders, "--out", "predicted.csv")
    assert Path("predicted.csv").read_bytes() == Path("scanned.csv").read_bytes()


def test_a_scan_with_a_reference_equals_fit_and_then_predict(run, orders, clean_orders):
    rate = ["--unfamiliar-rate", 0.05]
    run("scan", orders, "--reference", clean_orders, "--out", "scanned.csv", *rate)
    run("fit", clean_orders, "--novelty", "--out", "model.bck")
    run("predict", "model.bck", orders, "--out", "predicted.csv", *rate)
    assert Path("predicted.csv").read_bytes() == Path("scanned.csv").read_bytes()
    assert Path("predicted.csv").read_text().split("\n")[0].endswith(",bc_p_value,bc_cause")


def test_a_guard_decides_as_it_does_in_python(run, guard):
    summary = json.loads(run("predict", guard, "new.csv", "--out", "o.parquet", "--json").stdout)
    train, written = fruit(400, 0), pl.read_parquet("o.parquet")
    expected = bc.BackgroundCheck().fit(train.drop("kind"), train["kind"]).decide("new.csv")
    assert_frame_equal(written[:, 3:], expected.rename(lambda name: f"bc_{name}"))
    assert set(written.filter(kind="plank")["bc_status"]) == {"unfamiliar"}
    assert summary["unfamiliar"] == (written["bc_status"] == "unfamiliar").sum()
    assert summary == json.loads(run("predict", guard, "new.csv", "--json").stdout)


def test_batches_of_seven_give_the_same_decisions(run, guard, monkeypatch):
    run("predict", guard, "new.csv", "--out", "whole.csv")
    monkeypatch.setattr(base, "BATCH_ROWS", 7)
    run("predict", guard, "new.csv", "--out", "batched.csv")
    assert Path("batched.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_budgets_change_without_a_refit(run, guard):
    run("predict", guard, "new.csv", "--fail-on-findings", status=1)
    run("predict", guard, "new.csv", "--fail-on-findings", "--unfamiliar-rate", 0)


def test_new_classes(run, guard):
    options = ["predict", guard, "new.csv", "--new-classes"]
    (group,) = json.loads(run(*options, "--json").stdout)["new_classes"]["groups"]
    assert "width" in group["description"]
    assert "width" in run(*options, "--report", "page.html").stdout
    assert "width" in Path("page.html").read_text(encoding="utf-8")


def test_a_guard_keeps_the_reading_options_and_needs_no_header(run, monkeypatch):
    monkeypatch.setattr(fit, "GUARD_ROWS", 200)
    table = fruit(400, 0).select("width", "kind").with_columns(batch=pl.int_range(400) // 8)
    table.write_csv(
        "train.tsv", separator="\t", decimal_comma=True, float_precision=3, include_header=False
    )
    options = ["--target", "x1", "--groups", "x2", "--decimal", ",", "--out", "guard.bck"]
    assert "sample of 200 of the 400" in run("fit", "train.tsv", *options).stderr
    decided = bc.load("guard.bck").decide([{"x0": 7.0}, {"x0": 20.0}])
    assert decided.select("label", "status").rows() == [
        ("apple", "accepted"),
        ("melon", "accepted"),
    ]
    assert json.loads(run("predict", "guard.bck", "train.tsv", "--json").stdout)["accepted"] > 380


def test_info(run, guard, orders):
    facts = json.loads(run("info", guard, "--json").stdout)
    assert (facts["format"], facts["target"], facts["rows"]) == (3, "kind", 400)
    assert facts["classes"] == ["apple", "melon"]
    assert "coverage" in run("info", guard).stdout
    printed = run("fit", orders, "--contamination", 0.05, "--out", "detector.bck").stdout
    assert printed == run("info", "detector.bck").stdout
    assert "5.00% of the rows" in printed


def test_a_guard_with_a_borrowed_classifier_is_described_but_not_run(run, refused):
    table = fruit(200, 0)
    table.write_csv("new.csv")
    bc.save(
        bc.BackgroundCheck(LogisticRegression()).fit(table.drop("kind"), table["kind"]), "g.bck"
    )
    assert "your classifier (LogisticRegression)" in run("info", "g.bck").stdout
    assert "classifier=" in refused("predict", "g.bck", "new.csv")


def test_what_fit_and_predict_refuse(refused, guard):
    Path("blank.csv").write_text("a,kind\n" + "1,x\n2,y\n" * 20 + "3,\n4,?\n")
    fruit(20, 2).drop("width").write_csv("less.csv")
    fitting = ["fit", "train.csv", "--out", "m.bck"]
    for arguments, message in [
        (["fit", "blank.csv", "--target", "kind", "--out", "m.bck"], "2 rows, first at line 42"),
        ([*fitting, "--target", "knid"], "did you mean 'kind'"),
        ([*fitting, "--max-error", 0.1], "--max-error needs --target"),
        ([*fitting, "--unfamiliar-rate", 0.1], "needs --novelty"),
        ([*fitting, "--target", "kind", "--novelty"], "does not go with"),
        ([*fitting, "--target", "kind", "--max-error", 7], "max_error"),
        (["fit", "train.csv", "--out", "train.csv"], "also an input"),
        (["predict", guard, "less.csv", "--out", "o.csv"], "'width'"),
        (["predict", "new.csv", guard], "not a backcheck model"),
        (["predict", guard, "new.csv", "--report", guard], "also an input"),
        (["info", "absent.bck"], "does not exist"),
    ]:
        assert message in refused(*arguments)
    assert not Path("m.bck").exists()
    assert not Path("o.csv").exists()
