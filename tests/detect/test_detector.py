import pickle
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import parametrize_with_checks

import backcheck as bc
from backcheck.detect.members.mixtures import _main_axes


@pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")
@parametrize_with_checks(
    [bc.Detector(contamination=0.1), bc.Detector(novelty=True, unfamiliar_rate=0.1)]
)
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("novelty", [False, True])
def test_threads_and_scoring_change_nothing(generate, random, monkeypatch, novelty):
    table = generate(random, 11_000 if not novelty else 1000)
    detector = bc.Detector(novelty=novelty).fit(table)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    np.testing.assert_array_equal(bc.Detector(novelty=novelty).fit(table).scores_, detector.scores_)
    before = pickle.dumps(detector)
    np.testing.assert_array_equal(-detector.score_samples(table), detector.scores_)
    detector.explain(table.head(5))
    assert pickle.dumps(detector) == before


def test_a_row_odd_only_as_a_whole_ranks_first(random):
    table = random.normal(size=(2000, 12))
    table[0] = 2.6 * random.choice([-1, 1], 12)
    detector = bc.Detector().fit(table)
    assert detector.scores_.argmax() == 0
    assert detector.explain(table[:1])["kind"].item() == "whole"


def test_a_date_is_odd_for_its_hour_or_a_gross_slip_and_never_for_being_later(random):
    start = datetime(2026, 1, 5)
    times = [
        start + timedelta(days=int(day), hours=int(hour))
        for day, hour in random.integers((0, 9), (150, 18), (2000, 2))
    ]
    detector = bc.Detector(novelty=True).fit(pl.DataFrame({"at": times}))

    def score(*when):
        return detector.score_samples({"at": datetime(*when)})[0]

    assert score(2026, 3, 2, 12) == score(2029, 3, 5, 12)
    assert score(2026, 3, 2, 3) < detector.offset_ < score(2026, 3, 2, 12)
    assert detector.explain({"at": datetime(1970, 1, 1)})["kind"].item() == "date"
    assert max(score(1900, 3, 5, 12), score(2206, 3, 3, 12)) < detector.offset_


NUMBERS = st.one_of(st.none(), st.floats(), st.integers(-3, 3).map(float), st.floats(-9, 9))
LEVELS = st.sampled_from([None, "a", "b", "B ", "c"])


@pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning", "error::RuntimeWarning")
@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    rows=st.lists(st.tuples(NUMBERS, NUMBERS, LEVELS), min_size=14, max_size=40),
    copies=st.sampled_from([1, 9]),
    novelty=st.booleans(),
)
def test_any_cell_gets_a_finite_score_and_a_reason(rows, copies, novelty):
    table = pl.DataFrame(
        rows, schema={"x": pl.Float64, "y": pl.Float64, "level": pl.String}, orient="row"
    )
    kinds = {"x": "number", "y": "number", "level": "category"}
    detector = bc.Detector(novelty=novelty, kinds=kinds).fit(pl.concat([table[3:]] * copies))
    assert np.isfinite(detector.score_samples(table)).all()
    assert detector.explain(table)["reason"].null_count() == 0


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"contamination": 5}, "share from 0 to 0.5"),
        ({"contamination": "most"}, "share from 0 to 0.5"),
        ({"novelty": True, "unfamiliar_rate": -1}, "unfamiliar_rate must be"),
        ({"novelty": True, "contamination": 0.1}, "take unfamiliar_rate"),
    ],
)
def test_a_bad_budget_is_refused(expenses, settings, complaint):
    with pytest.raises(bc.InputError, match=complaint):
        bc.Detector(**settings).fit(expenses)


def test_a_budget_of_the_other_mode_is_refused(expenses):
    with pytest.raises(bc.InputError, match="use contamination"):
        bc.Detector().fit(expenses).with_budget(unfamiliar_rate=0.1)


def test_a_processor_that_rounds_otherwise_gives_a_fitted_row_the_same_score():
    rows = np.random.default_rng(0).normal(size=(200, 6))
    detector = bc.Detector().fit(rows)
    assert -detector.score_samples(rows * (1 + 3e-7)) == pytest.approx(detector.scores_, abs=1e-3)


@pytest.mark.parametrize("rows", [20, 120])
def test_a_very_wide_table_s_axes_span_its_principal_components(rows):
    numbers = np.random.default_rng(0).normal(size=(rows, 1100)).astype(np.float32)
    axes, components = (
        _main_axes(numbers),
        PCA(min(rows - 1, 48), svd_solver="full").fit(numbers).components_,
    )
    np.testing.assert_allclose(axes.T @ axes, np.eye(axes.shape[1]), atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(components @ axes, axis=1), 1, atol=1e-4)
