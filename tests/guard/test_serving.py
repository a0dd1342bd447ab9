"""A guard around a caller's model: its rows, its labels, and being served as it is."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import backcheck as bc

pytestmark = pytest.mark.filterwarnings("ignore:Too few rows")


class Positional(ClassifierMixin, BaseEstimator):
    """As LightGBM does, this goes by position, and takes text only as pandas's categoricals."""

    def fit(self, X, y):
        self.feature_names_in_ = [name.replace(" ", "_") for name in X.columns]
        self.model_ = LogisticRegression(max_iter=500).fit(self._numbers(X), y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(self._numbers(X))

    def _numbers(self, X):
        assert all(dtype.kind in "if" or dtype.name == "category" for dtype in X.dtypes)
        columns = (c.cat.codes if c.dtype.name == "category" else c / 100 for _, c in X.items())
        return np.nan_to_num(np.column_stack(list(columns)))


@pytest.fixture(scope="module")
def cups(drinks):
    table, y = drinks(400)
    X = table.rename({"ml": "in ml"}).to_pandas()
    return X.astype({"cup": pd.CategoricalDtype(["paper", "mug", "demitasse"])}), y.to_numpy()


def test_a_model_gets_the_columns_and_types_that_it_was_fitted_with(cups, tmp_path):
    X, y = cups
    guard, plain = bc.BackgroundCheck(Positional()).fit(X, y), X.astype({"cup": str})
    wanted = guard.classifier_.predict_proba(X)
    X.to_csv(tmp_path / "rows.csv", index=False)
    backwards, records = X.iloc[:, ::-1].assign(extra="x"), plain.to_dict("records")
    respelled, others = backwards.rename(columns=str.upper), (pl.from_pandas(plain), pa.table(X))
    for rows in (backwards, respelled, plain.astype(str), *others, records, tmp_path / "rows.csv"):
        assert guard.predict_proba(rows) == pytest.approx(wanted)
    assert guard.predict_proba(X.rename(columns={"price": "cost"})) == pytest.approx(wanted)
    assert len(guard.decide(X[:0])) == 0
    blank = guard.classifier_.predict_proba(X[:1].assign(heat=np.nan))
    assert guard.predict_proba(records[0] | {"heat": None}) == pytest.approx(blank)
    assert guard.decide(records[0] | {"cup": "bucket"})["status"].item() == "unfamiliar"


def test_a_fitted_model_s_own_order_outranks_that_of_the_guard_s_rows(cups):
    X, y = cups
    model = Positional().fit(X[:200], y[:200])
    guard = bc.BackgroundCheck(FrozenEstimator(model)).fit(X.iloc[200:, ::-1], y[200:])
    assert guard.predict_proba(X.iloc[:, ::-1]) == pytest.approx(model.predict_proba(X))


def test_evaluate_keeps_pandas_categoricals(cups):
    found = bc.evaluate(cups[0].assign(drink=cups[1]), "drink", classifier=Positional(), folds=2)
    assert found.unguarded_error < 0.25


def test_dicts_reach_a_pipeline_as_a_frame_unless_it_takes_dicts(cups):
    records, y = cups[0].drop(columns="heat").to_dict("records"), cups[1]
    steps = (
        (OneHotEncoder(handle_unknown="ignore"), ["cup"]),
        (StandardScaler(), ["in ml", "price"]),
    )
    for first in (make_column_transformer(*steps), DictVectorizer()):
        guard = bc.BackgroundCheck(make_pipeline(first, LogisticRegression(max_iter=2000)), cv=2)
        assert guard.fit(records, y).score(records, y) > 0.9
        assert guard.predict(records[3]) == guard.predict(records)[3]


@pytest.mark.parametrize(
    "held", [np.array, np.ndarray.tolist, pd.DataFrame, lambda X: pa.table(list(X.T), ["a", "b"])]
)
def test_only_the_saved_models_are_taken_back(blobs, tmp_path, held):
    array, y = blobs(300)
    X = held(array)
    models = (
        RandomForestClassifier(10, random_state=0),
        IsolationForest(n_estimators=10, random_state=0),
    )
    guard = bc.BackgroundCheck(models[0], detector=models[1]).fit(X, y)
    bc.save(guard, path := tmp_path / "guard.bck")
    theirs = {"classifier": guard.classifier_, "detector": guard.detector_}
    assert bc.load(path, **theirs).decide(X).equals(guard.decide(X))
    for role, model in zip(theirs, models, strict=True):
        with pytest.raises(bc.InputError, match=f"not the {role} .* answers the 3. saved rows"):
            bc.load(path, **theirs | {role: model.set_params(random_state=1).fit(X, y)})
    with pytest.raises(bc.InputError, match="cannot read the fitted rows"):
        bc.load(path, **theirs | {"classifier": LogisticRegression().fit(array[:, :1], y)})


def test_a_model_without_its_threshold_is_another_model(blobs, tmp_path):
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.45)
    with pytest.warns(bc.BackcheckWarning, match="takes no sample_weight"):
        guard = bc.BackgroundCheck(model).fit(*blobs(900), sample_weight=np.arange(900) % 2 + 1)
    bc.save(guard, tmp_path / "guard.bck")
    with pytest.raises(bc.InputError, match="not the classifier"):
        bc.load(tmp_path / "guard.bck", classifier=guard.classifier_.estimator_)


@pytest.mark.parametrize("threshold", [0.1, 0.4995])
def test_a_model_s_own_threshold_is_kept(blobs, threshold):
    model = FixedThresholdClassifier(LogisticRegression(), threshold=threshold)
    guard, new = bc.BackgroundCheck(model).fit(*blobs(200)), blobs(20_000, seed=1)[0]
    own, decided = guard.classifier_.predict(new), guard._judge(new)
    assert (own != guard.predict_proba(new).argmax(axis=1)).any()
    assert np.array_equal(guard.predict(new), own)
    assert np.array_equal(decided["probability"], guard.predict_proba(new)[np.arange(20_000), own])


@pytest.mark.parametrize(
    ("labels", "abstain"),
    [
        (np.array(["a", "b"]), "to review"),
        (np.array([3, 7], np.uint8), -1),
        (np.array([0.0, 1.0]), -1),
    ],
)
def test_predict_abstains_in_the_labels_own_type(blobs, labels, abstain):
    X, y = blobs(400)
    served = make_pipeline(
        StandardScaler(), bc.BackgroundCheck(LogisticRegression(), abstain_label=abstain)
    )
    answers, decided = (
        served.fit(X, labels[y]).predict(X),
        served[-1].decide(served[0].transform(X)),
    )
    wanted = [label if status == "accepted" else abstain for label, status, *_ in decided.rows()]
    assert answers.tolist() == wanted
    assert abstain in wanted
    assert {type(answer) for answer in answers.tolist()} == {type(labels.tolist()[0])}
    assert served[-1].with_budget(abstain_label=None).predict(X).dtype == labels.dtype


@pytest.mark.parametrize(
    ("labels", "abstain", "message"),
    [
        ([0, 1], "review", "would change the type.*such as -1"),
        (["a", "b"], -1, 'would change the type.*such as "review"'),
        ([False, True], -1, "no third value"),
        ([-1, 1], -1, "is one of the classes"),
    ],
)
def test_an_abstain_label_that_cannot_stand_beside_the_classes(blobs, labels, abstain, message):
    X, y = blobs(50)
    with pytest.raises(bc.InputError, match=message):
        bc.BackgroundCheck(abstain_label=abstain).fit(X, np.array(labels)[y]).predict(X)


@pytest.mark.parametrize(("labels", "abstain"), [(["a", "b"], "review"), ([1, 2], 0)])
@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_cross_val_predict_takes_an_abstain_label(blobs, labels, abstain, method):
    X, y = blobs(200)
    guard, y = bc.BackgroundCheck(LogisticRegression(), abstain_label=abstain), np.array(labels)[y]
    found = cross_val_predict(guard, X, y, cv=2, method=method)
    plain = cross_val_predict(LogisticRegression(), X, y, cv=2, method=method)
    if method == "predict":
        assert 0 < np.sum(found == abstain) == np.sum(found != plain) < 100
    else:
        assert found == pytest.approx(plain)


def test_one_gross_cell_in_a_wide_table_is_unfamiliar_by_name():
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(1200, 80)), [f"m{n}" for n in range(80)])
    table = table.with_columns(age=random.normal(45, 15, 1200).clip(18, 90).round())
    guard = bc.BackgroundCheck().fit(table[:1000], (table["m0"][:1000] > 0).alias("high"))
    decided = guard.decide(table[1000:].with_columns(age=-40))
    assert set(decided["status"]) == {"unfamiliar"}
    assert decided["reason"].str.starts_with("age is -40").all()
    assert (guard.decide(table[1000:])["status"] == "unfamiliar").mean() < 0.04


def test_a_target_that_looks_like_an_amount_is_called_so():
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 2))
    with pytest.warns(bc.BackcheckWarning, match="'price' holds .* looks like regression"):
        bc.BackgroundCheck(cv=2).fit(rows, pl.Series("price", (900 + 60 * rows[:, 0]).astype(int)))


def test_background_rows_help_with_their_like_and_cost_little_with_others(blobs):
    centres = np.random.default_rng(0).normal(0, 0.4, (5, 60))
    (X, y), background = blobs(600, centres[:3]), blobs(60, centres[3:4], seed=1)[0]
    plain, told = (
        bc.BackgroundCheck(LogisticRegression()).fit(X, y, background=b) for b in (None, background)
    )
    new, kinds = blobs(2000, centres, seed=2)

    def auroc(guard, stranger):
        rows = (kinds < 3) | (kinds == stranger)
        return roc_auc_score(kinds[rows] == stranger, guard._judge(new[rows])["risk"])

    assert auroc(told, 3) > auroc(plain, 3) + 0.01
    assert auroc(told, 4) > auroc(plain, 4) - 0.01


class ECOD(BaseEstimator):
    """Like PyOD's, it ranks a batch together with the fitted rows."""

    def fit(self, X, y=None):
        self.rows_, self.decision_scores_ = X, None
        return self

    def decision_function(self, X):
        ranks = rankdata(np.vstack([self.rows_, X]), axis=0) / (len(self.rows_) + len(X) + 1)
        return -np.log(np.minimum(ranks, 1 - ranks)).sum(axis=1)[len(self.rows_) :]


def test_a_detector_whose_scores_depend_on_the_batch_is_refused_by_name(blobs):
    with pytest.raises(bc.InputError, match="ECOD, scores a row by the other rows of its batch"):
        bc.BackgroundCheck(detector=make_pipeline(StandardScaler(), ECOD())).fit(*blobs(300))


def test_the_nearest_examples_are_fitted_rows_by_position(cups):
    (X, y), weights = cups, np.arange(400) >= 10
    guard = bc.BackgroundCheck().fit(X, y, sample_weight=weights)
    whole = X.dropna().drop_duplicates(keep=False).loc[10:60]
    near = guard.nearest(whole, 2)
    assert near["example"][::2].tolist() == whole.index.tolist()
    assert near["label"].tolist() == y[near["example"]].tolist()
    assert near["distance"][::2].max() < 1e-4 < near["distance"][1::2].min()
    assert guard.nearest(X[:10])["example"].min() >= 10


def test_a_label_column_left_among_the_rows_is_ignored(cups):
    table = pl.from_pandas(cups[0].assign(drink=cups[1]))
    with_it, without = (
        bc.BackgroundCheck(cv=2).fit(X, table["drink"]) for X in (table, table.drop("drink"))
    )
    assert with_it.report_.equals(without.report_)
    assert with_it.decide(cups[0]).equals(without.decide(cups[0]))


def test_served_probabilities_go_by_name_however_it_is_written(blobs):
    (X, y), shares = blobs(100), np.tile([0.8, 0.2], (100, 1))
    guard = bc.BackgroundCheck("precomputed", cv=2)
    guard.fit(X, np.array(["no", "not yet"])[y], probabilities=shares)
    for names in (["Not Yet", "NO"], ["p_not_yet", "p_no"]):
        assert guard.predict(X[:1], dict(zip(names, shares[0], strict=True))) == ["not yet"]
    assert guard.predict(X[:1], {"first": 0.8, "second": 0.2}) == ["no"]
    with pytest.raises(bc.InputError, match="not one for each"):
        guard.predict(X[:1], {"later": 0.8, "no": 0.2})


def test_a_label_column_that_reaches_a_caller_s_classifier_is_named(blobs):
    X, y = blobs(60)
    table = pd.DataFrame({"size": X[:, 0], "kind": y})
    with pytest.warns(bc.BackcheckWarning, match="label column 'kind'.*your classifier gets it"):
        bc.BackgroundCheck(LogisticRegression(), cv=2).fit(table, table["kind"])
