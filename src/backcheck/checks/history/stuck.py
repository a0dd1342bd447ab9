"""A series that keeps one value for far longer than it otherwise does."""

from collections.abc import Iterator

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Ints
from backcheck.series.points import EARLIER, Series

_SHORTEST = 6  # equal values in a row
_BY_CHANCE = 1e-4  # that the column would hold such a run, were its other repeats all there is
_LEAST_REPEATS = 0.02  # the chance of a repeat is never taken to be less
_LONGER = 3  # times the series' third longest run, which spares what is idle every night
_SURELY = 12  # values; fewer may be a gap that someone filled on purpose


def stuck_runs(some: Series) -> Iterator[Ints]:
    """The positions of each run."""
    is_new = np.append(True, (np.diff(some.values) != 0) | (np.diff(some.series) != 0))
    starts = np.flatnonzero(is_new)
    lengths, owners = np.diff(starts, append=len(some)), some.series[starts]
    for series in np.unique(owners[lengths >= _SHORTEST]).tolist():
        own = np.arange(*owners.searchsorted([series, series + 1]))
        longest_first = own[np.argsort(-lengths[own], kind="stable")]
        others = lengths[longest_first[2:]]
        if len(others) < _SHORTEST:
            continue
        repeats = max(1 - (len(own) - 1) / lengths[longest_first[1:]].sum(), _LEAST_REPEATS)
        for run in longest_first[:2].tolist():
            length, has_begun = int(lengths[run]), run != own[0]
            is_long = length >= max(_SHORTEST, _LONGER * others[0])
            if has_begun and is_long and len(some) * repeats ** (length - 1) < _BY_CHANCE:
                yield np.arange(starts[run], starts[run] + length)


def stuck(some: Series, run: Ints) -> Suspects:
    """The first of the run may be a true reading."""
    first, last, own = int(run[0]), int(run[-1]), some.around(int(run[0]))
    value, rows = words.number(some.values[first]), some.rows[run[1:]]
    others = np.diff(some.values[own])[(own[1:] <= first) | (own[1:] > last)]
    changes, where = int(np.count_nonzero(others)), some.name(first)
    is_long = len(run) >= _SURELY and some.values[first] != 0 and changes >= 0.9 * len(others)
    return Suspects(
        rows[rows != EARLIER],
        some.column,
        cause=f"{some.column} is stuck at {value}{f' where {where}' * bool(where)}",
        reason=f"{some.column} is {value} for {len(run):,} values in a row, "
        f"from {some.when(first)} to {some.when(last)}; {some.opening(first)}"
        f"it changes in {changes:,} of the {len(others):,} other steps",
        measures={"is_gross": bool(is_long)},
        sort="stuck",
        where=where or None,
        trace=some.trace(first + 1, last),
    )
