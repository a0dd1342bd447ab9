"""Growing the trees of an isolation forest."""

import numpy as np

from backcheck.kernels.runtime import kernel
from backcheck.kernels.trees import Forest
from backcheck.parts import Indices, Ints, Singles, require_array, require_within


def isolation_forest(matrix: Singles, samples: Ints, seed: int) -> Forest:
    """A tree for each row of `samples`, which lists rows of the matrix.

    A leaf holds its path length over the usual one, so scores are 2 to the minus their mean.
    """
    require_array(matrix, np.float32, None, None)
    require_array(samples, np.int64, None, None)
    require_within(samples, 0, len(matrix))
    trees, size = samples.shape
    lefts, features, depths, sizes = np.zeros((4, 2 * trees * size), np.int32)
    thresholds = np.zeros(len(lefts), np.float32)
    height, rows = (size - 1).bit_length(), samples.flatten()
    used = _grow(matrix, rows, trees, height, seed, lefts, features, thresholds, depths, sizes)

    is_split = lefts[:used] > 0
    splits, leaves = np.flatnonzero(is_split), np.flatnonzero(~is_split)
    usual = _usual_path_lengths(size)
    lengths, leaf_of = np.unique(depths[leaves] + usual[sizes[leaves]], return_inverse=True)
    number = np.cumsum(is_split, dtype=np.int32) - 1
    number[leaves] = len(splits) + leaf_of
    return Forest(
        width=matrix.shape[1],
        roots=number[:trees].copy(),
        features=features[splits],
        thresholds=thresholds[splits],
        blank_goes_left=np.ones(len(splits), np.bool_),
        children=number[lefts[splits, None] + np.arange(2)],
        leaves=lengths[:, None] / usual[size],
    )


def _usual_path_lengths(rows: int) -> np.ndarray:
    """By number of rows, the mean depth at which a fully grown tree would isolate one."""
    sizes = np.arange(3, rows + 1)
    return np.append([0, 0, 1], 2 * (np.log(sizes - 1) + np.euler_gamma - (sizes - 1) / sizes))


@kernel
def _grow(
    matrix: Singles,
    rows: Ints,
    trees: int,
    height: int,
    seed: int,
    lefts: Indices,
    features: Indices,
    thresholds: Singles,
    depths: Indices,
    sizes: Indices,
) -> int:
    """Nodes are made in one queue, the roots first. A right child follows its left sibling."""
    np.random.seed(seed)  # noqa: NPY002 - numba's own generator, of which each thread has one
    starts, columns = np.empty(len(lefts), np.int64), np.arange(matrix.shape[1])
    for root in range(trees):
        sizes[root] = len(rows) // trees
        starts[root] = root * sizes[root]
    node, used = 0, trees
    while node < used:
        own = rows[starts[node] : starts[node] + sizes[node]]
        untried = len(columns) if depths[node] < height and len(own) > 1 else 0
        low = high = np.float32(0)
        while untried and low == high:  # draw columns until one varies
            pick = int(np.random.random() * untried)  # noqa: NPY002
            untried -= 1
            columns[pick], columns[untried] = columns[untried], columns[pick]
            low = high = matrix[own[0], columns[untried]]
            for row in own:
                low = min(low, matrix[row, columns[untried]])
                high = max(high, matrix[row, columns[untried]])
        if low < high:
            cut = np.float32(low + np.random.random() * (high - low))  # noqa: NPY002
            cut, below = cut if cut < high else low, 0
            for index in range(len(own)):
                if matrix[own[index], columns[untried]] <= cut:
                    own[below], own[index] = own[index], own[below]
                    below += 1
            lefts[node], features[node], thresholds[node] = used, columns[untried], cut
            starts[used], starts[used + 1] = starts[node], starts[node] + below
            sizes[used], sizes[used + 1] = below, len(own) - below
            depths[used] = depths[used + 1] = depths[node] + 1
            used += 2
        node += 1
    return used
