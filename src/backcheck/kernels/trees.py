"""Decision trees as plain arrays, and the one loop that walks them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from backcheck.kernels.runtime import kernel, over_rows
from backcheck.parts import (
    Floats,
    Indices,
    Mask,
    Part,
    Singles,
    require,
    require_array,
    require_within,
)

_LARGEST = float(np.finfo(np.float32).max)
_BLOCK = 256  # rows that pass through one tree while it is in the cache
_LANES = 16  # rows that descend in step, so that their loads overlap and nothing branches


class Forest(Part, frozen=True):
    """Trees whose leaves hold vectors. Nodes are numbered splits first, then distinct leaves.

    A row goes left where its value, in single precision, is at most the threshold.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[0], [1]], ["low", "high"])
    >>> Forest.from_sklearn([tree]).total(np.array([[0.9]]))
    array([[1., 0.]])
    """

    width: int
    roots: Indices
    features: Indices
    thresholds: Singles
    blank_goes_left: Mask
    children: Indices  # splits by (left, right)
    leaves: Floats

    def __post_init__(self) -> None:
        require_array(self.roots, np.int32, None)
        require_array(self.features, np.int32, None)
        splits = len(self.features)
        require_array(self.thresholds, np.float32, splits)
        require_array(self.blank_goes_left, np.bool_, splits)
        require_array(self.children, np.int32, splits, 2)
        require_array(self.leaves, np.float64, None, None)
        require(0 < self.width < 2**30 and len(self.roots), "a forest is empty")
        require_within(self.features, 0, self.width)
        require_within(self.roots, 0, splits + len(self.leaves))
        require_within(self.children, 0, splits + len(self.leaves))
        require(np.all(self.children > np.arange(splits)[:, None]), "a tree has a loop")

    @classmethod
    def from_sklearn(cls, trees: Sequence[Any], values: Sequence[Floats] | None = None) -> "Forest":
        """Export fitted trees, such as a forest's `estimators_`.

        `values` gives each tree an array of nodes by outputs. The default is the trees' own:
        class shares for a classifier, the mean for a regressor.
        """
        parts = [tree.tree_ for tree in trees]
        if values is None:
            values = [part.value.reshape(part.node_count, -1) for part in parts]

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(part, name) for part in parts])

        sizes = [part.node_count for part in parts]
        firsts = np.cumsum([0, *sizes[:-1]])
        children = np.column_stack([joined("children_left"), joined("children_right")])
        is_split = children[:, 0] >= 0
        children += np.repeat(firsts, sizes)[:, None]
        leaves, leaf_of = _distinct(
            [value[part.children_left < 0] for part, value in zip(parts, values, strict=True)]
        )
        number = np.cumsum(is_split, dtype=np.int32) - 1
        number[~is_split] = is_split.sum() + leaf_of
        return cls(
            width=int(trees[0].n_features_in_),
            roots=number[firsts],
            features=joined("feature")[is_split].astype(np.int32),
            thresholds=_round_down(joined("threshold")[is_split]),
            blank_goes_left=joined("missing_go_to_left")[is_split].astype(np.bool_),
            children=number[children[is_split]],
            leaves=leaves,
        )

    def total(self, rows: np.ndarray) -> Floats:
        """Each row's leaves, summed over the trees. NaN is a blank, and infinities are allowed."""
        rows = np.require(rows, np.float64, ["C", "W"])
        require(rows.ndim == 2 and rows.shape[1] == self.width, "the rows have the wrong width")
        totals = np.zeros((len(rows), self.leaves.shape[1]))
        over_rows(_walk, len(rows), rows, *self._layout, totals, grain=2 * _BLOCK)
        return totals

    def mean(self, rows: np.ndarray) -> Floats:
        """As `total`, averaged over the trees: a classifier's probabilities."""
        return self.total(rows) / len(self.roots)

    @cached_property
    def _layout(self) -> tuple[Any, ...]:
        """A node in 16 bytes: left, right, cell and threshold. A leaf is its own child."""
        splits = len(self.features)
        nodes = np.zeros((splits + len(self.leaves), 4), np.uint32)
        nodes[:splits, :2] = self.children
        nodes[splits:, :2] = np.arange(splits, len(nodes))[:, None]
        nodes[:splits, 2] = 2 * self.features + ~self.blank_goes_left
        nodes[:splits, 3] = self.thresholds.view(np.uint32)
        flat = nodes.ravel()
        return self.roots.astype(np.uint32), flat, flat.view(np.float32), self.leaves.copy()


def _round_down(thresholds: Floats) -> Singles:
    """The single-precision thresholds that split single-precision values in the same place."""
    clipped = np.clip(thresholds, -_LARGEST, _LARGEST)
    singles = clipped.astype(np.float32)
    too_high = singles > clipped
    singles[too_high] = np.nextafter(singles[too_high], np.float32(-np.inf))
    return singles


def _distinct(blocks: Sequence[Floats]) -> tuple[Floats, np.ndarray]:
    """Distinct rows, and where each row went. A classifier's pure leaves shrink to one a class."""
    rows = np.concatenate(blocks, dtype=np.float64)
    keys = rows[:, 0] if rows.shape[1] == 1 else rows.view(f"V{rows[0].nbytes}").ravel()
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return rows[firsts], inverse


@kernel
def _walk(
    start: int,
    stop: int,
    rows: Floats,
    roots: np.ndarray,
    nodes: np.ndarray,
    thresholds: Singles,
    leaves: Floats,
    totals: Floats,
) -> None:
    # Unsigned indices spare numba's test for negative ones.
    index = np.uint64
    width, splits = rows.shape[1], index(len(nodes) // 4 - len(leaves))
    cells = np.empty(min(_BLOCK, stop - start) * 2 * width, np.float32)
    at = np.empty(_LANES, np.uint64)
    for first in range(start, stop, _BLOCK):
        size = min(_BLOCK, stop - first)
        # Each value is laid out twice, a blank as -inf and as +inf, so one comparison routes it.
        for row in range(size):
            for column in range(width):
                value = rows[first + row, column]
                finite = min(max(value, -_LARGEST), _LARGEST)
                cell = index(2 * (row * width + column))
                cells[cell] = -np.inf if np.isnan(value) else finite
                cells[cell + index(1)] = np.inf if np.isnan(value) else finite
        for root in roots:
            for group in range(0, size, _LANES):
                lanes = min(_LANES, size - group)
                for lane in range(lanes):
                    at[lane] = root
                lowest = index(root)
                while lowest < splits:
                    lowest = splits
                    for lane in range(lanes):
                        node = at[index(lane)] * index(4)
                        cell = index((group + lane) * 2 * width) + nodes[node + index(2)]
                        side = index(cells[cell] > thresholds[node + index(3)])
                        child = index(nodes[node + side])
                        at[index(lane)] = child
                        lowest = min(lowest, child)
                for output in range(leaves.shape[1]):
                    for lane in range(lanes):
                        leaf = at[index(lane)] - splits
                        totals[index(first + group + lane), output] += leaves[leaf, output]
