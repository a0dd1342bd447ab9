"""The guard's default regressor: boosted and averaged trees on cells, and a ridge on text."""

from typing import Any

import numpy as np

from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.defaults.inputs import Inputs
from backcheck.guard.defaults.linear import Linear
from backcheck.guard.defaults.terms import SparseRows, Terms
from backcheck.guard.sampling import fold_numbers
from backcheck.kernels.extra_trees import Tree, joined, tree_of_numbers
from backcheck.kernels.threads import in_threads
from backcheck.kernels.trees import Forest
from backcheck.parts import Floats, Part, Singles, require

# All were chosen on the tuning tables of the benchmark of intervals.
_ROUNDS, _RATE, _BOOSTED_PARTS, _PRIOR_ROWS = 150, 0.08, 25, 5
_AVERAGED, _AVERAGED_PARTS, _AVERAGED_SHARE = 40, 1500, 0.3
_TRIED, _MOST_TRIES = 0.3, 64  # of the inputs, at each cut
_STACKING_FOLDS = 3


class DefaultRegressor(Part, tag="default_regressor", frozen=True):
    forest: Forest  # on the cells and then, with text, the ridge's answer
    mean: float
    ends: tuple[float, float]  # of the fitted numbers, which boosting may overshoot
    terms: Terms | None
    ridge: Linear | None

    def __post_init__(self) -> None:
        require(self.forest.leaves.shape[1] == 1, "a bad forest")
        require(
            np.isfinite(self.forest.leaves).all() and np.isfinite([self.mean, *self.ends]).all(),
            "a bad leaf",
        )
        shape = self.ridge.weights.shape if self.ridge else None
        require(shape == ((len(self.terms.seen), 1) if self.terms else None), "bad terms")

    @classmethod
    def fit(
        cls, cells: Floats, rows: Inputs, y: Floats, are_words: bool | None, seed: int
    ) -> "DefaultRegressor":
        """`are_words` is None where the rows have no terms."""
        terms, ridge, centred = None, None, y - y.mean()
        if are_words is not None:
            terms = Terms.fit(rows.counts, are_words)
            ridge, unseen = _stacked(terms.vectors(rows.counts), centred / (y.std() or 1.0), seed)
            cells = np.column_stack([cells, unseen])
        columns = np.ascontiguousarray(cells.T, np.float32)
        least_split = max(len(y) // _AVERAGED_PARTS, 5)
        share = _AVERAGED_SHARE / _AVERAGED * centred[:, None]
        trees = averaged(columns, centred, share, _AVERAGED, least_split, 0, seed)
        trees += _boosted(columns, (1 - _AVERAGED_SHARE) * centred, seed + 1)
        ends = float(y.min()), float(y.max())
        return cls(joined(trees, len(columns)), float(y.mean()), ends, terms, ridge)

    def predict(self, cells: Floats, rows: Inputs) -> Floats:
        if self.terms and self.ridge:
            cells = np.hstack([cells, self.ridge.margins(self.terms.vectors(rows.counts))])
        return np.minimum(
            np.maximum(self.mean + self.forest.total(cells)[:, 0], self.ends[0]), self.ends[1]
        )


def cells_of(coordinates: Coordinates | None, rows: Inputs, count: int) -> Floats:
    """As the default classifier gets them, and each date's moment, as numbers have trends."""
    if coordinates is None:
        return np.zeros((count, 0))
    values = rows.encoded.values
    parts = [coordinates.place(rows.encoded), values[:, coordinates.coded]]
    if len(coordinates.moments):
        parts.append(np.nan_to_num(values[:, coordinates.moments].clip(-1e9, 1e9)))
    return np.hstack(parts)


def averaged(
    columns: Singles,
    guide: Floats,
    values: Floats,
    count: int,
    least_split: int,
    prior_rows: float,
    seed: int,
) -> list[Tree]:
    """Trees cut by `guide`. A leaf holds its rows' mean `values`, shrunk to that of all."""

    def grow(own_seed: int) -> Tree:
        tree, leaf_of = tree_of_numbers(columns, guide, _tries(columns), least_split, own_seed)
        sums = [np.bincount(leaf_of, own) + prior_rows * own.mean() for own in values.T]
        rows = np.bincount(leaf_of)[:, None] + prior_rows
        return tree._replace(leaves=np.column_stack(sums) / rows)

    return in_threads(grow, _seeds(seed, count))


def _boosted(columns: Singles, left: Floats, seed: int) -> list[Tree]:
    trees, least_split = [], max(len(left) // _BOOSTED_PARTS, 10)
    for own_seed in _seeds(seed, _ROUNDS):
        tree, leaf_of = tree_of_numbers(columns, left, _tries(columns), least_split, own_seed)
        steps = _RATE * np.bincount(leaf_of, left) / (np.bincount(leaf_of) + _PRIOR_ROWS)
        left = left - steps[leaf_of]
        trees.append(tree._replace(leaves=steps[:, None]))
    return trees


def _stacked(vectors: Any, y: Floats, seed: int) -> tuple[Linear, Floats]:
    """With each row's answer from a ridge that has not seen it, or trees would trust it blindly."""
    folds = fold_numbers(np.zeros(len(y), np.int64), None, _STACKING_FOLDS, seed)
    unseen = np.zeros(len(y))
    for fold in np.unique(folds) if len(y) > 1 else ():
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        unseen[test] = _ridge(vectors[train], y[train]).margins(vectors[test])[:, 0]
    return _ridge(vectors, y), unseen


def _ridge(vectors: Any, y: Floats) -> Linear:
    from sklearn.linear_model import Ridge

    model = Ridge().fit(vectors.astype(np.float64), y)
    return Linear(SparseRows.of(model.coef_[:, None]), np.array([model.intercept_], np.float64))


def _tries(columns: Singles) -> int:
    return min(max(int(_TRIED * len(columns)), 3), _MOST_TRIES)


def _seeds(seed: int, count: int) -> list[int]:
    return np.random.default_rng(seed).integers(2**62, size=count).tolist()
