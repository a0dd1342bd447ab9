"""Rules are tried on past batches, and a draft says honestly how they fared."""

import datetime as dt
import random
import re
import tomllib
from pathlib import Path

import dask.dataframe as dd
import duckdb
import polars as pl
import pytest

from backcheck.engines import base
from backcheck.workflows.rules import draft_rules
from backcheck.workflows.rules.job import RulesOptions, run_rules
from backcheck.workflows.rules.opened import BatchOptions

NIGHTS = 10
RULES = """
[rules]
small = "tip < 8.9"
mostly_small = { must = "tip < 8", mostly = 0.88 }
many = { must = "count(*) > 204", severity = "odd" }
mean = "avg(tip) FILTER (WHERE way = 'cash') < 4.5"
fresh = "max(day) >= current_date - 1"
[unique]
key = ["seat"]
"""
IN_DUCKDB = {
    "small": "max(tip) >= 8.9",
    "mostly_small": "count(*) FILTER (WHERE tip < 8) < 0.88 * count(*)",
    "many": "count(*) <= 204",
    "mean": "avg(tip) FILTER (WHERE way = 'cash') >= 4.5",
    "key": "count(DISTINCT seat) < count(*)",
}


def night(at):
    chance, rows = random.Random(at), 200 + at
    return pl.DataFrame(
        {
            "day": dt.date(2026, 3, 1 + at),
            "seat": range(rows),
            "tip": [round(chance.uniform(0, 8.95), 2) for _ in range(rows)],
            "way": chance.choices(["cash", "card"], k=rows),
        }
    )


def folder(nights):
    Path("nights").mkdir()
    for at, one in enumerate(nights):
        one.write_csv(f"nights/{at}.csv")
    return "nights"


@pytest.fixture
def nights(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.toml").write_text(RULES)
    return [night(at) for at in range(NIGHTS)]


@pytest.mark.parametrize("form", ["files", "shuffled", "dask"])
def test_a_rule_fails_the_batches_that_duckdb_says(nights, form, monkeypatch):
    nights[3][0, "seat"] = 199
    table = pl.concat(nights).sample(fraction=1, shuffle=True, seed=0)
    monkeypatch.setattr(base, "BATCH_ROWS", 150 if form == "files" else 900)
    given = folder(nights) if form == "files" else table
    given = dd.from_pandas(table.to_pandas(), npartitions=2) if form == "dask" else given
    batches = BatchOptions() if form == "files" else BatchOptions("day", "day")
    replay = run_rules(given, None, RulesOptions(Path("rules.toml"), True, batches)).replay
    found = {one.rule.name: one.failed for one in replay.outcomes}
    assert found.pop("fresh") is None
    name = "(day(day) - 1) || '.csv'" if form == "files" else "day::TEXT"
    with duckdb.connect() as database:
        database.register("cells", table.to_arrow())
        for rule, fails in IN_DUCKDB.items():
            query = f"SELECT {name} FROM cells GROUP BY day HAVING {fails} ORDER BY day"
            assert found[rule] == [one for (one,) in database.execute(query).fetchall()]
            assert 0 < len(found[rule]) < NIGHTS or rule == "small"


def test_the_command_says_how_often_and_when(nights, run):
    pl.concat([*nights, nights[0][:3].with_columns(day=None)]).write_csv("t.csv")
    said = run("rules", "t.csv", "--rules", "rules.toml", "--backtest", "--time", "day").stdout
    assert "10 batches, each one day of day, from 2026-03-01 to 2026-03-10" in said
    assert re.search(r"5 +2026-03-05 +odd +many", said)
    assert re.search(r"not tried +error +fresh", said)
    assert "Left out: 3 rows" in said


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--backtest --time tip", "'tip' holds no dates"),
        ("--backtest --time dya", "no column 'dya'"),
        ("--backtest --time none", "cannot be cut into batches"),
        ("--every day --time none", "cannot be none"),
        ("--rules rules.toml", "needs --backtest or --export"),
        ("--rules rules.toml --backtest --out new.toml", "--out needs --export"),
        ("--rules rules.toml --export sql --out rules.toml", "rules.toml"),
        ("--name orders", "--name needs --export"),
        ("--export sql --name a..b", "shop.orders"),
    ],
)
def test_what_cannot_be_done_is_refused(nights, refused, options, said):
    nights[0].write_csv("t.csv")
    assert said in refused("rules", "t.csv", *options.split())


def test_a_draft_from_nights_is_held_to_their_record(nights):
    for at, one in enumerate(nights):
        levels = ["north", "south", *["east"] * (at in (6, 7, 8, 9))]
        zones = pl.Series(random.Random(at).choices(levels, k=len(one)))
        nights[at] = one.with_columns(zone=zones)
        nights[at][at, "tip"] = -0.5 if at % 2 else 1.0  # a wrong sign, night after night
    text = draft_rules(folder(nights))
    drafted = tomllib.loads(text)
    assert drafted["rules"]["a usual number of rows"] == "count(*) BETWEEN 60 AND 700"
    assert drafted["rules"]["way is a known level"] == "way IN ('card', 'cash')"
    assert drafted["rules"]["tip in range"]["mostly"] == 0.98
    assert drafted["unique"]["seat is a key"] == ["seat"]  # though every night has each seat
    # It passes every night that it was drafted from, but would not have passed the later ones.
    assert drafted["rules"]["zone is a known level"]["severity"] == "odd"
    assert '10 batches drafted from; drafted from the first 5, in 1 of the next 5\n"zone' in text
    Path("rules.toml").write_text(text)
    assert not run_rules("nights", None, RulesOptions(Path("rules.toml"), True)).replay.failed


def test_a_draft_from_one_table_passes_it_whole(nights):
    def drafted(table, *batches):
        options = RulesOptions(batches=BatchOptions(*batches))
        return tomllib.loads(run_rules(table, None, options).text)

    table, name = pl.concat(nights), "a usual number of rows"
    stated = drafted(table, "day", "day")
    assert stated["rules"][name] == "count(*) >= 60"
    assert ["seat"] not in stated.get("unique", {}).values()
    assert drafted(table, "day")["rules"][name] == {"must": "count(*) >= 60", "severity": "odd"}
    assert name not in drafted(table, "none")["rules"]
    assert name not in drafted(pl.concat(nights[:7]), "day", "day")["rules"]
