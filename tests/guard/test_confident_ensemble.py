import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC, OneClassSVM
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import backcheck as bc
from backcheck.guard.confident_ensemble.members import Ballot, best_prefix
from backcheck.guard.confident_ensemble.svms import PairwiseSVM, SupportRegion


@pytest.fixture(scope="module")
def wine():
    rows, labels = load_wine(return_X_y=True)
    return scale(rows), labels


@parametrize_with_checks([bc.ConfidentEnsemble(n_estimators=3)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_svms_equal_scikit_learns_on_repeated_rows(wine, classes):
    rows, codes = (part[wine[1] < classes] for part in wine)
    copies = np.random.default_rng(0).integers(1, 4, len(rows))
    repeated = np.repeat(rows, copies, axis=0)
    svc = SVC(kernel="linear", decision_function_shape="ovo").fit(repeated, codes.repeat(copies))
    expected = svc.decision_function(rows).reshape(len(rows), -1) * (-1 if classes == 2 else 1)
    pairwise = PairwiseSVM.fit(rows, codes, copies)
    np.testing.assert_allclose(pairwise.decisions(rows), expected, atol=0.02)
    np.testing.assert_array_equal(pairwise.probabilities(rows).argmax(axis=1), svc.predict(rows))
    expected = OneClassSVM(nu=0.1, gamma=0.1).fit(repeated).score_samples(rows)
    oddness = SupportRegion.fit(rows, copies, 0.1).oddness(rows)
    np.testing.assert_allclose(-oddness, expected, atol=0.01)


def test_pairwise_probabilities_recover_the_true_ones():
    rng, centres = np.random.default_rng(0), np.array([[0, 0], [2, 0], [0, 2]])
    codes = rng.integers(3, size=1_200)
    rows = centres[codes] + rng.normal(size=(1_200, 2))
    densities = np.exp(-np.square(rows[:, None] - centres).sum(axis=2) / 2)
    found = PairwiseSVM.fit(rows, codes, np.ones(1_200)).probabilities(rows)
    assert np.abs(found - densities / densities.sum(axis=1, keepdims=True)).mean() < 0.025


def test_weights_and_votes_follow_the_paper(wine):
    class Remembering(OneClassSVM):
        def fit(self, X, y=None):
            self.own_scores_ = super().fit(X).score_samples(X)
            return self

    rows, labels = wine
    ensemble = bc.ConfidentEnsemble(
        LogisticRegression(), detector=Remembering(nu=0.1), n_estimators=4, prune=False
    ).fit(rows, labels)

    def confidence(detector, scores):
        own = detector.own_scores_
        q = np.minimum(expit(scores - own.min()) / expit(np.ptp(own)), 1)
        return q / (q + 0.5)

    weights = [confidence(d, d.own_scores_).mean() for d in ensemble.detectors_]
    np.testing.assert_allclose(ensemble.weights_, weights)
    assert weights == sorted(weights, reverse=True)
    assert {len(d.own_scores_) for d in ensemble.detectors_} == {round(0.75 * len(rows))}
    new, votes = np.random.default_rng(0).normal(size=(50, 13)), 0
    members = zip(ensemble.classifiers_, ensemble.detectors_, weights, strict=True)
    for classifier, detector, weight in members:
        sure = classifier.predict_proba(new).max(axis=1)
        sure *= weight * confidence(detector, detector.score_samples(new))
        votes += np.eye(3)[classifier.predict(new)] * sure[:, None]
    np.testing.assert_allclose(ensemble.predict_proba(new), votes / votes.sum(axis=1)[:, None])


def test_pruning_keeps_the_longest_of_the_best_prefixes():
    codes = np.array([0, 1, 1])
    right, wrong = Ballot(codes, np.ones(3)), Ballot(1 - codes, np.ones(3))
    kept = best_prefix([wrong, right, wrong, wrong], np.array([0.3, 0.9, 0.5, 0.2]), codes)
    assert kept.tolist() == [1, 2, 0]


def test_a_pruned_ensemble_is_a_prefix_that_fits_no_worse(wine):
    rows, labels = wine[0][:, 2:5], wine[1]
    whole = bc.ConfidentEnsemble(n_estimators=15, prune=False).fit(rows, labels)
    pruned = bc.ConfidentEnsemble(n_estimators=15).fit(rows, labels)
    assert len(pruned.weights_) < len(whole.weights_) == 15
    np.testing.assert_array_equal(pruned.weights_, whole.weights_[: len(pruned.weights_)])
    assert pruned.score(rows, labels) >= whole.score(rows, labels)


def test_the_number_of_threads_changes_nothing(wine, monkeypatch):
    answers = []
    for threads in "13":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        ensemble = bc.ConfidentEnsemble(ExtraTreeClassifier(), n_estimators=6).fit(*wine)
        answers.append(ensemble.predict_proba(-wine[0]))
    np.testing.assert_array_equal(*answers)


@pytest.fixture(scope="module")
def fruit():
    grams = np.random.default_rng(0).normal(0, 10, 61).round(1) + ([150] * 30 + [5_000] * 31)
    table = pd.DataFrame({"grams": grams, "skin": ["red"] * 30 + ["green"] * 30 + [None]})
    return table, ["apple"] * 30 + ["melon"] * 30 + ["gourd"]


def test_a_raw_table_with_a_lone_class_and_strange_cells(fruit):
    ensemble = bc.ConfidentEnsemble(n_estimators=5).fit(*fruit)
    new = pd.DataFrame({"skin": ["red", "green", "blue"], "grams": [None, 5_000, np.inf]})
    assert ensemble.predict(new)[1] == "melon"
    assert ensemble.predict_proba(new).shape == (3, 3)
    np.testing.assert_allclose(ensemble.predict_proba(new).sum(axis=1), 1)


def test_a_pipeline_gets_the_callers_frame(fruit):
    by_name = make_column_transformer((StandardScaler(), ["grams"]))
    ensemble = bc.ConfidentEnsemble(make_pipeline(by_name, LogisticRegression()), n_estimators=3)
    assert ensemble.fit(*fruit).predict(fruit[0])[:60].tolist() == fruit[1][:60]


def test_a_row_that_no_member_knows_still_gets_probabilities(wine):
    ensemble = bc.ConfidentEnsemble(detector=KernelDensity(), n_estimators=3).fit(*wine)
    assert ensemble.predict_proba(np.full((1, 13), 1e6)).sum() == pytest.approx(1)


def test_saving_and_loading(wine, tmp_path):
    path, rows = tmp_path / "ensemble.bck", wine[0]
    ours = bc.ConfidentEnsemble(n_estimators=3, bias=bc.bias.Affine(0.9, 0.1)).fit(*wine)
    bc.save(ours, path)
    np.testing.assert_array_equal(bc.load(path).predict_proba(-rows), ours.predict_proba(-rows))
    theirs = bc.ConfidentEnsemble(LogisticRegression(), n_estimators=3, bias=np.sqrt).fit(*wine)
    bc.save(theirs, path)
    loaded = bc.load(path, classifier=theirs.classifiers_, bias=np.sqrt)
    np.testing.assert_array_equal(loaded.predict_proba(-rows), theirs.predict_proba(-rows))
    with pytest.raises(bc.InputError, match="classifiers_"):
        bc.load(path, classifier=LogisticRegression(), bias=np.sqrt)
    loaded.classifiers_ = None
    with pytest.raises(bc.InputError, match="lacks its classifiers"):
        loaded.predict(rows)


@pytest.mark.parametrize(
    "options", [{"n_estimators": 0}, {"max_samples": 2}, {"classifier": SVC()}, {"bias": 0.5}]
)
def test_bad_options_are_named(wine, options):
    with pytest.raises(bc.InputError, match=next(iter(options))):
        bc.ConfidentEnsemble(**options).fit(*wine)
