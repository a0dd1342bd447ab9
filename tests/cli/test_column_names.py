"""polars takes a name such as ^a$ for a pattern, and * for every column."""

import json

import numpy as np
import polars as pl
import pytest

import backcheck as bc

NAMES = ["amount", "city", "day", "order_id", "note", "paid", "label"]
ODD = {name: f"^{name}$" for name in NAMES} | {"city": "*"}
OWN_RULES = """
[rules]
"in range" = '"^amount$" < 100 AND "*" IS NOT NULL'
[unique]
"one row an order" = ["^order_id$", "*"]
"""


@pytest.fixture(scope="module")
def table():
    random, rows = np.random.default_rng(0), np.arange(300)
    amounts = random.normal(50, 5, 300).round(2)
    cities = np.tile(["Oslo", "Lima", "Pune"], 100).astype(object)
    amounts[7], cities[9] = 5000, "oslo"
    cells = [
        amounts,
        list(cities),
        np.datetime64("2026-01-01") + rows // 3,
        [f"A-{row:04}" for row in rows],
        [f"left at door {row}" for row in rows],
        rows % 2 == 0,
        np.where(amounts > 50, "dear", "cheap"),
    ]
    return pl.DataFrame(dict(zip(NAMES, cells, strict=True)))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_every_command_takes_any_name(suffix, table, run, tmp_path):
    odd, file = table.rename(ODD), f"odd.{suffix}"
    getattr(odd, f"write_{suffix}")(file)
    series = "--by", "*", "--time", "^day$", "--id", "^order_id$"
    found = json.loads(run("scan", file, *series, "--report", "r.html", "--json").stdout)
    assert {(7, "^amount$"), (9, "*")} <= {(one["row"], one["column"]) for one in found["cells"]}
    for out in ["o.csv", "o.jsonl", "o.parquet", "o.xlsx"]:
        run("scan", file, "--out", out, "--report", "r.xlsx", "--ignore", "^note$")
    assert pl.read_parquet("o.parquet").columns[: odd.width] == odd.columns

    (tmp_path / "v.csv").write_text("row,column,was,verdict,value\n7,^amount$,5000,wrong,50\n")
    run("fix", file, "--verdicts", "v.csv", "--out", "fixed.csv")
    fixed = pl.read_csv("fixed.csv")
    assert (fixed.columns, fixed.row(7)[0], fixed.row(9)[1]) == (odd.columns, 50, "Oslo")

    run("rules", file, "--out", "rules.toml")
    (tmp_path / "own.toml").write_text(OWN_RULES)
    for rules in ["rules.toml", "own.toml"]:
        found = json.loads(run("scan", file, "--rules", rules, "--json").stdout)
    assert [one["row"] for one in found["cells"] if one["kind"] == "rule"] == [7]

    run("fit", file, "--novelty", "--out", "detector.bck")
    run("fit", file, "--target", "^label$", "--groups", "^day$", "--out", "guard.bck")
    novel = table.head(40).with_columns(pl.col("amount") + 900, city=pl.lit("Bern"))
    pl.concat([table, novel]).rename(ODD).write_csv("later.csv")
    for model in ["detector.bck", "guard.bck"]:
        run("predict", model, file, "--out", "rows.csv")
        run("drift", model, "later.csv", "--report", "drift.html")
        run("info", model)
    shown = run("predict", "guard.bck", "later.csv", "--new-classes", "--report", "n.html").stdout
    assert "Bern" in shown
    run("evaluate", file, "--target", "^label$", "--folds", "2", "--report", "e.html")
    run("evaluate", file, "--outliers", "^paid$")


@pytest.mark.parametrize("library", ["polars", "pandas", "arrow", "dicts"])
def test_a_name_changes_no_score(library, table):
    odd = table.rename(names := {name: f"^{name}$" for name in NAMES})
    found = bc.scan(odd if library == "polars" else getattr(odd, f"to_{library}")())
    plain = bc.scan(table)
    assert np.array_equal(found.rows["score"], plain.rows["score"])
    assert list(pl.DataFrame(found.columns)["column"]) == list(names.values())
