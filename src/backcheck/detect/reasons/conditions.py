"""Filters on the fitted rows, and the search for the few that make a cell look oddest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backcheck import words
from backcheck.detect.peers.grid import Grid
from backcheck.parts import Floats, Mask
from backcheck.table.schema.columns import Feature

Bits = NDArray[np.uint64]

MOST_CONDITIONS = 3  # as many as a reader will type into a filter
_WORTH_A_CONDITION = 2.0  # it must make the cell this many times rarer
_LEAST_PEERS = 8  # a count among fewer convinces nobody
_COMMONPLACE = 0.25  # a condition that this share of the rows meet says little
_FEW_ENOUGH = 0.001  # one row in a thousand makes the point, so no condition is added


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


def scarcest(candidates: Sequence[Condition], rows: int) -> list[Condition]:
    """The few conditions, each on its own column, that the fewest of the `rows` meet together."""
    groups = np.array([condition.rows for condition in candidates])
    counts = count(groups)
    # Enough commonplace cells would single out any row, so they are a last resort.
    handicaps = np.where(counts > _COMMONPLACE * rows, _WORTH_A_CONDITION, 1.0)
    names = np.array([condition.name for condition in candidates])
    chosen: list[Condition] = []
    left = np.inf
    while len(chosen) < MOST_CONDITIONS and left > max(1, _FEW_ENOUGH * rows):
        costs = (count(groups) + 1 + counts / rows) * handicaps
        best = int(costs.argmin())
        if costs[best] >= left:
            break
        chosen.append(candidates[best])
        left, groups = int(count(groups[best])), groups & groups[best]
        handicaps[names == names[best]] = np.inf
    return chosen


def phrase(grid: Grid, index: int, feature: Feature, allowed: Mask, ascending: Floats) -> str:
    """The bins that a path allows, in words. `ascending` are a number's fitted values."""
    values = grid.value_of(index)
    if feature.is_coded:
        # The last bin stands for every level without a bin, so it can only be said by exclusion.
        codes = values[~allowed if allowed[-1] else allowed]
        levels = words.listed([words.text(feature.levels[int(code)]) for code in codes], "or")
        return f"{feature.name} is {'not ' if allowed[-1] else ''}{levels}"
    if allowed[0]:
        return f"{feature.name} is blank"
    first, last = np.flatnonzero(allowed)[[0, -1]]
    low = values[first] if first > 1 else -np.inf
    stop = values[last + 1] if last < len(values) - 1 else np.inf
    held = ascending[slice(*ascending.searchsorted([low, stop]))]
    return f"{feature.name} is {_interval(low, stop, held)}"


def _interval(low: float, stop: float, held: Floats) -> str:
    """From `low` up to but without `stop`, in the column's own values where those are short."""
    if len(held) and all(words.is_short(end) for end in (held[0], held[-1])):
        least, most = words.number(held[0]), words.number(held[-1])
        if least == most:
            return least
        if np.isfinite([low, stop]).all():
            return f"{least} to {most}"
        if np.isfinite([low, stop]).any():
            return f"at least {least}" if np.isfinite(low) else f"at most {most}"
    bounds = [
        _bound(end, *wording)
        for end, wording in ((low, ("at least", "above")), (stop, ("below", "at most")))
        if np.isfinite(end)
    ]
    return " but ".join(bounds) or "not blank"


def _bound(mark: float, at_mark: str, past_value: str) -> str:
    """A mark that closes a bin of one value is the next float up from that value."""
    exact, before = words.number(mark), words.number(np.nextafter(mark, -np.inf))
    return f"{past_value} {before}" if len(before) < len(exact) else f"{at_mark} {exact}"
