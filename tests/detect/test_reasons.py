"""Every reason is parsed as a reader would read it, and recomputed from the table with pandas."""

import re

import numpy as np
import pandas as pd
import pytest

import backcheck as bc
from backcheck.detect.reasons import explainer

COUNT = r"(none|[\d,]+) of ([\d,]+) rows?"
SHARE = r"(all|\d+%) of ([\d,]+) rows"


@pytest.fixture(scope="module")
def table(write_orders, tmp_path_factory):
    path = tmp_path_factory.mktemp("reasons") / "orders.csv"
    write_orders(path, rows=2500)
    table = pd.read_csv(path, parse_dates=["placed"], dtype={"quantity": str}).drop(
        columns="order_id"
    )
    random = np.random.default_rng(0)
    table["hours"] = np.round(random.lognormal(1, 0.8, len(table)), 3)
    table["speed"] = np.round(random.lognormal(3, 0.8, len(table)), 3)
    table["miles"] = (
        0.621 * table["hours"] * table["speed"] * random.lognormal(0, 0.004, len(table))
    )
    table["coupon"] = np.where(
        table["channel"] == "shop", np.nan, random.integers(1, 40, len(table))
    )
    table.loc[5, "miles"] *= 1.5
    table.loc[6, "product"] = "kettle"
    table.loc[table.index[table["channel"] == "web"][9], "coupon"] = np.nan
    table.loc[table.index[table["channel"] == "shop"][9], "coupon"] = 20
    table.loc[table.index[table["product"] == "espresso machine"][9], "weight_kg"] = 1.0
    return table


@pytest.fixture(scope="module")
def reasons(table):
    rows = pd.concat([table, table.head(1).assign(country="Narnia")], ignore_index=True)
    detector = bc.Detector().fit(table)
    oddest = np.argsort(detector.score_samples(rows))[:500]
    return detector.explain(rows.iloc[oddest]).assign(row=oddest, score=-np.arange(500))


def column(table, name):
    if name.startswith("hour of "):
        return table[name[8:]].dt.hour
    if name.startswith("weekday of "):
        return table[name[11:]].dt.day_name()
    if name == "quantity":
        return pd.to_numeric(table[name], errors="coerce")
    return table[name].replace({"germany": "Germany"})


def meeting(table, filters):
    kept = pd.Series(True, index=table.index)
    for clause in filters.split(" and ") if filters else []:
        name, test = clause.split(" is ", 1)
        for part in test.split(" but "):
            kept &= passes(column(table, name), part)
    return kept


def passes(values, test):
    comparisons = {
        "at least ": values.ge,
        "at most ": values.le,
        "above ": values.gt,
        "below ": values.lt,
    }
    for words, compare in comparisons.items():
        if test.startswith(words):
            return compare(float(test.removeprefix(words)))
    if test.startswith("not "):
        return ~passes(values, test[4:])
    if " to " in test:
        return values.between(*map(float, test.split(" to ")))
    options = re.split(", | or ", test)
    named = [option for option in options if option != "blank"]
    equal = values.isin(map(float, named) if values.dtype.kind in "if" else named)
    return equal | (values.isna() & ("blank" in options))


def number(text):
    return 0 if text == "none" else int(text.replace(",", ""))


def check_share(inside, share, rows):
    assert len(inside) == number(rows)
    assert share == ("all" if inside.all() else f"{100 * inside.sum() // len(inside)}%")


def check_range(table, sentence):
    pattern = rf"(.+) is (\S+); (?:where (.+), )?{SHARE}(?: with a value)? are (.+)"
    name, value, filters, share, rows, span = re.fullmatch(pattern, sentence).groups()
    check_share(passes(column(table, name)[meeting(table, filters)].dropna(), span), share, rows)
    assert not passes(pd.Series([float(value)]), span).item()


def check_clash(table, sentence):
    others = r"(?: and ([\d,]+) have (.+))?"
    pattern = rf"(.+?) is (.+?); (?:where (.+), )?{COUNT} ha\w+ (?:that|a blank){others}"
    name, value, filters, same, rows, usual_rows, usual = re.fullmatch(pattern, sentence).groups()
    peers = column(table, name)[meeting(table, filters)]
    assert (passes(peers, value).sum(), len(peers)) == (number(same), number(rows))
    if usual:
        assert passes(peers, usual.replace("a blank", "blank")).sum() == number(usual_rows)


def check_level(table, sentence):
    if not (match := re.fullmatch(rf"(.+) is (.+), a \w+ level; {COUNT} ha\w+ it", sentence)):
        return check_clash(table, sentence)
    name, level, same, rows = match.groups()
    assert ((column(table, name) == level).sum(), len(table)) == (number(same), number(rows))
    return None


def check_relation(table, sentence):
    pattern = rf"(\w+) is (\S+), but (.+) is (\S+); in {SHARE} the (?:two are equal|(\w+) is (.+))"
    name, value, formula, result, share, rows, measure, span = re.fullmatch(
        pattern, sentence
    ).groups()
    table = table.assign(quantity=column(table, "quantity"))
    results = table.eval(formula.replace("^", "**"))
    gaps = (
        (table[name] / results if measure == "ratio" else table[name] - results).dropna().round(8)
    )
    check_share(passes(gaps, span or "0"), share, rows)
    assert np.isclose(
        results[np.isclose(table[name], float(value))], float(result), rtol=1e-4
    ).any()


def check_whole(table, sentence):
    filters, same, rows = re.fullmatch(
        rf"odd as a whole: (.+); {COUNT} \w+ like that", sentence
    ).groups()
    assert (meeting(table, filters).sum(), len(table)) == (number(same), number(rows))


def check_variant(table, sentence):
    name, written, same, rows, level = re.match(
        rf"(.+) is (.+); {COUNT} have (.+?), ", sentence
    ).groups()
    assert written != level
    assert written.lower() == level.lower()
    assert ((table[name].str.lower() == level.lower()).sum(), len(table)) == (
        number(same),
        number(rows),
    )


def check_stray(table, sentence):
    name, good, rows = re.fullmatch(rf"(.+) is two, which .+; {COUNT} have one", sentence).groups()
    assert (column(table, name).count(), len(table)) == (number(good), number(rows))


def check_date(table, sentence):
    name, share, rows, *span = re.fullmatch(
        rf"(.+) is 1970.+; {SHARE} with a date are (.+) to (.+)", sentence
    ).groups()
    check_share(table[name].dt.normalize().between(*span), share, rows)


CHECKS = {
    "high": check_range,
    "low": check_range,
    "clash": check_clash,
    "blank": check_clash,
    "rare": check_level,
    "new": check_level,
    "relation": check_relation,
    "whole": check_whole,
    "variant": check_variant,
    "stray": check_stray,
    "date": check_date,
}


@pytest.mark.parametrize("kind", CHECKS)
def test_counts_and_ranges_are_true_of_the_table(table, reasons, kind):
    sentences = reasons.loc[reasons["kind"] == kind, "reason"]
    assert len(sentences) > 0
    for sentence in sentences:
        CHECKS[kind](table, sentence)


def test_every_kind_is_checked(reasons):
    tested_as_checks = {"outvoted", "misspelt"}
    assert set(reasons["kind"]) - tested_as_checks == set(CHECKS)


def test_a_broken_sum_and_a_broken_ratio_are_mended(table, reasons):
    broken = reasons[reasons["kind"] == "relation"].drop_duplicates("column").set_index("column")
    order = table.loc[broken.loc["total", "row"]]
    right = int(order["quantity"]) * order["unit_price"] + order["shipping"]
    assert float(broken.loc["total", "expected"]) == pytest.approx(right)
    ratio = reasons.set_index("row").loc[5]
    assert ratio["kind"] == "relation"
    factor = float(ratio["expected"]) / table.loc[5, ratio["column"]]
    assert factor == pytest.approx(1 / 1.5 if ratio["column"] == "miles" else 1.5, rel=0.02)


def test_a_reason_says_when_it_counts_a_sample(expenses, monkeypatch):
    monkeypatch.setattr(explainer, "_EVIDENCE_ROWS", 500)
    why = bc.Detector().fit(expenses).explain({"category": "rent", "amount": 3e3, "paid": "card"})
    assert "of 500 sampled rows" in why["reason"].item()


def test_a_reason_does_not_depend_on_the_batch(table, reasons):
    detector, some = bc.Detector().fit(table), reasons[reasons["row"] < len(table)].iloc[::20]
    alone = [detector.explain(table.iloc[[row]])["reason"].item() for row in some["row"]]
    assert alone == some["reason"].tolist()


def test_rows_with_one_cause_are_one_finding(expenses):
    slips = [
        {"category": "coffee", "amount": 500.0 + row / 10, "paid": "card"} for row in range(4000)
    ]
    grouped = bc.scan(slips, reference=expenses).findings
    assert grouped.select("cause", "count").rows() == [
        ("amount is high where category is coffee", 4000)
    ]
