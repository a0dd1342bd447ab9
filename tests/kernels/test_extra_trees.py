import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from backcheck.kernels.extra_trees import extra_trees, joined, tree_of_numbers

SEEDS = np.random.default_rng(0).integers(2**62, size=100)


def test_the_forest_is_as_near_to_scikit_learns_as_that_is_to_itself():
    rows, labels = make_classification(600, 8, n_informative=4, n_classes=3, random_state=0)
    ours = extra_trees(rows[:300], labels[:300], 3, SEEDS, 3, 6, 0).mean(rows[300:])
    theirs, again = (
        ExtraTreesClassifier(max_features=3, min_samples_split=6, random_state=seed)
        .fit(rows[:300], labels[:300])
        .predict_proba(rows[300:])
        for seed in (0, 1)
    )
    assert np.abs(ours - theirs).mean() < 1.15 * np.abs(again - theirs).mean()


def test_full_trees_part_all_rows_that_differ_and_share_out_those_that_do_not():
    next_to_one = np.nextafter(np.float32(1), np.float32(2))
    rows = np.array([[1, 5], [next_to_one, 5], [3, 5], [3, 5], [3, 5], [3, 5]])
    forest = extra_trees(rows, np.array([0, 1, 0, 3, 3, 3]), 4, SEEDS[:8], 1, 2, 0)
    assert forest.mean(rows[:3]).tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [0.25, 0, 0, 0.75]]


def test_a_small_leaf_is_less_sure_than_a_large_one():
    forest = extra_trees(
        np.array([[0], *[[1]] * 8]), np.array([0, *[1] * 8]), 2, SEEDS[:1], 1, 2, 2
    )
    assert forest.mean(np.array([[0], [1]])).tolist() == [[2 / 3, 1 / 3], [0.1, 0.9]]


def test_rows_of_one_class_need_no_split():
    forest = extra_trees(np.eye(3), np.array([1, 1, 1]), 2, SEEDS[:2], 1, 2, 0)
    assert forest.mean(np.ones((1, 3))).tolist() == [[0, 1]]


def test_trees_of_numbers_predict_as_scikit_learns_do():
    rows, y = make_friedman1(1000, noise=1, random_state=0)
    columns, trees = np.ascontiguousarray(rows[:600].T, np.float32), []
    for seed in range(50):
        tree, leaf_of = tree_of_numbers(columns, y[:600] + 1e9, 3, 5, seed)
        means = np.bincount(leaf_of, y[:600]) / np.bincount(leaf_of)
        trees.append(tree._replace(leaves=means[:, None]))
    ours = joined(trees, 10).mean(rows[600:])[:, 0]
    theirs = ExtraTreesRegressor(50, max_features=3, min_samples_split=5, random_state=0)
    theirs = theirs.fit(rows[:600], y[:600]).predict(rows[600:])
    assert np.std(ours - y[600:]) == pytest.approx(np.std(theirs - y[600:]), rel=0.07)
