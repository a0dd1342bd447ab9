"""Taking rows through bins and peer trees."""

import numpy as np


def bin_rows(
    values: np.ndarray, coded: np.ndarray, starts: np.ndarray, marks: np.ndarray, bins: np.ndarray
) -> None:
    for feature, column in enumerate(values.T):
        own = marks[starts[feature] : starts[feature + 1]]
        passed = own.searchsorted(column, "right")
        if coded[feature]:
            known = np.append(np.nan, own)[passed] == column
            bins[:, feature] = np.where(known, passed - 1, len(own))
        else:
            bins[:, feature] = np.where(np.isnan(column), 0, passed + 1)


def find_leaves(
    bins: np.ndarray,
    roots: np.ndarray,
    depths: np.ndarray,
    nodes: np.ndarray,
    steps: np.ndarray,
    leaves: np.ndarray,
) -> None:
    features, masks, offsets = nodes.T.astype(np.int64)
    firsts = bins.shape[1] * np.arange(len(bins))[:, None]
    reached = np.tile(roots, (len(bins), 1))
    for _ in range(depths.max(initial=0)):
        own = bins.take(firsts + features.take(reached)) & masks.take(reached)
        reached = steps.take(offsets.take(reached) + own)
    for view, own in enumerate(leaves):
        own[:] = reached[:, view :: len(leaves)]
