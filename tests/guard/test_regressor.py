import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

import backcheck as bc
from backcheck.guard.defaults import regressor
from backcheck.guard.regression import spread, state
from backcheck.guard.regression.conformal import best_shape

pytestmark = pytest.mark.filterwarnings("ignore:Too few rows")
Guard = bc.BackgroundCheckRegressor
TOWNS = {"Ayr": 0, "Bath": 40, "Cork": 90}


@parametrize_with_checks([Guard(cv=2), Guard(LinearRegression(), detector=KernelDensity(), cv=2)])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    for name, value in {"_ROUNDS": 4, "_RATE": 0.6, "_AVERAGED": 2}.items():
        monkeypatch.setattr(regressor, name, value)
    monkeypatch.setattr(spread, "_TREES", 1)
    check(estimator)


def flats(rows, seed=0):
    """The noise of a rent is a tenth of the flat's area."""
    random = np.random.default_rng(seed)
    area, town = random.uniform(20, 200, rows).round(1), random.choice(list(TOWNS), rows)
    floor = np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 9, rows))
    rent = 2 * area + np.vectorize(TOWNS.get)(town) + random.normal(0, area / 10)
    return pd.DataFrame({"area": area, "town": town, "floor": floor}), pd.Series(rent, name="rent")


def pipeline(model=None):
    steps = (OneHotEncoder(handle_unknown="ignore"), ["town"]), ("passthrough", ["area"])
    return make_pipeline(
        make_column_transformer(*steps), LinearRegression() if model is None else model
    )


def covered(decided, y):
    return ((decided["low"].to_numpy() <= y) & (y <= decided["high"].to_numpy())).to_numpy()


X, Y = flats(1500)
NEW, TRUTH = flats(4000, seed=1)


@pytest.fixture(scope="module")
def guard():
    return Guard().fit(X, Y)


@pytest.fixture(scope="module")
def wrapping():
    return Guard(pipeline()).fit(X, Y)


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.98])
def test_intervals_cover_as_asked(guard, coverage):
    decided = guard.with_budget(coverage=coverage).decide(NEW)
    assert list(decided) == ["prediction", "low", "high", "status", "reason"]
    assert covered(decided, TRUTH).mean() == pytest.approx(coverage, abs=0.03)
    assert (decided["status"] == "unfamiliar").mean() < 0.015


def test_widths_follow_those_of_the_true_noise(wrapping):
    decided = wrapping.decide(NEW)
    ratio = (decided["high"] - decided["low"]) / (2 * stats.norm.ppf(0.95) * NEW["area"] / 10)
    fifths = pd.qcut(NEW["area"], 5)
    assert ratio.groupby(fifths, observed=True).mean().between(0.85, 1.3).all()
    assert pd.Series(covered(decided, TRUTH)).groupby(fifths, observed=True).mean().min() > 0.84


def test_with_one_scale_for_all_it_is_split_conformal_prediction():
    residuals = np.random.default_rng(0).normal(size=99)
    expected = np.ones((99, 2))
    reaches = best_shape(residuals, expected, 0.9).reaches(expected)
    assert reaches == pytest.approx(np.sort(np.abs(residuals))[89])


def test_skewed_noise_gets_a_lopsided_interval_that_stops_at_zero():
    random = np.random.default_rng(0)
    rows, y = random.normal(size=(900, 1)), random.exponential(size=900)
    decided = Guard(LinearRegression()).fit(rows, y).decide(rows)
    assert 0 <= decided["low"].min() <= decided["low"].max() < 0.4
    assert decided["high"].mean() == pytest.approx(-np.log(0.1), rel=0.25)


def test_the_default_predicts_about_as_well_as_scikit_learns_boosting(guard):
    theirs = pipeline(HistGradientBoostingRegressor(max_iter=50)).fit(X, Y)
    assert guard.score(NEW, TRUTH) > theirs.score(NEW, TRUTH) - 0.003


def test_the_default_reads_text_and_follows_a_trend():
    random = np.random.default_rng(0)
    words = ["the", "flat", "is", "near", "a", "park", "with", "quiet", "view", "and"]
    grand, day = random.random(400) < 0.5, random.integers(0, 700, 400)
    notes = [" ".join([*random.choice(words, 7), "grand" if own else "tiny"]) for own in grand]
    table = pl.DataFrame({"note": notes, "let": np.datetime64("2024-01-01") + day})
    y = 50.0 * grand + day / 10
    assert Guard(cv=2).fit(table[:300], y[:300]).score(table[300:], y[300:]) > 0.9
    assert Guard(cv=2).fit(notes[:300], y[:300]).score(notes[300:], y[300:]) > 0.4


def test_a_wide_interval_is_ambiguous_and_a_strange_row_unfamiliar(guard):
    rows = [{"area": area, "town": "Ayr", "floor": 2} for area in (25, 190, 5000)]
    strict = guard.with_budget(max_width=30)
    decided = strict.decide([*rows, rows[0] | {"town": "Oslo"}])
    assert decided["status"].to_list() == ["accepted", "ambiguous", "unfamiliar", "unfamiliar"]
    width = decided["high"][1] - decided["low"][1]
    assert decided["reason"][1] == f"the interval is {width:.3g} wide, over the limit of 30"
    assert "area is 5" in decided["reason"][2]
    assert "Oslo" in decided["reason"][3]
    report = dict(strict.report_["measure", "value"].rows())
    accepted = (strict.decide(NEW)["status"] == "accepted").mean()
    assert report["accepted"] == pytest.approx(accepted, abs=0.05)
    with pytest.warns(bc.BackcheckWarning, match="lets only 0% .* Half of their intervals"):
        guard.with_budget(max_width=0.5)


def test_rows_past_the_fitted_range_are_turned_away_or_still_covered():
    small, beyond = X["area"] < 120, (NEW["area"] >= 120).to_numpy()
    decided = Guard().fit(X[small], Y[small]).decide(NEW[beyond])
    accepted = (decided["status"] == "accepted").to_numpy()
    assert 0 < accepted.mean() < 0.6
    assert covered(decided, TRUTH[beyond])[accepted].mean() > 0.8


def test_a_new_level_widens_the_interval_by_what_its_column_does(wrapping):
    rows = [{"area": 30, "town": town, "floor": 2} for town in ("Ayr", "Oslo")]
    decided = wrapping.decide(rows)
    known, new = decided["high"] - decided["low"]
    assert new - known == pytest.approx(2 * np.std(list(TOWNS.values())), rel=0.3)


def test_a_rows_answer_does_not_depend_on_its_batch(guard, monkeypatch):
    rows = pl.DataFrame(NEW[:30].to_dict("list")).with_columns(pl.col("area") * 1.5)
    whole = guard.decide(rows)
    assert pl.concat(map(guard.decide, rows.to_dicts())).equals(whole)
    assert guard.decide(rows[:0]).schema == whole.schema
    monkeypatch.setattr(state, "_BLOCK_CELLS", 100)
    assert guard.decide(rows).equals(whole)


def test_a_wrapped_model_keeps_its_predictions_and_gets_levels_as_it_knows_them(wrapping):
    assert wrapping.predict(NEW) == pytest.approx(pipeline().fit(X, Y).predict(NEW))
    retyped = NEW[:50].assign(town=NEW["town"][:50].str.upper()).iloc[:, ::-1]
    assert wrapping.predict(retyped) == pytest.approx(wrapping.predict(NEW[:50]))


@pytest.mark.filterwarnings("error:The regressor looks")
def test_a_fitted_model_and_a_served_one_are_guarded_alike():
    model, (spare, y) = pipeline().fit(X, Y), flats(500, seed=2)
    frozen = Guard(FrozenEstimator(model)).fit(spare, y, reference=X)
    served = Guard("precomputed").fit(spare, y, reference=X, predictions=model.predict(spare))
    decided = frozen.decide(NEW)
    pd.testing.assert_frame_equal(served.decide(NEW, model.predict(NEW)), decided)
    assert covered(decided, TRUTH).mean() == pytest.approx(0.9, abs=0.04)
    assert not bc.drift(served, NEW, predictions=model.predict(NEW)).drifted
    with pytest.raises(bc.InputError, match="needs the rows' predictions="):
        served.decide(NEW)
    with pytest.raises(bc.InputError, match="one number for each of 4,000"):
        served.decide(NEW, [1.0])


@pytest.mark.parametrize("leaf", [1, 2])
def test_a_model_that_has_seen_the_rows_is_warned_of(leaf):
    model = pipeline(ExtraTreesRegressor(10, min_samples_leaf=leaf, random_state=0))
    with pytest.warns(bc.BackcheckWarning, match="looks too good"):
        Guard(FrozenEstimator(model.fit(X[:600], Y[:600]))).fit(X[:600], Y[:600])


def test_near_copies_do_not_vouch_for_each_other_within_groups():
    copies = np.arange(150).repeat(5)
    rows, y, model = (
        X.iloc[copies],
        Y.iloc[copies],
        pipeline(ExtraTreesRegressor(5, random_state=0)),
    )
    assert covered(Guard(model).fit(rows, y).decide(NEW), TRUTH).mean() < 0.5
    assert covered(Guard(model).fit(rows, y, groups=copies).decide(NEW), TRUTH).mean() > 0.82


def test_a_splitter_or_a_reference_says_what_is_held_out():
    in_time = Guard(pipeline(), cv=TimeSeriesSplit(2)).fit(X[:300], Y[:300])
    apart = Guard(pipeline()).fit(X[:120], Y[:120], reference=(NEW[:300], TRUTH[:300]))
    assert (in_time.report_["rows"][0], apart.report_["rows"][0]) == (200, 120)
    assert apart.predict(X) == pytest.approx(pipeline().fit(NEW[:300], TRUTH[:300]).predict(X))


def test_the_target_left_among_the_columns_is_ignored():
    leaky = Guard(cv=2).fit(X[:200].assign(rent=Y[:200]), Y[:200])
    assert np.array_equal(leaky.predict(NEW), Guard(cv=2).fit(X[:200], Y[:200]).predict(NEW))


def test_it_is_saved_without_pickle_and_knows_its_model_again(guard, wrapping, tmp_path):
    bc.save(guard.with_budget(max_width=40), path := tmp_path / "guard.bck")
    for again in (bc.load(path), pickle.loads(pickle.dumps(bc.load(path)))):
        pd.testing.assert_frame_equal(
            again.with_budget(max_width=None).decide(NEW), guard.decide(NEW)
        )
    bc.save(wrapping, path)
    again = bc.load(path, regressor=wrapping.regressor_)
    pd.testing.assert_frame_equal(again.decide(NEW), wrapping.decide(NEW))
    with pytest.raises(bc.InputError, match=r"load\(path, regressor="):
        bc.load(path)
    with pytest.raises(bc.InputError, match="not the regressor that this guard was saved with"):
        bc.load(path, regressor=pipeline().fit(NEW, TRUTH))


def test_drift_compares_the_predictions(guard):
    assert not bc.drift(guard, NEW).drifted
    moved = bc.drift(guard, NEW[NEW["area"] > 110]).answers.filter("drifted")
    assert moved["value"][0].startswith("predictions up to")
    assert moved["batch_share"][0] == 0


@pytest.mark.parametrize("scale", [1e-12, 1e30])
def test_the_unit_of_the_number_does_not_matter(scale):
    plain, scaled = (Guard(cv=2).fit(X[:300], Y[:300] * own).decide(NEW) for own in (1, scale))
    assert (scaled["high"] / scale).mean() == pytest.approx(plain["high"].mean(), rel=0.02)


def test_numbers_in_text_are_read_and_a_constant_is_predicted():
    decided = Guard(cv=2).fit(X[:50], ["1,250.5"] * 50).decide(NEW[:5])
    assert decided[["prediction", "low", "high"]].to_numpy() == pytest.approx(1250.5)


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"coverage": 0.99}, Y[:50], r"takes 99 held-out rows, and there are 50.* 0\.98 or less"),
        ({"coverage": 90}, Y[:50], "such as 0.9, not 90"),
        ({"max_width": -1}, Y[:50], "max_width must be a number above 0"),
        ({}, Y[:50].mask(Y.index[:50] == 7), "'rent' is blank .* in 1 row.*first at row 7"),
        ({}, [1] * 49 + [None], "blank .* first at row 49"),
        ({}, ["1"] * 49 + ["dear"], "'dear' at row 49 .* must be a number"),
        ({}, [1] * 49 + [np.inf], "'inf' at row 49"),
        ({}, Y[:49], "50 rows, but 49 numbers"),
        ({"regressor": LogisticRegression()}, Y[:50], "guard it with BackgroundCheck"),
    ],
)
def test_bad_input_is_named(settings, y, message):
    with pytest.raises(bc.InputError, match=message):
        Guard(**settings).fit(X[:50], y)


@pytest.mark.parametrize("unit", ["datetime64[ns]", "timedelta64[ns]", "timedelta64[s]"])
def test_dates_and_durations_are_not_taken_for_their_nanoseconds(unit):
    with pytest.raises(bc.InputError, match="dates or durations"):
        Guard().fit(X[:50], pd.Series(np.arange(50).astype(unit)))


def test_amounts_with_units_are_not_taken_for_classes_in_silence():
    with pytest.warns(bc.BackcheckWarning, match="write it as a bare number"):
        bc.BackgroundCheck(cv=2).fit(X[:60], [f"{rent:.2f} kg" for rent in Y[:60]])
