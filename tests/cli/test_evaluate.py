import json
from pathlib import Path

import polars as pl


def test_a_guard_is_evaluated_from_a_file(run, clean_orders):
    pl.read_csv(clean_orders).head(200).write_csv("few.csv", separator=";", decimal_comma=True)
    options = ["--target", "channel", "--folds", 2, "--report", "guard.html"]
    shown = run("evaluate", "few.csv", *options).stdout
    for part in ("Each class", "When left out of training", "Suggested settings", "shop"):
        assert part in shown
    assert "Settings: target channel; unfamiliar rate 0.01; folds 2; seed 0." in shown
    assert shown.splitlines()[0] in Path("guard.html").read_text(encoding="utf-8")


def test_a_detector_is_evaluated_on_known_outliers(run, clean_orders):
    slip = pl.int_range(pl.len()) % 200 == 0
    wrong = pl.when(slip).then(pl.col("weight_kg") * 1000).otherwise("weight_kg")
    pl.read_csv(clean_orders).with_columns(weight_kg=wrong, slip=slip).write_csv("marked.csv")
    result = json.loads(run("evaluate", "marked.csv", "--outliers", "slip", "--json").stdout)
    assert (result["outliers"], result["marked_by"]) == (6, "'slip' is 'true'")
    assert result["metrics"][0]["auroc"] > 0.99
    assert "AUROC" in run("evaluate", "marked.csv", "--outliers", "slip").stdout


def test_bad_input_is_one_line(refused, orders):
    assert "name one column" in refused("evaluate", orders)
    assert "blank in 1 row, first at line" in refused("evaluate", orders, "--target", "product")
    assert "'order_id'" in refused("evaluate", orders, "--target", "order_id")
