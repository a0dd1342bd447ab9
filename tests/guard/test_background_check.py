import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KernelDensity
from sklearn.utils.estimator_checks import parametrize_with_checks

import backcheck as bc
from backcheck.guard import sampling
from backcheck.guard.defaults import forest, neighbourhoods

pytestmark = pytest.mark.filterwarnings("ignore:Too few rows")


@parametrize_with_checks(
    [
        bc.BackgroundCheck(cv=2),
        bc.BackgroundCheck(LogisticRegression(), detector=KernelDensity(), bias=bc.bias.Constant()),
        bc.Discriminator(),
    ]
)
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setattr(forest, "TREES", 3)
    check(estimator)


@pytest.fixture(scope="module")
def orders(drinks):
    """Mostly ordinary rows, and some of each rejection."""
    table = drinks(600, seed=1)[0]
    return table.with_columns(price=pl.col("price") * pl.Series([9] * 5 + [1] * 595))


def test_a_rows_answer_does_not_depend_on_its_batch(barista, orders):
    whole = barista.decide(orders)
    assert set(whole["status"]) == {"accepted", "ambiguous", "unfamiliar"}
    assert pl.concat(map(barista.decide, orders[:40].to_dicts())).equals(whole[:40])
    assert pl.concat(map(barista.decide, orders.iter_slices(77))).equals(whole)
    assert barista.decide(orders.select(*orders.columns[::-1], extra=0)).equals(whole)
    assert barista.decide(orders[:0]).schema == whole.schema


def test_a_missing_column_is_named(barista, orders):
    with pytest.raises(bc.InputError, match="price"):
        barista.decide(orders.drop("price"))


def test_a_file_and_a_pandas_frame_fit_the_same_guard(barista, drinks, orders, tmp_path):
    table, labels = drinks(900)
    table.write_csv(tmp_path / "drinks.csv")
    expected = barista._judge(orders)["risk"]
    for rows in (tmp_path / "drinks.csv", pd.DataFrame(table.to_dict()).iloc[:, ::-1]):
        assert np.array_equal(
            bc.BackgroundCheck().fit(rows, labels)._judge(orders)["risk"], expected
        )


def test_threads_get_the_same_answers(barista, orders):
    fresh, rows = pickle.loads(pickle.dumps(barista)), orders[:48].to_dicts()
    with ThreadPoolExecutor(8) as pool:
        assert pl.concat(pool.map(fresh.decide, rows)).equals(barista.decide(rows))


def test_threads_do_not_wait_for_each_other(blobs):
    rows, labels = blobs(200)
    guard = bc.BackgroundCheck(LogisticRegression()).fit(rows, labels)
    both_inside, predict = threading.Barrier(2, timeout=20), guard.classifier_.predict_proba

    def meet(X):
        both_inside.wait()
        return predict(X)

    guard.classifier_.predict_proba = meet
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(guard.decide, [rows[:1]] * 2)
    assert first.equals(second)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_gets_the_same_answers(barista, orders):
    batches = [*orders[:12].to_dicts(), orders]

    def answers():
        return [barista.decide(batch).rows() for batch in batches]

    expected = answers()
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(answers()))
    child.start()
    try:
        assert ours.poll(30)
        assert ours.recv() == expected
    finally:
        child.kill()


def test_what_a_guard_keeps_is_bounded(blobs, monkeypatch):
    monkeypatch.setattr(neighbourhoods, "REFERENCE_ROWS", 200)
    monkeypatch.setattr(sampling, "HELD_OUT_ROWS", 1000)
    made = {"centres": [(0, 0), (9, 0)], "shares": [0.99, 0.01]}
    guard = bc.BackgroundCheck(LogisticRegression(), unfamiliar_rate=0.05).fit(*blobs(5000, **made))
    assert guard.fitted_.default_detector.neighbourhoods.references.shape[1] == 200
    assert len(guard.fitted_.held_out.top) == 1000
    rows, labels = blobs(4000, seed=1, **made)
    unfamiliar = guard._judge(rows)["status"] == "unfamiliar"
    assert unfamiliar.mean() < 0.08
    assert unfamiliar[labels == 1].mean() < 0.4


def test_a_model_served_elsewhere_is_guarded_as_if_it_were_here(blobs):
    names = np.array(["no", "yes"])
    (seen, seen_y), (rows, y), new = blobs(300), blobs(400, seed=1), blobs(100, seed=2)[0]
    model = LogisticRegression().fit(seen, names[seen_y])
    here = bc.BackgroundCheck(FrozenEstimator(model), max_error=0.1).fit(rows, names[y])
    remote = bc.BackgroundCheck("precomputed", max_error=0.1)
    remote.fit(rows, names[y], probabilities=model.predict_proba(rows))
    expected, served = here.decide(new), model.predict_proba(new)
    for form in (served, served[:, 1], pl.DataFrame({"yes": served[:, 1], "no": served[:, 0]})):
        assert remote.decide(new, form).equals(expected)
    assert remote.decide(new[:1], {"yes": served[0, 1], "no": served[0, 0]}).equals(expected[:1])
    for bad, message in [
        (None, "needs the rows' probabilities"),
        (served[:5], "100 row"),
        (served * 2, "Row 0 .* sum to 1"),
        (np.full((100, 4), 0.25), "4 columns for 2 classes"),
    ]:
        with pytest.raises(bc.InputError, match=message):
            remote.decide(new, bad)


def test_rows_and_probabilities_alone_are_enough(blobs):
    rows, y = blobs(300)
    served = pd.DataFrame(LogisticRegression().fit(rows, y).predict_proba(rows), columns=["n", "y"])
    guard = bc.BackgroundCheck("precomputed").fit(rows, probabilities=served)
    decided = guard.decide([[2, 0], [40, 0]], [[0.1, 0.9], [0, 1]])
    assert decided.select("label", "status").rows() == [("y", "accepted"), ("y", "unfamiliar")]
    with pytest.raises(bc.InputError, match="needs the true labels"):
        guard.with_budget(max_error=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"per_class": True, "min_probability": {1: 0.9}},
        {"classifier": "detector", "bias": bc.bias.Affine(0.1, 0.5)},
        {"detector": bc.Detector(novelty=True)},
        {"detector": bc.EncodingEnsemble(), "bias": bc.bias.Constant(), "density": "sigmoid"},
        {"detector": bc.Discriminator(region="sphere"), "bias": bc.bias.Constant()},
        {"classifier": LogisticRegression(), "detector": KernelDensity(), "per_class": True},
        {"bias": lambda q: 0.6 * q**0.5},
    ],
)
def test_every_shape_of_guard_survives_a_model_file(blobs, settings, tmp_path):
    guard, new = bc.BackgroundCheck(cv=2, **settings).fit(*blobs(200)), 2 * blobs(30, seed=1)[0]
    bc.save(guard, tmp_path / "guard.bck")
    loaded = bc.load(tmp_path / "guard.bck", **guard._borrowed())
    assert loaded.decide(new).equals(guard.decide(new))
