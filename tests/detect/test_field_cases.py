"""Problems that people have reported with other detectors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import backcheck as bc


def oddest(detector, count=1):
    return set(np.argsort(-detector.scores_)[:count].tolist())


def test_a_level_that_occurs_once_ranks_first_whatever_the_levels_are_called(random):
    table = pl.DataFrame(
        {
            "colour": random.choice(["red", "green", "blue"], 1000),
            "size": random.choice(list("SML"), 1000),
        }
    )
    table[417, "colour"] = "teal"
    renamed = table.with_columns(pl.col("colour").replace({"red": "zinc", "teal": "amber"}))
    detector = bc.Detector().fit(table)
    assert oddest(detector) == {417}
    np.testing.assert_array_equal(detector.scores_, bc.Detector().fit(renamed).scores_)


@pytest.mark.parametrize("novelty", [False, True])
def test_a_blank_is_odd_only_where_blanks_are_unusual(random, novelty):
    a = np.where(random.random(2000) < 0.1, np.nan, random.normal(size=2000))
    table = pl.DataFrame(
        {"a": a, "b": random.normal(size=2000), "c": random.choice(["x", "y"], 2000)}
    )
    new = pl.DataFrame({"a": [None, 0.0, 0.0], "b": [0.0, None, 0.0], "c": ["x", "x", "z"]})
    detector = bc.Detector(novelty=novelty).fit(table)
    assert detector.predict(new).tolist() == [1, -1, -1]
    assert detector.explain(new).select("column", "kind").rows()[1:] == [
        ("b", "blank"),
        ("c", "new"),
    ]


def test_the_default_cut_follows_the_number_of_errors(random):
    table = random.normal(size=(5000, 5))
    assert (bc.Detector().fit_predict(table) == -1).sum() <= 5
    table[np.arange(50), random.integers(5, size=50)] = random.choice([-1, 1], 50) * random.uniform(
        10, 30, 50
    )
    flagged = bc.Detector().fit_predict(table) == -1
    assert flagged[:50].all()
    assert flagged[50:].sum() <= 5


@pytest.mark.parametrize("novelty", [False, True])
def test_a_score_does_not_depend_on_the_batch(generate, random, novelty):
    detector = bc.Detector(novelty=novelty).fit(generate(random, 600))
    new = generate(random, 12_000)
    whole = detector.score_samples(new)
    alone = [detector.score_samples(row)[0] for row in new.head(40).iter_rows(named=True)]
    np.testing.assert_array_equal(alone, whole[:40])
    np.testing.assert_array_equal(detector.score_samples(new[[7] * 300]), whole[7])


def test_equal_rows_get_equal_verdicts_and_the_tie_is_reported():
    table = np.array([[1.0]] * 9980 + [[50.0]] * 20)
    with pytest.warns(bc.BackcheckWarning, match="20 rows tie at the cut"):
        detector = bc.Detector(contamination=0.001).fit(table)
    assert len(set(detector.predict(table[-20:]))) == 1
    assert oddest(detector, 20) == set(range(9980, 10_000))


def test_a_new_account_among_thousands_is_no_alarm(random):
    table = pl.DataFrame(
        {
            "id": [f"row-{row}" for row in range(50_000)],
            "account": np.char.add("acct", random.integers(12_000, size=50_000).astype(str)),
            "amount": random.normal(50, 5, 50_000),
        }
    )
    kind, note = bc.scan(table).columns.filter(column="id").select("kind", "note").row(0)
    assert kind == "identifier"
    assert note == "set aside: hardly any value repeats"
    new = [
        {"id": "row-50000", "account": "acct99999", "amount": amount} for amount in (50.0, 500.0)
    ]
    assert bc.Detector().fit(table).predict(new).tolist() == [1, -1]


def test_two_common_values_that_never_go_together(random):
    country = random.choice(["FR", "UK", "US"], 600)
    table = pl.DataFrame({"country": country, "shop": random.choice(list("abc"), 600)})
    table = table.with_columns(
        currency=pl.col("country").replace({"FR": "EUR", "UK": "GBP", "US": "USD"})
    )
    row = int(np.flatnonzero(country == "FR")[3])
    table[row, "currency"] = "USD"
    detector = bc.Detector().fit(table)
    assert oddest(detector) == {row}
    reason = detector.explain(table[row])["reason"].item()
    assert "currency is USD" in reason
    assert "country is FR" in reason


def test_twenty_bad_pairs_in_a_large_table_come_first(random):
    codes = random.integers(6, size=(100_000, 23))
    codes[:, 1] = codes[:, 0]
    bad = random.choice(100_000, 20, replace=False)
    codes[bad, 1] = (codes[bad, 0] + random.integers(1, 6, 20)) % 6
    table = pl.DataFrame(codes).select(pl.all().cast(pl.String).cast(pl.Categorical))
    assert oddest(bc.Detector().fit(table), 20) == set(bad.tolist())


def test_an_amount_is_judged_within_its_category(expenses):
    row = expenses["category"].index_of("coffee")
    expenses[row, "amount"] = 900.0
    detector = bc.Detector().fit(expenses)
    assert np.flatnonzero(detector.predict(expenses) == -1).tolist() == [row]
    why = detector.explain(expenses[row]).row(0, named=True)
    assert why["reason"].startswith("amount is 900; where category is coffee, 98% of ")
    assert 2 < why["low"] < why["high"] < 7
    expenses[row, "amount"] = float(why["expected"])
    assert detector.predict(expenses[row]).tolist() == [1]


def test_slips_outrank_a_long_honest_tail(random):
    quantity, price = 1 + random.poisson(2, 4000), np.round(random.lognormal(3, 1.2, 4000), 2)
    sign = np.where(random.random(4000) < 0.04, -1, 1)
    amount = sign * quantity * price
    slips = np.flatnonzero((amount > 10) & (amount < 40))[:5]
    amount[slips] *= 10
    table = pl.DataFrame({"quantity": sign * quantity, "price": price, "amount": amount})
    assert set(slips.tolist()) <= oddest(bc.Detector().fit(table), 20)
    assert not set(slips.tolist()) & set(np.argsort(-amount)[:20].tolist())


def test_a_broken_exact_sum_is_flagged_though_each_cell_is_ordinary(random):
    fare, tip = np.round(random.uniform(5, 50, (2, 2000)), 2)
    total = fare + tip
    total[0] += 8 if total[0] < 55 else -8
    table = pl.DataFrame({"fare": fare, "tip": tip, "total": total})
    assert np.flatnonzero(bc.Detector().fit_predict(table) == -1).tolist() == [0]


@pytest.mark.parametrize("novelty", [False, True])
def test_further_out_is_odder(random, novelty):
    detector = bc.Detector(novelty=novelty).fit(random.random((500, 2)))
    scores = detector.score_samples([[value, 0.5] for value in (0.5, 1.2, 10, 1e6, 1e12)])
    assert np.all(np.diff(scores) < 0)


@pytest.mark.parametrize("novelty", [False, True])
def test_a_new_level_is_odder_than_any_known_one(novelty):
    detector = bc.Detector(novelty=novelty).fit(pl.DataFrame({"grade": list("abcde") * 100}))
    new = pl.DataFrame({"grade": ["f", "g", "h"]})
    known = detector.score_samples(pl.DataFrame({"grade": list("abcde")}))
    assert detector.score_samples(new).max() < known.min()
    assert detector.explain(new)["reason"].to_list() == [
        f"grade is {level}, a new level; none of 500 rows has it" for level in "fgh"
    ]


def test_reasons_need_no_training_file(expenses, tmp_path):
    detector, new = bc.Detector().fit(expenses), {"category": "rent", "amount": 3.0, "paid": "card"}
    bc.save(detector, tmp_path / "model.bck")
    assert bc.load(tmp_path / "model.bck").explain(new).equals(detector.explain(new))


def test_a_second_cut_needs_no_refit(expenses):
    narrow = bc.Detector(contamination=0.01).fit(expenses)
    wide = narrow.with_budget(contamination=0.05)
    assert wide.fitted_.scorer is narrow.fitted_.scorer
    few, many = (set(np.flatnonzero(each.predict(expenses) == -1)) for each in (narrow, wide))
    assert (len(few), len(many)) == (12, 60)
    assert few < many


def test_columns_are_matched_by_name(expenses):
    table = expenses.to_pandas().set_axis(pd.Index([7, 7, 3] * 400))
    detector = bc.Detector().fit(table)
    shuffled = table[["paid", "amount", "category"]]
    np.testing.assert_array_equal(
        -detector.score_samples(shuffled.assign(extra=1)), detector.scores_
    )
    np.testing.assert_array_equal(bc.Detector().fit(shuffled).scores_, detector.scores_)
    assert detector.explain(table.head(6)).index.tolist() == [7, 7, 3] * 2
    with pytest.raises(bc.InputError, match="amount"):
        detector.score_samples(table.drop(columns="amount"))
