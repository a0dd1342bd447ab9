"""A number's sign and range, with a margin for what new rows may bring."""

import math
from collections.abc import Iterator

import numpy as np

from backcheck import words
from backcheck.knowledge.privacy import is_private
from backcheck.parts import Floats
from backcheck.rules import cells
from backcheck.rules.conditions import name_in_sql
from backcheck.rules.drafting.evidence import LEAST_ROWS, Evidence, Proposal
from backcheck.table.parse.dates import are_years

# Chosen on the development tables of the benchmark of rules.
_MARGINS = 3, 9, 20, 30  # in widths of the range on each side, by the signs that it may grow
_HEAVY_TAIL = 4.0  # the range over the middle 90%, past which far larger values may come
_MOVES = 0.3  # of the range; halves of the table whose ends lie further apart are drifting
_MOST_SLIPS = 0.005  # of the values
_FAR_SLIP = 20.0  # times the range of all the others
_MIRRORED = 20  # positive values as small, for each negative one that is a wrong sign
_SPARE_YEARS = 100
_MAY_BE_SERIAL = 10_000


def ranges(evidence: Evidence) -> Iterator[Proposal]:
    for described in (one for one in evidence.columns if one.kind == "number"):
        column = described.name
        values = evidence.right(column, cells.nearest_float).drop_nulls().to_numpy()
        if len(values) < LEAST_ROWS or not np.all(np.abs(values) < 1e300):
            continue
        kept, name = _without_slips(values), name_in_sql(column)
        low, high = float(kept.min()), float(kept.max())
        may_show = not is_private(described, [words.number(high)])
        span = words.span(*_about(low, high)) if may_show else "well inside it"
        seen = f"{len(kept):,} {evidence.sampled}values are {span}"
        if low == high:
            continue  # a constant says nothing of how far it may move
        if np.isin(kept, [0, 1]).all() and min(kept.mean(), 1 - kept.mean()) * len(kept) >= 5:
            says, seen = f"{name} IN (0, 1)", seen.replace(" to ", " or ")
        else:
            says = "{} BETWEEN {} AND {}".format(name, *map(words.number, _widened(kept)))
        yield Proposal(f"{column} in range", says, seen, slips=len(values) - len(kept))


def _about(low: float, high: float) -> tuple[float, float]:
    """A long whole number may be someone's account, so only its first digits are shown.

    >>> _about(1990, 2026), _about(48_113_907, 48_990_212)
    ((1990.0, 2026.0), (48000000.0, 49000000.0))
    """
    ends = []
    for end, outward in zip(words.widened(low, high), (math.floor, math.ceil), strict=True):
        unit = 10.0 ** (math.floor(math.log10(abs(end))) - 1) if abs(end) >= _MAY_BE_SERIAL else 0
        ends.append(float(f"{unit * outward(end / unit):.2g}") if unit else float(end))
    return ends[0], ends[1]


def _without_slips(values: Floats) -> Floats:
    """In their order, without a few wrong signs and a few that lie very far out."""
    few = max(int(_MOST_SLIPS * len(values)), 1)
    negative = values < 0
    if 0 < negative.sum() <= few:
        mirrored = np.sum((values > 0) & (values <= -np.median(values[negative])))
        values = values[~negative] if mirrored >= _MIRRORED * negative.sum() else values
    ascending = np.sort(values)
    low, high = ascending[[few, -1 - few]]
    if len(np.unique(ascending)) <= 2 or low == high:
        return values
    reach = _FAR_SLIP * (high - low)
    return values[(values >= low - reach) & (values <= high + reach)]


def _widened(values: Floats) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if are_years(*np.unique(values, return_counts=True)):
        first, last = 100 * math.floor(low / 100), 100 * math.ceil(high / 100)
        return first - _SPARE_YEARS, last + _SPARE_YEARS
    ends = np.array([np.quantile(half, [0.02, 0.98]) for half in np.array_split(values, 2)])
    is_moving = np.abs(ends[0] - ends[1]).max() > _MOVES * np.ptp(ends)
    is_heavy = high - low > _HEAVY_TAIL * np.ptp(np.quantile(values, [0.05, 0.95]))
    is_skewed = high - low > _HEAVY_TAIL * np.ptp(np.quantile(values, [0.1, 0.75]))
    margin = (high - low) * _MARGINS[sum(map(bool, (is_heavy, is_moving, is_skewed)))]
    unit = 10.0 ** math.floor(math.log10(margin))
    floor = unit * math.floor((low - margin) / unit)
    ceiling = unit * math.ceil((high + margin) / unit)
    floor, ceiling = max(floor, 0) if low >= 0 else floor, min(ceiling, 0) if high <= 0 else ceiling
    return float(f"{floor:.15g}"), float(f"{ceiling:.15g}")
