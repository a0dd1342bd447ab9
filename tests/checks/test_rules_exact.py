"""Rules see cells as they are written, and lose no digit of a number or a moment."""

import datetime as dt
import random
import time
from decimal import Decimal
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
import tomli_w

import backcheck as bc
from backcheck.errors import InputError
from backcheck.evidence.protocols import Places
from backcheck.rules import keys
from backcheck.rules.check import Rules
from backcheck.rules.file import parse_rules
from backcheck.table.schema.schema import Schema


def broken(entry, section="rules", batch=None, opening="", name="it", **columns):
    table = pl.DataFrame(columns)
    table = table.with_columns(filler=pl.int_range(pl.len()) / 2)
    schema = Schema.infer(table)
    file = parse_rules("rules.toml", opening + tomli_w.dumps({section: {name: entry}}))
    rules = Rules.bound(file, table.columns, {one.name: one.kind for one in schema.columns})
    size = batch or len(table)
    summaries = [
        rules.summarise(schema.encode(part), Places(at * size, np.arange(len(part)), ""))
        for at, part in enumerate(table.iter_slices(size))
    ]
    return sorted({int(r) for one in rules.conclude(rules.merge(summaries)) for r in one.rows})


@pytest.mark.parametrize("form", ["csv", "semicolons", "parquet"])
def test_a_sum_of_money_is_exact(form, tmp_path):
    chance = random.Random(0)
    net, tax = ([Decimal(chance.randrange(10**6)) / 100 for _ in range(300)] for _ in "ab")
    gross = [one + other for one, other in zip(net, tax, strict=True)]
    gross[7] += Decimal("0.01")
    table, path = pl.DataFrame({"gross": gross, "net": net, "tax": tax}), tmp_path / f"t.{form}"
    if form == "parquet":
        table.write_parquet(path)
    else:
        local = {"separator": ";", "decimal_comma": True} if form == "semicolons" else {}
        table.write_csv(path := path.with_suffix(".csv"), **local)
    (tmp_path / "rules.toml").write_text('[rules]\nsum = "gross = net + tax"')
    found = bc.scan(path, rules=tmp_path / "rules.toml").cells.filter(kind="rule")
    assert found["row"].to_list() == [7]


@pytest.mark.parametrize("digits", [3, 9, 17, 30, 60])
def test_numbers_of_any_length_agree_with_fractions_in_any_batch(digits):
    chance = random.Random(digits)

    def drawn():
        return Decimal(f"{chance.randrange(-(10**digits), 10**digits)}e-{chance.randrange(9)}")

    def written(number):
        return f"{Decimal(f'{int(number * 10**16)}e-16'):f}".rstrip("0").rstrip(".")

    a, b = ([Fraction(drawn()) or Fraction(1) for _ in range(24)] for _ in "ab")
    meanings = {
        "a + b": lambda a, b: a + b,
        "a * b": lambda a, b: a * b,
        "a % b": lambda a, b: a - b * int(a / b),
        "floor(a) - ceil(b)": lambda a, b: a // 1 + -b // 1,
        "round(abs(a), 2)": lambda a, b: Fraction(int(abs(a) * 100 + Fraction(1, 2)), 100),
        "least(a, -b)": lambda a, b: min(a, -b),
    }
    for formula, meaning in meanings.items():
        c = list(map(meaning, a, b))
        c[5] += Fraction(1, 10**16)
        columns = {n: list(map(written, own)) for n, own in zip("abc", (a, b, c), strict=True)}
        for batch in (None, 17):
            assert broken(f"c = {formula}", batch=batch, **columns) == [5], formula


STAMPS = [
    "2026-01-05T10:00:00.25+02:00",
    "2026-01-05 08:00:00.250Z",
    "5 Jan 2026 3:00:00.25 AM EST",
]
STAMPS += ["2026-01-05T08:00:00.250000001Z", "2026-01-05 10:00:00.25+01"]
WORDS = ["NA", " a", "a", "TRUE", "true", None, "null"]


@pytest.mark.parametrize(
    ("condition", "cells", "rows"),
    [
        ("x <> 'NA'", WORDS, [0]),
        ("x = trim(x)", WORDS, [1]),
        ("x IN ('a', 'TRUE')", WORDS, [0, 1, 4, 6]),
        ("x IS NOT NULL", WORDS, [5]),
        ("trim(x) <> ''", ["a", "  ", None], [1]),
        ("x = 'TRUE'", [True, False], [1]),
        ("x <> 'NA'", ["1", "NA", "3"], [1]),
        ("x <> 'NA'", ["2026-01-05", "NA", "2026-01-06"], [1]),
        ("x IS NOT NULL", ["1", "NA", "3"], [1]),
        ("x > 1", ["1", "NA", "3", "many"], [0, 3]),
        ("x IN (1, 3, 'many')", ["1.0", "2", "3", "many", "few"], [1, 4]),
        ("x = 'many' OR x > 1", ["1", "3", "many", "few"], [0, 3]),
        ("CASE WHEN x <> 'many' THEN x > 1 END", ["1", "3", "many", "few"], [0, 3]),
        ("coalesce(x, 0) >= 0", ["1", None, "few"], [2]),
        ("6 % x < 9", ["4", "0", None], [1]),
        ("x = 0 OR 6 % x = 0", ["4", "0", "3"], [0]),
        ("left(x, 2) > 10", ["11-a", "09-b", "zz-c"], [1, 2]),
        ("x LIKE (2000 + 26) || '%'", ["2026-a", "2025-b"], [1]),
        ("x <= 9007199254740992", ["9007199254740993", "9007199254740992", "1"], [0]),
        ("x + 1 > x", [2**63 - 1, -(2**63)], []),
        ("x > 0", pl.Series([2**64 - 1, 0], dtype=pl.UInt64), [1]),
        ("x + 0.1 = 0.3", ["0.2", "inf", "1e-300", "2e-1"], [1, 2]),
        ("x = -12345678901234567.89", [f"($12,345,678,901,234,567.8{n})" for n in "98"], [1]),
        ("round(x, 2) IN (2.68, 1.01, -0.13)", ["2.675", "1.005", "-0.125", "2.665"], [3]),
        ("x = '2026-01-05 09:00:00.25+01:00'", STAMPS, [3, 4]),
        ("extract(hour FROM x) = 8", STAMPS, [4]),
        ("extract(hour FROM x AT TIME ZONE 'Europe/Athens') = 10", STAMPS, [4]),
        (
            "x AT TIME ZONE 'Europe/Paris' IN ('2026-10-25 01:30Z', '2026-03-29 01:30Z')",
            ["2026-10-25 02:30", "2026-03-29 02:30", "2026-10-25 01:30"],
            [2],
        ),
        ("x + INTERVAL '2 hours' < '03:00'", ["23:30:00", "00:59:59.9", "01:00:00"], [2]),
        ("x < INTERVAL '1 hour'", [dt.timedelta(minutes=59), dt.timedelta(hours=1)], [1]),
        ("2 * x < INTERVAL '1 hour'", [dt.timedelta(minutes=29), dt.timedelta(minutes=30)], [1]),
        ("(x > 0) + (x > 5) = 1 AND (x < 9) = 1", [0, 3, 7], [0, 2]),
        ("x - '2026-01-01' <= 1", ["2026-01-02", "2026-01-02 00:00:01"], [1]),
    ],
)
def test_a_rule_sees_what_is_written(condition, cells, rows):
    assert broken(condition, x=cells) == rows


def test_a_time_written_as_a_number_is_either():
    clocks = [100 * hour + minute for hour in range(5, 24) for minute in range(0, 60, 7)]
    assert broken("x > 500", x=clocks) == broken("x > '05:00'", x=clocks) == [0]


def test_codes_that_are_numbers_are_in_the_order_of_numbers():
    ids = {"parent_id": ["9", "100", "007"], "id": ["10", "99", "01"]}
    assert broken("parent_id < id", **ids) == [1]


@pytest.mark.parametrize("zone", ["UTC-9", "UTC+9"])
def test_now_is_on_the_machine_s_clock_for_a_date_with_no_zone(zone, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        local = [dt.datetime.now() + dt.timedelta(hours=hours) for hours in (-1, 1)]
        zoned = [one.astimezone().isoformat() for one in local]
        found = [broken("x <= now()", x=own) for own in (local, zoned)]
    time.tzset()
    assert found == [[1], [1]]


@pytest.mark.parametrize(
    ("cells", "rows"),
    [
        (["NA", "a", " a", "TRUE", "true", "NA", None, None], [5]),
        ([2**53, 2**53 + 1, 2**53], [2]),
        (["9007199254740992", "9007199254740993", "1.5", "9007199254740993.0"], [3]),
        (["1.5", "NA", "2", "1.500000000000000000", "NA", "1.500000000000000001"], [3]),
        ([0.0, -0.0, float("nan"), float("nan")], [1]),
        (STAMPS, [1, 2]),
    ],
)
@pytest.mark.parametrize("batch", [None, 1])
def test_keys_are_exact(cells, rows, batch):
    assert broken(["x"], "unique", batch, x=cells) == rows


def test_rows_that_share_only_one_hash_are_no_repeat():
    rows, originals = keys.repeated(np.array([[5, 1], [5, 2], [5, 2], [6, 1]], np.uint64))
    assert (rows.tolist(), originals.tolist()) == ([2], [1])


def test_a_filled_column_has_no_word_for_a_blank_but_may_have_namibia():
    assert broken(["x"], "filled", x=["cash", "NA", " ", "null", "card"]) == [1, 2, 3]
    assert broken(["x"], "filled", x=["DE", "NA", "FR", None]) == [3]


FIRST_OPENING = """\
# Drafted by `backcheck rules` from 400 rows. Edit or delete any rule.
# A blank meets every condition but IS NOT NULL. A breach is an error unless the rule says odd.
"""


@pytest.mark.parametrize(
    ("name", "entry", "cells"),
    [
        ("x is a known level", "x IN ('a', 'true')", [" a", "NA", "TRUE", "b"]),
        ("x has its shape", "x ~ '^[A-Z][0-9]$'", ["A1 ", "?", "B2", "22"]),
        ("x is an address", "x LIKE '_%@_%._%'", ["a@b.c", "NA", "N/A", "a"]),
        ("x goes with y", "CASE WHEN x IN ('a', 'b') THEN x = 'a' END", ["a", "NA", "c", " b"]),
        ("x is a key", ["x"], ["NA", "NA", "abc", "abc"]),
    ],
)
def test_the_first_drafts_mean_what_they_did(name, entry, cells):
    section = "rules" if isinstance(entry, str) else "unique"
    assert broken(entry, section, opening=FIRST_OPENING, name=name, x=cells) == [3]
    assert broken(entry, section, opening=FIRST_OPENING, name="by hand", x=cells) != [3]
    assert broken(entry, section, name=name, x=cells) != [3]


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("nullif(" * 25 + "x" + ", 1)" * 25 + " > 0", "nested too deeply"),
        ("round(x, x) > 0", "whole number of places"),
        ("ceil(x, 1) > 0", "number of arguments"),
        ("x > 'many'  + 1", "'many' is not a number"),
        ("x < INTERVAL '1 day'", "length of time"),
        ("d + d > d", "cannot be added"),
        ("d + 2 * INTERVAL '1 month' > d", "months differ"),
        ("d AT TIME ZONE 'Mars' > d", "known zone"),
        ("extract(dow FROM d - d) > 0", "only days"),
    ],
    ids=lambda text: text[:30],
)
def test_what_has_no_answer_is_refused_with_its_line(condition, said):
    with pytest.raises(InputError, match=f"line 2: .*{said}"):
        broken(condition, x=[1, 2], d=["2026-01-05", "2026-01-06"])


def test_a_breach_does_not_quote_an_ignored_column(tmp_path):
    table = pl.DataFrame({"token": ["hunter2", "x"] * 20, "n": [1.5, 2.5] * 20})
    (tmp_path / "rules.toml").write_text('[rules]\nshort = "length(token) < 3"')
    found = bc.scan(table, rules=tmp_path / "rules.toml", ignore=["token"]).cells.filter(
        kind="rule"
    )
    assert set(found["reason"]) == {'token breaks the rule "short": length(token) < 3'}
