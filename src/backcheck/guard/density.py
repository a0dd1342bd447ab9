"""Maps from a detector's oddness to the log of q, the relative foreground density."""

import math

import numpy as np

from backcheck.parts import Floats, Ints, Part, lazy, require, require_array, require_positive

_TAIL_ROWS = 20  # the mean of this many excesses is within about a quarter of the truth
_ROUNDING = 1e-6  # above the error of single precision


class RatioDensity(Part, tag="ratio_density", frozen=True):
    """A density over its highest value in training. Oddness is minus the log density."""

    peak: float

    @classmethod
    def of(cls, oddness: Floats) -> "RatioDensity":
        return cls(float(_finite(oddness).min()))

    def log_q(self, oddness: Floats) -> Floats:
        return np.minimum(self.peak - oddness, 0.0)


class SigmoidDensity(Part, tag="sigmoid_density", frozen=True):
    """A sigmoid that is one half at the oddest training row."""

    origin: float

    @classmethod
    def of(cls, oddness: Floats) -> "SigmoidDensity":
        return cls(float(_finite(oddness).max()))

    def log_q(self, oddness: Floats) -> Floats:
        return -np.logaddexp(0.0, oddness - self.origin)


class RankDensity(Part, tag="rank_density", frozen=True):
    """The share of held-out rows, and the row itself, that are at least as odd.

    It is interpolated between held-out scores, and keeps falling past the oddest of them.

    >>> density = RankDensity.of(np.array([1.0, 2.0, 3.0]))
    >>> np.exp(density.log_q(np.array([0.0, 2.0, 2.5, 3.001, 7.0]))).round(2).tolist()
    [1.0, 0.75, 0.62, 0.25, 0.03]
    """

    scores: Floats  # distinct and ascending
    as_odd: Ints  # for each, the held-out rows at least as odd
    rows: int
    tail_scale: float
    tail_power: float = 4.0  # q falls as a power, so that far rows still differ, and not to 0

    def __post_init__(self) -> None:
        require_array(self.scores, np.float64, None)
        require_array(self.as_odd, np.int64, len(self.scores))
        require(len(self.scores) and np.isfinite(self.scores).all(), "a score is not finite")
        require(np.all((self.as_odd > 0) & (self.as_odd <= self.rows)), "a count is out of range")
        require(self.rows < 2**53 and 0 < self.tail_scale < math.inf, "a scale is out of range")
        require_positive(self.tail_power)

    @classmethod
    def of(cls, oddness: Floats) -> "RankDensity":
        finite = np.sort(_finite(oddness))
        scores, firsts = np.unique(finite, return_index=True)
        tail = finite[-_TAIL_ROWS - 1 :]
        excess = (tail - tail[0]).sum() / max(len(tail) - 1, 1)
        scale = max(float(excess), _ROUNDING * abs(float(tail[0]))) or _ROUNDING
        rows = max(len(oddness), 1)
        return cls(scores, rows - firsts.astype(np.int64), rows, scale)

    def log_q(self, oddness: Floats) -> Floats:
        scores, shares = self._curve
        within = np.log(np.interp(oddness, scores, shares))
        if not np.count_nonzero(oddness > scores[-1]):
            return within
        with np.errstate(over="ignore"):
            beyond = np.maximum(oddness - scores[-1], 0.0) / (self.tail_power * self.tail_scale)
        return within - self.tail_power * np.log1p(beyond)

    @lazy
    def _curve(self) -> tuple[Floats, Floats]:
        # The drop comes a little past the oddest score, so that rounding cannot break a tie.
        edge = self.scores[-1] + _ROUNDING * self.tail_scale
        return np.append(self.scores, edge), (np.append(self.as_odd, 0) + 1) / (self.rows + 1)


Density = RatioDensity | SigmoidDensity | RankDensity


def log_densities(densities: tuple[Density, ...], oddness: Floats) -> Floats:
    """Rows by checks. A single check over several classes' distances takes the nearest class."""
    if len(densities) == 1:
        return densities[0].log_q(oddness.min(axis=1))[:, None]
    return np.column_stack(
        [d.log_q(column) for d, column in zip(densities, oddness.T, strict=True)]
    )


def _finite(oddness: Floats) -> Floats:
    finite = oddness[np.isfinite(oddness)]
    return finite if len(finite) else np.zeros(1)
