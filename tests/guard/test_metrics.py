import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import backcheck as bc

TRUTH = list("aaaaabbbbb")
TEN = {
    "label": list("aaabbbbbaa"),
    "status": ["accepted"] * 4 + ["ambiguous"] + ["accepted"] * 3 + ["ambiguous", "unfamiliar"],
}


def test_rejections_are_counted_and_left_out_of_the_error():
    matrix = bc.metrics.confusion_matrix(TRUTH, TEN)
    assert matrix.columns == ["true", "a", "b", "ambiguous", "unfamiliar"]
    assert matrix.rows() == [("a", 3, 1, 1, 0), ("b", 0, 3, 1, 1)]
    assert bc.metrics.coverage(TEN) == 0.7
    assert bc.metrics.accepted_error(TRUTH, TEN) == 1 / 7


@pytest.fixture
def tied():
    rng = np.random.default_rng(0)
    truth, label = rng.integers(3, size=200), rng.integers(2, size=200)
    return truth, {"label": label, "risk": rng.integers(6, size=200) + (truth != label)}


def test_augrc_follows_from_accuracy_and_the_auroc_of_failures(tied):
    truth, decisions = tied
    right = truth == decisions["label"]
    auroc, accuracy = roc_auc_score(~right, decisions["risk"]), right.mean()
    expected = (1 - auroc) * accuracy * (1 - accuracy) + (1 - accuracy) ** 2 / 2
    assert bc.metrics.augrc(truth, decisions) == pytest.approx(expected)


def test_oscr_counts_pairs_of_a_known_and_an_unknown_row(tied):
    truth, decisions = tied
    risk, known = decisions["risk"], truth < 2
    order = (1 + np.sign(risk[~known] - risk[known, None])) / 2
    expected = (order * (truth == decisions["label"])[known, None]).mean()
    assert bc.metrics.oscr(truth, decisions, [0, 1]) == pytest.approx(expected)


def test_the_curve_accepts_tied_rows_together(tied):
    truth, decisions = tied
    curve = bc.metrics.error_coverage_curve(truth, decisions)
    assert len(curve) == 7
    for risk, coverage, error in curve.rows():
        accepted = decisions["risk"] <= risk
        assert (coverage, error) == (
            accepted.mean(),
            (truth != decisions["label"])[accepted].mean(),
        )


@pytest.mark.parametrize(("name", "best"), [("coverage", 0.6), ("neg_accepted_error", 0.9)])
def test_scorers_steer_a_search(blobs, name, best):
    pipeline = make_pipeline(StandardScaler(), bc.BackgroundCheck(LogisticRegression(), cv=2))
    grid = {"backgroundcheck__min_probability": [0.6, 0.9]}
    search = GridSearchCV(pipeline, grid, scoring=bc.metrics.scorer(name), cv=2, refit=False)
    assert search.fit(*blobs(400)).best_params_ == {"backgroundcheck__min_probability": best}


def test_scorers_agree_with_the_metrics(overlapping, blobs):
    guard, (rows, y) = overlapping[0], blobs(200, [(0, 0), (2, 0), (1, 5)])
    decided = guard.decide(rows)
    assert bc.metrics.scorer("oscr")(guard, rows, y) == bc.metrics.oscr(y, decided, [0, 1])
    assert bc.metrics.scorer("neg_augrc")(guard, rows, y) == -bc.metrics.augrc(y, decided)


@pytest.mark.parametrize(
    ("truth", "decisions", "message"),
    [(TRUTH[:3], TEN, "10 decisions"), ([0] * 10, TEN, "labels like"), (TRUTH, TRUTH, "decide")],
)
def test_arguments_that_do_not_match_are_named(truth, decisions, message):
    with pytest.raises(bc.InputError, match=message):
        bc.metrics.accepted_error(truth, decisions)


def test_a_scorer_reaches_the_guard_inside_a_nested_search(blobs):
    rows, y = blobs(300)
    scorer, guard = bc.metrics.scorer("coverage"), bc.BackgroundCheck(LogisticRegression(), cv=2)
    search = GridSearchCV(guard, {"min_probability": [0.6, 0.9]}, scoring=scorer, cv=2)
    outer = make_pipeline(StandardScaler(), search).fit(rows, y)
    decided = search.best_estimator_.decide(outer[0].transform(rows))
    assert scorer(outer, rows, y) == bc.metrics.coverage(decided)
    with pytest.raises(bc.InputError, match="needs a fitted guard, not a LogisticRegression"):
        scorer(LogisticRegression(), rows, y)
