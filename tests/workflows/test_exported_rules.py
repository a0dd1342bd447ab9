"""Exported rules find what ours do, when DuckDB and dbt run them.

EXPORTED_RULES=1500 draws that many conditions, for a longer search.
"""

import json
import os
import random
import runpy
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest
import tomli_w

from backcheck.errors import InputError
from backcheck.evidence.protocols import Places
from backcheck.rules.cells import Cells
from backcheck.rules.check import Rules
from backcheck.rules.export.queries import queries
from backcheck.rules.file import parse_rules, read_rules
from backcheck.table.schema.schema import Schema

DRAWING = runpy.run_path(str(Path(__file__).parents[1] / "checks" / "test_rules_as_sql.py"))
ODD_NAME = 'a "b" {{ c }}'
JINJA = "{{ 1 // 0 }} {% endraw %} {# it's {{{ \r\n--"
TABLE = pl.DataFrame(
    {
        "at": range(10),
        "n": [1, 2, 3, 4, 5, 6, 7, None, 9, 9],
        "x": [0.5, float("nan"), 2.5, None, 9.5, 1.5, 2.25, 3.5, 1.25, 0.75],
        "zip": [10115, 2134, 10117, 10119, 10178, 10179, 10243, 10245, 10247, 10249],
        "way": ["cash", "", "card", " ", "NA", None, "", "cash", "\tn/a", "cheque"],
        ODD_NAME: [JINJA, "1", *[JINJA] * 8],
    }
)
RULES = {
    "rules": {
        "small": "x < 5 -- a comment",
        "halves": {"must": "n / 2 <> 1.5", "severity": "odd"},
        "shaped": "zip ~ '^[0-9]{5}$'",
        "known": "way IN ('cash', 'card')",
        "given": "way IS NOT NULL",
        f"{JINJA}\nDROP TABLE t;": '"a ""b"" {{ c }}" = \'' + JINJA.replace("'", "''") + "'",
        "met": {"must": "n < 9", "mostly": 0.8},
        "missed": {"must": "n < 9", "mostly": 0.81},
        "many": "count(*) > 1000",
        "mean": "avg(x) < 5 AND count(way) = 7 AND count(DISTINCT way) = 6",
        "share": "count(*) FILTER (WHERE n > 5) / count(*) < 0.3",
    },
    "unique": {"key": ["way"], "pair": ["n", "at"], "nearly": {"columns": ["n"], "mostly": 0.95}},
    "filled": {"all": ["way", "x"], "most": {"columns": ["n"], "mostly": 0.9}},
}


def read(table):
    return Schema.infer(table).encode(table)


def ours(file, encoded):
    """For each rule, the rows that break it, or else whether the table does."""
    kinds = {one.name: one.kind for one in encoded.columns}
    for rule in file.rules:
        rules = Rules.bound(replace(file, rules=[rule]), list(kinds), kinds)
        found = list(rules.conclude(rules.summarise(encoded, Places(0, np.arange(99), "{}"))))
        if rule.mostly or (rule.condition and rule.condition.is_of_batch):
            yield any(one.rows is None for one in found)
        else:
            yield sorted(int(row) for one in found for row in one.rows)


def theirs(database, query):
    answer = database.execute(query)
    has_rows, found = answer.description[0][0] == "at", answer.fetchall()
    if has_rows:
        return sorted(row[0] for row in found)
    assert len(found) <= 1
    return bool(len(found))


@pytest.fixture
def database():
    with duckdb.connect(config={"threads": 1}) as own:
        own.execute("SET TimeZone = 'UTC'")
        yield own


@pytest.fixture
def export(run):
    TABLE.write_parquet("t.parquet")
    Path("rules.toml").write_text(tomli_w.dumps(RULES))
    return lambda *more: run("rules", "t.parquet", "--rules", "rules.toml", "--export", *more)


def test_the_script_gives_our_breaches(export, database):
    export("sql", "--name", 'my shop.it"s', "--out", "rules.sql")
    database.execute('CREATE SCHEMA "my shop"; CREATE TABLE "my shop"."it""s" AS FROM "t.parquet"')
    statements = database.extract_statements(Path("rules.sql").read_bytes().decode())
    wanted = list(ours(read_rules("rules.toml"), read(TABLE)))
    assert [theirs(database, one) for one in statements] == wanted
    assert sum(map(bool, wanted)) == len(wanted) - 4


def test_drawn_conditions_mean_the_same_once_exported(database):
    chance, types = random.Random(0), DRAWING["TYPES"]
    rows = [DRAWING["drawn_row"](chance) for _ in range(40)]
    table = pl.DataFrame(rows, {name: dtype for name, (dtype, _) in types.items()})
    table = table.with_row_index("at")
    database.from_arrow(table.to_arrow()).to_table("cells")
    cells, telling = Cells(read(table)), 0
    for _ in range(int(os.environ.get("EXPORTED_RULES", "60"))):
        condition = DRAWING["drawn"]("TRUTH", chance)
        try:
            file = parse_rules("rules.toml", tomli_w.dumps({"rules": {"it": condition}}))
            database.execute(f"SELECT {condition} FROM cells").fetchall()
        except (InputError, duckdb.DataError):  # it names no column, or overflows there
            continue
        (query,), (wanted,) = queries(file, cells), ours(file, cells.table)
        assert theirs(database, "cells".join(query.pieces).replace("*", '"at"', 1)) == wanted, (
            condition
        )
        telling += 0 < len(wanted) < len(table)
    assert telling > 25


def test_a_first_draft_keeps_its_meaning(database):
    table = pl.DataFrame({"at": range(5), "paid": [" TRUE", "NA", "false", "true", "maybe"]})
    text = "# A blank meets every condition but IS NOT NULL. A breach is an error unless\n"
    text += "[rules]\n'paid is a known level' = \"paid IN ('True', 'False')\"\n"
    file = parse_rules("rules.toml", text + "[unique]\n'paid is a key' = ['paid']")
    database.from_arrow(table.to_arrow()).to_table("cells")
    found = queries(file, Cells(read(table)))
    answers = [theirs(database, "cells".join(one.pieces)) for one in found]
    assert answers == list(ours(file, read(table))) == [[4], [3]]


def test_an_export_replaces_only_its_own_tests(export, refused):
    export("dbt", "--out", "tests")
    export("dbt", "--out", "tests", "--name", "shop.other")
    Path("tests/mine.sql").write_text("SELECT 1 WHERE false")
    Path("rules.toml").write_text('[rules]\nmany = "count(*) > 5"')
    export("dbt", "--out", "tests")
    owners = Counter(one.name.partition("_")[0] for one in Path("tests").iterdir())
    assert owners == {"t": 1, "mine.sql": 1, "shop": 17}
    (own,) = Path("tests").glob("t_*")
    own.write_text("-- by hand")
    again = ["rules", "t.parquet", "--rules", "rules.toml", "--export", "dbt"]
    assert "no export of ours" in refused(*again, "--out", "tests")
    assert own.read_text() == "-- by hand"
    assert "folder" in refused(*again)
    assert "dbt model" in refused(*again, "--out", "tests", "--name", "t') }}")


@pytest.mark.skipif(not shutil.which("dbt"), reason="needs dbt with DuckDB: make test-dbt")
@pytest.mark.parametrize("name", ["t", "shop.raw"])
def test_real_dbt_runs_the_tests(export, name):
    export("dbt", "--out", "tests/backcheck", "--name", name)
    Path("models").mkdir()
    Path("models/t.sql").write_text("SELECT * FROM 't.parquet'")
    Path("models/shop.yml").write_text(
        "sources: [{name: shop, schema: main, tables: [{name: raw}]}]"
    )
    Path("dbt_project.yml").write_text("{name: trial, profile: trial}")
    Path("profiles.yml").write_text(
        "trial: {target: own, outputs: {own: {type: duckdb, path: trial.duckdb}}}"
    )
    with duckdb.connect("trial.duckdb") as database:
        database.execute("CREATE TABLE raw AS FROM 't.parquet'")
    quiet = {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1"}
    done = subprocess.run(
        ["dbt", "build", "--profiles-dir", "."],
        env=os.environ | quiet,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stdout
    nodes = json.loads(Path("target/manifest.json").read_text())["nodes"]
    found = {
        nodes[one["unique_id"]]["raw_code"].split("\n")[1]: (one["status"], one["failures"])
        for one in json.loads(Path("target/run_results.json").read_text())["results"]
        if one["unique_id"].startswith("test.")
    }
    file, wanted = read_rules("rules.toml"), {}
    for rule, own in zip(file.rules, ours(file, read(TABLE)), strict=True):
        count = int(own) if isinstance(own, bool) else len(own)
        status = "pass" if not count else "warn" if rule.severity == "odd" else "fail"
        wanted[f"-- {rule.title} ({rule.severity})"] = status, count
    assert Counter(found.values()) == Counter(wanted.values()), done.stdout
    assert sum(found.get(title) == own for title, own in wanted.items()) == len(wanted) - 1


@pytest.mark.parametrize("kind", [pl.Datetime, pl.Date])
@pytest.mark.parametrize(
    "condition",
    [
        "back - went < 2",
        "(back - went) * 24 < 40",
        "back < went + 2",
        "back - 1.5 < went",
        "went + n / 4 >= back",
        "back - '2026-01-03' < 4",
        "max(back) - min(went) < 5",
        "back - went < INTERVAL '2 days'",
    ],
)
def test_a_length_of_time_beside_a_number_counts_days(database, condition, kind):
    went = pl.datetime(2026, 1, pl.col("at") + 1, 6)
    back = went + pl.duration(hours=pl.col("at") * 9)
    table = TABLE.select("at", "n", went=went.cast(kind), back=back.cast(kind))
    file, encoded = parse_rules("r.toml", tomli_w.dumps({"rules": {"r": condition}})), read(table)
    database.register("t", table)
    (expected,), (query,) = ours(file, encoded), queries(file, Cells(encoded))
    assert expected
    assert theirs(database, "t".join(query.pieces)) == expected
