import datetime as dt

import numpy as np
import polars as pl
import pytest

from backcheck.errors import InputError
from backcheck.table.schema.schema import Schema

RANDOM = np.random.default_rng(0)
UNIQUE = RANDOM.choice(10**6, 200, replace=False)
COLUMNS = [
    ("n", np.arange(1001, 1201), "identifier"),
    ("n", RANDOM.permutation(200), "identifier"),
    ("OrderID", UNIQUE, "identifier"),
    ("invoice_no", UNIQUE, "identifier"),
    ("ref", [f"A-{n}" for n in UNIQUE], "identifier"),
    ("card", [str(4 * 10**15 + n) for n in UNIQUE], "identifier"),
    ("income", UNIQUE, "number"),
    ("population", np.sort(UNIQUE), "number"),
    ("weight", RANDOM.random(200), "number"),
    ("paid", UNIQUE, "number"),
    ("atomic_number", UNIQUE % 90, "number"),
    ("n", [*map(str, UNIQUE[1:]), "twelve"], "number"),
    ("n", [*map(str, UNIQUE[1:]), "007"], "number"),
    ("n", [*map(str, UNIQUE[:90]), *["not measured"] * 110], "number"),
    ("n", [None] * 200, "number"),
    ("store_id", UNIQUE % 9, "category"),
    ("zip", UNIQUE % 9 + 90210, "category"),
    ("area", ["02134", "10001"] * 100, "category"),
    ("doors", ["2", "3", "4", "5more"] * 50, "category"),
    ("n", pl.Series(["1", "2"] * 100, dtype=pl.Categorical), "category"),
    ("month", ["may", "jun"] * 100, "category"),
    ("note", [f"left at door {n}" for n in UNIQUE], "text"),
    ("day", ["2026-01-05"] * 199 + ["soon"], "date"),
    ("at", ["9:30", "17:45"] * 100, "date"),
]


def infer(name, cells, **options):
    frame = pl.DataFrame({name: cells}).with_columns(other=1.5)
    return Schema.infer(frame, **options)


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(("name", "cells", "kind"), COLUMNS)
def test_kinds(name, cells, kind, as_text):
    cells = pl.Series(cells)
    if as_text and cells.dtype.is_numeric():
        cells = cells.cast(pl.String)
    column = infer(name, cells).columns[0]
    assert column.kind == kind
    assert column.is_used or column.note


def test_a_counter_is_known_from_a_sample():
    assert infer("n", np.sort(UNIQUE), total=10**6).columns[0].kind == "identifier"


def test_an_array_is_all_numbers():
    schema = Schema.infer(np.arange(100)[:, None])
    assert (schema.columns[0].kind, schema.named) == ("number", False)


def test_a_few_names_are_not_an_identifier():
    assert infer("name", list("abcde")).columns[0].kind == "category"


def test_a_stated_kind_wins():
    assert infer("n", np.arange(200), kinds={"n": "number"}).columns[0].kind == "number"
    assert infer("n", [1.0, 2.5], kinds={"n": "category"}).features[0].levels == ("", "1", "2.5")
    assert (
        infer("n", [19700102], kinds={"n": "date"}).encode({"n": 19700102, "other": 1}).values[0, 0]
        == 1
    )
    assert [f.column for f in infer("n", [1, 2], ignore=["n"]).features] == ["other"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": {"name": "colour"}}, "'colour' is not a kind"),
        ({"kinds": {"name": "number"}}, "'name' cannot be of kind number"),
        ({"ignore": ["Nme"]}, "no column 'Nme'; did you mean 'name'"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        infer("name", ["a", "b"], **options)


@pytest.mark.parametrize(
    ("step", "roles"),
    [
        (dt.timedelta(hours=13), ["hour", "weekday", "moment"]),
        (dt.timedelta(days=1), ["weekday", "moment"]),
        (dt.timedelta(hours=1), ["hour", "moment"]),
        (dt.timedelta(minutes=5), ["moment"]),
    ],
)
def test_a_date_gives_only_the_habits_that_it_has_had_time_to_show(step, roles):
    schema = infer("at", [dt.datetime(2026, 1, 1) + step * n for n in range(60)])
    assert [feature.role for feature in schema.features[:-1]] == roles


@pytest.mark.parametrize("cells", [["9:30", "5:45 PM"], [dt.time(9, 30), dt.time(17, 45)]])
def test_a_time_of_day_gives_an_hour(cells, read):
    assert {k: v.tolist() for k, v in read({"at": cells}).values.items()} == {"hour of at": [9, 17]}
