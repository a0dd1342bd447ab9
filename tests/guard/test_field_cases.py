"""Situations in which guards are known to go wrong."""

import re
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import OneClassSVM

import backcheck as bc


def share(guard, rows, status):
    return np.mean(guard._judge(rows)["status"] == status)


def test_a_far_point_is_unfamiliar_however_sure_the_classifier_is(overlapping):
    near, far, farther = overlapping[0].decide([[3, 0], [30, 0], [3e6, 0]]).to_dicts()
    assert (near["status"], far["status"]) == ("accepted", "unfamiliar")
    assert far["probability"] > 0.99
    assert near["risk"] < far["risk"] < farther["risk"]


def test_an_overlap_is_ambiguous_and_a_left_out_class_unfamiliar(overlapping, blobs):
    guard, rows, _ = overlapping
    overlap = rows[np.abs(rows[:, 0] - 1) < 0.25]
    assert share(guard, overlap, "ambiguous") > 0.95
    assert share(guard, overlap, "unfamiliar") <= 0.01
    assert share(guard, blobs(200, [(1, 9)])[0], "unfamiliar") == 1


def test_reasons_name_the_rivals_and_the_strange_cell(barista, drinks):
    usual = {"ml": 40, "price": 2.0, "cup": "demitasse", "heat": 70}
    table = drinks(100, seed=1)[0]
    between = table.row(barista.predict_proba(table).max(axis=1).argmin(), named=True)
    rows = [usual, between, usual | {"price": 200}, usual | {"cup": "bucket"}, usual | {"ml": None}]
    decided = barista.with_budget(min_probability=0.95).decide(rows)
    assert decided["status"].to_list() == ["accepted", "ambiguous", *["unfamiliar"] * 3]
    accepted, rivals, price, cup, ml = decided["reason"]
    assert accepted is None
    assert re.fullmatch(r"(latte|tea) \(\d+%\) and (latte|tea) \(\d+%\) compete.* 9\d%", rivals)
    assert "price is 200" in price
    assert "bucket" in cup
    assert "ml is blank" in ml


def test_a_clear_winner_that_falls_short_is_not_said_to_compete(blobs):
    rows, labels = blobs(200)
    guard = bc.BackgroundCheck("precomputed", unfamiliar_rate=0, min_probability=0.98)
    guard.fit(rows, labels, probabilities=np.full((200, 2), 0.5))
    assert guard.decide([[0, 0]] * 2, [[0.97, 0.03], [0.4, 0.6]])["reason"].to_list() == [
        "0 (97%) is well ahead of 1 (3%), but at its familiarity it needs 98%",
        "1 (60%) and 0 (40%) compete; this row needs 98%",
    ]


def test_everyday_blanks_do_not_blind_the_guard(barista, drinks):
    table = drinks(1000, seed=1)[0]
    assert share(barista, table.with_columns(heat=None), "unfamiliar") < 0.02
    assert share(barista, table.with_columns(heat=None, price=9), "unfamiliar") == 1
    assert share(barista, table.with_columns(heat=pl.lit("warm")), "unfamiliar") == 1


class Spy(LogisticRegression):
    def fit(self, X, y):
        assert not hasattr(self, "coef_"), "refitted"
        return super().fit(X, y)


@pytest.fixture(scope="module")
def by_name(drinks):
    """A guard round a fitted pipeline that picks its columns by name, and rows for it."""
    (train, train_y), (table, y) = drinks(300), drinks(300, seed=1)
    columns = make_column_transformer((OneHotEncoder(), ["cup"]), (StandardScaler(), ["ml"]))
    model = make_pipeline(columns, Spy()).fit(pd.DataFrame(train.to_dict()), train_y)
    frame = pd.DataFrame(table.to_dict()).set_axis([7] * 300)
    return bc.BackgroundCheck(FrozenEstimator(model)).fit(frame, y), model, frame


def test_a_fitted_pipeline_gets_the_original_frame_and_is_not_refitted(by_name, monkeypatch):
    guard, model, frame = by_name
    expected, given, predict = model.predict_proba(frame), [], model.predict_proba
    monkeypatch.setattr(type(model), "predict_proba", lambda _, X: given.append(X) or predict(X))
    decided = guard.decide(frame)
    assert given[0] is frame
    assert decided.index.equals(frame.index)
    assert np.array_equal(decided["probability"], expected.max(axis=1))


@pytest.mark.skipif(
    sklearn.__version__.startswith("1.6."), reason="it cannot pick columns of a polars 2 frame"
)
def test_a_pipeline_can_be_asked_about_a_dict(by_name):
    guard, model, frame = by_name
    row = dict(reversed(frame.iloc[0].to_dict().items()))
    np.testing.assert_allclose(guard.predict_proba(row), model.predict_proba(frame[:1]))


def test_an_encoder_that_raises_on_a_new_level_gets_advice(by_name):
    guard, _, frame = by_name
    with pytest.raises(bc.InputError, match=r'bucket.*handle_unknown="ignore"'):
        guard.decide(frame.assign(cup="bucket"))


@pytest.mark.parametrize(
    "classes",
    [np.array(["a", "b"]), np.array([False, True]), np.array([0, 2**64 - 1], np.uint64)],
    ids=["letters", "booleans", "unsigned"],
)
def test_labels_keep_their_type_even_when_every_row_is_rejected(blobs, classes, tmp_path):
    rows, codes = blobs(120, [(0, 0), (9, 0)])
    bc.save(bc.BackgroundCheck(cv=2).fit(rows, classes[codes]), tmp_path / "guard.bck")
    guard = bc.load(tmp_path / "guard.bck")
    assert guard.predict(rows).dtype == classes.dtype
    decided = guard.decide([[-90, 0], [90, 0]])
    assert decided["status"].to_list() == ["unfamiliar"] * 2
    assert decided["label"].equals(pl.Series(classes), check_dtypes=True)
    assert np.isnan(bc.metrics.accepted_error(classes, decided))


@pytest.mark.parametrize(
    "make",
    [
        lambda: pl.Series("species", ["a", "b", None] + ["a"] * 17),
        lambda: pl.Series("species", [1, 2, None] + [1] * 17),
        lambda: pd.Series(["a", "b", " "] + ["a"] * 17, name="species"),
        lambda: pd.Series(["a", "b", None] + ["a"] * 17, name="species", dtype="string"),
        lambda: pd.Series(["a", "b", None] + ["a"] * 17, name="species", dtype="category"),
    ],
)
def test_a_blank_label_is_named_by_column_and_row(blobs, make):
    with pytest.raises(bc.InputError, match=r"'species' is blank.* row 2 "):
        bc.BackgroundCheck().fit(blobs(20)[0], make())


def test_wide_embeddings_work(blobs):
    centres = np.random.default_rng(5).normal(0, 0.7, (3, 384))
    guard = bc.BackgroundCheck(LogisticRegression(), cv=2).fit(*blobs(120, centres[:2]))
    assert share(guard, blobs(100, centres[:2], seed=1)[0], "accepted") > 0.9
    assert share(guard, blobs(100, centres[2:], seed=2)[0], "unfamiliar") > 0.9


def test_sparse_rows_reach_a_detector_that_takes_them(blobs):
    rows, labels = blobs(200)
    guard = bc.BackgroundCheck(LogisticRegression(), detector=OneClassSVM())
    decided = guard.fit(sparse.coo_matrix(rows), labels).decide(sparse.csr_matrix([[40.0, 1]]))
    assert decided["status"].to_list() == ["unfamiliar"]


def test_texts_reach_a_detector_that_takes_them():
    rng = np.random.default_rng(0)
    words = {
        "pets": ["cat", "dog", "fur", "paw", "tail"],
        "cars": ["wheel", "brake", "gear", "fuel", "door"],
    }
    labels = ["pets", "cars"] * 100
    texts = [" ".join(rng.choice(words[label], 12)) for label in labels]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    detector = make_pipeline(TfidfVectorizer(), OneClassSVM(kernel="linear"))
    guard = bc.BackgroundCheck(model, detector=detector).fit(texts, labels)
    decided = guard.decide(["cat dog fur paw tail", "sonnet in iambic verse"])
    assert decided["status"].to_list() == ["accepted", "unfamiliar"]


def test_later_rows_are_not_unfamiliar_for_their_date(drinks):
    def dated(start, days, seed):
        table, labels = drinks(600, seed)
        minutes = np.sort(np.random.default_rng(seed).integers(days * 1440, size=600))
        return table.with_columns(
            at=pl.Series([start + timedelta(minutes=int(m)) for m in minutes])
        ), labels

    guard = bc.BackgroundCheck().fit(*dated(datetime(2026, 1, 1), 181, 0))
    assert share(guard, dated(datetime(2026, 7, 1), 31, 1)[0], "unfamiliar") < 0.03
    assert share(guard, dated(datetime(2031, 7, 1), 31, 1)[0], "unfamiliar") < 0.03
    assert share(guard, dated(datetime(2206, 7, 1), 31, 1)[0], "unfamiliar") == 1


def test_new_account_numbers_are_no_alarm_where_they_are_common(drinks):
    def with_accounts(seed):
        table, labels = drinks(600, seed)
        accounts = np.random.default_rng(seed).integers(1500, size=600)
        return table.with_columns(account=pl.Series([f"A{n}" for n in accounts])), labels

    guard = bc.BackgroundCheck(kinds={"account": "category"}).fit(*with_accounts(0))
    assert share(guard, with_accounts(1)[0], "unfamiliar") < 0.03


@pytest.mark.parametrize("value", [np.inf, -1.7e308, 1e-320])
def test_extreme_numbers_get_a_verdict_in_training_and_after(blobs, value):
    rows, labels = blobs(300, [(50, 0), (59, 0)])
    rows[0, 1] = value
    with np.errstate(over="raise", invalid="raise"):
        decided = bc.BackgroundCheck(cv=2).fit(rows, labels)._judge([[50, 0], [value, 0], [50, 20]])
    assert decided["status"].tolist() == ["accepted", "unfamiliar", "unfamiliar"]


def test_identical_rows_and_a_class_of_one_row_can_be_fitted():
    guard = bc.BackgroundCheck(per_class=True).fit(np.ones((200, 2)), [0] * 199 + [1])
    assert guard.decide([[1, 1], [1, 2]])["status"].to_list() == ["accepted", "unfamiliar"]
