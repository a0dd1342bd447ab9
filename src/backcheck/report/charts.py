"""Where the marks of the pages' charts go, in percent of the drawing.

Percent coordinates let a chart fill any width while its labels keep their size.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from backcheck.parts import Floats

SCORE_BINS = 60  # a bar is then about 15 pixels wide
FARTHEST = 6  # widths of the usual range; past that, the axis is drawn broken


class Axis(NamedTuple):
    low: float
    high: float

    def at(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return round(100 * min(max(float(share), 0), 1), 2)

    @property
    def ticks(self) -> list[float]:
        """Up to six round values.

        >>> Axis(-0.3, 7.9).ticks
        [0.0, 2.0, 4.0, 6.0]
        """
        rough = (self.high - self.low) / 5
        if not 0 < rough < math.inf:
            return [self.low]
        power = 10.0 ** math.floor(math.log10(rough))
        step = power * next(size for size in (1, 2, 5, 10) if size * power >= rough * 0.999)
        first, last = math.ceil(self.low / step), math.floor(self.high / step + 1e-9)
        return [index * step for index in range(first, last + 1)]


class Bar(NamedTuple):
    left: float
    width: float
    height: float
    rows: int
    flagged: bool


class Histogram(NamedTuple):
    axis: Axis
    bars: list[Bar]
    cut: float | None
    rules: list[tuple[int, float]]  # a count and its height


def histogram(scores: Floats, threshold: float, rows: int) -> Histogram:
    """Scores, or a sample of those of `rows`, on a log scale so that one odd row still shows."""
    threshold = math.inf if threshold > 1e300 else threshold  # such a cut flags nothing
    shown = np.append(scores, threshold)
    shown = shown[np.isfinite(shown)]
    low, high = (float(shown.min()), float(shown.max())) if len(shown) else (0.0, 0.0)
    width = (high - low) / SCORE_BINS or 1 / SCORE_BINS
    # Bins are counted from the cut, so that none straddles it.
    origin = threshold if math.isfinite(threshold) else low
    bins = np.ceil((np.clip(scores, low - width / 2, high + width / 2) - origin) / width)
    ends, counts = np.unique(bins, return_counts=True)
    counts = np.rint(counts * rows / max(len(scores), 1)).astype(int)
    axis = Axis(low - width, high + width)
    heights = Axis(math.log(0.5), math.log(counts.max(initial=1)))
    bars = [
        Bar(
            left=axis.at(origin + (end - 1) * width),
            width=round(0.85 * axis.at(axis.low + width), 2),
            height=heights.at(math.log(count)),
            rows=int(count),
            flagged=bool(origin + (end - 0.5) * width > threshold),
        )
        for end, count in zip(ends, counts, strict=True)
    ]
    powers = [10**power for power in range(len(str(counts.max(initial=1))))]
    rules = [(count, heights.at(math.log(count))) for count in powers]
    return Histogram(axis, bars, axis.at(threshold) if math.isfinite(threshold) else None, rules)


class Strip(NamedTuple):
    low: float
    high: float
    value: float
    gap: float | None  # where the axis is broken


def strip(value: float, low: float, high: float) -> Strip:
    """One value beside the usual range of its peers.

    >>> strip(3, 0, 1), strip(-900, 0, 1)
    (Strip(low=3.0, high=34.33, value=97.0, gap=None), Strip(low=72, high=97, value=3, gap=38))
    """
    reach = FARTHEST * (high - low)
    if value > high + reach:
        return Strip(3, 28 if reach else 3, 97, 62)
    if value < low - reach:
        return Strip(72 if reach else 97, 97, 3, 38)
    axis = Axis(min(low, value), max(high, value))
    at_low, at_high, at_value = (round(3 + 0.94 * axis.at(x), 2) for x in (low, high, value))
    return Strip(at_low, at_high, at_value, None)


class Trace(NamedTuple):
    line: str
    marks: list[tuple[float, float]]
    axis: Axis


def trace(text: str) -> Trace:
    """A few values of a series, of which those with a star are suspect.

    >>> trace("1 *3 1")[:2]
    ('0.0,100.00 50.0,0.00 100.0,100.00', [(50.0, 0.0)])
    """
    parts = text.split()
    values = [float(part.removeprefix("*")) for part in parts]
    across, up = Axis(0, len(values) - 1), Axis(min(values), max(values))
    marks = [(across.at(at), 100 - up.at(values[at])) for at, p in enumerate(parts) if p[0] == "*"]
    return Trace(line(range(len(values)), values, across, up), marks, up)


def line(xs: Sequence[float], ys: Sequence[float], across: Axis, up: Axis) -> str:
    """The points of an SVG polyline in a square of side 100."""
    return " ".join(f"{across.at(x)},{100 - up.at(y):.2f}" for x, y in zip(xs, ys, strict=True))
