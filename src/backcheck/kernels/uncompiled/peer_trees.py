"""Growing peer trees. The loop over nodes is the kernel's own, run as plain Python."""

import numpy as np

from backcheck.kernels import peer_trees
from backcheck.kernels.peer_trees import EVERY_LEVEL, ONE_BIN, STAY, THRESHOLD, VARIANCE_FLOOR
from backcheck.kernels.runtime import source_of

grow, route = source_of(peer_trees.grow), source_of(peer_trees.route)


def split_gains(
    bins: np.ndarray,
    widths: np.ndarray,
    coded: np.ndarray,
    candidates: np.ndarray,
    rows: np.ndarray,
    target: np.ndarray,
    classes: int,
    least: int,
    x_log_x: np.ndarray,
    splits: np.ndarray,
) -> None:
    if not len(candidates):
        return
    widths, coded = widths[candidates], coded[candidates]
    table = _tallies(bins[candidates][:, rows], int(widths.max()), target[rows], classes)
    whole, places = _sums(table), np.arange(table.shape[2])
    # One bin against the rest, or every such bin apart.
    is_alone = (places < np.where(coded, widths - 1, 1)[:, None]) & (table[0] >= least)
    owners, alone = is_alone.nonzero()
    # The bins up to a threshold against those past it. Blanks are in neither.
    (ordered,) = (~coded).nonzero()
    left = table[:, ordered, : widths[ordered].max(initial=1)]
    is_cut, right = (
        (left[0] > 0) & (places[: left.shape[2]] < widths[ordered, None] - 1),
        left.copy(),
    )
    right[:, :, 0], left[:, :, 0] = whole[:, ordered] - left[:, :, 0], 0
    left, right = left.cumsum(axis=2), np.subtract.accumulate(right, axis=2)
    at, cuts = (is_cut & (left[0] >= least) & (right[0] >= least)).nonzero()

    own = table[:, owners, alone]
    groups = [whole, _sums(table * is_alone), right[:, :, 0], own, whole[:, owners] - own]
    groups += [left[:, at, cuts], right[:, at, cuts]]
    cost, joint, filled, own_cost, rest, below, above = _costs(groups, classes, x_log_x)
    price = 0.7 * np.exp(cost / whole[0]) if classes else np.full(len(cost), 2.0)
    gains, has_rest = np.zeros((len(cost), 2 * len(places))), len(rows) - own[0] >= least
    gains[owners, alone] = (cost[owners] - own_cost - rest - price[owners]) * has_rest
    gains[ordered[at], len(places) + cuts] = filled[at] - below - above - price[ordered[at]]
    best, (is_threshold, cut) = gains.max(axis=1), np.divmod(gains.argmax(axis=1), len(places))
    kind = np.where(best > 0, np.where(is_threshold, THRESHOLD, ONE_BIN), -1)
    levels = is_alone.sum(axis=1)
    of_all = joint - np.bincount(owners, own_cost, len(cost)) - price * (levels - 1)
    by_level = (levels > 1) & (of_all >= best - 1e-9)
    splits[:, 0], splits[:, 2] = np.where(by_level, of_all, best), cut * (best > 0)
    splits[:, 1] = np.where(by_level, EVERY_LEVEL, kind)


def count_classes(rows: np.ndarray, target: np.ndarray, counts: np.ndarray) -> None:
    counts += np.bincount(target[rows].astype(np.int64), minlength=len(counts))


def count_bins(rows: np.ndarray, bins: np.ndarray, sizes: np.ndarray) -> None:
    sizes[:] = np.bincount(bins[rows], minlength=len(sizes))


def hand_down(
    nodes: np.ndarray,
    node: int,
    first: int,
    added: int,
    lookup: np.ndarray,
    sizes: np.ndarray,
    bins: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
) -> None:
    start, own = nodes[node, 3], rows[nodes[node, 3] : nodes[node, 4]]
    child = lookup[bins[own]]
    own, child = own[child != STAY], child[child != STAY]
    counts, children = np.bincount(child - first, minlength=added), nodes[first : first + added]
    children[:, 2], children[:, 5] = node, nodes[node, 5] + 1
    children[:, 4] = start + counts.cumsum()
    children[:, 3] = children[:, 4] - counts
    rows[start : start + len(own)] = own[child.argsort(kind="stable")]


def _tallies(bins: np.ndarray, width: int, target: np.ndarray, classes: int) -> np.ndarray:
    """By term, candidate and bin."""
    size = width * len(bins)
    cells = bins + np.arange(0, size, width)[:, None]
    if classes:
        codes = target.astype(np.int64)
        terms = (np.bincount(codes) > 0).cumsum()  # a class that is absent adds nothing
        table = np.bincount((cells + size * terms[codes]).ravel(), None, size * (1 + terms[-1]))
        table = table.reshape(-1, len(bins), width)
        table[0] = table.sum(axis=0)
        return table
    values = target[None].repeat(len(bins), axis=0).ravel()
    sums = [np.bincount(cells.ravel(), by, size) for by in (None, values, values * values)]
    return np.array(sums).reshape(3, len(bins), width)


def _sums(table: np.ndarray) -> np.ndarray:
    """Over the bins. Added in turn, as in the kernel, or rounding would break ties otherwise."""
    return table.cumsum(axis=2)[:, :, -1] if table.dtype.kind == "f" else table.sum(axis=2)


def _costs(groups: list[np.ndarray], classes: int, x_log_x: np.ndarray) -> list[np.ndarray]:
    """In one go, as the calls take longer than their work. Each is terms by groups."""
    sums = np.concatenate(groups, axis=1)
    if classes:
        costs = np.subtract.accumulate(x_log_x[sums], axis=0)[-1]
    else:
        mean, square = sums[1:] / np.maximum(sums[0], 1)
        variances = np.maximum(square - mean * mean, 0) + VARIANCE_FLOOR
        costs = 0.5 * sums[0] * np.log(variances)
    stop = 0
    return [costs[stop : (stop := stop + own.shape[1])] for own in groups]
