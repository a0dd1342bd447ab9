"""Growing small trees on binned cells. A node looks its child up by bin, so any split will do."""

import numpy as np

from backcheck.kernels.runtime import kernel, kernel_or_numpy

STAY = -1  # no child for this bin: the row stays at the node
QUANTILES = (0.03, 0.1, 0.5, 0.9, 0.97)  # the middle, the middle 80% and the reach of a 3% minority

_SPLIT_PRICE = 6.0  # in nats: pays for the search over columns and cuts
VARIANCE_FLOOR = 1e-4  # of ranks that run from 0 to 1
EVERY_LEVEL, ONE_BIN, THRESHOLD = 0, 1, 2


@kernel
def _cost(sums: np.ndarray, numeric: bool, x_log_x: np.ndarray) -> float:
    """Negative log likelihood of a group, from its size and then its moments or class counts."""
    size = sums[0]
    if size == 0:
        return 0.0
    if numeric:
        return 0.5 * size * np.log(max(sums[2] / size - (sums[1] / size) ** 2, 0) + VARIANCE_FLOOR)
    cost = x_log_x[int(size)]
    for index in range(1, len(sums)):
        cost -= x_log_x[int(sums[index])]
    return cost


@kernel
def _best_split(
    table: np.ndarray, width: int, coded: bool, numeric: bool, least: int, x_log_x: np.ndarray
) -> tuple[float, int, int]:
    """The gain, kind and bin of the best split, given the target's sums for each bin."""
    terms = table.shape[1]
    whole, left, right = np.zeros(terms), np.zeros(terms), np.zeros(terms)
    for bin_ in range(width):
        for term in range(terms):
            whole[term] += table[bin_, term]
    cost = _cost(whole, numeric, x_log_x)
    # A child pays for its parameters: a mean and a spread, or about one for each likely class.
    child_price = 2.0 if numeric else 0.7 * np.exp(cost / whole[0])
    best, best_kind, best_bin = 0.0, -1, 0
    apart, groups = 0.0, 0
    for bin_ in range(width - 1 if coded else 1):
        if table[bin_, 0] >= least:
            own = _cost(table[bin_], numeric, x_log_x)
            apart += own
            groups += 1
            for term in range(terms):
                left[term] += table[bin_, term]
                right[term] = whole[term] - table[bin_, term]
            gain = cost - own - _cost(right, numeric, x_log_x) - child_price
            if right[0] >= least and gain > best:
                best, best_kind, best_bin = gain, ONE_BIN, bin_
    if coded:
        gain = _cost(left, numeric, x_log_x) - apart - child_price * (groups - 1)
        if groups > 1 and gain >= best - 1e-9:
            best, best_kind = gain, EVERY_LEVEL
        return best, best_kind, best_bin
    for term in range(terms):
        left[term] = 0.0
        right[term] = whole[term] - table[0, term]
    cost = _cost(right, numeric, x_log_x)
    for bin_ in range(1, width - 1):
        for term in range(terms):
            left[term] += table[bin_, term]
            right[term] -= table[bin_, term]
        if table[bin_, 0] > 0 and left[0] >= least and right[0] >= least:
            gain = cost - _cost(left, numeric, x_log_x) - _cost(right, numeric, x_log_x)
            if gain - child_price > best:
                best, best_kind, best_bin = gain - child_price, THRESHOLD, bin_
    return best, best_kind, best_bin


@kernel
def _tally(
    table: np.ndarray,
    width: int,
    bins: np.ndarray,
    rows: np.ndarray,
    target: np.ndarray,
    numeric: bool,
) -> None:
    for bin_ in range(width):
        for term in range(table.shape[1]):
            table[bin_, term] = 0.0
    for row in rows:
        bin_, value = bins[row], target[row]
        table[bin_, 0] += 1.0
        if numeric:
            table[bin_, 1] += value
            table[bin_, 2] += value * value
        else:
            table[bin_, 1 + int(value)] += 1.0


@kernel_or_numpy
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
    """The gain, kind and bin of each candidate's best split. A numeric target has 0 `classes`."""
    table = np.zeros((256, 1 + classes if classes else 3))
    for index, feature in enumerate(candidates):
        _tally(table, widths[feature], bins[feature], rows, target, classes == 0)
        split = _best_split(table, widths[feature], coded[feature], classes == 0, least, x_log_x)
        splits[index, 0], splits[index, 1], splits[index, 2] = split


@kernel_or_numpy
def grow(
    bins: np.ndarray,
    widths: np.ndarray,
    coded: np.ndarray,
    candidates: np.ndarray,
    rows: np.ndarray,
    target: np.ndarray,
    classes: int,
    least: int,
    x_log_x: np.ndarray,
    max_depth: int,
    nodes: np.ndarray,
    summaries: np.ndarray,
    children: np.ndarray,
) -> tuple[int, int]:
    """Grow one tree breadth first, and return how much of `nodes` and `children` it fills.

    `bins` is features by rows. A node is (split, offset, parent, first row, end row, depth). Its
    summary is its class counts or, where `rows` come sorted by a numeric target, the rows at its
    `QUANTILES`; splitting keeps that order.
    """
    numeric = classes == 0
    sizes = np.zeros(256, np.int64)
    splits, spare = np.zeros((len(candidates), 3)), np.zeros(len(rows), np.int64)
    nodes[0, 2], nodes[0, 4] = -1, len(rows)
    count, used, node = len(nodes[:1]), 0, -1  # a plain 1 would compile each helper twice
    while node + 1 < count:
        node += 1
        own = rows[nodes[node, 3] : nodes[node, 4]]
        nodes[node, 0] = -1
        if numeric:
            ends = min(2, len(own) // 10)  # two errors in a group must not set its range
            for index, share in enumerate(QUANTILES):
                place = int(share * (len(own) - 1) + 0.5)
                summaries[node, index] = own[min(max(place, ends), len(own) - 1 - ends)]
        else:
            count_classes(own, target, summaries[node])
        if nodes[node, 5] == max_depth or len(own) < 2 * least:
            continue
        split_gains(bins, widths, coded, candidates, own, target, classes, least, x_log_x, splits)
        feature, best, kind, cut = -1, _SPLIT_PRICE, 0.0, 0.0
        for index in range(len(candidates)):
            if splits[index, 0] > best:
                feature, best = candidates[index], splits[index, 0]
                kind, cut = splits[index, 1], splits[index, 2]
        if feature < 0 or count + widths[feature] > len(nodes):
            continue
        width = widths[feature]
        count_bins(own, bins[feature], sizes)
        lookup = children[used : used + width]
        added = route(lookup, sizes, int(kind), int(cut), least, count)
        nodes[node, 0], nodes[node, 1] = feature, used
        hand_down(nodes, node, count, added, lookup, sizes, bins[feature], rows, spare)
        count += added
        used += width
    return count, used


@kernel_or_numpy
def count_classes(rows: np.ndarray, target: np.ndarray, counts: np.ndarray) -> None:
    for row in rows:
        counts[int(target[row])] += 1


@kernel_or_numpy
def count_bins(rows: np.ndarray, bins: np.ndarray, sizes: np.ndarray) -> None:
    sizes[:] = 0
    for row in rows:
        sizes[bins[row]] += 1


@kernel_or_numpy
def route(
    lookup: np.ndarray, sizes: np.ndarray, kind: int, cut: int, least: int, first: int
) -> int:
    """Fill in each bin's child, numbered from `first`, and return the number of children."""
    levels = 0
    for bin_ in range(len(lookup)):
        lookup[bin_] = STAY
        if kind == ONE_BIN:
            lookup[bin_] = first + (bin_ != cut)
        elif kind == THRESHOLD and bin_ > 0:
            lookup[bin_] = first + (bin_ > cut)
        elif kind == EVERY_LEVEL and sizes[bin_] >= least and bin_ < len(lookup) - 1:
            lookup[bin_] = first + levels
            levels += 1
    return levels if kind == EVERY_LEVEL else 2


@kernel_or_numpy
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
    """Give each child its run of the node's rows, in the order that they had."""
    start, stop = nodes[node, 3], nodes[node, 4]
    for bin_, child in enumerate(lookup):
        if child != STAY:
            nodes[child, 4] += sizes[bin_]
    end = start
    for child in range(first, first + added):
        size = nodes[child, 4]
        nodes[child, 2], nodes[child, 5] = node, nodes[node, 5] + 1
        nodes[child, 3], nodes[child, 4] = end, end
        end += size
    for row in rows[start:stop]:
        child = lookup[bins[row]]
        if child != STAY:
            spare[nodes[child, 4]] = row
            nodes[child, 4] += 1
    for position in range(start, end):
        rows[position] = spare[position]
