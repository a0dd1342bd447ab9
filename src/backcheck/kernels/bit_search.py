"""Exact nearest neighbours among packed rows that have counts, with ties shared out evenly."""

from typing import Any, NamedTuple

import numpy as np

from backcheck.kernels.bits import BitRows, fill_distances
from backcheck.kernels.runtime import kernel
from backcheck.kernels.threads import over_rows
from backcheck.parts import Floats, Indices, Ints, Singles, require, require_array

TIED_ROWS = 128  # at least this many distinct rows can share a neighbourhood's last places
_LANES = 256  # reference rows compared at once, in a loop that vectorises
_BEYOND = np.iinfo(np.int32).max


class Neighbourhoods(NamedTuple):
    """What a search finds for each row. Only the first `sizes[row]` entries of a list are set."""

    radii: Singles  # squared distances to the two ranks of neighbour that were asked for
    sizes: Ints
    members: Indices  # the reference rows within the second radius
    distances: Singles  # squared
    shares: Floats  # of the neighbourhood; they sum to 1


def search(rows: BitRows, reference: BitRows, counts: Ints, ranks: Ints) -> Neighbourhoods:
    """Each row's neighbours, leaving out one exact match where there is one.

    Reference row i stands for `counts[i]` copies. The neighbourhood has `ranks[1]` places.
    """
    require_array(counts, np.int64, len(reference))
    require_array(ranks, np.int64, 2)
    require(counts.min() > 0 and 0 < ranks.min() <= ranks.max() < counts.sum(), "too few rows")
    shape = len(rows), min(ranks[1] + TIED_ROWS, len(reference))
    found = Neighbourhoods(
        np.empty((len(rows), 2), np.float32),
        np.empty(len(rows), np.int64),
        np.empty(shape, np.int32),
        np.empty(shape, np.float32),
        np.empty(shape),
    )
    pair = rows.against(reference)
    over_rows(_search, len(rows), pair, counts.copy(), ranks.copy(), *found, grain=64)
    return found


def reach_and_density(found: Neighbourhoods, radii: Singles, densities: Floats) -> Floats:
    """Two means over each neighbourhood: of the reachability distance, and of `densities`."""
    means = np.zeros((2, len(found.sizes)))
    _reach_and_density(*found[1:], radii.copy(), densities.copy(), means)
    return means


@kernel
def _kth(keys: Indices, copies: Ints, size: int, rank: int) -> int:
    """The key at `rank`, by counting up through distinct keys: few, where distances are whole."""
    level, reached = np.int32(-1), 0
    while reached < rank and level < _BEYOND:
        above = np.int32(_BEYOND)
        for index in range(size):
            above = min(above, keys[index] if keys[index] > level else np.int32(_BEYOND))
        level, reached = above, 0
        for index in range(size):
            reached += copies[index] * (keys[index] <= level)
    return int(level)


@kernel
def _search(
    start: int,
    stop: int,
    pair: tuple[Any, ...],
    counts: Ints,
    ranks: Ints,
    radii: Singles,
    sizes: Ints,
    members: Indices,
    distances: Singles,
    shares: Floats,
) -> None:
    total = len(counts)
    lanes = min(total, max(_LANES, 4 * max(ranks[0], ranks[1])))
    every = np.empty(total, np.float32)
    keys = every.view(np.int32)  # floats that are not negative sort as their bits do
    radius_keys = radii.view(np.int32)
    least, ones = np.empty(lanes, np.int32), np.ones(lanes, np.int64)
    near, near_keys = np.empty(total, np.int32), np.empty(total, np.int32)
    copies = np.empty(total, np.int64)
    for row in range(start, stop):
        fill_distances(pair, row, every)

        # Deal the distances into lanes. The k-th lowest of the lanes' minima bounds the k-th
        # distance closely, so only a few lanes need a second look.
        for lane in range(lanes):
            least[lane] = _BEYOND
        for first in range(0, total, lanes):
            dealt = keys[first : first + lanes]
            for lane in range(len(dealt)):
                least[lane] = min(least[lane], dealt[lane])
        bound = _kth(least, ones, lanes, max(ranks[0], ranks[1]) + 1)

        size, matched = 0, False
        for lane in range(lanes):
            if least[lane] <= bound:
                for other in range(lane, total, lanes):
                    near[np.uint64(size)] = other
                    size += keys[np.uint64(other)] <= bound
        for index in range(size):
            near_keys[index], copies[index] = keys[near[index]], counts[near[index]]
            if near_keys[index] == 0 and not matched:
                copies[index] -= 1
                matched = True
        for which in range(2):
            radius_keys[row, which] = _kth(near_keys, copies, size, ranks[which])

        # Rows inside the radius count in full, and rows on it share the places that are left.
        kept, places = 0, ranks[1]
        for index in range(size):
            if near_keys[index] < radius_keys[row, 1] and copies[index]:
                members[row, kept], shares[row, kept] = near[index], copies[index] / ranks[1]
                kept, places = kept + 1, places - copies[index]
        inside, tied = kept, 0
        for index in range(size):
            if near_keys[index] == radius_keys[row, 1] and kept < members.shape[1]:
                members[row, kept], shares[row, kept] = near[index], copies[index] / ranks[1]
                kept, tied = kept + 1, tied + copies[index]
        for index in range(inside, kept):
            shares[row, index] *= places / tied
        for index in range(kept):
            distances[row, index] = every[members[row, index]]
        sizes[row] = kept


@kernel
def _reach_and_density(
    sizes: Ints,
    members: Indices,
    distances: Singles,
    shares: Floats,
    radii: Singles,
    densities: Floats,
    means: Floats,
) -> None:
    for row in range(len(sizes)):
        for index in range(sizes[row]):
            member, share = members[row, index], shares[row, index]
            means[0, row] += share * np.sqrt(np.float64(max(distances[row, index], radii[member])))
            means[1, row] += share * densities[member]
