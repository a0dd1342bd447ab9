import msgspec
import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier

from backcheck.kernels.trees import Forest


def exported(trees):
    """scikit-learn's trees as a forest: every tree's splits, and then every tree's leaves."""
    parts = [tree.tree_ for tree in trees]

    def joined(name):
        return np.concatenate([getattr(part, name) for part in parts])

    sizes = [part.node_count for part in parts]
    firsts, is_split = np.cumsum([0, *sizes[:-1]]), joined("children_left") >= 0
    children = np.column_stack([joined("children_left"), joined("children_right")])
    children += np.repeat(firsts, sizes)[:, None]
    number = np.argsort(np.argsort(~is_split, kind="stable")).astype(np.int32)
    exact = joined("threshold")[is_split].clip(max=np.finfo(np.float32).max)
    singles = exact.astype(np.float32)
    return Forest(
        width=trees[0].n_features_in_,
        roots=number[firsts],
        features=joined("feature")[is_split].astype(np.int32),
        thresholds=np.where(singles > exact, np.nextafter(singles, -np.float32("inf")), singles),
        blank_goes_left=joined("missing_go_to_left")[is_split].astype(np.bool_),
        children=number[children[is_split]],
        leaves=joined("value").reshape(len(is_split), -1)[~is_split],
    )


def table(rows, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 5))
    labels = (values[:, 0] > 0) + 2 * (values[:, 1] > rng.normal(size=rows))
    values[labels == 3, 2] = np.nan
    values[rng.random(rows) < 0.1, 0] = np.nan
    return values, labels


@pytest.fixture(scope="module")
def forest():
    model = RandomForestClassifier(5, random_state=0).fit(*table(200, 0))
    return exported(model.estimators_)


@pytest.mark.parametrize("kind", [RandomForestClassifier, ExtraTreesClassifier])
@pytest.mark.parametrize("rows", [1, 17, 1500])
def test_probabilities_equal_scikit_learns(kind, rows):
    model = kind(8, min_samples_leaf=2, random_state=0).fit(*table(300, 0))
    new = table(rows, 1)[0]
    new[::7, 4] = np.nan
    walked = exported(model.estimators_).mean(new)
    np.testing.assert_allclose(walked, model.predict_proba(new), atol=1e-12)


def test_values_on_a_threshold_go_where_scikit_learn_sends_them():
    values = np.random.default_rng(0).normal(size=(200, 1))
    model = RandomForestRegressor(3, random_state=0).fit(values, values[:, 0])
    edges = model.estimators_[0].tree_.threshold[:, None]
    walked = exported(model.estimators_).mean(edges)
    np.testing.assert_allclose(walked[:, 0], model.predict(edges))


def test_an_infinity_is_a_large_number_and_not_a_blank(forest):
    signs = np.random.default_rng(0).choice([-1.0, 1.0], size=(50, 5))
    np.testing.assert_array_equal(forest.total(signs * np.inf), forest.total(signs * 1e30))


def test_a_tree_may_be_one_leaf():
    tree = DecisionTreeClassifier().fit([[0], [0], [0], [0]], [0, 1, 1, 1])
    assert exported([tree]).total(np.zeros((1, 1))).tolist() == [[0.25, 0.75]]


@pytest.mark.parametrize(
    ("field", "value"),
    [("children", 0), ("children", 10**6), ("features", 5), ("features", -1), ("roots", 10**6)],
)
def test_a_damaged_forest_is_refused(forest, field, value):
    fields = msgspec.structs.asdict(forest)
    fields[field] = np.full_like(fields[field], value)
    with pytest.raises(ValueError, match=r"loop|out of range"):
        Forest(**fields)


def test_rows_of_another_width_are_refused(forest):
    with pytest.raises(ValueError, match="width"):
        forest.total(np.zeros((2, 4)))
