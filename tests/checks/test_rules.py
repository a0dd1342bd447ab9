"""Rules are read with care, mean what SQL means, and are drafted from what is right."""

import sqlite3
import tomllib
from itertools import pairwise
from pathlib import Path

import dask.dataframe as dd
import polars as pl
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.engines import base
from backcheck.rules import findings
from backcheck.rules.cells import Cells
from backcheck.rules.conditions import name_in_sql, parse_condition, text_in_sql
from backcheck.rules.evaluation import Test as Compiled
from backcheck.table.schema.schema import Schema
from backcheck.workflows import rules as drafting
from backcheck.workflows.rules import opened
from backcheck.workflows.scan import job

SMALL = pl.DataFrame(
    {
        "a": [1.0, -2, None, 4.5, 0, 12],
        "b": [1.0, 3, 2, None, 0, 7],
        "s": ["x", "it's", None, "Yz", "x", "10"],
        "unit price": [5, 6, 7, 8, 9, -1],
        "d": ["2026-01-05", "2025-12-31", None, "2026-02-01", "2026-01-31", "2026-03-01"],
        "e": ["2026-01-06", "2025-12-30", "2026-01-01", None, "2026-01-31", "2026-04-01"],
    }
)


def breaches(condition, table=SMALL):
    encoded = Schema.infer(table).encode(table)
    test = Compiled.of(parse_condition(condition), {c.name: c.kind for c in encoded.columns})
    return sorted({int(row) for *_, rows in test.faults(Cells(encoded)) for row in rows})


@pytest.mark.parametrize(
    "condition",
    [
        *("a BETWEEN 0 AND 5", "a <= b", "a + b < 5 OR s = 'x'", "NOT a = b", "a IN (-2, 4.5, 1)"),
        *(
            "s NOT IN ('x', 'it''s')",
            "s LIKE 'x%'",
            "length(s) = 1",
            "lower(s) = s",
            "s IS NOT NULL",
        ),
        *("a IS NULL OR b > 1", '"unit price" * 2 > a', "abs(a - b) <= 1", "coalesce(a, -1) >= 0"),
        *("e >= d", "d >= '2026-01-01'", "d BETWEEN '2026-01-01' AND '2026-01-31'", "a - -b > 0"),
        *(
            "CASE s WHEN 'x' THEN a > 0 WHEN '10' THEN b = 7 END",
            "CASE WHEN a > 1 THEN b > 9 ELSE b > 0 END",
        ),
        *("substr(s, 1, 1) || 'y' = 'xy'", "round(a) = a", "a > 0 -- AND b > 5"),
    ],
)
def test_a_condition_means_what_it_does_in_sqlite(condition):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t ({', '.join(map(name_in_sql, SMALL.columns))})")
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", SMALL.rows())
    wanted = [
        row for (row,) in database.execute(f"SELECT rowid - 1 FROM t WHERE NOT ({condition}\n)")
    ]
    database.close()
    assert wanted
    assert breaches(condition) == breaches(condition, SMALL.cast(pl.String)) == wanted


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("e - d < INTERVAL '7 days'", [5]),
        ("e < d + INTERVAL '1 day'", [0, 5]),
        ("extract(year FROM d) = 2026", [1]),
        ("d <= current_date + INTERVAL '900000 days'", []),
        ("s ~ '^[a-z]$'", [1, 3, 5]),
        ("a IN ('1', '0', '12')", [1, 3]),
        ("a < '10'", [5]),
    ],
)
def test_dates_patterns_and_numbers_as_text(condition, rows):
    assert breaches(condition) == rows


def test_a_truth_is_the_same_however_a_program_wrote_it():
    table = pl.DataFrame({"paid": ["TRUE", "false", "True", "WAHR"], "n": [1, 2, 3, 4]})
    assert breaches("paid = true", table) == breaches("paid IN (true)", table) == [1]
    assert breaches("NOT paid", table) == [0, 2, 3]
    assert breaches("paid OR n = 1", table.with_columns(paid=pl.Series([0, 1, 0, 1]))) == [2]


def test_dates_in_different_zones_are_compared_as_instants():
    start, end = (
        "2026-01-05T10:00:00+02:00",
        ["2026-01-05T09:00:00+00:00", "2026-01-05T10:30:00+03:00"],
    )
    table = pl.DataFrame({"s": [start] * 2, "e": end})
    assert breaches("e > s", table) == [1]
    zoned = table.select(pl.all().str.to_datetime(time_zone="UTC"))
    assert breaches(
        "e > s", zoned.with_columns(pl.col("s").dt.convert_time_zone("Asia/Tokyo"))
    ) == [1]


def test_an_edited_file_is_not_lost_to_a_new_draft(run, trips):
    trips.week(0).write_csv("trips.csv")
    Path("rules.toml").write_text("# mine")
    assert "rules.toml.bak" in run("rules", "trips.csv", "--out", "rules.toml").stderr
    assert Path("rules.toml.bak").read_text() == "# mine"


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.text(min_size=1, max_size=8), st.text("a'\"\\;-/*$() \n%\x1b", max_size=8))
def test_any_name_and_any_value_stay_text(name, value):
    table = pl.DataFrame({f"{name}n": [1, 2], name: [f"x{value}x", "other"]})
    assert breaches(f"{name_in_sql(name)} IN ({text_in_sql(f'x{value}x')})", table) == [1]


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("fare IN (SELECT k FROM read_csv('secret.csv'))", "cannot read a file"),
        ("EXISTS (SELECT 1 FROM 'secret.csv') AND fare > 0", "cannot"),
        ("fare > 0; SELECT * FROM read_csv('secret.csv')", "one condition"),
        ("fare = read_parquet('secret.csv')", "cannot use"),
        ("fare = ANY (SELECT k FROM read_json('secret.csv'))", "cannot"),
        (
            "pickup > pickup - INTERVAL '1 day'') OR fare IN (SELECT k FROM read_csv(''secret.csv'",
            "time",
        ),
        ("fare < 3 * avg(fare)", "about one row"),
        ("fare > lag(fare) OVER ()", "about one row"),
        ("lenght(payment) > 2", "did you mean 'length'"),
        ("fare >= ", "not SQL"),
        ("0 < fare < 100", "BETWEEN"),
        ("payment <> ''", "[filled]"),
        ("fare < 100k", "100 AS k"),
        ("payment = 'cash", "quote left open"),
        ("(" * 500 + "fare > 0" + ")" * 500, "the condition"),
        ("'fare' > 0", "names no column"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_condition_is_refused_with_its_line_before_anything_is_opened(
    refused, monkeypatch, condition, said
):
    Path("rules.toml").write_text(
        "# mine\n" + tomli_w.dumps({"rules": {"ok": "a > 0", "bad": condition}})
    )
    monkeypatch.setattr(job, "open_engine", None)
    monkeypatch.setattr(pl, "sql_expr", None)
    line = refused("scan", "trips.csv", "--rules", "rules.toml")
    assert "rules.toml, line 4: in 'bad', " in line
    assert said in line


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('\n[rule]\na = "fare > 0"', "line 2: there is no section 'rule'; did you mean 'rules'"),
        (
            '[rules]\na = """\nfare\n> 0"""\nb = """\nfaer > 0\n"""',
            "line 5: in 'b', the table has no column 'faer'; did you mean 'fare'",
        ),
        (
            '[rules]\na = { must = "fare > 0", severty = "odd" }',
            "line 2: in 'a', there is no field 'severty'; did you mean 'severity'",
        ),
        ('[rules]\na = { must = "fare > 0", severity = "warn" }', "choose from 'error', 'odd'"),
        ("[rules]\na = fare > 0", "line 2"),
        ('[[rules]]\nname = "a"', "single brackets"),
        ('[rules]\na = "fare + 1"', "true or false"),
        ('[rules]\na = "pickup > 5"', "a date is compared with a number"),
        ("[rules]\na = \"pickup > 'soon'\"", "'soon' is not a date"),
        ("[rules]\na = \"payment ~ '('\"", "line 2: in 'a', the condition cannot be run"),
        ("[unique]\na = 3", "line 2: in 'a', give the columns as a list"),
        ("#" * 2**20 + "\n", "over the limit"),
    ],
    ids=lambda text: text[:40],
)
def test_a_typo_gets_its_line_and_a_suggestion(refused, trips, text, said):
    trips.week(0).head(50).write_csv("trips.csv")
    Path("rules.toml").write_text(text)
    assert said in refused("scan", "trips.csv", "--rules", "rules.toml")


STATED = """
[rules]
"someone rides" = "passengers >= 1"
"short" = { must = "miles < 15", severity = "odd" }
"adds up" = { must = "abs(fare + tolls - total) < 0.01", column = "total" }
[unique]
"one of each" = ["trip", "payment"]
[filled]
"needed" = ["fare", "payment"]
"""


@pytest.fixture
def stated(trips, tmp_path):
    (tmp_path / "rules.toml").write_text(STATED, encoding="utf-8-sig", newline="\r\n")
    table = trips.week(3).filter(pl.col("miles").cast(float) < 15)
    table[1, "passengers"], table[2, "passengers"], table[3, "total"] = "0", "many", "1.5"
    table[4, "payment"], table[800, "trip"], table[800, "payment"] = (
        "NA",
        *table[5, ["trip", "payment"]].row(0),
    )
    table[6, "miles"] = "15"
    return table, tmp_path / "rules.toml"


def test_a_breach_names_the_rule_and_the_cell_however_it_is_run(stated, monkeypatch):
    table, rules = stated
    found = bc.scan(table, rules=rules)
    cells = found.cells.filter(kind="rule")
    assert cells.select("row", "column", "severity", "cause").rows() == [
        (1, "passengers", "error", "passengers breaks the rule someone rides"),
        (2, "passengers", "error", "passengers breaks the rule someone rides"),
        (3, "total", "error", "total breaks the rule adds up"),
        (4, "payment", "error", "payment breaks the rule needed"),
        (6, "miles", "odd", "miles breaks the rule short"),
        (800, "trip", "error", "trip breaks the rule one of each"),
    ]
    assert (
        cells["reason"][0]
        == 'passengers is 0, which breaks the rule "someone rides": passengers >= 1'
    )
    assert "is not a number" in cells["reason"][1]
    assert "also those of row 6" in cells["reason"][5]
    assert_frame_equal(found.rows["score", "rank"], bc.scan(table).rows["score", "rank"])
    on_dask = bc.scan(dd.from_pandas(table.to_pandas(), npartitions=3), rules=rules).cells
    assert on_dask["reason"].tolist() == found.cells["reason"].to_list()
    monkeypatch.setattr(base, "BATCH_ROWS", 97)
    assert_frame_equal(bc.scan(table, rules=rules).cells, found.cells)
    monkeypatch.setattr(findings, "_MOST_SENTENCES", 0)
    assert_frame_equal(bc.scan(table, rules=rules).cells.drop("reason"), found.cells.drop("reason"))


def test_only_its_own_cause_accepts_a_breach(stated):
    table, rules = stated
    others = bc.scan(table).findings["cause"].to_list()
    assert len(bc.scan(table, rules=rules, accepted=others).cells.filter(kind="rule")) == 6
    own = bc.scan(table, rules=rules).cells.filter(kind="rule")["cause"]
    assert bc.scan(table, rules=rules, accepted=own).cells.filter(severity="error").is_empty()


def test_drafted_rules_pass_clean_weeks_and_fail_each_wrong_value(run, trips):
    trips.trusted().write_csv("trusted.csv")
    assert "rules drafted" in run("rules", "trusted.csv", "--out", "rules.toml").stdout
    assert run("rules", "trusted.csv").stdout == Path("rules.toml").read_text()
    run("fit", "trusted.csv", "--novelty", "--out", "model.bck")
    gate = "--rules", "rules.toml", "--fail-on", "error"
    for number in (3, 4, 30):
        trips.week(number).write_csv("week.csv")
        run("scan", "week.csv", "--reference", "trusted.csv", *gate)
    faults = {
        "payment": "bitcoin",
        "passengers": "-1",
        "tolls": "99999",
        "trip": "T0300001",
        "total": "4.5",
        "miles": None,
    }
    for column, text in faults.items():
        week = trips.week(3)
        week[500, column] = text
        week.write_csv("week.csv")
        run("predict", "model.bck", "week.csv", *gate, "--cells", "cells.csv", status=1)
        assert (500, column) in pl.read_csv("cells.csv").filter(kind="rule", severity="error")[
            "row", "column"
        ].rows()


def test_errors_are_not_written_into_the_rules(ledger, tmp_path):
    table = ledger.spoilt()
    table[300, "channel"], table[301, "net"] = "bitcoin", "-433.2"
    text = drafting.draft_rules(table, tmp_path / "rules.toml")
    assert not any(slip in text for slip in ("telehpone", "ONLINE", "bitcoin", "512000", "2207"))
    broken = bc.scan(table, rules=tmp_path / "rules.toml").cells.filter(kind="rule")
    kinds = (
        "misshapen",
        "placeholder",
        "year",
        "scale",
        "sum",
        "order",
        "repeated_key",
    )
    assert {301, *(ledger.FAULTS[kind][0] for kind in kinds)} <= set(broken["row"])
    assert "WHEN town IN ('Zurich') THEN country IN ('Switzerland')" in text
    lines = text.splitlines()
    assert all(above.startswith("# ") for above, line in pairwise(lines) if line.startswith('"'))


def test_a_rule_that_the_next_rows_would_break_is_no_error():
    table = pl.DataFrame(
        {"batch": [f"lot {'abcd'[row // 100]}" for row in range(400)], "n": [1, 2] * 200}
    )
    assert (
        tomllib.loads(drafting.draft_rules(table))["rules"]["batch is a known level"]["severity"]
        == "odd"
    )


def test_rules_from_a_sample_are_tried_on_every_row(trips, monkeypatch):
    table = trips.trusted()
    monkeypatch.setattr(opened, "FIT_ROWS", 100)
    known = "payment is a known level"
    assert (
        tomllib.loads(drafting.draft_rules(table))["rules"][known] == "payment IN ('card', 'cash')"
    )
    for number, name in enumerate(["voucher", "cheque", "transfer", "gift", "account"] * 2):
        table[250 * number + 7, "payment"] = name
    assert tomllib.loads(drafting.draft_rules(table))["rules"][known]["mostly"] < 1
    assert (
        known not in tomllib.loads(drafting.draft_rules(table.drop("pickup", "dropoff")))["rules"]
    )


def test_hostile_names_and_values_stay_text_in_a_draft(tmp_path):
    levels = ["a') OR 1=1 --", 'b"""\n[unique]', "c\\", "x IN (SELECT 1 FROM read_csv('k'))"]
    name = 'a"\n[rules]\x1b b.c'
    table = pl.DataFrame({name: levels * 50, "select": range(0, 2000, 10)})
    text = drafting.draft_rules(table, tmp_path / "rules.toml")
    assert "\x1b" not in text
    table[7, name] = "other"
    broken = bc.scan(table, rules=tmp_path / "rules.toml").cells.filter(kind="rule")
    assert broken.select("row", "column").rows() == [(7, name)]
