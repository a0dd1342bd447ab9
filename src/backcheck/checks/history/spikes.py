"""Values that leave their series and come back."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Ints, Mask
from backcheck.series.clock import YEAR
from backcheck.series.expectation import Expectation
from backcheck.series.points import EARLIER, Series

# Chosen on the development tables of the benchmark of history. Each pair is a number of spreads and
# a ratio, and a value must be that far from the values on both sides of it.
_ODD = (9.0, 1.5), (3.5, 2.1)
_FAR = 3.5, 2.1
_DOUBTFULLY_FAR, _WILD = 5.0, 0.25  # spreads at either end, or where a spread is so many nats
_PAST_THE_TAIL = 2.2  # times the miss that 93% of the column's values stay within
_PAST_THE_QUOTED = 1.35  # times the nearest value in its sentence, for a far one
_PAST_THE_QUOTED_AT_AN_END = 1.7  # where it may be the start of a new trend
_COUNT_SPREADS = 2.5  # and as many spreads of a count that falls at random, for a whole number
_PLAIN_ODD, _PLAIN_FAR = 7.0, 12.0  # in spreads, where a series has no ratios
_BOTH_SIDES = 1.2  # times its distance from the nearer side is the most that a miss counts for
_ONE_SIDED = 1.3  # times the spread, at either end of a series
_HABIT = 0.06  # of a column's values; where more of them spike, that is its nature

_QUOTED = 3  # values on each side
_SEASON_DAYS = 7  # on each side of the same date in other years
_OTHER_UNIT = math.log(20)  # no event bears out a move so great
_ALIKE = 0.7  # the ratio of two misses that bear each other out
_SHARED_BY = 0.2  # of the series; when that many spike at once, something happened
_SLIPS = [-1, *(10.0**power for power in (-3, -2, -1, 1, 2, 3))]
_STEADY, _SLACK = 1.7, 1.1  # ratios
_MOST_CLEARANCE = 50  # times the range of the values around it


class Spike(NamedTuple):
    suspects: Suspects
    row: int
    time: float
    miss: float
    is_other_unit: bool


def spikes(some: Series, expected: Expectation) -> Iterator[Spike]:
    miss, is_end = expected.miss, np.isnan(expected.over_earlier + expected.over_later)
    clear = np.minimum(np.abs(miss), _BOTH_SIDES * expected.clear)
    spreads = clear / (expected.spread * np.where(is_end, _ONE_SIDED, 1))
    by_ratio = np.any([(spreads >= z) & (clear >= math.log(r)) for z, r in _ODD], axis=0)
    found = np.where(expected.by_ratio, by_ratio, spreads >= _PLAIN_ODD)
    if not 0 < found.sum() <= _HABIT * len(some) + 2:
        return
    tail = _PAST_THE_TAIL * np.nanquantile(np.abs(miss / expected.spread), 0.93)
    for at in np.flatnonzero(found & (some.rows != EARLIER)).tolist():
        value = float(some.values[at])
        if expected.by_ratio[at]:
            least = _DOUBTFULLY_FAR if is_end[at] or expected.spread[at] > _WILD else _FAR[0]
            is_gross = spreads[at] >= max(least, tail) and clear[at] >= math.log(_FAR[1])
        else:
            low, high = np.quantile(some.values[some.around(at, 500, 500)], [0.05, 0.95])
            is_gross = spreads[at] >= _PLAIN_FAR and clear[at] >= high - low > 0
        near = some.around(at, 1, 1)
        # A spell of several is an event, and a zero is a day off.
        is_spell = np.sum(found[near] & _are_alike(miss[near], miss[at])) > 1
        moved = clear[at] if expected.by_ratio[at] else np.log(abs(value / (value - miss[at])))
        is_other_unit = bool(moved >= _OTHER_UNIT)
        is_far = is_gross and (is_other_unit or not is_spell) and value != 0
        if suspects := _report(some, expected, at, found, float(miss[at]), bool(is_far)):
            yield Spike(
                suspects, int(some.rows[at]), float(some.times[at]), float(miss[at]), is_other_unit
            )


def unless_borne_out(found: Sequence[Spike], series_count: int) -> Iterator[Suspects]:
    """What other series, or other columns of its row, bear out is no gross spike."""
    at_once = Counter((one.suspects.column, one.time, one.miss > 0) for one in found)
    in_row: dict[int, list[float]] = {}
    for one in found:
        in_row.setdefault(one.row, []).append(one.miss)
    for suspects, row, time, miss, is_other_unit in found:
        is_shared = at_once[suspects.column, time, miss > 0] >= max(3, _SHARED_BY * series_count)
        if not is_other_unit and (is_shared or _are_alike(np.array(in_row[row]), miss).sum() > 1):
            suspects.measures = {"clearance": suspects.measures["clearance"]}
            suspects.cause = _cause(suspects.column, miss, False)
        yield suspects


def _cause(column: str | None, miss: float, is_far: bool) -> str:
    """Accepting the mild ones must not let the gross ones through."""
    said = ("far above", "far below") if is_far else ("high for", "low for")
    return f"{column} is {said[miss < 0]} its series"


def _are_alike(misses: Floats, miss: float) -> Mask:
    return (misses / miss > _ALIKE) & (misses / miss < 1 / _ALIKE)


def _report(
    some: Series, expected: Expectation, at: int, found: Mask, miss: float, is_far: bool
) -> Suspects | None:
    """None unless the values that the sentence quotes leave this one out."""
    value, said = float(some.values[at]), "around it"
    peers, spared = _nearest(some.around(at, 4 * _QUOTED, 4 * _QUOTED), at, found)
    likely = value * np.exp(-miss) if expected.by_ratio[at] else value - miss
    plain = some.values[peers]
    if expected.season and (not _is_outside(value, plain, 0.5) or _is_outside(likely, plain, 1)):
        (name, phases), own = expected.season, some.around(at)
        alike, more = _nearest(own[phases[own] == phases[at]], at, found)
        if len(alike) >= _QUOTED and _is_outside(value, some.values[alike]):
            peers, spared, said = alike, more, f"around it at that {name}"
    if len(peers) < _QUOTED or not _is_outside(value, values := some.values[peers]):
        return None
    low, high, middle = float(values.min()), float(values.max()), float(np.median(values))
    edge, beyond = (high, value - high) if value > high else (low, low - value)
    past = _PAST_THE_QUOTED if peers[0] < at < peers[-1] else _PAST_THE_QUOTED_AT_AN_END
    is_far &= not 1 / past < value / (edge or math.nan) < past
    is_far &= bool(expected.by_ratio[at]) or beyond > high - low
    is_count = value % 1 == 0 and edge % 1 == 0
    is_far &= not is_count or beyond**2 > _COUNT_SPREADS**2 * abs(middle)
    reason = (
        f"{some.column} is {words.number(value)} at {some.when(at)}; {some.opening(at)}"
        f"the {len(peers)} values {said}{f', leaving out {spared} more like it,' * bool(spared)} "
        f"are {_span(values)}"
    )
    if years := _in_other_years(some, at):
        # A peak that comes every year, as at a holiday, is part of the season.
        peaks = np.array([own.max() if miss > 0 else own.min() for own in years])
        if np.mean((peaks - middle) / (value - middle) > 0.5) > 0.5:
            return None
        reason += f", and within a week of that date in other years {_span(np.hstack(years))}"
    return Suspects(
        [some.rows[at]],
        some.column,
        cause=_cause(some.column, miss, is_far),
        reason=reason,
        measures={
            "is_gross": is_far,
            "is_slip_of_the_point": is_far and _is_slip_of_the_point(value, low, high),
            "clearance": math.log(min(beyond / (high - low or beyond), _MOST_CLEARANCE)),
        },
        sort="spike",
        expected=words.number(float(f"{likely if low <= likely <= high else middle:.4g}")),
        where=some.name(at) or None,
        number=value,
        low=low,
        high=high,
        trace=some.trace(at),
    )


def _is_slip_of_the_point(value: float, low: float, high: float) -> bool:
    """Or of the sign. Only beside steady values is it no chance that it would then fit in."""
    fits = any(low / _SLACK <= value * factor <= high * _SLACK for factor in _SLIPS)
    return fits and high < _STEADY * low


def _nearest(among: Ints, at: int, found: Mask) -> tuple[Ints, int]:
    """The ordinary ones on each side, and how many others were passed over for them."""
    ordinary = among[~found[among]]
    place = int(ordinary.searchsorted(at))
    peers = ordinary[max(place - _QUOTED, 0) : place + _QUOTED]
    first = peers[0] if place >= _QUOTED else among[0]
    last = peers[-1] if len(ordinary) - place >= _QUOTED else among[-1]
    return peers, int(np.sum((among >= first) & (among <= last))) - len(peers) - 1


def _in_other_years(some: Series, at: int) -> list[Floats]:
    """For a series of weeks or less: each other year's values about that date."""
    if not some.step * some.clock.days < 2 * _SEASON_DAYS:
        return []
    start, stop = some.starts[some.series[at] : some.series[at] + 2]
    times, year, reach = (
        some.times[start:stop],
        YEAR / some.clock.days,
        _SEASON_DAYS / some.clock.days,
    )
    first, last = np.clip((times[[0, -1]] - some.times[at]) / year, -50, 50).round().astype(int)
    dates = (some.times[at] + year * away for away in range(first, last + 1) if away)
    edges = (start + times.searchsorted([date - reach, date + reach]) for date in dates)
    return [some.values[low:high] for low, high in edges if high > low]


def _is_outside(value: float, values: Floats, margin: float = 0) -> bool:
    """By this share of their range."""
    slack = margin * np.ptp(values) if len(values) else 0
    return not len(values) or not values.min() - slack <= value <= values.max() + slack


def _span(values: Floats) -> str:
    return words.span(*words.widened(float(values.min()), float(values.max())))
