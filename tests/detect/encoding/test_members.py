"""Each member beside scikit-learn's, on matrices that are encoded independently."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr
from sklearn.covariance import EllipticEnvelope, ShrunkCovariance
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.preprocessing import minmax_scale
from sklearn.svm import OneClassSVM

from backcheck import EncodingEnsemble
from backcheck.detect.encoding import encodings, panel

pytestmark = pytest.mark.filterwarnings("ignore:.*tie at the cut")
FITTED = 400
both_encodings = pytest.mark.parametrize("encoding", ["onehot", "binary"])


def make_table(rows, levels, numbers):
    rng = np.random.default_rng(0)
    columns = {
        f"c{index:02}": [f"v{level}" for level in np.minimum(rng.geometric(0.45, rows), size)]
        for index, size in enumerate(levels)
    }
    for index in range(numbers):  # new rows stay inside the fitted range
        columns[f"n{index}"] = np.append([-9, 9], rng.normal(size=rows - 2))
    return pl.DataFrame(columns)


def plain_matrix(table, encoding):
    blocks = []
    for column in table:
        if column.dtype.is_numeric():
            blocks.append(minmax_scale(column.to_numpy())[:, None])
            continue
        levels = list(dict.fromkeys(column))
        if encoding == "onehot":
            blocks.append([[cell == level for level in levels] for cell in column])
        else:
            size = len(f"{len(levels):b}")
            blocks.append([list(f"{levels.index(cell) + 1:0{size}b}") for cell in column])
    return np.hstack([np.array(block).astype(float) for block in blocks])


@pytest.fixture(scope="module")
def cases():
    tables = {
        "duplicates": make_table(500, [2, 3, 5, 4], 0),
        "two words": make_table(500, [5, 6, 2] * 10, 0),
        "mixed": make_table(500, [2, 3, 5, 4], 2),
    }
    return {name: (table, EncodingEnsemble().fit(table[:FITTED])) for name, table in tables.items()}


def new_scores(model, table):
    return model.fitted_.scorer.member_scores(model.fitted_.schema.encode(table[FITTED:]), [])


@both_encodings
@pytest.mark.parametrize("case", ["duplicates", "two words", "mixed"])
class TestMembers:
    @pytest.fixture(autouse=True)
    def _pick(self, cases, case, encoding):
        table, model = cases[case]
        self.rows = plain_matrix(table, encoding)[:FITTED]
        self.scores = lambda name: model.member_scores_[f"{encoding}_{name}"]

    def test_knn(self):
        expected = NearestNeighbors().fit(self.rows).kneighbors()[0][:, -1]
        np.testing.assert_allclose(self.scores("knn"), expected, atol=1e-6)

    def test_svm(self):
        expected = OneClassSVM().fit(self.rows).score_samples(self.rows)
        np.testing.assert_allclose(-self.scores("svm"), expected, rtol=1e-3)

    def test_envelope(self):
        central, support = self.rows, (FITTED + self.rows.shape[1] + 2) // 2
        for _ in range(3):
            expected = ShrunkCovariance().fit(central).mahalanobis(self.rows)
            central = self.rows[expected <= np.sort(expected)[support - 1] + 1e-9]
        np.testing.assert_allclose(self.scores("envelope"), expected, rtol=1e-4)

    def test_forest_is_as_close_as_another_seed(self):
        one, two = (
            -IsolationForest(random_state=seed).fit(self.rows).score_samples(self.rows)
            for seed in (0, 1)
        )
        assert spearmanr(self.scores("forest"), one)[0] > spearmanr(two, one)[0] - 0.02
        assert self.scores("forest").mean() == pytest.approx(one.mean(), abs=0.015)


@both_encodings
def test_lof_and_new_rows_equal_scikit_learns_where_nothing_ties(cases, encoding):
    table, model = cases["mixed"]
    rows, new = np.split(plain_matrix(table, encoding), [FITTED])
    lof = LocalOutlierFactor(novelty=True).fit(rows)
    fitted = model.member_scores_[f"{encoding}_lof"]
    np.testing.assert_allclose(fitted, -lof.negative_outlier_factor_, rtol=1e-4)
    expected = {
        "lof": -lof.score_samples(new),
        "knn": lof.kneighbors(new, 5)[0][:, -1],
        "svm": -OneClassSVM().fit(rows).score_samples(new),
    }
    for name, scores in expected.items():
        ours = new_scores(model, table)[f"{encoding}_{name}"]
        np.testing.assert_allclose(ours, scores, rtol=1e-3)


def test_lof_with_ties_ranks_as_scikit_learns(cases):
    table, model = cases["two words"]
    lof = LocalOutlierFactor().fit(plain_matrix(table, "onehot")[:FITTED])
    assert spearmanr(model.member_scores_["onehot_lof"], -lof.negative_outlier_factor_)[0] > 0.98


def test_lof_survives_heaps_of_duplicates():
    table = pl.DataFrame({"a": ["x"] * 300 + ["y"] * 300 + ["z"], "b": ["p"] * 601})
    factors = EncodingEnsemble().fit(table).member_scores_["onehot_lof"]
    np.testing.assert_allclose(factors[:-1], 1)
    assert 1 < factors[-1] < 100


def test_a_cluster_of_outliers_does_not_stretch_the_envelope():
    rows = np.random.default_rng(0).normal(size=(400, 3))
    rows[:80] += 8
    ours = EncodingEnsemble().fit(rows).member_scores_["binary_envelope"]
    assert ours[:80].min() > ours[80:].max()
    assert spearmanr(ours, EllipticEnvelope(random_state=0).fit(rows).mahalanobis(rows))[0] > 0.9


def test_past_its_sizes_it_samples_and_keeps_the_ranking(cases, monkeypatch):
    table, exact = cases["two words"]
    monkeypatch.setattr(panel, "REFERENCE_ROWS", 300)
    monkeypatch.setattr(panel, "SVM_ROWS", 200)
    monkeypatch.setattr(encodings, "ONE_HOT_COLUMNS", 110)
    sampled = EncodingEnsemble().fit(table[:FITTED])
    onehot = sampled.fitted_.scorer.onehot
    assert (onehot.neighbours.counts.sum(), onehot.encoding.width) == (300, 110)
    assert spearmanr(sampled.scores_, exact.scores_)[0] > 0.95
    np.testing.assert_array_equal(sampled.scores_, -sampled.score_samples(table[:FITTED]))
