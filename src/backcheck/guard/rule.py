"""Background Check itself: from class probabilities and the background's odds to a verdict.

`odds` is always p(background) / p(foreground), the inverse of the familiarity factor r.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from backcheck.guard.bias import LOWEST_LOG_Q
from backcheck.parts import Floats, Ints, Mask

ACCEPTED, AMBIGUOUS, UNFAMILIAR = STATUSES = ("accepted", "ambiguous", "unfamiliar")

_STATUSES = np.array(STATUSES)
_LOWEST_ODDS = 1e-260  # about e to the lowest log of q, so that its inverse is finite


class Answers(NamedTuple):
    """What the classifier and the detector say of some rows, before any budget."""

    probabilities: Floats
    predicted: Ints
    top: Floats  # the predicted class's probability
    log_q: Floats  # by check

    @classmethod
    def of(cls, probabilities: Floats, log_q: Floats, predicted: Ints | None = None) -> "Answers":
        predicted = probabilities.argmax(axis=1) if predicted is None else predicted
        top = probabilities[np.arange(len(predicted)), predicted]
        return cls(probabilities, predicted.astype(np.int64, copy=False), top, log_q)

    def take(self, rows: np.ndarray) -> "Answers":
        return Answers(
            self.probabilities[rows], self.predicted[rows], self.top[rows], self.log_q[rows]
        )


def open_probabilities(probabilities: Floats, odds: Floats) -> Floats:
    """The k + 1 probabilities, the background's last.

    >>> open_probabilities(np.array([[0.75, 0.25]]), np.array([1.0])).tolist()
    [[0.375, 0.125, 0.5]]
    """
    return np.column_stack([probabilities, odds]) / (1 + odds)[:, None]


def status(top: Floats, odds: Floats) -> np.ndarray:
    """Rejected where the background beats the top class; unfamiliar where it beats all together.

    >>> status(np.array([0.9, 0.5, 1.0]), np.array([0.6, 0.6, 1.5])).tolist()
    ['accepted', 'ambiguous', 'unfamiliar']
    """
    return named_status(top < odds, odds > 1)


def named_status(is_ambiguous: Mask, is_unfamiliar: Mask) -> np.ndarray:
    return _STATUSES[np.where(is_unfamiliar, 2, is_ambiguous)]


def from_checks(log_q: Floats, odds_of: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
    """Probabilities within the foreground, and odds, where p(c) = r_c / (1 + sum of r)."""
    log_r = -np.log(np.maximum(odds_of(log_q), _LOWEST_ODDS))
    # Far from every class the odds are at their cap, and q still tells which class is nearest.
    ranking = log_r + np.clip(log_q - LOWEST_LOG_Q, -1e300, 0)
    shares = np.exp(ranking - ranking.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True), 1 / np.exp(log_r).sum(axis=1)


def weighed(log_q: Floats, weights: Floats) -> Floats:
    """Probabilities in proportion to each class's q times its weight."""
    ranking = np.maximum(log_q, -1e300) + np.log(weights)
    shares = np.exp(ranking - ranking.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def risk(log_sureness: Floats, log_q: Floats, oddness_weight: float) -> Floats:
    """One minus a weighted geometric mean of how sure the classifier is and how usual the row."""
    return 0.0 - np.expm1((1 - oddness_weight) * log_sureness + oddness_weight * log_q)
