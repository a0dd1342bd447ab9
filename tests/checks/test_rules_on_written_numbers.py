"""A workbook and JSON hold decimals, though their readers give floats."""

import json
import random
from decimal import Decimal

import openpyxl
import polars as pl
import pytest
import tomli_w

import backcheck as bc

NAMES = ["gross", "net", "tax"]
SUM = "gross = net + tax"


def broken(path, condition):
    (rules := path.parent / "rules.toml").write_text(tomli_w.dumps({"rules": {"it": condition}}))
    return sorted(bc.scan(path, rules=rules).cells.filter(kind="rule")["row"])


def saved(path, rows):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [NAMES, *rows]:
            book.active.append(row)
        book.save(path)
        return path
    records = [
        "{" + ", ".join(f"{json.dumps(k)}: {n}" for k, n in zip(NAMES, row, strict=True)) + "}"
        for row in rows
    ]
    path.write_text("\n".join(records) if path.suffix == ".jsonl" else f"[{','.join(records)}]")
    return path


def ledger(most):
    chance = random.Random(0)
    parts = [[Decimal(chance.randrange(most)) / 100 for _ in "ab"] for _ in range(100)]
    rows = [[net + tax, net, tax] for net, tax in parts]
    rows[7][0] += Decimal("0.01")
    return rows


@pytest.mark.parametrize(
    ("suffix", "most"),
    [("xlsx", 10**6), *((s, 10**n) for s in ("json", "jsonl") for n in (6, 17, 24))],
)
def test_breaches_are_those_of_the_decimals(suffix, most, tmp_path):
    path = saved(tmp_path / f"t.{suffix}", rows := ledger(most))
    assert broken(path, SUM) == [7]
    dimes = [at for at, (_, net, _) in enumerate(rows) if net % Decimal("0.1")]
    assert broken(path, "net % 0.1 = 0") == dimes


@pytest.mark.parametrize("gap", [None, "n/a"])
def test_a_sheet_s_own_sum_is_what_it_shows(gap, tmp_path):
    rows = [[float(gross - tax) + float(tax), net, tax] for gross, net, tax in ledger(10**4)]
    rows[3][0] = gap
    assert broken(saved(tmp_path / "t.xlsx", rows), SUM) == [7]


def test_true_floats_stay_floats_even_beside_json(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    floats = pl.DataFrame([(0.3, 0.1, 0.2), *[(1.5, 1.25, 0.25)] * 30], NAMES, orient="row")
    floats.write_parquet(folder / "a.parquet")
    saved(folder / "b.jsonl", [[1.5, 1.25, 0.25]])
    assert broken(folder, SUM) == [0]
