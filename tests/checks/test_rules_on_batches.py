"""Rules on a whole batch mean what they do in DuckDB, and `mostly` counts what it says."""

import datetime as dt
import math
import random
import runpy
from fractions import Fraction
from pathlib import Path

import dask.dataframe as dd
import duckdb
import numpy as np
import polars as pl
import pytest
import tomli_w

import backcheck as bc
from backcheck.errors import InputError
from backcheck.evidence.protocols import Places
from backcheck.rules.check import Rules
from backcheck.rules.file import parse_rules
from backcheck.table.schema.schema import Schema

DRAWING = runpy.run_path(str(Path(__file__).with_name("test_rules_as_sql.py")))
NUMBERS = [
    *("count(*)", "count()", "count(1)", "count(s)", "count(net + n)", "sum(2)", "sum(paid)"),
    *(f"count(DISTINCT {one})" for one in ("s", "net", "big", "x", "sent", "paid", "lower(t)")),
    *("count(DISTINCT net + tax)", "count(DISTINCT n / 2)", "count(DISTINCT d + n)"),
    *("sum(net)", "sum(huge)", "sum(huge * rate)", "sum(big)", "sum(net * n)", "sum(n > 0)"),
    *("min(net)", "max(big)", "min(huge)", "max(length(s))", "max(e - d)", "max(d) - min(e)"),
    *("count(*) FILTER (WHERE s = 'a' OR n > 2)", "sum(tax) FILTER (WHERE paid)"),
    *("max(n) FILTER (WHERE d < e)", "count(DISTINCT t) FILTER (WHERE net > 1)"),
    *("extract(year FROM max(plain))", "sum(gross) - sum(net) - sum(tax)"),
]
FLOATS = ["avg(net)", "avg(x)", "sum(y)", "avg(huge)", "sum(net) / count(*)", "avg(e - d)"]
FLOATS += ["stddev(net)", "stddev_pop(x)", "variance(n)", "var_pop(rate)", "sum(n / 7)"]
OTHERS = [
    *("max(s) > min(t)", "min(s) = ' '", "max(d) >= current_date - 1", "max(sent) < now()"),
    *(
        "min(d) >= '2026-01-31'",
        "max(paid)",
        "min(paid)",
        "max(sent) - min(came) < INTERVAL '9 days'",
    ),
    *("avg(sent - came) < INTERVAL '1 hour'", "sum(net) FILTER (WHERE n > 99) > 0"),
    *("max(s) FILTER (WHERE n > 99) IS NULL", "count(*) FILTER (WHERE n > 99) IN (0, 1)"),
    *("max(1 / (n - n)) > 5", "sum(ln(abs(n) * 0 + 1) / 0) > 1e300", "avg(n) BETWEEN -1 AND 1"),
    "stddev(n) FILTER (WHERE false) IS NULL",
    "CASE WHEN count(*) > 5 THEN max(n) < 3 ELSE min(n) > 0 END",
]


def found(table, sections, size=None, **reading):
    schema = Schema.infer(table, **reading)
    file = parse_rules("rules.toml", tomli_w.dumps(sections))
    rules = Rules.bound(file, table.columns, {one.name: one.kind for one in schema.columns})
    size = size or len(table)
    summaries = [
        rules.summarise(schema.encode(part), Places(at * size, np.arange(len(part)), "line {}"))
        for at, part in enumerate(table.iter_slices(size))
    ]
    return list(rules.conclude(rules.merge(summaries)))


def reasons(condition, size=None, **columns):
    own = found(pl.DataFrame(columns), {"rules": {"it": condition}}, size)
    return [one.reason.partition(" the rule")[0] for one in own]


@pytest.mark.parametrize("form", ["frame", "csv"])
def test_aggregates_are_those_of_duckdb_in_batches_of_any_size(form, tmp_path):
    chance = random.Random(form)
    with duckdb.connect(config={"threads": 1}) as database:
        table = DRAWING["drawn_cells"](database, chance, 60, form, tmp_path)

        def answers(asked):
            given = database.execute(f"SELECT {', '.join(asked)} FROM cells").fetchone()
            return zip(asked, given, strict=True)

        # Each of these is a breach just if we find DuckDB's value.
        wanted = {f"{one} <> {value}": True for one, value in answers(NUMBERS)}
        for one, value in answers(FLOATS):
            wanted[f"abs({one} - ({value})) > {abs(float(value)) * 1e-12:e}"] = True
        wanted |= {one: is_met is False for one, is_met in answers(OTHERS)}
    sections = {"rules": {one: one for one in wanted}}
    whole, in_parts = found(table, sections), found(table, sections, 23)
    assert [one.reason for one in whole if one.rows is not None] == []
    assert whole == in_parts
    assert {one.cause.removeprefix("the table breaks the rule ") for one in whole} == {
        one for one, is_broken in wanted.items() if is_broken
    }


@pytest.mark.parametrize("size", [1, 3, 5])
def test_a_sum_of_floats_is_rounded_once(size):
    numbers = [1e100, 0.1, -1e100, 2.5e-7, 3.0]
    assert reasons(f"sum(x) <> {math.fsum(numbers)!r}", size, x=numbers)
    assert reasons("sum(x) < 1e308", size, x=[1e308, 1e308]) == ["sum(x) is inf, which breaks"]
    mean = sum(map(Fraction, far := [1e9 + 0.25, 1e9 + 0.5, 1e9 + 1])) / 3
    variance = float(sum((Fraction(one) - mean) ** 2 for one in far) / 2)
    assert reasons(f"variance(x) <> {variance:.17e}", size, x=far)


@pytest.mark.parametrize("size", [1, 4])
def test_one_number_is_one_value_however_a_batch_holds_it(size):
    numbers = ["1.50", "1.5", "2", "1" + "0" * 45]
    assert reasons("count(DISTINCT x + 0) = count(DISTINCT x) + 1", size, x=numbers) == [
        "count(DISTINCT x + 0) is 3 and count(DISTINCT x) is 3, which breaks"
    ]
    assert reasons("sum(x) < 0", size, x=numbers) == [f"sum(x) is {10**45 + 5}, which breaks"]


def test_a_reason_gives_each_aggregate_in_its_own_type():
    days = [dt.date(2020, 1, 1), dt.date(2020, 1, 3)]
    assert reasons(
        "max(d) > current_date OR min(s) = 'z' OR avg(n) > 9", d=days, s=["b", "a"], n=[1, 2]
    ) == ["max(d) is 2020-01-03, min(s) is a and avg(n) is 1.5, which breaks"]


def test_codes_are_in_the_order_of_numbers_only_if_all_are_numbers():
    def reason(*codes):
        table = pl.DataFrame({"a": codes, "b": ["9"] * len(codes)})
        rule, kinds = {"it": "max(a) < min(b)"}, dict.fromkeys("ab", "category")
        return found(table, {"rules": rule}, 1, kinds=kinds)[0].reason

    assert reason("9", "10").startswith("max(a) is 10 and")
    assert reason("9", "10", "9b").startswith("max(a) is 9b and")


def test_a_cell_that_an_aggregate_cannot_read_is_named_unless_it_is_filtered_out():
    columns = {"tip": ["1", "2", "NA", "lots"], "n": [1, 2, 3, 4]}
    assert reasons("avg(tip) < 5", **columns) == [
        "tip is lots, which is not a number and so breaks"
    ]
    assert reasons("avg(tip) FILTER (WHERE n < 4) = 1.5", **columns) == []


def test_no_aggregate_of_an_ignored_column_is_shown():
    table = pl.DataFrame({"pay": [4711, 4712], "n": [1, 2]})
    (one,) = found(table, {"rules": {"it": "max(pay) < count(*)"}}, ignore=["pay"])
    assert (one.column, one.reason.partition(",")[0]) == (None, "count(*) is 2")


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("count(*) > n", "'n' outside one"),
        ("sum(max(n)) > 1", "cannot hold another"),
        ("count(*) FILTER (WHERE n > avg(n)) > 1", "cannot hold another"),
        ("median(n) > 1", "count(*) FILTER"),
        ("sum(DISTINCT n) > 1", "only count"),
        ("count(DISTINCT n, d) > 1", "number of arguments"),
        ("max(n, 1) > 1", "number of arguments"),
        ("sum(*) > 1", "cannot use '*'"),
        ("corr(n, n) > 1", "cannot use"),
        ("abs(n) FILTER (WHERE n > 1) > 1", "follows an aggregate"),
        ("cuont(n) > 1", "did you mean 'count'"),
        ("count(*)", "true or false"),
        ("sum(d) > 1", "not dates"),
        ("max(nn) > 1", "no column 'nn'"),
        ({"must": "count(*) > 1", "mostly": 0.5}, "whole batch has none"),
        *(({"must": "n > 1", "mostly": bad}, "a share") for bad in (0, 99, "0.9", True, math.nan)),
    ],
    ids=str,
)
def test_a_bad_rule_is_refused_with_its_line(entry, said):
    table = pl.DataFrame({"n": [1], "d": [dt.date(2026, 1, 1)]})
    with pytest.raises(InputError, match=r"rules\.toml, line \d: in 'it', ") as error:
        found(table, {"rules": {"it": entry}})
    assert said in str(error.value)


@pytest.mark.parametrize(
    ("section", "entry"),
    [("rules", {"must": "n >= 7"}), ("filled", {"columns": ["s"]}), ("unique", {"columns": ["k"]})],
)
def test_mostly_is_met_at_its_share_and_not_below(section, entry):
    row = pl.int_range(100)
    table = pl.select(n=row, s=pl.when(row >= 7).then(pl.lit("a")), k=row.clip(7))
    met, missed = (
        found(table, {section: {"it": entry | {"mostly": share}}}, 30) for share in (0.93, 0.935)
    )
    assert sum(len(one.rows) for one in met) == 7
    assert {one.probability for one in met} == {None}
    assert (len(missed), missed[-1].rows, missed[-1].probability) == (len(met) + 1, None, 1)
    assert missed[-1].reason.startswith("93% of the rows (93 of 100), where 93.5% must, meet")


def test_scan_predict_check_and_dask_report_the_same_of_the_table(run):
    table = pl.DataFrame({"tip": [row % 9 + 0.5 for row in range(90)], "way": ["a", "b"] * 45})
    table.write_csv("t.csv")
    Path("rules.toml").write_text(
        '[rules]\nmany = "count(*) > 1000"\nfine = "count(DISTINCT way) = 2"\n'
        'mean = { must = "avg(tip) < 4", severity = "odd" }\n'
        'small = { must = "tip < 8", mostly = 0.9 }\n'
    )
    Path("backcheck.toml").write_text('[table."t.csv"]\nrules = "rules.toml"')
    gate = ["t.csv", "--rules", "rules.toml", "--fail-on", "error"]
    assert (
        "count(*) is 90"
        in run("scan", *gate, "--cells", "a.csv", "--report", "a.html", status=1).stdout
    )
    run("fit", "t.csv", "--out", "m.bck")
    run("predict", "m.bck", *gate, "--cells", "b.csv", status=1)
    run("check", "t.csv", "--cells", "c.csv", status=1)
    parts = dd.from_pandas(table.to_pandas(), npartitions=3)
    bc.scan(parts, rules="rules.toml", cells="d.csv")
    for name in "abcd":
        cells = pl.read_csv(f"{name}.csv").filter(kind="rule")
        assert sorted(cells.filter(pl.col("row").is_null())["severity", "cause"].rows()) == [
            ("error", "the table breaks the rule many"),
            ("error", "tip breaks the rule small too often"),
            ("odd", "the table breaks the rule mean"),
        ]
        assert cells.drop_nulls("row")["severity"].to_list() == ["odd"] * 10
