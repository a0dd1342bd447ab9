from datetime import date

import numpy as np
import polars as pl
import pytest
from msgspec.structs import asdict, replace
from sklearn.preprocessing import minmax_scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import backcheck as bc

pytestmark = pytest.mark.filterwarnings("ignore:.*tie at the cut")
NAMES = [
    f"{encoding}_{detector}"
    for encoding in ("onehot", "binary")
    for detector in ("knn", "lof", "envelope", "forest", "svm")
]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "colour": rng.choice(["red", "green", "blue", "black", "white"], 300),
            "size": [*rng.choice(["S", "M", "L"], 270), *[None] * 30],
            "weight": rng.normal(10, 1, 300).round(1),
        }
    )


@pytest.fixture(scope="module")
def model(table):
    return bc.EncodingEnsemble().fit(table)


@parametrize_with_checks([bc.EncodingEnsemble(contamination=0.1)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_score_is_the_mean_of_ten_scaled_members(model):
    assert list(model.member_scores_) == NAMES
    scaled = minmax_scale(np.column_stack(list(model.member_scores_.values())))
    np.testing.assert_allclose(model.scores_, scaled.mean(axis=1))


@pytest.mark.parametrize("weights", [{"onehot_knn": 3, "binary_svm": 0}, [3, *[1] * 8, 0]])
def test_weights(table, model, weights):
    scaled = minmax_scale(np.column_stack(list(model.member_scores_.values())))
    expected = np.average(scaled, axis=1, weights=[3, *[1] * 8, 0])
    np.testing.assert_allclose(bc.EncodingEnsemble(weights=weights).fit(table).scores_, expected)


def test_rows_strictly_above_the_cut_are_flagged(table, model):
    cut = np.sort(model.scores_)[-16]
    np.testing.assert_array_equal(model.predict(table) == -1, model.scores_ > cut)


def test_a_rows_score_does_not_depend_on_its_batch(table, model):
    batches = [-model.score_samples(batch) for batch in table.iter_slices(7)]
    np.testing.assert_array_equal(np.concatenate(batches), model.scores_)


def test_level_names_column_order_and_threads_change_nothing(table, model, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    renamed = table.select("weight", "size", pl.col("colour").str.reverse())
    np.testing.assert_array_equal(bc.EncodingEnsemble().fit(renamed).scores_, model.scores_)


def test_k_is_the_users_and_shrinks_to_a_small_table():
    rows = np.arange(11.0)[:, None]
    for k, distance in [(2, 0.2), (50, 1.0)]:
        knn = bc.EncodingEnsemble(n_neighbors=k).fit(rows).member_scores_["binary_knn"]
        assert knn[0] == pytest.approx(distance)


def test_an_unseen_level_is_a_full_mismatch_and_the_zero_code():
    model = bc.EncodingEnsemble().fit(pl.DataFrame({"grade": list("abcde") * 20}))
    new = pl.DataFrame({"grade": ["f"]})
    members = model.fitted_.scorer.member_scores(model.fitted_.schema.encode(new), [])
    assert members["onehot_knn"] == pytest.approx([np.sqrt(2)])
    assert members["binary_knn"] == pytest.approx([1])
    assert -model.score_samples(new)[0] > model.scores_.max()


def test_blanks_infinities_and_far_numbers_get_verdicts(model):
    weights = [10.0, 10.0, None, 16.0, 1e4, np.inf, -1e308]
    new = pl.DataFrame({"colour": "red", "size": ["M", None, *"MMMMM"], "weight": weights})
    scores = -model.score_samples(new)
    assert model.predict(new).tolist() == [1, 1, -1, -1, -1, -1, -1]
    assert scores[3] < scores[4] < scores[5] < np.inf


def test_a_fitted_infinity_ranks_first_and_leaves_the_others_their_order(table, model):
    gross = table.clone()
    gross[0, "weight"] = np.inf
    scores = bc.EncodingEnsemble().fit(gross).scores_
    assert scores.argmax() == 0
    assert np.corrcoef(scores[1:], model.scores_[1:])[0, 1] > 0.8


def test_identical_rows_all_score_zero():
    assert not bc.EncodingEnsemble().fit(np.ones((20, 2))).scores_.any()


def test_dropping_rows_with_blanks_is_fitting_without_them(table):
    with pytest.warns(bc.BackcheckWarning, match="30 of 300 rows have a blank"):
        dropping = bc.EncodingEnsemble(drop_blank_rows=True).fit(table)
    complete = bc.EncodingEnsemble().fit(table.drop_nulls())
    np.testing.assert_array_equal(dropping.scores_, np.append(complete.scores_, np.zeros(30)))
    assert dropping.offset_ == complete.offset_
    assert set(dropping.predict(table[270:])) == {1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": {"knn": 1}}, "onehot_knn"),
        ({"weights": [1, 2]}, "ten numbers"),
        ({"weights": [0] * 10}, "not all 0"),
        ({"weights": {"binary_lof": -1}}, "0 or more"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"lof_neighbors": 2.5}, "lof_neighbors"),
        ({"drop_blank_rows": True}, "Only 5 of 35 rows"),
    ],
)
def test_bad_options_are_named(table, options, message):
    with pytest.raises(bc.InputError, match=message):
        bc.EncodingEnsemble(**options).fit(table[265:])


def test_a_saved_model_gives_the_same_scores(table, model, tmp_path):
    bc.save(model, tmp_path / "paper.bck")
    loaded = bc.load(tmp_path / "paper.bck")
    np.testing.assert_array_equal(-loaded.score_samples(table), model.scores_)


@pytest.mark.parametrize("member", ["neighbours", "envelope", "support", "encoding"])
def test_parts_with_arrays_of_the_wrong_size_are_refused(model, member):
    part = getattr(model.fitted_.scorer.onehot, member)
    fields = asdict(part)
    for name in [name for name, value in fields.items() if isinstance(value, np.ndarray)]:
        with pytest.raises(ValueError, match="wrong shape"):
            type(part)(**fields | {name: fields[name][1:]})


def test_a_date_counts_by_its_weekday_and_not_by_its_place_in_time():
    days = pl.date_range(date(2026, 1, 1), date(2026, 3, 1), eager=True).to_frame("day")
    model = bc.EncodingEnsemble().fit(days)
    later = days.select(pl.col("day").dt.offset_by("52w"))
    np.testing.assert_array_equal(-model.score_samples(later), model.scores_)
    with pytest.raises(bc.InputError, match="dates alone"):
        bc.EncodingEnsemble().fit(days[[0, 1] * 10])


def test_a_scorer_whose_rows_are_packed_for_the_other_encoding_is_refused(model):
    scorer = model.fitted_.scorer
    mixed = replace(
        scorer.onehot, neighbours=scorer.binary.neighbours, support=scorer.binary.support
    )
    with pytest.raises(ValueError, match="packed differently"):
        type(scorer)(**asdict(scorer) | {"onehot": mixed})
