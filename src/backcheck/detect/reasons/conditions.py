"""Filters on the fitted rows, and the search for the few that make a cell look oddest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backcheck.detect.peers.grid import Grid
from backcheck.detect.reasons import words
from backcheck.parts import Mask
from backcheck.table.cells import Feature

Bits = NDArray[np.uint64]

MOST_CONDITIONS = 3
_WORTH_A_CONDITION = 2.0  # it must make the cell this many times rarer
_LEAST_PEERS = 8


@dataclass(frozen=True, eq=False)
class Condition:
    name: str
    phrase: str
    rows: Bits
    is_level: bool = False


def pack(mask: Mask) -> Bits:
    packed = np.zeros(-(-len(mask) // 64) * 8, np.uint8)
    packed[: -(-len(mask) // 8)] = np.packbits(mask)
    return packed.view(np.uint64)


def unpack(bits: Bits, rows: int) -> Mask:
    return np.unpackbits(bits.view(np.uint8), count=rows).view(np.bool_)


def count(bits: Bits) -> np.ndarray:
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


def sharpest(candidates: Sequence[Condition], start: Bits, alike: Bits) -> list[Condition]:
    """Conditions that leave many of the `start` rows and few that are `alike`, the best first."""
    chosen: list[Condition] = []
    if not candidates:
        return chosen
    groups = np.array([condition.rows for condition in candidates]) & start
    # The row itself may be one of those alike, so the first of them is free.
    rarity = count(start) / max(int(count(start & alike)), 1)
    while len(chosen) < MOST_CONDITIONS:
        peers = count(groups)
        rarities = np.where(peers >= _LEAST_PEERS, peers / np.maximum(count(groups & alike), 1), 0)
        best = int(rarities.argmax())
        if rarities[best] <= _WORTH_A_CONDITION * rarity:
            break
        chosen.append(candidates[best])
        rarity, groups = rarities[best], groups & groups[best]
    return chosen


def scarcest(candidates: Sequence[Condition]) -> list[Condition]:
    """The conditions that the fewest rows meet together, taken one at a time."""
    groups = np.array([condition.rows for condition in candidates])
    chosen: list[int] = []
    left = np.inf
    while len(chosen) < MOST_CONDITIONS and left > 1:
        counts = count(groups)
        best = int(counts.argmin())
        if counts[best] >= left:
            break
        chosen.append(best)
        left, groups = counts[best], groups & groups[best]
    return [candidates[index] for index in chosen]


def phrase(grid: Grid, index: int, feature: Feature, allowed: Mask) -> str:
    """The bins that a path allows, in words."""
    values = grid.value_of(index)
    if feature.is_coded:
        # The last bin stands for every level without a bin, so it can only be said by exclusion.
        codes = values[~allowed if allowed[-1] else allowed]
        levels = words.listed([words.text(feature.levels[int(code)]) for code in codes], "or")
        return f"{feature.name} is {'not ' if allowed[-1] else ''}{levels}"
    if allowed[0]:
        return f"{feature.name} is blank"
    inside = np.flatnonzero(allowed)
    return f"{feature.name} is {_interval(grid, index, int(inside[0]), int(inside[-1]))}"


def _interval(grid: Grid, index: int, first: int, last: int) -> str:
    values, spikes = grid.value_of(index), grid.spikes(index)
    if first == last and first in spikes:
        return words.number(values[first])
    bounds = []
    if first > 1:
        after_spike = first - 1 in spikes
        bounds.append(
            f"{'above' if after_spike else 'at least'} {words.number(values[first - after_spike])}"
        )
    if last < len(values) - 1:
        at_spike = last in spikes
        bounds.append(
            f"{'at most' if at_spike else 'below'} {words.number(values[last + 1 - at_spike])}"
        )
    return " but ".join(bounds) or "not blank"
