"""Taking rows through bins and peer trees.

Each step is made for all rows before the next, and without branches, so that steps overlap in the
processor. Unsigned indices spare numba's check for negative ones.
"""

import numpy as np

from backcheck.kernels.runtime import kernel_or_numpy


@kernel_or_numpy
def bin_rows(
    values: np.ndarray,
    coded: np.ndarray,
    starts: np.ndarray,
    marks: np.ndarray,
    bins: np.ndarray,
) -> None:
    """A feature's marks are a number's bin edges, or the sorted codes that have a bin each."""
    column, passed = np.empty(len(values)), np.empty(len(values), np.uint64)
    for feature in range(values.shape[1]):
        own = marks[starts[feature] : starts[feature + 1]]
        for row in range(len(values)):
            column[row], passed[row] = values[row, feature], 0
        left = len(own)
        while left:  # a binary search
            half = left // 2
            step, probe = np.uint64(left - half), np.uint64(left - half - 1)
            for row in range(len(values)):
                passed[row] += step * np.uint64(own[passed[row] + probe] <= column[row])
            left = half
        for row in range(len(values)):
            last = np.int64(passed[row]) - 1
            if coded[feature]:
                bins[row, feature] = last if last >= 0 and own[last] == column[row] else len(own)
            else:
                bins[row, feature] = 0 if np.isnan(column[row]) else last + 2


@kernel_or_numpy
def find_leaves(
    bins: np.ndarray,
    roots: np.ndarray,
    depths: np.ndarray,
    nodes: np.ndarray,
    steps: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """A node is (feature, mask, offset), and leads to `steps[offset + (bin & mask)]`."""
    reached = np.empty(len(bins), np.uint32)
    for tree in range(len(roots)):
        for row in range(len(bins)):
            reached[row] = roots[tree]
        for _ in range(depths[tree]):
            for row in range(len(bins)):
                node = reached[row]
                reached[row] = steps[nodes[node, 2] + (bins[row, nodes[node, 0]] & nodes[node, 1])]
        cell, view = divmod(tree, len(leaves))
        for row in range(len(bins)):
            leaves[view, row, cell] = reached[row]
