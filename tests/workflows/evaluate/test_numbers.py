import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import backcheck as bc
from backcheck.guard.sampling import fold_numbers
from backcheck.workflows.evaluate.regressor import _with_short


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    x = random.uniform(1, 10, 900)
    return pl.DataFrame({"x": x, "y": 5 * x + random.normal(0, x / 3)})


@pytest.fixture(scope="module")
def trial(table):
    return bc.evaluate(table, "y", regressor=LinearRegression(), coverage=0.8, folds=3)


def test_the_error_is_that_of_cross_validation(table, trial):
    folds = PredefinedSplit(fold_numbers(np.zeros(900, int), None, 3, 0))
    said = cross_val_predict(LinearRegression(), table[["x"]], table["y"], cv=folds)
    assert trial.error == pytest.approx(np.abs(said - table["y"].to_numpy()).mean())
    assert trial.coverage == pytest.approx(0.8, abs=0.04)
    assert np.average(trial.ranges["coverage"], weights=trial.ranges["rows"]) == pytest.approx(
        trial.coverage
    )
    assert trial.ranges["width"].is_sorted()
    assert trial.to_dict()["settings"]["regressor"] == "LinearRegression"


def test_a_width_that_is_followed_does_what_the_page_said(table, trial):
    row = trial.widths.row(0, named=True)
    settings = {"regressor": LinearRegression(), "coverage": 0.8, "max_width": row["max_width"]}
    followed = bc.evaluate(table, "y", folds=3, **settings)
    assert (followed.accepted, followed.accepted_coverage) == (row["accepted"], row["coverage"])


def test_only_a_sure_and_large_shortfall_is_marked():
    parts = pl.DataFrame({"rows": [20, 400, 20_000], "coverage": [0.75, 0.75, 0.88]})
    assert _with_short(parts, 0.9, 10)["short"].to_list() == [False, True, False]
