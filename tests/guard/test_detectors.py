"""The familiarity approach over other people's scorers, and the discriminative approach."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.ensemble import IsolationForest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KernelDensity, LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import OneClassSVM

import backcheck as bc

HALF = bc.bias.Constant()


class LikePyod(BaseEstimator):
    """PyOD's convention: `decision_scores_`, and a `decision_function` that is higher if odder."""

    def fit(self, X, y=None):
        self.centre_ = X.mean(axis=0)
        self.decision_scores_ = self.decision_function(X)
        return self

    def decision_function(self, X):
        return np.linalg.norm(X - self.centre_, axis=1)


@pytest.mark.parametrize(
    "detector",
    [
        OneClassSVM(),
        KernelDensity(),
        GaussianMixture(2, random_state=0),
        IsolationForest(n_estimators=15, random_state=0),
        LikePyod(),
        make_pipeline(StandardScaler(), LikePyod()),
        bc.Detector(novelty=True),
        bc.EncodingEnsemble(),
        bc.Discriminator(),
    ],
    ids=lambda detector: type(detector).__name__,
)
def test_any_scorer_serves_the_budgets(blobs, detector):
    guard = bc.BackgroundCheck(LogisticRegression(), detector=detector, unfamiliar_rate=0.1, cv=2)
    guard.fit(*blobs(400))
    assert guard.decide([[-0.3, 0], [20, 20]])["status"].to_list() == ["accepted", "unfamiliar"]
    assert np.mean(guard._judge(blobs(1000, seed=1)[0])["status"] == "unfamiliar") < 0.16


def test_a_density_is_taken_over_its_maximum(blobs):
    (rows, labels), new = blobs(200), blobs(200, seed=1)[0]
    bias = bc.bias.Affine(0.1, 0.5)
    guard = bc.BackgroundCheck(LogisticRegression(), detector=KernelDensity(), bias=bias)
    density = KernelDensity().fit(rows)
    q = np.minimum(np.exp(density.score_samples(new) - density.score_samples(rows).max()), 1)
    r = (q / ((1 - q) * 0.1 + q * 0.5))[:, None]
    within = LogisticRegression().fit(rows, labels).predict_proba(new)
    expected = np.hstack([within * r / (1 + r), 1 / (1 + r)])
    np.testing.assert_allclose(guard.fit(rows, labels).predict_open_proba(new), expected)
    np.testing.assert_allclose(guard._judge(new)["confidence"], 1 - expected[:, -1])
    assert not hasattr(guard, "report_")
    with pytest.raises(bc.InputError, match="held-out rows"):
        guard.with_budget(max_error=0.1)


@pytest.mark.parametrize("freeze", [False, True])
def test_one_class_gets_probabilities_from_a_one_class_svm(blobs, freeze):
    rows, new = blobs(200)[0], 2 * blobs(50, seed=1)[0]
    svm = OneClassSVM(nu=0.1).fit(rows)
    q = expit(svm.decision_function(new) - svm.decision_function(rows).min())
    guard = bc.BackgroundCheck(detector=FrozenEstimator(svm) if freeze else svm, bias=HALF)
    expected = np.column_stack([q, np.full(50, 0.5)]) / (q + 0.5)[:, None]
    np.testing.assert_allclose(guard.fit(rows).predict_open_proba(new), expected)
    assert guard.classes_.tolist() == ["foreground"]


def test_one_check_per_class_needs_no_classifier(blobs):
    (rows, labels), new = blobs(200), blobs(50, seed=1)[0]
    guard = bc.BackgroundCheck("detector", detector=KernelDensity(), bias=HALF, density="sigmoid")
    guard.fit(rows, labels)
    q = np.empty((50, 2))
    for label in (0, 1):
        own = KernelDensity().fit(rows[labels == label])
        q[:, label] = expit(own.score_samples(new) - own.score_samples(rows[labels == label]).min())
    expected = np.column_stack([2 * q, np.ones(50)])
    np.testing.assert_allclose(guard.familiarities(new), q)
    np.testing.assert_allclose(guard.predict_open_proba(new), expected / expected.sum(1)[:, None])


def test_checks_alone_hold_the_rate_and_keep_their_labels(blobs):
    centres = [(0, 0), (8, 0), (0, 8)]
    guard = bc.BackgroundCheck("detector", unfamiliar_rate=0.1).fit(*blobs(900, centres))
    rows, labels = blobs(2000, centres, seed=1)
    decided = guard._judge(rows)
    assert bc.metrics.coverage(decided) == pytest.approx(0.9, abs=0.04)
    assert bc.metrics.accepted_error(labels, decided) < 0.01
    assert np.array_equal(guard.with_budget(unfamiliar_rate=0).predict(rows), decided["label"])


@pytest.mark.parametrize("region", ["cube", "sphere"])
@pytest.mark.parametrize(
    ("model", "tolerance"),
    [(None, 0.2), (make_pipeline(PolynomialFeatures(), LogisticRegression(C=100)), 0.05)],
    ids=["forest", "theirs"],
)
def test_a_generated_background_is_half_as_dense_as_the_peak(blobs, region, model, tolerance):
    rows, new = blobs(3000, [(0, 0)])[0], blobs(300, [(0, 0)], seed=1)[0]
    guard = bc.BackgroundCheck(detector=bc.Discriminator(model, region=region), bias=HALF).fit(rows)
    r = 2 * np.exp(-(new**2).sum(axis=1) / 2)
    assert np.abs(guard._judge(new)["confidence"] - r / (1 + r)).mean() < tolerance
    assert guard.predict_open_proba([[30, 0]])[0, -1] == 1


def test_a_generated_background_covers_categories():
    table = pl.DataFrame({"country": ["FR", "US"] * 150, "currency": ["EUR", "USD"] * 150})
    guard = bc.BackgroundCheck(detector=bc.Discriminator(), bias=HALF).fit(table)
    new = {"country": ["FR", "FR", "JP"], "currency": ["EUR", "USD", "EUR"]}
    assert guard.decide(new)["status"].to_list() == ["accepted", "unfamiliar", "unfamiliar"]


def test_real_background_rows_give_the_odds_directly(blobs):
    rows, labels = blobs(1000, shares=[0.8, 0.2])
    guard = bc.BackgroundCheck(
        detector=bc.Discriminator(LogisticRegression(C=1e4)), bias=bc.bias.Affine(1, 0)
    )
    guard.fit(rows[labels == 0], background=rows[labels == 1])
    expected = LogisticRegression(C=1e4).fit(rows, labels).predict_proba(rows)
    np.testing.assert_allclose(guard.predict_open_proba(rows), expected, atol=0.005)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"detector": LocalOutlierFactor()}, "novelty=True"),
        ({"detector": KernelDensity(), "density": "ratio"}, "needs a bias"),
        ({"density": "ratio", "bias": HALF}, "needs a detector"),
        ({"density": "linear"}, "density must be"),
        ({"detector": bc.Discriminator(region="ball")}, "region must be"),
        ({"classifier": OneClassSVM()}, "no predict_proba"),
        ({"classifier": "forest"}, "classifier must be"),
        ({"classifier": "detector", "max_error": 0.1}, "needs a classifier"),
        ({"bias": 0.5}, "bias must be a function"),
        ({"cv": 1}, "cv must be"),
    ],
)
def test_settings_that_cannot_work_are_named(blobs, settings, message):
    with pytest.raises(bc.InputError, match=message):
        bc.BackgroundCheck(**settings).fit(*blobs(50))


@pytest.mark.filterwarnings("ignore:Too few rows")
def test_checks_alone_give_a_small_scattered_class_no_more_than_its_share():
    random = np.random.default_rng(0)
    y = random.choice(3, 3000, p=[0.9, 0.09, 0.01])
    X = random.normal(np.array([0, 3, 2])[y, None], np.array([1, 1, 30])[y, None], (3000, 3))
    said = bc.BackgroundCheck("detector").fit(X[:1500], y[:1500]).predict(X[1500:])
    assert np.mean(said == 2) < 0.02
    assert np.mean(said == y[1500:]) > 0.95
