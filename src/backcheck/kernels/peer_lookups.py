"""Taking rows through bins and peer trees.

Each step is made for all rows before the next, and without branches, so that steps overlap in the
processor. Unsigned indices spare numba's check for negative ones.
"""

import numpy as np

from backcheck.kernels.runtime import kernel


@kernel
def bin_rows(
    values: np.ndarray,
    coded: np.ndarray,
    starts: np.ndarray,
    marks: np.ndarray,
    bins: np.ndarray,
) -> None:
    """A feature's marks are a number's bin edges, or the sorted codes that have a bin each."""
    column, passed = np.empty(len(values)), np.empty(len(values), np.int64)
    for feature in range(values.shape[1]):
        own = marks[starts[feature] : starts[feature + 1]]
        for row in range(len(values)):
            column[row], passed[row] = values[row, feature], 0
        for mark in own:
            for row in range(len(values)):
                passed[row] += mark <= column[row]
        for row in range(len(values)):
            if coded[feature]:
                known = passed[row] > 0 and own[passed[row] - 1] == column[row]
                bins[row, feature] = passed[row] - 1 if known else len(own)
            else:
                bins[row, feature] = 0 if np.isnan(column[row]) else passed[row] + 1


@kernel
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


@kernel
def tail_terms(
    bent: np.ndarray,
    leaves: np.ndarray,
    sides: np.ndarray,
    squares: np.ndarray,
    powers: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Terms of `peak - power * log1p(square)`, the log density of each cell among its peers.

    A node's `sides` are its middle, then (1 / spread, power, peak) below the middle and above it.
    """
    for view in range(len(leaves)):
        for row in range(len(bent)):
            for cell in range(bent.shape[1]):
                node = np.uint64(leaves[view, row, cell])
                gap = bent[row, cell] - sides[node, 0]
                side = np.uint64(1 + 3 * (gap >= 0))
                square = (gap * sides[node, side]) ** 2
                squares[view, row, cell] = 1e300 if square > 1e300 else square
                powers[view, row, cell] = sides[node, side + np.uint64(1)]
                peaks[view, row, cell] = sides[node, side + np.uint64(2)]
