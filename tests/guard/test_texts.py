"""Texts, sparse rows and free-text columns, with no detector given."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import backcheck as bc
from backcheck.guard.defaults.terms import Terms

STRANGE = "sonnets written using iambic verse"


@pytest.fixture(scope="module")
def known(requests):
    return requests(600)


def pipeline():
    return make_pipeline(TfidfVectorizer(), LogisticRegression())


@pytest.mark.parametrize("model", [None, pipeline()])
def test_texts_in_any_container(known, requests, model, no_warnings, tmp_path):
    guard, (new, truth) = bc.BackgroundCheck(model).fit(*known), requests(300, seed=1)
    decided = guard.decide([*new, STRANGE, ""])
    assert (decided["label"][:300] == pl.Series(truth)).mean() > 0.95
    assert (decided["status"][:300] == "unfamiliar").mean() < 0.04
    assert decided["status"][300:].to_list() == ["unfamiliar"] * 2
    assert decided["reason"][300].startswith("text has words that are new to the guard: 'sonnets'")
    assert decided["reason"][301] == "text has no words"
    bc.save(guard, tmp_path / "guard.bck")
    loaded = bc.load(tmp_path / "guard.bck", classifier=guard.classifier_)
    for rows in (np.array(new), pl.Series(new), pl.DataFrame({"id": range(300), "text": new})):
        assert_frame_equal(loaded.decide(rows), decided[:300])
    assert_frame_equal(guard.decide(new[7]), decided[7])
    gapped = pd.Series([pd.NA, new[0]], dtype="string"), pa.array([None, new[0]]), [None, new[0]]
    for rows in gapped:
        assert np.asarray(guard.decide(rows)["risk"]).tolist() == [
            decided["risk"][301],
            decided["risk"][0],
        ]
    assert len(guard.decide([])) == len(guard.decide(pd.Series([], dtype=str))) == 0
    indexed = pd.Series(new, index=range(5, 305))
    assert guard.decide(indexed).index.equals(indexed.index)
    assert guard.nearest(known[0][:9], 1)["example"].to_list() == list(range(9))


@pytest.mark.parametrize("model", [None, LogisticRegression()])
def test_a_wide_sparse_matrix(known, requests, model):
    vectors, (new, truth) = HashingVectorizer(n_features=2**12).transform, requests(200, seed=1)
    guard = bc.BackgroundCheck(model).fit(vectors(known[0]), known[1])
    decided = guard.decide(rows := vectors([*new, STRANGE]))
    assert (decided["label"][:200] == pl.Series(truth)).mean() > 0.95
    assert (decided["status"] == "unfamiliar").arg_true()[-1] == 200
    assert (decided["status"] == "unfamiliar").mean() < 0.05
    assert_frame_equal(guard.decide(rows.toarray()), decided)
    assert not bc.drift(guard, rows).drifted
    with pytest.raises(bc.InputError, match="expecting 4096"):
        guard.decide(rows[:, :50])


def test_a_narrow_sparse_matrix_is_a_table(blobs):
    X, y = blobs(300)
    dense, thin = (bc.BackgroundCheck().fit(rows, y) for rows in (X, sparse.coo_array(X)))
    assert_frame_equal(thin.decide(sparse.csc_matrix(3 * X)), dense.decide(3 * X))


def test_vectors_are_scikit_learn_s_tf_idf_and_unseen_terms_only_shorten_them():
    counts = sparse.random_array(
        (40, 30), density=0.2, format="csr", random_state=np.random.default_rng(0)
    )
    counts.data[:] = 2
    terms, theirs = Terms.fit(counts, True), TfidfTransformer().fit_transform(counts)
    assert terms.vectors(counts).toarray() == pytest.approx(
        theirs.toarray()[:, terms.seen], abs=1e-6
    )
    longer = sparse.hstack([counts, np.ones((40, 1))], format="csr")
    assert (terms.vectors(longer).power(2).sum(axis=1) < 1).all()


@pytest.fixture(scope="module")
def tickets(requests):
    """The label is in the text, but for `urgent`, which is in a number."""

    def make(rows, seed=0):
        (texts, labels), hours = (
            requests(rows, seed),
            np.random.default_rng(seed + 9).uniform(0, 9, rows),
        )
        return pd.DataFrame({"body": texts, "hours": hours}), np.where(hours < 2, "urgent", labels)

    return make


def test_a_table_s_text_and_cells_are_used_together(tickets, no_warnings):
    guard, (new, truth) = bc.BackgroundCheck().fit(*tickets(800)), tickets(300, seed=1)
    assert guard.score(new, truth) > 0.92
    assert (guard.decide(new)["status"] == "unfamiliar").mean() < 0.04
    row = new.iloc[0].to_dict()
    odd = guard.decide([row | {"body": STRANGE}, row | {"hours": 900}, row | {"body": None}])
    assert (odd["status"] == "unfamiliar").to_list() == [True, True, True]
    assert [reason.split()[0] for reason in odd["reason"][:2]] == ["body", "hours"]
    with pytest.raises(bc.InputError, match="body"):
        guard.decide(new.drop(columns="body"))
    assert set(guard.nearest(new[:3])["by"]) == {"cells", "text"}


def test_a_model_that_reads_the_text_is_not_too_good(requests, no_warnings):
    texts, labels = requests(900)
    table = pd.DataFrame({"body": texts, "size": np.random.default_rng(1).normal(size=900)})
    model = make_pipeline(
        make_column_transformer((TfidfVectorizer(), "body")), LogisticRegression()
    )
    frozen = FrozenEstimator(model.fit(table[:400], labels[:400]))
    assert bc.BackgroundCheck(frozen).fit(table[400:], labels[400:]).score(table, labels) > 0.95


def test_text_that_says_nothing_is_left_to_the_detector(drinks, requests):
    (X, y), (new, truth) = drinks(600), drinks(600, seed=1)
    noted, new_noted = (
        t.with_columns(note=pl.Series(requests(600, s)[0])) for t, s in ((X, 5), (new, 6))
    )
    plain = bc.BackgroundCheck().fit(X, y).score(new, truth)
    guard = bc.BackgroundCheck().fit(noted, y)
    assert guard.score(new_noted, truth) == guard.score(new, truth) == plain
    assert (guard.decide(new)["status"] == "unfamiliar").mean() < 0.03
    assert guard.decide(new.row(0, named=True))["status"].item() != "unfamiliar"


def test_a_file_of_text_alone_goes_through_the_commands(run, refused, known):
    pl.DataFrame({"request": known[0], "intent": known[1]}).write_csv("requests.csv")
    fitted = run("fit", "requests.csv", "--target", "intent", "--out", "guard.bck").stdout
    assert "read as words" in fitted
    assert "set aside" not in fitted
    run("predict", "guard.bck", "requests.csv", "--out", "rows.parquet")
    assert (pl.read_parquet("rows.parquet")["bc_label"] == pl.Series(known[1])).mean() > 0.95
    assert (
        "of the accepted rows"
        in run("drift", "guard.bck", "requests.csv", "--report", "a.html").stdout
    )
    assert "A guard" in run("evaluate", "requests.csv", "--target", "intent", "--folds", "2").stdout
    pl.DataFrame({"other": known[0]}).write_csv("other.csv")
    assert "request" in refused("predict", "guard.bck", "other.csv")


def test_a_vectorizer_gets_the_one_column_of_a_table_as_texts(known):
    table = pd.DataFrame({"request": known[0], "intent": known[1]})
    assert bc.evaluate(table, "intent", classifier=pipeline(), folds=2).unguarded_error < 0.05
