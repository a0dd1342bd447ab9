"""A saved guard holds no cell of an ignored column, though the model that it wraps gets them."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import backcheck as bc

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")

IGNORED = ["email", "team", "salary", "born"]
MARKERS = [b"HUSH", b"98765", b"1971-"]


class ByCodes(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.eye(2)[X["team"].cat.codes % 2]


def pipeline(strength):
    steps = (OneHotEncoder(handle_unknown="ignore"), ["team", "email"]), ("passthrough", ["size"])
    return make_pipeline(make_column_transformer(*steps), LogisticRegression(C=strength))


@pytest.fixture(scope="module")
def staff():
    n = np.arange(80)
    columns = {
        "size": n % 11 + 0.5,
        "email": [f"HUSH{at}@example.org" for at in n],
        "team": pd.Categorical([f"HUSH team {at % 4}" for at in n]),
        "salary": 98765000 + n,
        "born": pd.date_range("1971-02-01", periods=80),
    }
    return pd.DataFrame(columns), n % 2


def saved_without_markers(guard, path):
    bc.save(guard, path)
    with zipfile.ZipFile(path) as file:
        contents = b"".join(map(file.read, file.namelist()))
    assert [marker for marker in MARKERS if marker in contents] == []
    return path


def test_the_model_is_still_known_again_and_still_gets_the_column(staff, tmp_path):
    X, y = staff
    guard = bc.BackgroundCheck(pipeline(1), ignore=IGNORED, cv=2).fit(X, y)
    path = saved_without_markers(guard, tmp_path / "guard.bck")
    loaded = bc.load(path, classifier=guard.classifier_)
    for rows in (X, X.to_dict("records")):
        assert loaded.predict_proba(rows) == pytest.approx(guard.classifier_.predict_proba(X))
    with pytest.raises(bc.InputError, match="not the classifier"):
        bc.load(path, classifier=pipeline(100).fit(X, y))


def test_a_model_that_goes_by_an_ignored_column_s_codes_is_not_misled(staff, tmp_path):
    X, y = staff
    guard = bc.BackgroundCheck(ByCodes(), ignore=IGNORED, cv=2).fit(X, y)
    saved_without_markers(guard, tmp_path / "guard.bck")
    assert guard.predict(X[1:2]) == [1]
    with pytest.raises(AttributeError, match="category"):
        guard.predict(X.iloc[1].to_dict())


def test_nor_does_any_other_model_keep_them(staff, tmp_path):
    X, y = staff
    served = bc.BackgroundCheck("precomputed", ignore=IGNORED, cv=2)
    for model in [
        served.fit(X, y, probabilities=np.full(80, 0.5)),
        bc.BackgroundCheck(detector=bc.Detector(), ignore=IGNORED, cv=2).fit(X, y),
        bc.ConfidentEnsemble(n_estimators=2, ignore=IGNORED).fit(X, y),
    ]:
        saved_without_markers(model, tmp_path / "model.bck")


def test_nor_does_a_sparse_matrix_s_probe(staff):
    X, y = staff
    matrix = csr_array(X[["size", "salary"]].to_numpy())
    guard = bc.BackgroundCheck(LogisticRegression(), ignore=["x1"], cv=2).fit(matrix, y)
    assert guard.fitted_.probe.table.max() == X["size"].max()
