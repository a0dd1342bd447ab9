"""A guard and the model that it wraps see the same row, however that row is written."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from msgspec.structs import replace
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import backcheck as bc

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")

ROWS = 120
DAYS = [dt.datetime(2026, 1, 1, 9) + dt.timedelta(hours=31 * n) for n in range(ROWS)]
AMOUNTS = [n * 37.5 for n in range(ROWS)]
NAN = float("nan")


class Witness(ClassifierMixin, BaseEstimator):
    """Takes any rows, and keeps the first that it was last asked about."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        if isinstance(X, list):
            self.got = [X[0][name] for name in named(X[0])]
        else:
            self.got = list(X.row(0) if isinstance(X, pl.DataFrame) else np.array(X, object)[0])
        return np.tile([0.99, 0.01], (len(X), 1))


def as_array(records):
    return np.array([list(row.values()) for row in records], object)


HOLDERS = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "records": list, "array": as_array}


def rows_of(cells):
    return [{"cell": cell, "size": n % 7 + 0.5} for n, cell in enumerate(cells)]


def guard_on(cells, held, classifier=None, probabilities=None, **settings):
    guard = bc.BackgroundCheck(classifier or Witness(), cv=2, unfamiliar_rate=0, **settings)
    X = held(rows_of((cells * ROWS)[:ROWS]))
    return guard.fit(X, np.arange(ROWS) % 2, probabilities=probabilities)


def is_same(cell, wanted):
    return cell == wanted and isinstance(cell, str) == isinstance(wanted, str)


RESPELT = [  # the fitted cells, a later one, and what the model must get
    (["yes", "no"], "Yes", "yes"),
    (["yes", "no"], True, "yes"),
    (["yes", "no"], "N", "no"),
    (["New York", "Zürich", "Rome"], " new  york", "New York"),
    (["New York", "Zürich", "Rome"], "Zu\u0308rich", "Zürich"),
    (["m"] * 29 + ["M"], "M", "M"),
    ([True, False], "yes", True),
    ([True, False], "FALSE", False),
    ([0, 1], "yes", 1),
    (["007", "012", "A13"], 7, "007"),
    (["7", "12", "13"], "007", "7"),
    (["7", "12", "13"], 7.0, "7"),
    ([7, 12, 13], "007", 7),
    (["a", "b", "c", "?"], None, "?"),
    (["a", "b", "c", "?"], "N/A", "?"),
    (AMOUNTS, "$1,200.50", 1200.5),
    (list(map(str, AMOUNTS)), "$1,200.50", "1200.5"),
    ([f"${amount:,.2f}" for amount in AMOUNTS], "$1,201.00", "$1,201.00"),
    (DAYS, "3 Feb 2026 10:00", dt.datetime(2026, 2, 3, 10)),
    ([f"{day:%d/%m/%Y %H:%M}" for day in DAYS], "2026-02-03T10:00:00", "03/02/2026 10:00"),
    ([f"{day:%d/%m/%Y %H:%M}" for day in DAYS], "02/25/2026 10:00", "25/02/2026 10:00"),
]
UNWRITABLE = [
    ([f"${amount:,.2f}" for amount in AMOUNTS], "1.200,50 €"),
    ([f"{amount}%" for amount in AMOUNTS], "12.25"),
    ([f"{day:%d %b %Y}" for day in DAYS], "2026-07-03"),
    ([True, False], "maybe"),
]


def named(cells):
    return {f"cell {at}": cell for at, cell in enumerate(cells)}


def guard_on_columns(columns, held):
    rows = [named(cells[row % len(cells)] for cells in columns) for row in range(ROWS)]
    guard = bc.BackgroundCheck(Witness(), cv=2, unfamiliar_rate=0)
    return guard.fit(held(rows), np.arange(ROWS) % 2)


@pytest.mark.parametrize("holder", HOLDERS)
def test_the_model_gets_each_cell_as_it_knows_it(holder, tmp_path):
    fitted, later, wanted = zip(*RESPELT, strict=True)
    guard, row = guard_on_columns(fitted, HOLDERS[holder]), named(later)
    bc.save(guard, tmp_path / "guard.bck")
    guard = bc.load(tmp_path / "guard.bck", classifier=(model := guard.classifier_))
    shouted = {name.upper(): cell for name, cell in reversed(row.items())}
    by_name = [row, shouted, pd.DataFrame([shouted]), pa.Table.from_pylist([row])]
    for table in [as_array([row]), *by_name * (holder != "array")]:
        before = repr(table)
        assert guard._judge(table)["status"].item() == "accepted"
        assert [pair for pair in zip(model.got, wanted, strict=True) if not is_same(*pair)] == []
        assert repr(table) == before


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_cell_that_cannot_be_written_so_is_never_accepted(holder):
    guard = guard_on_columns([fitted for fitted, _ in UNWRITABLE], HOLDERS[holder])
    usual = [fitted[1] for fitted, _ in UNWRITABLE]
    row = named(map(str, usual))
    others = [row | {name: later} for name, (_, later) in zip(row, UNWRITABLE, strict=True)]
    decided = guard.decide(HOLDERS[holder]([row, *others]))
    assert list(decided["status"]) == ["accepted"] + ["unfamiliar"] * len(others)
    assert "1 is '12.25', and the model's rows were not written so" in list(decided["reason"])[2]
    assert guard.classifier_.got == usual


def test_spaces_that_pad_a_file_s_levels_are_put_back():
    fitted = pl.DataFrame(
        {"cell": [" tea", " coffee"] * 60, "cup": [" mug", " glass", " jar"] * 40}
    )
    guard = bc.BackgroundCheck(Witness(), cv=2).fit(fitted, np.arange(ROWS) % 2)
    guard.decide({"cell": "tea", "cup": "mug"})
    assert guard.classifier_.got == [" tea", " mug"]


def test_a_model_served_elsewhere_is_trusted_only_on_spellings_that_it_had():
    shares = np.tile([0.99, 0.01], (ROWS, 1))
    guard = guard_on(["yes"] * 14 + ["no"] * 15 + ["YES"], pd.DataFrame, "precomputed", shares)
    later = pd.DataFrame(rows_of(["yes", "YES", "Yes", "true"])).astype(str)
    statuses = guard.decide(later, probabilities=shares[:4])["status"].tolist()
    assert statuses == ["accepted"] * 2 + ["unfamiliar"] * 2
    assert bc.drift(guard, later).unfamiliar_rate == 0.5


@pytest.fixture(scope="module")
def members():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "member": random.choice(["yes", "no", None], 600),
            "plan": random.choice(["basic", "plus", "?"], 600),
            "spent": random.normal(size=600),
        }
    ).astype({"member": object, "plan": object})
    odds = 3 * (X["member"] == "yes") + 2 * X["member"].isna() - 2 * (X["plan"] == "?") + X["spent"]
    later = X.assign(
        member=X["member"].str.title().fillna("N/A"), plan=X["plan"].str.upper().replace("?", "")
    )
    return X.fillna(NAN), odds + random.logistic(size=600) > 1, later


def pipeline(*before):
    encoder = make_pipeline(*before, OneHotEncoder(handle_unknown="ignore"))
    columns = make_column_transformer((encoder, ["member", "plan"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression())


@pytest.mark.parametrize("before", [(), (SimpleImputer(strategy="constant"),)])
def test_a_pipeline_answers_respelt_rows_as_it_does_the_fitted_ones(members, before):
    X, y, later = members
    guard = bc.BackgroundCheck(pipeline(*before), cv=2).fit(X, y)
    wanted = guard.classifier_.predict_proba(X)
    assert guard.classifier_.predict_proba(later) != pytest.approx(wanted)
    for table in (later, pl.from_pandas(later), later.astype({"plan": "category"})):
        assert guard.predict_proba(table) == pytest.approx(wanted)
    blank = np.flatnonzero(X["member"].isna())[0]
    row = X.iloc[blank].to_dict() | {"member": None}
    assert guard.predict_proba(row)[0] == pytest.approx(wanted[blank])


def test_a_frozen_model_s_own_spellings_outrank_those_of_the_guard_s_rows(members):
    X, y, later = members
    model = pipeline().fit(X[:300], y[:300])
    guard = bc.BackgroundCheck(FrozenEstimator(model)).fit(later[300:].iloc[:, ::-1], y[300:])
    for table in (later, later.iloc[:, ::-1].to_numpy()):
        assert guard.predict_proba(table) == pytest.approx(model.predict_proba(X))
    (error,) = guard.report_.filter(measure="unguarded_error")["value"]
    assert error == pytest.approx(1 - model.score(X[300:], y[300:]))


@pytest.mark.parametrize("lacking", [["probe"], ["probe", "layout"]])
def test_a_guard_that_kept_no_examples_goes_by_its_levels(members, lacking):
    X, y, later = (part[members[0]["plan"] != "?"] for part in members)
    guard = bc.BackgroundCheck(pipeline(SimpleImputer(strategy="constant")), cv=2).fit(X, y)
    guard.fitted_ = replace(guard.fitted_, **dict.fromkeys(lacking))
    filled = X["member"].notna()
    wanted = guard.classifier_.predict_proba(X[filled])
    assert guard.predict_proba(later[filled]) == pytest.approx(wanted)


def test_a_dict_s_keys_and_levels_reach_a_vectorizer_as_it_knows_them(members):
    X, y, later = (part[members[0]["member"].notna()] for part in members)
    model = make_pipeline(DictVectorizer(), LogisticRegression())
    guard = bc.BackgroundCheck(model, cv=2).fit(records := X.to_dict("records"), y)
    shouted = later.astype(str).rename(columns=str.upper).to_dict("records")
    assert guard.predict_proba(shouted) == pytest.approx(guard.classifier_.predict_proba(records))


def test_a_categorical_gets_its_fitted_codes():
    guard = guard_on(
        ["tea", "coffee"], lambda rows: pd.DataFrame(rows).astype({"cell": "category"})
    )
    later = pd.DataFrame(rows_of(["tea"])).astype({"cell": "category"})
    assert guard._decisions(later, None).rows.table["cell"].cat.codes.tolist() == [1]


def test_words_whose_case_hides_them_from_the_model_are_not_accepted(requests):
    texts, topics = requests(200)
    for lowercase in (True, False):
        model = make_pipeline(CountVectorizer(lowercase=lowercase), LogisticRegression())
        guard = bc.BackgroundCheck(model, cv=2, min_probability=0).fit(texts, topics)
        decided = guard.decide([texts[0], texts[0].capitalize(), texts[0].upper()])
        assert (decided["status"] == "accepted").to_list() == [True, True, lowercase]
