import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier

from backcheck.kernels.extra_trees import extra_trees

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
