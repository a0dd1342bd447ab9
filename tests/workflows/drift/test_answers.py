"""Watching a guard's answers, with no labels."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import backcheck as bc

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")


def posts(rows, toxic=0.05, seed=0):
    """Twelve weak signs, so that no one column moves with the classes' shares."""
    random = np.random.default_rng(seed)
    is_toxic = random.random(rows) < toxic
    X = random.normal(0.55 * is_toxic[:, None], 1, (rows, 12))
    return pl.DataFrame(X, [f"sign{n}" for n in range(12)]), np.where(is_toxic, "toxic", "safe")


@pytest.fixture(scope="module")
def guard():
    return bc.BackgroundCheck(LogisticRegression(), max_error=0.03).fit(*posts(5000))


def test_a_tripled_class_lapses_the_budget_though_no_column_moves(guard, tmp_path):
    X, y = posts(4000, toxic=0.15, seed=1)
    found, error = bc.drift(guard, X), bc.metrics.accepted_error(y, guard.decide(X))
    assert error > 0.06
    assert found.estimated_error == pytest.approx(error, abs=0.015)
    assert (found.drifted, found.lapsed, found.columns["drifted"].any()) == (True, True, False)
    assert "toxic" in found.answers.filter("drifted")["value"]
    assert "over a budget of 3%" in repr(found)
    found.to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "lapsed" in page
    assert "assumes that each class looks as it did" in page


@pytest.mark.parametrize("rows", [30, 300, 3000])
def test_unchanged_batches_are_quiet(guard, rows):
    found = [bc.drift(guard, posts(rows, seed=seed)[0]) for seed in range(1, 11)]
    assert not any(one.drifted for one in found)
    truth = bc.metrics.accepted_error(
        posts(9000, seed=50)[1], guard.decide(posts(9000, seed=50)[0])
    )
    assert np.mean([one.estimated_error for one in found]) == pytest.approx(truth, abs=0.01)


def test_a_class_s_own_budget_lapses_when_it_becomes_rarer():
    guard = bc.BackgroundCheck(LogisticRegression(), max_error={"toxic": 0.15}).fit(
        *posts(4000, 0.4)
    )
    found = bc.drift(guard, posts(4000, toxic=0.1, seed=1)[0])
    assert found.budgets.select("class", "max_error", "lapsed").rows() == [("toxic", 0.15, True)]
    assert "those accepted as toxic" in repr(found)


def test_a_served_model_is_watched_with_its_probabilities_or_without(guard, tmp_path, monkeypatch):
    (X, y), new, model = posts(3000, seed=2), posts(3000, toxic=0.15, seed=1)[0], guard.classifier_
    remote = bc.BackgroundCheck("precomputed", max_error=0.03).fit(
        X, y, probabilities=model.predict_proba(X)
    )
    told, blind = (
        bc.drift(remote, new, probabilities=model.predict_proba(new)),
        bc.drift(remote, new),
    )
    assert told.lapsed
    assert (blind.estimated_error, blind.unfamiliar_rate) == (None, told.unfamiliar_rate)
    assert "needs the batch's probabilities" in blind.assumes
    assert bc.new_classes(remote, new).unfamiliar == round(3000 * told.unfamiliar_rate)
    new.write_parquet(path := tmp_path / "new.parquet")
    monkeypatch.setattr("backcheck.engines.base.BATCH_ROWS", 700)
    in_batches = bc.drift(remote, path, probabilities=model.predict_proba(new))
    assert in_batches.estimated_error == pytest.approx(told.estimated_error)
    with pytest.raises(bc.InputError, match="3,000 rows, but there are answers for 10"):
        bc.drift(remote, path, probabilities=model.predict_proba(new[:10]))
