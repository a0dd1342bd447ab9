import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import sklearn
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline

import backcheck as bc
from backcheck.guard.sampling import fold_numbers
from backcheck.report.wording import percent

# Two classes overlap, and one lies far beyond them, where a classifier is sure of itself.
CENTRES = {"near": 0, "next": 2.5, "far": 14}
LABELS = np.repeat(list(CENTRES), 200)
POINTS = np.random.default_rng(0).normal(size=(600, 2)) + [[CENTRES[y], 0] for y in LABELS]
ROWS = pl.DataFrame(POINTS, ["a", "b"])
TABLE = ROWS.with_columns(kind=LABELS)


@pytest.fixture(scope="module")
def result():
    return bc.evaluate(TABLE, "kind", classifier=LogisticRegression(), folds=3)


def cross_validated(**budget):
    decisions = []
    for train, test in PredefinedSplit(
        fold_numbers(np.unique(LABELS, return_inverse=True)[1], None, 3, 0)
    ).split():
        guard = bc.BackgroundCheck(LogisticRegression(), **budget).fit(ROWS[train], LABELS[train])
        decisions.append(guard.decide(ROWS[test]).with_columns(true=LABELS[test]))
    accepted = pl.concat(decisions).filter(status="accepted")
    return len(accepted) / 600, (accepted["label"] != accepted["true"]).mean()


def test_figures_are_those_of_a_plain_cross_validation(result):
    assert (result.coverage, result.error) == pytest.approx(cross_validated())
    assert result.error < result.unguarded_error == pytest.approx(result.curve["error"][-1])
    assert result.confusion.drop("true").sum_horizontal().to_list() == [200] * 3
    shares = result.classes.select("accepted", "ambiguous", "unfamiliar").sum_horizontal()
    assert shares.to_list() == pytest.approx([1] * 3)


@pytest.mark.filterwarnings("ignore:Too few rows")
def test_the_suggested_budget_does_what_the_table_says(result):
    budget = result.budgets.filter(max_error=result.suggested["max_error"])
    assert budget.row(0)[1:] == pytest.approx(cross_validated(**result.suggested))


@pytest.mark.parametrize(
    ("errors", "coverages", "suggested"),
    [
        ([0.01, 0.02, 0.05, 0.1], [0.7, 0.85, 0.9, 0.99], 0.02),
        ([0.01, 0.09, 0.05, 0.1], [0.7, 0.85, 0.9, 0.99], 0.05),
        ([0.01, 0.02, 0.05, 0.1], [0.4, 0.6, 0.7, 0.99], 0.05),
        ([0.01, 0.02, 0.05, 0.1], [0.1, 0.2, 0.3, 0.99], None),
    ],
)
def test_a_suggested_budget_is_met_and_worth_its_rejections(result, errors, coverages, suggested):
    budgets = {"max_error": [0.01, 0.02, 0.05, 0.1], "coverage": coverages, "error": errors}
    trial = replace(result, unguarded_error=0.12, budgets=pl.DataFrame(budgets))
    assert trial.suggested.get("max_error") == suggested


def test_the_chart_draws_the_figures_of_the_budget_table(result):
    figures, page = result.to_dict(), result._repr_html_()
    points = [(one["coverage"], one["error"]) for one in [*figures["budgets"], figures]]
    points = [point for point in points if point[0]]
    dots = re.findall(r'<circle [^>]*cx="(\S+)%" cy="(\S+)%"[^>]*><title>.*?: (.*?)<', page)
    assert len(points) > 1
    assert [dot[2] for dot in dots] == [
        f"{percent(coverage)} answered, {percent(error)} wrong" for coverage, error in points
    ]
    top = 1.05 * max(result.curve["threshold_error"][10:].max(), *(e for _, e in points))
    drawn = [(float(x) / 100, (1 - float(y) / 100) * top) for x, y, _ in dots]
    assert np.array(drawn) == pytest.approx(np.array(points), abs=1e-4)


@pytest.mark.parametrize(
    ("error", "ending"),
    [
        (0.33, "errors rise from 22% to 33%"),
        (0.221, "leaves errors at 22%"),
        (0.21, "fall only from 22% to 21%"),
        (0.1, "cuts errors from 22% to 10%"),
    ],
)
def test_the_headline_gives_the_error_that_was_measured(result, error, ending):
    assert replace(result, unguarded_error=0.22, error=error)._headline.endswith(ending)


def test_settings_and_warnings_are_kept_and_shown():
    with pytest.warns(bc.BackcheckWarning) as warned:
        result = bc.evaluate(TABLE[:400:2], "kind", max_error=0.001, folds=2, ignore="b", seed=3)
    figures, page = result.to_dict(), result._repr_html_()
    assert figures["settings"] == {
        "target": "kind",
        "classifier": None,
        "unfamiliar_rate": 0.01,
        "max_error": 0.001,
        "folds": 2,
        "groups": None,
        "ignore": ["b"],
        "kinds": {},
        "seed": 3,
    }
    assert "target kind; unfamiliar rate 0.01; max error 0.001; folds 2; ignore b; seed 3." in page
    assert figures["notices"] == [str(one.message) for one in warned]
    [notice] = [notice for notice in result.notices if "max_error=0.001" in notice]
    assert notice.endswith("(in the first of 2 folds).")
    assert notice in page


def test_a_detector_keeps_its_settings_and_warnings(monkeypatch):
    monkeypatch.setattr("backcheck.workflows.evaluate.detector.FIT_ROWS", 200)
    table = TABLE[200:440].with_columns(pl.col("kind") == "far")
    with pytest.warns(bc.BackcheckWarning, match="sample"):
        result = bc.evaluate(table, outliers="kind", contamination=0.1)
    assert result.to_dict()["notices"] == ["evaluating on a sample of 200 of the 240 rows"]
    assert result.notices[0] in result._repr_html_()
    assert "outliers kind; method auto; contamination 0.1; seed 0." in result._repr_html_()


def test_the_guard_catches_a_far_class_that_a_threshold_misses(result):
    far = result.left_out.filter(pl.col("class") == "far").row(0, named=True)
    assert far["caught"] == far["unfamiliar"] == 1
    assert far["threshold_caught"] == 0
    assert far["auroc"] > 0.9 > far["threshold_auroc"]


@pytest.mark.skipif(
    sklearn.__version__.startswith("1.6."), reason="it cannot take pandas 3 column names"
)
def test_a_pipeline_gets_frames_of_the_callers_library():
    columns = make_column_transformer(("passthrough", lambda rows: rows.columns.drop("b")))
    table = TABLE[:400].with_columns(pl.col("kind") == "near").to_pandas()
    pipeline = make_pipeline(columns, LogisticRegression())
    result = bc.evaluate(table, "kind", classifier=pipeline, folds=2)
    assert result.left_out.is_empty()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["rows"] == 400


def test_groups_keep_a_model_from_being_tested_on_rows_it_has_learned():
    random = np.random.default_rng(0)
    customers = ROWS[:60].with_columns(kind=random.choice(["x", "y"], 60)).with_row_index("who")
    table = pl.concat([customers] * 5)
    leaky = bc.evaluate(table, "kind", ignore="who", folds=2)
    honest = bc.evaluate(table, "kind", groups="who", folds=2)
    assert leaky.unguarded_error < 0.1 < 0.3 < honest.unguarded_error


def test_a_class_of_one_row_is_noted_and_never_answered_right():
    table = pl.concat([TABLE[:400:4], TABLE[-1:]])
    with pytest.warns(bc.BackcheckWarning) as notes:
        result = bc.evaluate(table, "kind", folds=2)
    assert any("1 of 3 classes have fewer rows" in str(note.message) for note in notes)
    assert result.confusion.filter(true="far")["far"].to_list() == [0]


@pytest.mark.filterwarnings("ignore:.*tie at the cut")
@pytest.mark.parametrize(("usual", "odd"), [(0, 1), (1, -1), ("no", "yes"), (None, "x")])
def test_a_detector_is_measured_as_scikit_learn_measures_it(usual, odd):
    rows = ROWS[:212]
    truth = np.arange(212) >= 200
    result = bc.evaluate(
        rows.with_columns(mark=pl.Series([usual] * 200 + [odd] * 12)),
        outliers="mark",
        contamination=0.1,
    )
    detector = bc.Detector(contamination=0.1).fit(rows)
    flagged = detector.predict(rows) == -1
    assert result.metrics["member"].to_list() == ["detector", *detector.member_scores_]
    assert result.metrics.row(0)[2:] == pytest.approx(
        (
            *metrics.precision_recall_fscore_support(truth, flagged, average="binary")[:3],
            metrics.accuracy_score(truth, flagged),
            metrics.zero_one_loss(truth, flagged),
            metrics.roc_auc_score(truth, detector.scores_),
            metrics.average_precision_score(truth, detector.scores_),
        )
    )


def test_the_encoding_ensemble_reports_its_ten_members():
    table = TABLE[200:410].with_columns(pl.col("kind") == "far")
    result = bc.evaluate(table, outliers="kind", method="encoding-ensemble")
    assert (len(result.metrics), result.contamination) == (11, 10 / 210)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {}, "name one column"),
        (TABLE, {"target": "kind", "outliers": "a"}, "name one column"),
        (TABLE, {"target": "knd"}, "knd"),
        (TABLE, {"target": "a", "task": "classification"}, "continuous"),
        (TABLE, {"target": "kind", "folds": 1}, "folds"),
        (TABLE, {"target": "kind", "contamination": 0.1}, "only for an evaluation with outliers"),
        (TABLE, {"target": "kind", "classifier": FrozenEstimator(LogisticRegression())}, "frozen"),
        (TABLE, {"target": "kind", "groups": "kind"}, "at least 10 groups"),
        (TABLE.with_columns(kind=pl.lit("")), {"target": "kind"}, "blank in 600 rows"),
        (TABLE[:200], {"target": "kind"}, "one class"),
        (TABLE[::40], {"target": "kind"}, "at least 30 rows"),
        (TABLE, {"outliers": "kind"}, "two values"),
        (TABLE[:210], {"outliers": "kind", "method": "best"}, "method"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(bc.InputError, match=message):
        bc.evaluate(table, **options)
