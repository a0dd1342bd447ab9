import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier

import backcheck as bc


def status(guard, rows):
    return guard._judge(rows)["status"]


def reached(guard, measure):
    return guard.report_.filter(measure=measure).row(0, named=True)


@pytest.mark.parametrize("rate", [0, 0.02, 0.1])
def test_the_unfamiliar_rate_holds_on_new_rows(overlapping, rate):
    guard, rows, _ = overlapping
    found = np.mean(status(guard.with_budget(unfamiliar_rate=rate), rows) == "unfamiliar")
    assert 0.6 * rate <= found <= 1.2 * rate


@pytest.mark.parametrize("rate", [0, 0.2])
def test_the_error_budget_is_met_and_not_wasted(overlapping, rate):
    guard, rows, labels = overlapping
    guard = guard.with_budget(max_error=0.05, unfamiliar_rate=rate)
    assert 0.04 < reached(guard, "error")["value"] <= 0.05
    assert bc.metrics.accepted_error(labels, guard._judge(rows)) == pytest.approx(0.045, abs=0.012)


@pytest.mark.parametrize(
    ("budget", "thresholds"),
    [
        ({}, [2 / 3, 2 / 3]),
        ({"min_probability": 0.8}, [0.8, 0.8]),
        ({"min_probability": {1: 0.9}}, [0, 0.9]),
        ({"costs": {"error": 20, "rejection": 5}}, [0.75, 0.75]),
        ({"costs": {"error": 20, "rejection": 5}, "min_probability": {0: 0.9}}, [0.9, 0.75]),
    ],
)
def test_with_no_unfamiliar_rate_budgets_are_plain_thresholds(overlapping, budget, thresholds):
    guard, rows, _ = overlapping
    decided = guard.with_budget(unfamiliar_rate=0, **budget)._judge(rows)
    low = decided["probability"] < np.array(thresholds)[decided["label"]]
    assert decided["status"].tolist() == np.where(low, "ambiguous", "accepted").tolist()


def test_budgets_are_an_affine_bias(overlapping):
    guard, rows, _ = overlapping
    guard = guard.with_budget(unfamiliar_rate=0.05, max_error=0.08)
    twin = guard.with_budget(bias=guard.bias_)
    assert twin.max_error is None
    assert twin.decide(rows[:300]).equals(guard.decide(rows[:300]))


def test_a_new_budget_equals_a_refit_and_changes_only_the_verdict(overlapping, blobs):
    guard, rows, _ = overlapping
    before = guard.decide(rows[:300])
    after = guard.with_budget(max_error=0.02).decide(rows[:300])
    refit = bc.BackgroundCheck(LogisticRegression(), max_error=0.02).fit(*blobs(3000))
    assert after.equals(refit.decide(rows[:300]))
    changed = {name for name in before.columns if not before[name].equals(after[name])}
    assert changed == {"status", "confidence", "reason"}
    assert guard.decide(rows[:300]).equals(before)


def test_the_report_has_wilsons_intervals(overlapping):
    line = reached(overlapping[0], "error")
    for end in (line["low"], line["high"]):  # at each, the share is 1.96 standard errors off
        error = np.sqrt(end * (1 - end) / line["rows"])
        assert abs(line["value"] - end) / error == pytest.approx(1.96, abs=1e-3)


def test_a_rate_for_each_class_spares_a_rare_one(blobs):
    made = {"centres": [(0, 0, 0), (9, 0, 0)], "shares": [0.92, 0.08]}
    train, (rows, labels) = blobs(3000, **made), blobs(8000, seed=1, **made)
    rates = {}
    for per_class in (False, True):
        guard = bc.BackgroundCheck(LogisticRegression(), unfamiliar_rate=0.05, per_class=per_class)
        rates[per_class] = np.mean(status(guard.fit(*train), rows[labels == 1]) == "unfamiliar")
    assert rates[True] < 0.075
    assert rates[False] > 0.15


def test_the_rate_holds_on_a_table_full_of_ties():
    rng = np.random.default_rng(0)
    rows = rng.choice(list("abcd"), (4000, 3), p=[0.7, 0.2, 0.07, 0.03])
    guard = bc.BackgroundCheck(unfamiliar_rate=0.05).fit(rows[:1000], rows[:1000, 0] == "a")
    assert np.mean(status(guard, rows[1000:]) == "unfamiliar") <= 0.05
    assert status(guard, [["a", "a", "z"]]) == "unfamiliar"


def test_groups_keep_a_customers_rows_from_vouching_for_each_other(blobs):
    rows, labels = blobs(200)
    customer = np.repeat(np.arange(200), 4)
    guard = bc.BackgroundCheck(KNeighborsClassifier(1), unfamiliar_rate=0.05)
    errors, rates = [], []
    for groups in (None, customer):
        guard.fit(rows[customer], labels[customer], groups=groups)
        errors.append(reached(guard, "unguarded_error")["value"])
        rates.append(np.mean(status(guard, blobs(1000, seed=1)[0]) == "unfamiliar"))
    assert errors[0] < 0.05 < 0.15 < errors[1]
    assert rates[1] < 0.08 < 0.5 < rates[0]


def test_twin_rows_with_opposite_labels_cannot_break_the_budget(blobs):
    rows, labels = blobs(300, [(0, 0), (9, 0)])
    twins = rows[labels == 1] + 1e-6
    rows, labels = np.vstack([rows, twins]), np.append(labels, np.full(len(twins), 2))
    guard = bc.BackgroundCheck(max_error=0.05).fit(rows[::2], labels[::2])
    decided = guard._judge(rows[1::2])
    assert bc.metrics.coverage(decided) > 0.25
    assert bc.metrics.accepted_error(labels[1::2], decided) < 0.12


def test_a_splitter_says_which_rows_are_held_out(blobs):
    guard = bc.BackgroundCheck(LogisticRegression(), cv=TimeSeriesSplit(3)).fit(*blobs(400))
    assert reached(guard, "coverage")["rows"] == 300


def test_a_model_that_has_seen_the_rows_is_called_too_good(blobs):
    seen = blobs(500)
    frozen = FrozenEstimator(RandomForestClassifier(30, random_state=0).fit(*seen))
    with pytest.warns(bc.BackcheckWarning, match="too good.*reference="):
        bc.BackgroundCheck(frozen, max_error=0.1).fit(*seen)


@pytest.mark.parametrize("labelled", [True, False])
def test_training_rows_can_be_the_reference(blobs, no_warnings, labelled):
    seen, (rows, labels) = blobs(500), blobs(3000, seed=2)
    frozen = FrozenEstimator(RandomForestClassifier(30, random_state=0).fit(*seen))
    guard = bc.BackgroundCheck(frozen, max_error=0.1)
    guard.fit(*blobs(1500, seed=1), reference=seen if labelled else seen[0])
    assert reached(guard, "coverage")["rows"] == 1500
    assert bc.metrics.accepted_error(labels, guard._judge(rows)) == pytest.approx(0.09, abs=0.025)


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (60, {}, "Too few rows to hold an unfamiliar rate of 0.01: it takes 99"),
        (150, {"per_class": True}, r"there are \d+ of 0, \d+ of 1"),
        (60, {"max_error": 0.1, "unfamiliar_rate": 0.05}, "Too few rows to be sure of max_error"),
        (150, {"classifier": DummyClassifier(), "max_error": 0.03}, "lets only 0 of 150"),
        (150, {"classifier": KNeighborsClassifier(1), "max_error": 0.03}, "cannot be met"),
    ],
)
def test_budgets_that_the_rows_cannot_support_warn(blobs, rows, settings, message):
    with pytest.warns(bc.BackcheckWarning, match=message):
        bc.BackgroundCheck(**{"classifier": LogisticRegression(), **settings}).fit(*blobs(rows))


@pytest.mark.parametrize(
    ("budget", "message"),
    [
        ({"bias": bc.bias.Constant(), "max_error": 0.1}, "exclude each other"),
        ({"unfamiliar_rate": 5}, "share from 0 to 0.5"),
        ({"max_error": "5%"}, "share from 0 to 1"),
        ({"min_probability": {"cat": 0.5}}, "'cat' is not one of the classes"),
        ({"costs": (5, 1)}, "costs must be like"),
        ({"costs": {"error": 0, "rejection": 1}}, "above 0"),
        ({"cv": 3}, "cv is not a budget"),
    ],
)
def test_bad_budgets_are_named(overlapping, budget, message):
    with pytest.raises(bc.InputError, match=message):
        overlapping[0].with_budget(**budget)
