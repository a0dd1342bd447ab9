"""The binning and tree kernels, against plain NumPy."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import t as student

import backcheck as bc
from backcheck.checks.learned import Checks
from backcheck.detect.peers import tails
from backcheck.detect.peers.grid import Grid
from backcheck.detect.peers.model import marks_of
from backcheck.detect.peers.trees import Grower, PeerTrees
from backcheck.detect.reasons.explainer import Explainer
from backcheck.evidence.suspects import Suspects
from backcheck.table.schema.schema import Schema


@pytest.fixture
def binned(generate, random):
    table = generate(random, 1500)
    cells = Schema.infer(table).encode(table)
    cells.values[:40, [not feature.is_coded for feature in cells.features]] = np.nan
    grid = Grid.fit(cells)
    return cells.values, grid, grid.bins(cells.values)


def test_bins_match_searchsorted(binned):
    values, grid, bins = binned
    for feature, own in enumerate(values.T):
        marks = grid.marks_of(feature)
        if grid.coded[feature]:
            expected = np.where(np.isin(own, marks), marks.searchsorted(own), len(marks))
        else:
            expected = np.where(np.isnan(own), 0, marks.searchsorted(own, "right") + 1)
        np.testing.assert_array_equal(bins[:, feature], expected)


def test_a_leaf_counts_the_rows_that_meet_its_path(binned):
    _, grid, bins = binned
    target = (bins[:, 0] > np.median(bins[:, 0])).astype(np.int64)
    grower = Grower(grid, bins, np.ones(bins.shape[1], bool))
    grown = grower.views(1, np.arange(len(bins)), target.astype(float), 2)
    trees = PeerTrees.join(grid.widths, grown)
    assert grown[0].splits[0] == 0
    assert grown[1].splits[0] != 0
    for view, leaves in enumerate(trees.leaves(bins)[:, :, 0] - trees.roots[:, None]):
        for row in range(0, len(bins), 50):
            peers = np.ones(len(bins), bool)
            for feature, allowed in trees.path(view, bins[row]).items():
                peers &= allowed[bins[:, feature]]
            counts = np.bincount(target[peers], minlength=2)
            np.testing.assert_array_equal(grown[view].summaries[leaves[row]], counts)


def test_a_numeric_root_holds_the_target_s_quantiles(binned, random):
    _, grid, bins = binned
    target = random.random(len(bins))
    tree = Grower(grid, bins, np.ones(bins.shape[1], bool)).views(0, target.argsort(), target, 0)[0]
    expected = np.quantile(target, [0.03, 0.1, 0.5, 0.9, 0.97])
    np.testing.assert_allclose(target[tree.summaries[0]], expected, atol=0.003)


def test_a_number_s_surprise_is_student_s_t_against_the_error_density(expenses):
    cells = Schema.infer(expenses).encode(expenses)
    model = Explainer.fit(cells, Checks.learn(cells), np.arange(len(cells))).model
    numbers, bins = model.numbers, model.grid.bins(cells.values)
    bent = np.arcsinh(cells.values[:, numbers.features[0]] / numbers.logs_from[0])
    middle, unit = numbers.spreads[0, 0], numbers.spreads[1:, 0].mean()
    honest = []
    for view, leaves in enumerate(numbers.trees.leaves(bins)[:, :, 0]):
        own_middle, below, above = numbers.spreads[:, leaves]
        is_above = bent >= own_middle
        freedom = numbers.freedoms[2 * view + is_above]
        z = (bent - own_middle) / np.where(is_above, above, below)
        density = student.logpdf(z, freedom, scale=1 / student.ppf(0.9, freedom))
        honest.append(density - np.log((below + above) / 2 / unit))
    expected = tails.log_error_density((bent - middle) / unit) - np.mean(honest, axis=0)
    found = np.full(cells.values.shape, np.nan)
    numbers.judge(np.ascontiguousarray(cells.values), bins, found)
    np.testing.assert_allclose(found[:, numbers.features[0]], expected, atol=1e-9)


def test_the_known_deciles_are_scipy_s():
    freedoms = np.append(tails.FREEDOMS, 4.5)
    deciles, z = student.ppf(0.9, freedoms), 1.7
    wanted = student.logpdf(z * deciles, freedoms) + np.log(deciles)
    np.testing.assert_allclose(tails.Tails.of(freedoms).log_density(z), wanted, rtol=1e-9)


def test_a_wide_table_s_shortlists_keep_the_columns_that_predict():
    random, rows = np.random.default_rng(0), 600
    table = {f"n{at:03}": random.normal(size=rows) for at in range(400)}
    level, size = random.integers(12, size=rows), random.normal(size=rows)
    table |= {"level": [f"l{at}" for at in level], "group": [f"g{at % 5}" for at in level]}
    table |= {"mean": random.normal(size=12)[level] + random.normal(0, 0.05, rows)}
    table |= {"size": size, "square": size**2 + random.normal(0, 0.05, rows)}
    fitted = bc.Detector().fit(pl.DataFrame(table)).fitted_
    model, names = fitted.scorer.explainer.model, [f.column for f in fitted.schema.features]
    firsts = {
        names[feature]: names[peers.trees.splits[root]]
        for peers in (model.classes, model.numbers)
        for feature, root in zip(peers.features, peers.trees.roots[::2], strict=True)
    }
    assert [firsts[name] for name in ("group", "mean", "square")] == ["level", "level", "size"]


@pytest.mark.parametrize(
    ("probability", "alike", "is_lifted"), [(0.5, 3, True), (0.5, 30, False), (0.9, 30, True)]
)
def test_a_doubt_about_many_rows_lifts_none_of_them(probability, alike, is_lifted):
    table = pl.DataFrame({"size": np.arange(200) / 7})
    found = Suspects(
        [4], "size", "cause", "reason", peers=200, alike=alike, probability=probability
    )
    assert marks_of([found], Schema.infer(table).encode(table)).any() == is_lifted
