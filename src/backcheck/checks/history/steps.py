"""A series that moves to another level at once, and stays there."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.series.expectation import Expectation
from backcheck.series.points import EARLIER, Series

# Chosen on the development tables of the benchmark of history.
_SPREADS, _RATIO = 4.5, 1.5
_SHORT_SIDES = 1.7  # times both, where the level on each side comes from very few values
_AT_ONCE = 0.6  # of the move comes from one value to the next
_MOST_STEPS = 3  # a series with more moves that way
_COUNT_SPREADS = 3.0  # of a Poisson count
_HABIT = 0.3  # of a column's series step, each at a time of its own

_FIRM_SIDE = 5  # values
_LASTING = 2  # times the neighbours that a value is judged by
_OTHER_UNIT = 50  # times; no quantity that was steady moves so far and then is steady again
_STEADY, _OFF_A_POWER = 2.5, 0.15  # a ratio, and its log to the base 10
_TOGETHER = 3  # series that step at one time make one finding


class Step(NamedTuple):
    suspects: Suspects
    series: str


def steps(some: Series, expected: Expectation) -> Iterator[Step]:
    """Each names the first value at the new level."""
    # From the level before a value to the level after the one before it.
    moves = expected.over_earlier - expected.over_last - np.roll(expected.over_later, 1)
    sizes = np.abs(moves) / (1 if expected.neighbours >= _FIRM_SIDE else _SHORT_SIDES)
    found = (sizes >= _SPREADS * expected.spread) & (
        expected.over_last * moves >= _AT_ONCE * moves**2
    )
    found &= (sizes >= math.log(_RATIO)) | ~expected.by_ratio
    lasting = [at for at in np.flatnonzero(found).tolist() if _lasts(some, at, expected)]
    counts = Counter(some.series[lasting].tolist())
    lasting = [at for at in lasting if counts[int(some.series[at])] <= _MOST_STEPS]
    if len(np.unique(some.times[lasting])) > _HABIT * len(some.names) + _MOST_STEPS:
        return
    for at in lasting:
        if some.rows[at] != EARLIER:
            is_gross = bool(expected.by_ratio[at] and abs(moves[at]) >= math.log(_OTHER_UNIT))
            yield Step(
                _report(some, at, expected.neighbours, moves[at] > 0, is_gross), some.name(at)
            )


def named(found: Sequence[Step]) -> Iterator[Suspects]:
    together = Counter(step.suspects.cause for step in found)
    for suspects, series in found:
        if series and together[suspects.cause] < _TOGETHER:
            suspects.cause += f" where {series}"
        yield suspects


def _sides(some: Series, values: np.ndarray, at: int, count: int) -> list[np.ndarray]:
    own = some.around(at, count, count - 1)
    return [values[own[own < at]], values[own[own >= at]]]


def _lasts(some: Series, at: int, expected: Expectation) -> bool:
    """The two sides do not overlap, nor does the series soon return."""
    neighbours = expected.neighbours
    near, far = (_sides(some, expected.level, at, n * neighbours) for n in (1, _LASTING))
    if min(map(len, near)) < min(neighbours, _FIRM_SIDE):
        return False
    # So must the values as written, which the sentence quotes. A season may blur their edges.
    sign, edge = np.sign(np.median(near[1]) - np.median(near[0])), 0.25 * bool(expected.season)
    before, after = (sign * own for own in _sides(some, some.values, at, neighbours))
    if np.quantile(before, 1 - edge) >= np.quantile(after, edge):
        return False
    # Small counts jump by chance.
    both, move = np.append(before, after), np.median(after) - np.median(before)
    if not np.any(both % 1) and move**2 < _COUNT_SPREADS**2 * np.abs(both).mean():
        return False
    lower, upper = sorted(near, key=np.median)
    middle = (lower.max() + upper.min()) / 2
    stays = np.mean(sign * (far[1] - middle) > 0), np.mean(sign * (far[0] - middle) < 0)
    return bool(lower.max() < upper.min() and min(stays) >= 0.8)


def _report(some: Series, at: int, neighbours: int, is_up: bool, is_gross: bool) -> Suspects:
    before, after = _sides(some, some.values, at, neighbours)
    spans = [words.span(*words.widened(own.min(), own.max())) for own in (before, after)]
    cause = f"{some.column} steps {'up' if is_up else 'down'} at {some.when(at)}"
    return Suspects(
        [some.rows[at]],
        some.column,
        cause,
        f"{cause}; {some.opening(at)}the {len(before)} values before are {spans[0]}, "
        f"and the {len(after)} from then on are {spans[1]}",
        sort="step",
        where=some.name(at) or None,
        trace=some.trace(at),
    ).clear_if(is_gross and _is_other_unit(before, after))


def _is_other_unit(before: np.ndarray, after: np.ndarray) -> bool:
    """Each side is steady, and the two lie about a power of ten apart."""
    if not all(0 < own.max() < _STEADY * own.min() for own in (before, after)):
        return False
    power = math.log10(np.median(after) / np.median(before))
    return abs(power - round(power)) < _OFF_A_POWER
