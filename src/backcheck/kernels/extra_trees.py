"""Growing extremely randomised trees (Geurts, Ernst and Wehenkel 2006) straight into a `Forest`.

A guard grows six forests a fit. On small tables scikit-learn spends more on checking its input
for each tree than on growing it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from backcheck.kernels.runtime import kernel, plain
from backcheck.kernels.threads import in_threads
from backcheck.kernels.trees import Forest
from backcheck.parts import Floats, Indices, Ints, Singles

_SIZES = 6  # pure leaves are shared by class and size: 1, 2 to 3, 4 to 7, ..., 32 or more


class Tree(NamedTuple):
    features: Indices
    thresholds: Singles
    links: Indices  # as `_grow` gives them
    leaves: Floats


def extra_trees(
    rows: Floats,
    codes: Ints,
    classes: int,
    seeds: Ints,
    tries: int,
    least_split: int,
    prior: float,
    weights: Floats | None = None,
) -> Forest:
    """A tree for each seed. A node of `least_split` rows takes the best of `tries` random cuts.

    Each leaf also holds `prior` rows, spread evenly over the classes. `weights` are above 0.
    """
    pure = (np.eye(classes)[:, None] * 2 ** np.arange(_SIZES)[:, None]).reshape(-1, classes)
    columns = np.ascontiguousarray(rows.T, np.float32)
    codes = plain(np.asarray(codes, np.int64))
    mass = np.ones(len(codes)) if weights is None else np.array(weights, np.float64)

    def grow(seed: int) -> Tree:
        tree, leaf_of = _grown(columns, codes, mass, mass, classes, tries, least_split, seed)
        size = (len(tree.features) + 1) * classes
        counts = np.bincount(leaf_of * classes + codes, mass, size).astype(float)
        links, mixed = _share_pure_leaves(tree.links, counts.reshape(-1, classes))
        return tree._replace(links=links, leaves=_shares(mixed, prior))

    return joined(list(in_threads(grow, seeds.tolist())), len(columns), _shares(pure, prior))


def tree_of_numbers(
    columns: Singles, numbers: Floats, tries: int, least_split: int, seed: int
) -> tuple[Tree, Ints]:
    """A tree that lowers the variance of `numbers`, with no leaves yet; and each row's leaf."""
    one_class, alike = np.zeros(len(numbers), np.int64), np.ones(len(numbers))
    centred = numbers - numbers.mean()  # or a large mean would round the gains away
    return _grown(columns, one_class, centred, alike, 1, tries, max(least_split, 2), seed)


def joined(trees: Sequence[Tree], width: int, shared: Floats | None = None) -> Forest:
    """Each tree numbers the `shared` leaves first, and then its own."""
    features, thresholds, links, own = zip(*trees, strict=True)
    shared = own[0][:0] if shared is None else shared
    next_split, first_leaf = 0, sum(map(len, features))
    next_own, numbered = first_leaf, []
    for tree, leaves in zip(links, own, strict=True):
        leaf = ~tree + np.where(~tree < len(shared), first_leaf, next_own)
        numbered.append(np.where(tree < 0, leaf, tree + next_split).astype(np.int32))
        next_split, next_own = next_split + len(tree) // 2, next_own + len(leaves)
    return Forest(
        width=width,
        roots=np.array([tree[0] for tree in numbered]),
        features=np.concatenate(features),
        thresholds=np.concatenate(thresholds),
        blank_goes_left=np.zeros(first_leaf, np.bool_),
        children=np.concatenate([tree[1:] for tree in numbered]).reshape(-1, 2),
        leaves=np.concatenate([shared, *own]),
    )


def _grown(
    columns: Singles,
    codes: Ints,
    amounts: Floats,
    weights: Floats,
    classes: int,
    tries: int,
    least_split: int,
    seed: int,
) -> tuple[Tree, Ints]:
    features, thresholds = np.empty(len(codes), np.int32), np.empty(len(codes), np.float32)
    links, leaf_of = np.empty(2 * len(codes), np.int32), np.empty(len(codes), np.int64)
    settings = classes, tries, least_split, np.array([seed], np.uint64)
    outputs = features, thresholds, links, leaf_of
    splits = _grow(columns, codes, amounts, weights, *settings, *outputs)
    kept = features[:splits].copy(), thresholds[:splits].copy(), links[: 2 * splits + 1].copy()
    return Tree(*kept, np.zeros((0, 1))), leaf_of


def _shares(counts: Floats, prior: float) -> Floats:
    counts = counts + prior / counts.shape[1]
    return counts / counts.sum(axis=1, keepdims=True)


def _share_pure_leaves(links: Indices, counts: Floats) -> tuple[Indices, Floats]:
    """Renumber pure leaves by class and size, and the mixed ones after those; give their counts."""
    sizes = counts.sum(axis=1)
    is_mixed = counts.max(axis=1) < sizes
    shared = _SIZES * counts.argmax(axis=1) + np.log2(sizes).astype(int).clip(0, _SIZES - 1)
    numbers = np.where(is_mixed, _SIZES * counts.shape[1] + np.cumsum(is_mixed) - 1, shared)
    links[links < 0] = ~numbers[~links[links < 0]]
    return links, counts[is_mixed]


@kernel
def _uniform(state: np.ndarray) -> float:
    """The next number in [0, 1) from Knuth's 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (state[0] >> np.uint64(11)) / 2.0**53


@kernel
def _grow(
    columns: Singles,
    codes: Ints,
    amounts: Floats,
    weights: Floats,
    classes: int,
    tries: int,
    least_split: int,
    state: np.ndarray,
    features: Indices,
    thresholds: Singles,
    links: Indices,
    leaf_of: Ints,
) -> int:
    """Return the number of splits. Link 0 is the root, and split s has links 2s + 1 and 2s + 2.

    A link holds a split's number, or the complement of a leaf's. A row adds its amount to its
    class: its weight where classes are told apart, and its number where there is one class.
    """
    order, deck = np.empty(len(codes), np.int64), np.empty(len(columns), np.int64)
    for index in range(len(order)):
        order[index] = index
    for index in range(len(deck)):
        deck[index] = index
    counts = np.empty(2 * classes + 2)  # by class and side, and then the weight of each side
    stack = np.empty(3 * len(codes) + 3, np.int64)  # start, stop and link of each waiting node
    stack[0], stack[1], stack[2] = 0, len(codes), 0
    top, splits, leaves = 3, 0, 0
    while top:
        top -= 3
        start, stop, link = stack[top], stack[top + 1], stack[top + 2]
        feature, threshold = -1, np.float32(0)
        if stop - start >= least_split:
            rows = order[start:stop]
            feature, threshold = _best_cut(
                columns, codes, amounts, weights, rows, tries, state, deck, counts
            )
        if feature < 0:
            for index in range(start, stop):
                leaf_of[order[index]] = leaves
            links[link] = ~leaves
            leaves += 1
            continue
        middle = start
        for index in range(start, stop):
            if columns[feature, order[index]] <= threshold:
                order[index], order[middle] = order[middle], order[index]
                middle += 1
        features[splits], thresholds[splits], links[link] = feature, threshold, splits
        stack[top], stack[top + 1], stack[top + 2] = middle, stop, 2 * splits + 2
        stack[top + 3], stack[top + 4], stack[top + 5] = start, middle, 2 * splits + 1
        top += 6
        splits += 1
    return splits


@kernel
def _best_cut(
    columns: Singles,
    codes: Ints,
    amounts: Floats,
    weights: Floats,
    rows: Ints,
    tries: int,
    state: np.ndarray,
    deck: Ints,
    counts: Floats,
) -> tuple[int, np.float32]:
    """The feature and threshold that leave the least impurity; -1 if the rows cannot be parted."""
    best, best_feature, best_threshold = -1.0, -1, np.float32(0)
    is_mixed = False
    for row in rows:
        is_mixed |= codes[row] != codes[rows[0]]
        is_mixed |= amounts[row] * weights[rows[0]] != amounts[rows[0]] * weights[row]
    for drawn in range(len(deck) if is_mixed else 0):
        pick = drawn + int(_uniform(state) * (len(deck) - drawn))
        deck[drawn], deck[pick] = deck[pick], deck[drawn]
        values = columns[deck[drawn]]
        low = high = values[rows[0]]
        for row in rows:
            low, high = min(low, values[np.uint64(row)]), max(high, values[np.uint64(row)])
        if low == high:
            continue
        threshold = np.float32(low + _uniform(state) * (high - low))
        threshold = threshold if low <= threshold < high else low
        purity = _purity(values, threshold, codes, amounts, weights, rows, counts)
        if purity > best:
            best, best_feature, best_threshold = purity, deck[drawn], threshold
        tries -= 1
        if not tries:
            break
    return best_feature, best_threshold


@kernel
def _purity(
    values: Singles,
    threshold: np.float32,
    codes: Ints,
    amounts: Floats,
    weights: Floats,
    rows: Ints,
    counts: Floats,
) -> float:
    for index in range(len(counts)):
        counts[index] = 0
    sides = len(counts) - 2
    for row in rows:
        at = np.uint64(row)
        side = values[at] > threshold
        counts[np.uint64(2 * codes[at] + side)] += amounts[at]
        counts[np.uint64(sides + side)] += weights[at]
    left_squares = right_squares = 0.0
    for index in range(0, sides, 2):
        left_squares += counts[index] * counts[index]
        right_squares += counts[index + 1] * counts[index + 1]
    return left_squares / counts[sides] + right_squares / counts[sides + 1]
