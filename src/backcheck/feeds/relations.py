"""What holds between a feed's columns, and how well it holds in one batch."""

from collections.abc import Iterator, Mapping
from itertools import combinations, permutations

import numpy as np

from backcheck.feeds.cells import Cells
from backcheck.feeds.statistics import LEAST_CELLS, Statistic, tells_time
from backcheck.parts import Floats, Ints

NAMES = ("moves with", "follows", "goes with")

_MOST_COLUMNS = 40  # of each sort; every pair of them is tried
_MOST_ROWS = 2000
_A_COLUMN = 3  # relations of each sort, so that the column to blame is the one in them all
_LEAST_CORRELATION = 0.5
_IN_ORDER = 0.99
_AGREEING, _BY_CHANCE = 0.9, 0.6  # of the rows that share a key, and of any two rows


def find_relations(table: Mapping[str, Cells]) -> list[Statistic]:
    """In these rows, which are one batch or a few."""
    rows = slice(-_MOST_ROWS, None)
    varied = {name: own[rows] for name, own in table.items() if not tells_time(name)}
    varied = {name: own for name, own in varied.items() if len(own.tally[0]) > 1}
    numbers = [name for name, own in varied.items() if own.column.kind == "number"][:_MOST_COLUMNS]
    dates = [name for name, own in varied.items() if own.column.kind == "date"][:_MOST_COLUMNS]
    found: list[tuple[float, Statistic]] = []
    ranks = {name: _ranks(varied[name].values) for name in numbers}
    for one, other in combinations(numbers, 2):
        if (strength := abs(_correlation(ranks[one], ranks[other]))) >= _LEAST_CORRELATION:
            found.append((strength, Statistic(other, "moves with", one)))
    for one, other in permutations(dates, 2):
        if _in_order(varied[one].values, varied[other].values) >= _IN_ORDER:
            found.append((1, Statistic(other, "follows", one)))
    labels = [name for name, own in varied.items() if own.column.kind != "date"][:_MOST_COLUMNS]
    by_chance = {
        name: np.sum((varied[name].tally[1] / varied[name].tally[1].sum()) ** 2) for name in labels
    }
    for key in labels:
        pairs = _sharing(varied[key].codes)
        for name in labels if len(pairs[0]) >= 2 * LEAST_CELLS else ():
            is_varied = name != key and by_chance[name] <= _BY_CHANCE
            if is_varied and (share := _agreeing(varied[name].codes, pairs)) >= _AGREEING:
                found.append((share, Statistic(name, "goes with", key)))
    return list(_strongest(found))


def strength_of(relation: Statistic, table: Mapping[str, Cells]) -> float:
    """NaN if too few rows show it."""
    own, other = table[relation.column], table[relation.detail]
    if relation.name == "moves with":
        return _correlation(_ranks(own.values), _ranks(other.values))
    if relation.name == "follows":
        return _in_order(other.values, own.values)
    return _agreeing(own.codes, _sharing(other.codes))


def _strongest(found: list[tuple[float, Statistic]]) -> Iterator[Statistic]:
    counts: dict[tuple[str, str], int] = {}
    for _, one in sorted(found, key=lambda pair: (-pair[0], pair[1])):
        ends = (one.column, one.name), (one.detail, one.name)
        if min(counts.get(end, 0) for end in ends) < _A_COLUMN:
            counts.update({end: counts.get(end, 0) + 1 for end in ends})
            yield one


def _ranks(values: Floats) -> Floats:
    ascending = np.sort(values)
    ranks = ascending.searchsorted(values, "left") + ascending.searchsorted(values, "right")
    return np.where(np.isnan(values), np.nan, ranks)


def _correlation(one: Floats, other: Floats) -> float:
    both = ~np.isnan(one + other)
    if both.sum() < 2 * LEAST_CELLS:
        return np.nan
    one, other = (own[both] - own[both].mean() for own in (one, other))
    size = np.sqrt((one @ one) * (other @ other))
    return float(one @ other / size) if size else np.nan


def _in_order(earlier: Floats, later: Floats) -> float:
    steps = later - earlier
    steps = steps[~np.isnan(steps) & (steps != 0)]
    return float(np.mean(steps > 0)) if len(steps) >= LEAST_CELLS else np.nan


def _sharing(key: Ints) -> tuple[Ints, Ints]:
    """Pairs of rows with one key. Neighbours agree for being neighbours, so they are mixed."""
    order = np.lexsort((np.arange(len(key)) * 0.6180339887 % 1, key))
    at = np.flatnonzero((key[order[1:]] == key[order[:-1]]) & (key[order[1:]] >= 0))
    return order[at], order[at + 1]


def _agreeing(codes: Ints, pairs: tuple[Ints, Ints]) -> float:
    one, other = codes[pairs[0]], codes[pairs[1]]
    both = (one >= 0) & (other >= 0)
    return float(np.mean(one[both] == other[both])) if both.sum() >= LEAST_CELLS else np.nan
