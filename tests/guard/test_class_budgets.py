"""Budgets by class, a matrix of costs, weights and candidates."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import binomtest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import backcheck as bc

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")

NAMES = np.array(["fine", "late", "fraud"])


@pytest.fixture(scope="module")
def payments(blobs):
    def make(rows, seed=0):
        X, y = blobs(rows, [(-1.5, 0), (1.5, 0), (0, 2.7)], seed, shares=[0.5, 0.45, 0.05])
        return X, NAMES[y]

    return make


@pytest.fixture(scope="module")
def guard(payments):
    model = FrozenEstimator(LogisticRegression().fit(*payments(2000, seed=9)))
    return bc.BackgroundCheck(model).fit(*payments(8000))


def fraud_figures(guard, X, y):
    """The error among rows accepted as fraud, the share of fraud missed, and the coverage."""
    decided = guard._judge(X)
    accepted, as_fraud = decided["status"] == "accepted", decided["label"] == "fraud"
    error = np.sum(accepted & as_fraud & (y != "fraud")) / max(np.sum(accepted & as_fraud), 1)
    return error, np.mean((accepted & ~as_fraud)[y == "fraud"]), accepted.mean()


def test_class_budgets_hold_together_on_average_and_waste_little(guard, payments):
    new, budgets = (
        payments(8000, seed=99),
        {"max_error": {"fraud": 0.1}, "max_missed": {"fraud": 0.1}},
    )
    fits = (
        bc.BackgroundCheck(guard.classifier, **budgets).fit(*payments(3000, s)) for s in range(10)
    )
    error, missed, coverage = np.mean([fraud_figures(one, *new) for one in fits], axis=0)
    assert 0 < error < 0.1
    assert missed == pytest.approx(0.1, abs=0.025)
    assert coverage > 0.85
    assert fraud_figures(guard.with_budget(min_probability=0), *new)[1] > 0.25


def test_with_two_classes_max_missed_is_the_conformal_quantile(blobs):
    X, y = blobs(2000, shares=[0.9, 0.1])
    model, new = (
        LogisticRegression().fit(*blobs(500, seed=2, shares=[0.9, 0.1])),
        blobs(3000, seed=1)[0],
    )
    guard = bc.BackgroundCheck(FrozenEstimator(model), max_missed={1: 0.1}, unfamiliar_rate=0).fit(
        X, y
    )
    own = np.sort(model.predict_proba(X[y == 1])[:, 1])
    cut, rare = own[int(0.1 * (len(own) + 1)) - 1], model.predict_proba(new)[:, 1]
    assert np.array_equal(guard._judge(new)["status"] == "accepted", (rare < cut) | (rare > 0.5))


def test_every_kind_of_budget_holds_at_once_on_the_held_out_rows(guard):
    both = guard.with_budget(
        max_error={None: 0.03, "fraud": 0.15}, max_missed={None: 0.04, "fraud": 0.1}
    )
    report = {(name, label): value for name, value, *_, label in both.report_.rows()}
    assert report["error", None] <= 0.03
    assert report["class_error", "fraud"] <= 0.15
    assert 0.04 < report["class_missed", "fraud"] <= 0.1
    assert max(report["class_missed", "fine"], report["class_missed", "late"]) <= 0.04


def test_the_report_counts_each_class_as_the_decisions_do(guard, payments):
    strict, (X, y) = guard.with_budget(max_missed={"fraud": 0.1}, unfamiliar_rate=0), payments(8000)
    report = strict.report_.filter(pl.col("class") == "fraud")
    assert report["value"][1:].to_list() == pytest.approx(fraud_figures(strict, X, y)[:2])
    _, value, low, high, rows, _ = report.row(2)
    assert (low, high) == pytest.approx(
        binomtest(round(value * rows), rows).proportion_ci(method="wilson")
    )


def test_a_class_that_cannot_be_ruled_out_is_named_and_is_a_candidate(guard, payments):
    decided = guard.with_budget(max_missed={"fraud": 0.05}, candidate_coverage=0.5).decide(
        payments(300, 1)[0]
    )
    held = decided.filter(pl.col("reason").str.contains("too likely"))
    assert len(held) > 10
    assert held["reason"].str.contains(r"but fraud \(").all()
    assert held["candidates"].list.contains("fraud").all()


def test_a_budget_over_all_classes_warns_of_the_rare_one_that_it_hides(blobs):
    X, y = blobs(3000, [(0, 0), (3, 0)], shares=[0.95, 0.05])
    with pytest.warns(bc.BackcheckWarning, match=r"of 'toxic' are still.*max_missed=\{'toxic'"):
        guard = bc.BackgroundCheck(max_error=0.05).fit(X, np.array(["safe", "toxic"])[y])
    with warnings.catch_warnings(action="error"):
        guard.with_budget(max_missed={"toxic": 0.5})


@pytest.mark.parametrize("name", ["max_error", "max_missed"])
def test_a_class_with_too_few_rows_is_named(guard, payments, name):
    with pytest.warns(bc.BackcheckWarning, match=f"Too few rows.*{name}=0.02 for 'fraud'"):
        bc.BackgroundCheck(guard.classifier, **{name: {"fraud": 0.02}}).fit(*payments(400))


def test_a_classifier_that_is_certain_and_wrong_cannot_meet_max_missed(payments):
    with pytest.warns(bc.BackcheckWarning, match="max_missed=0.05 for 'fraud' cannot be met"):
        bc.BackgroundCheck(KNeighborsClassifier(1), max_missed={"fraud": 0.05}).fit(*payments(900))


MATRIX = np.array([[0, 30, 2, 1.5], [200, 0, 100, 3], [1, 4, -1, 1]])  # fine, fraud, late


def test_a_matrix_of_costs_takes_the_cheapest_action(guard, payments):
    X, costly = payments(2000, seed=1)[0], guard.with_budget(costs=MATRIX, unfamiliar_rate=0)
    expected, decided = guard.predict_proba(X) @ MATRIX, costly._judge(X)
    assert np.array_equal(costly.predict(X), guard.classes_[expected[:, :3].argmin(axis=1)])
    assert np.array_equal(decided["status"] == "ambiguous", expected.argmin(axis=1) == 3)
    assert (decided["label"] != guard.predict(X)).any()
    assert costly.decide(X).filter(status="ambiguous")["reason"].str.contains("cost less").all()
    assert costly.report_.row(4) == guard.report_.row(4)  # the error with no guard


def test_the_forms_of_a_matrix_agree(guard, payments, tmp_path):
    X, classes = payments(200, seed=1)[0], guard.classes_
    frame = pd.DataFrame(MATRIX[:, :3], classes, classes).iloc[::-1, ::-1]
    rejection = dict(zip(classes, MATRIX[:, 3], strict=True))
    for error in (MATRIX[:, :3].tolist(), frame, frame.to_dict("index")):
        given = guard.with_budget(costs={"error": error, "rejection": rejection})
        assert_frame_equal(given.decide(X), guard.with_budget(costs=MATRIX).decide(X))
    bc.save(
        guard.with_budget(costs={"error": frame, "rejection": pd.Series(rejection)[::-1]}),
        tmp_path / "a",
    )
    loaded = bc.load(tmp_path / "a", classifier=guard.classifier_).with_budget(unfamiliar_rate=0.01)
    assert_frame_equal(loaded.decide(X), given.decide(X))
    flat, full = ({"error": error, "rejection": 1} for error in (8, 8 - 8 * np.eye(3)))
    assert_frame_equal(*(guard.with_budget(costs=c).decide(X).drop("reason") for c in (flat, full)))


@pytest.mark.parametrize(
    ("budget", "message"),
    [
        ({"max_missed": {"frod": 0.1}}, "'frod' is not one of the classes"),
        ({"max_error": {"fraud": 2}}, "share from 0 to 1"),
        ({"costs": {"error": {"fraud": {"fine": 9}}, "rejection": 1}}, "lack"),
        ({"costs": np.ones((3, 3))}, r"need \(3, 4\)"),
        ({"costs": np.eye(3, 4)}, "must cost the least"),
        ({"candidate_coverage": None}, "share from 0 to 1"),
    ],
)
def test_bad_class_budgets_are_named(guard, budget, message):
    with pytest.raises(bc.InputError, match=message):
        guard.with_budget(**budget)


def test_class_budgets_can_be_changed_after_a_model_file(guard, payments, tmp_path):
    X, first = payments(300, seed=1)[0], guard.with_budget(max_missed={"fraud": 0.1}, costs=MATRIX)
    bc.save(first, tmp_path / "guard.bck")
    loaded = bc.load(tmp_path / "guard.bck", classifier=guard.classifier_)
    assert_frame_equal(loaded.decide(X), first.decide(X))
    later = {"max_error": {"late": 0.02}}
    assert_frame_equal(loaded.with_budget(**later).decide(X), first.with_budget(**later).decide(X))


def test_weights_restore_the_budget_after_thinning_a_class(guard, payments):
    (X, y), new = payments(30_000), payments(8000, seed=1)
    kept = (y == "fraud") | (np.arange(len(y)) % 10 == 0)
    X, y, errors = X[kept], y[kept], []
    for weights in (None, np.where(y == "fraud", 0.01, 0.1)):
        fitted = bc.BackgroundCheck(LogisticRegression(), max_error={"fraud": 0.2})
        errors.append(fraud_figures(fitted.fit(X, y, sample_weight=weights), *new)[0])
    assert errors[1] < 0.22 < 0.5 < errors[0]


def test_weights_reach_the_last_step_of_a_pipeline(payments):
    (X, y), weights = payments(300), np.arange(300) % 4 + 1
    model = make_pipeline(StandardScaler(), LogisticRegression())
    guard = bc.BackgroundCheck(model).fit(X, y, sample_weight=weights)
    model.fit(X, y, logisticregression__sample_weight=weights)
    assert guard.predict_proba(X) == pytest.approx(model.predict_proba(X))
    with pytest.warns(bc.BackcheckWarning, match="takes no sample_weight"):
        bc.BackgroundCheck(KNeighborsClassifier()).fit(X, y, sample_weight=weights)


@pytest.mark.parametrize("coverage", [0.93, 0.99])
def test_candidates_hold_their_coverage_and_start_with_the_label(guard, payments, coverage):
    X, y = payments(8000, seed=1)
    decided = guard.with_budget(candidate_coverage=coverage).decide(X)
    assert decided["candidates"].list.contains(pl.Series(y)).mean() == pytest.approx(
        coverage, abs=0.008
    )
    assert decided["candidates"].list.first().equals(decided["label"])
    plain = guard.predict_proba(X) >= np.quantile(
        guard.predict_proba(X)[np.arange(8000), np.searchsorted(guard.classes_, y)], 1 - coverage
    )
    assert decided["candidates"].list.len().mean() == pytest.approx(
        plain.sum(axis=1).mean(), rel=0.04
    )


def test_with_too_few_rows_every_class_is_a_candidate_and_with_no_labels_none(guard, payments):
    X, y = payments(60)
    few, blind = (bc.BackgroundCheck(guard.classifier).fit(X, labels) for labels in (y, None))
    assert set(few.decide(X)["candidates"].list.len()) == {3}
    assert blind.decide(X)["candidates"].is_null().all()
