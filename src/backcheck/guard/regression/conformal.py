"""From expected misses to an interval that holds a given share of new rows' numbers.

Residuals are divided by a scale for their row and side, and the conformal quantile of those is the
factor (Papadopoulos, Gammerman and Vovk 2008). A few shapes of scale are tried.
"""

import math
from itertools import product

import numpy as np

from backcheck.detect.learner import MIN_ROWS
from backcheck.errors import InputError
from backcheck.parts import Floats, Part, require

_SIDEDNESS, _POWERS = (0.0, 0.5, 1.0), (0.6, 0.8, 1.0, 1.2)
_LEANS = (0.5, 0.7, 0.85, 1.0, 1.2, 1.4, 2.0)
_MISSES_TO_CHOOSE = 20  # expected outside their interval; with fewer a shape wins by luck
_FLOOR = 0.01  # of the mean miss, on each side


class Shape(Part, tag="interval_shape", frozen=True):
    unit: float  # the mean miss
    sidedness: float = 0.5  # 0 is as wide on both sides, and 1 as the misses are expected
    power: float = 1.0
    lean: float = 1.0  # above 1 it reaches further up than down
    factor: float = 1.0

    def __post_init__(self) -> None:
        require(0 < self.unit < np.inf and 0 <= self.factor < np.inf, "a scale is out of range")
        is_sound = 0 <= self.sidedness <= 1 and 0 < self.power < 4 and 0.01 < self.lean < 100
        require(is_sound, "a constant is out of range")

    def reaches(self, expected: Floats) -> Floats:
        """Rows by how far the interval goes down and up."""
        sides = expected / self.unit + _FLOOR
        total = sides.sum(axis=1, keepdims=True)
        shares = 1 - self.sidedness + 2 * self.sidedness * sides / total
        size = self.factor * self.unit
        return total**self.power * shares * (size / self.lean, size * self.lean)


def best_shape(residuals: Floats, expected: Floats, coverage: float) -> Shape:
    check_rows(len(residuals), coverage)
    unit = float(expected.sum(axis=1).mean() or np.abs(residuals).mean()) or 1.0
    can_choose = len(residuals) * (1 - coverage) >= _MISSES_TO_CHOOSE
    choices = product(_SIDEDNESS, _POWERS, _LEANS) if can_choose else [(0.5, 1.0, 1.0)]
    shapes = [
        Shape(unit, *own, _factor(Shape(unit, *own).reaches(expected), residuals, coverage))
        for own in choices
    ]
    return min(shapes, key=lambda shape: _cost(shape.reaches(expected), residuals, coverage))


def check_rows(rows: int, coverage: float) -> None:
    if _rank(rows, coverage) > rows >= MIN_ROWS:  # with fewer, no guard can be set
        needed = math.ceil(coverage / (1 - coverage) - 1e-9)
        most = rows * 1000 // (rows + 1) / 1000
        raise InputError(
            f"Too few rows for a coverage of {coverage:g}: it takes {needed:,} held-out rows, and "
            f"there are {rows:,} sample(s). Add rows, or ask for {most:g} or less."
        )


def _rank(rows: int, coverage: float) -> int:
    return math.ceil((rows + 1) * coverage - 1e-9)


def _factor(reaches: Floats, residuals: Floats, coverage: float) -> float:
    scores = np.abs(residuals) / np.where(residuals < 0, *reaches.T)
    at = max(_rank(len(scores), coverage) - 1, 0)
    return float(np.partition(scores, at)[at] * (1 + 1e-9))  # so that rounding breaks no tie


def _cost(reaches: Floats, residuals: Floats, coverage: float) -> float:
    """Winkler's score with half its penalty. Width alone would give up on the hardest rows."""
    beyond = np.maximum(np.abs(residuals) - np.where(residuals < 0, *reaches.T), 0)
    return float(reaches.sum(axis=1).mean() + beyond.mean() / (1 - coverage))
