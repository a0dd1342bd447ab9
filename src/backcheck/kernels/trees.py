"""Decision trees as plain arrays, and the one loop that walks them."""

from typing import Any

import numpy as np

from backcheck.kernels.runtime import kernel, plain
from backcheck.kernels.threads import over_rows
from backcheck.parts import (
    Floats,
    Indices,
    Mask,
    Part,
    Singles,
    lazy,
    require,
    require_array,
    require_within,
)

_LARGEST = float(np.finfo(np.float32).max)
_BLOCK = 256  # rows that pass through one tree while it is in the cache
_LANES = 16  # rows that descend in step, so that their loads overlap and nothing branches


class Forest(Part, tag="forest", frozen=True):
    """Trees whose leaves hold vectors. Nodes are numbered splits first, then distinct leaves.

    A row goes left where its value, in single precision, is at most the threshold.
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

    def total(self, rows: np.ndarray) -> Floats:
        """Each row's leaves, summed over the trees. NaN is a blank, and infinities are allowed."""
        rows = plain(np.asarray(rows, np.float64))
        require(rows.ndim == 2 and rows.shape[1] == self.width, "the rows have the wrong width")
        totals = np.zeros((len(rows), self.leaves.shape[1]))
        over_rows(_walk, len(rows), rows, *self._layout, totals, grain=2 * _BLOCK)
        return totals

    def mean(self, rows: np.ndarray) -> Floats:
        """As `total`, averaged over the trees: a classifier's probabilities."""
        return self.total(rows) / len(self.roots)

    @lazy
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
