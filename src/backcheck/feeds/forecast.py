"""What to expect of each statistic, and by how much it has missed that from batch to batch.

Several plain forecasts are tried on the latest batches, and each statistic takes its best.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from backcheck.parts import Floats, Ints

TRIED = 60  # the latest batches, on which the forecasts are tried

_LONG, _SHORT, _WEEKS = 15, 3, 4  # batches that a level, a drift and a weekday are taken from
_YEAR = 365.25
_BETTER = 0.85  # of the error of the plain level, for another forecast to take its place
_LEAST_TRIALS = 5


class Forecast(NamedTuple):
    """By batch and statistic. The last batch is the one in hand."""

    expected: Floats
    latest: Floats  # the value before


def forecast(values: Floats, times: Floats) -> Forecast:
    """`values` are the earlier batches', and `times` have that of the one in hand too."""
    filled = _carried(values)
    targets = np.arange(max(len(values) - TRIED, 1), len(values) + 1)
    best, *others = _forecasts(filled, times, targets)
    level, actual = best, values[targets[:-1]]
    least = np.full(values.shape[1], _BETTER)
    for other in others:
        # Each is held against the level on the batches that it can forecast.
        own, plain = (np.abs(actual - one[:-1]) for one in (other, level))
        is_tried = ~np.isnan(own + plain)
        ratio = np.sum(own, axis=0, where=is_tried) / (
            np.sum(plain, axis=0, where=is_tried) + 1e-12
        )
        is_better = (ratio < least) & (is_tried.sum(axis=0) >= _LEAST_TRIALS) & ~np.isnan(other[-1])
        best = np.where(is_better, other, best)
        least = np.where(is_better, ratio, least)
    return Forecast(best, filled[targets - 1])


def median(values: Floats, axis: int = 0) -> Floats:
    return quantile(values, 0.5, axis)


def quantile(values: Floats, share: float, axis: int = 0) -> Floats:
    """Without the NaNs. NumPy's own goes through Python for each slice."""
    ascending = np.sort(values, axis)
    at = share * np.maximum((~np.isnan(values)).sum(axis, keepdims=True) - 1, 0)
    low, high = (
        np.take_along_axis(ascending, end(at).astype(np.int64), axis) for end in (np.floor, np.ceil)
    )
    return (low + (high - low) * (at % 1)).squeeze(axis)


def _forecasts(filled: Floats, times: Floats, targets: Ints) -> Iterator[Floats]:
    padded = np.vstack([filled, np.full(filled.shape[1], np.nan)])

    def at(batches: Ints) -> Floats:
        return padded[np.where(batches < 0, -1, batches)]

    def before(count: int) -> Ints:
        return targets[:, None] - np.arange(1, count + 1)

    level, drift, last = (
        median(at(before(_LONG)), 1),
        median(at(before(_SHORT)), 1),
        at(targets - 1),
    )
    yield from (level, drift, last)
    yield last + median(at(before(_LONG // 2)) - at(before(_LONG // 2) - 1), 1)
    step = float(median(np.diff(times)[-TRIED:])) if len(times) > 1 else np.nan
    if not step > 1.5:
        is_timed = not np.isnan(step) and step > 0
        weeks = [
            _earlier(times, targets, 7 * n, step) if is_timed else targets - 7 * n
            for n in range(1, _WEEKS + 1)
        ]
        yield median(at(np.column_stack(weeks)), 1)
    if 0 < step < 0.5:
        days = [_earlier(times, targets, n, step) for n in range(1, _WEEKS + 1)]
        yield median(at(np.column_stack(days)), 1)
    if step > 0:
        then = _earlier(times, targets, 364 if step < 20 else _YEAR, step)
        earlier = np.where(then[:, None] < 0, -1, then[:, None] - np.arange(1, _SHORT + 1))
        yield at(then) + drift - median(at(earlier), 1)


def _earlier(times: Floats, targets: Ints, days: float, step: float) -> Ints:
    """For each target, the batch of so many days before it, or -1."""
    past, wanted = np.nan_to_num(times[:-1], nan=-np.inf), times[targets] - days
    gaps = np.abs(past - wanted[:, None])
    nearest = np.nan_to_num(gaps, nan=np.inf).argmin(axis=1)
    return np.where((gaps.min(axis=1) < step / 2) & (nearest < targets), nearest, -1)


def _carried(values: Floats) -> Floats:
    """With the value before in place of one that is lacking."""
    rows = np.where(np.isnan(values), 0, np.arange(len(values))[:, None])
    return np.take_along_axis(values, np.maximum.accumulate(rows, axis=0), axis=0)
