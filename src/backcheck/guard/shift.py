"""How often a guard is likely to be wrong in a batch with no labels, whose class shares may differ.

The held-out probabilities are calibrated by a temperature and a bias for each class (Alexandari,
Kundaje and Shrikumar 2020). Expectation maximisation then finds the batch's class shares (Saerens,
Latinne and Decaestecker 2002).
"""

from typing import NamedTuple

import numpy as np

from backcheck.guard.calibration import likeliest_blend, softmax
from backcheck.guard.held_out import Outcomes
from backcheck.guard.rule import Answers
from backcheck.parts import Floats, Ints, Mask

_FLOOR = 1e-4  # under a probability, since many classifiers give an exact 0
_USUAL_ROWS = 20  # of the held-out shares are added to a batch, so that a small one moves little
_RESAMPLES = 20  # which give a standard error to within a sixth
_MOST_ROUNDS, _SETTLED = 300, 1e-5


class Estimate(NamedTuple):
    error: float
    standard_error: float


class Shift:
    def __init__(self, held_out: Outcomes, batch: Answers) -> None:
        """Both are without unfamiliar rows, which may be of no class."""
        logs = _logs(held_out.answers), _logs(batch)
        (power,), biases = likeliest_blend(logs[:1], held_out.truth, held_out.weights, [1], [1, 1])
        own, new = (softmax(power * side + biases) + 1e-300 for side in logs)
        usual, random = np.average(own, axis=0, weights=held_out.weights), np.random.default_rng(0)
        resampled = random.exponential(size=(_RESAMPLES, len(new)))  # the Bayesian bootstrap
        self._held_out, self._batch, self._own, self._new = held_out, batch, own, new
        self._counts = [np.ones(len(new)), *resampled]
        self._ratios = [_class_ratios(new, counts, usual) for counts in self._counts]

    def error(self, held_out: Mask, batch: Mask) -> Estimate:
        """Among these rows of the batch, given the held-out rows that were chosen by the same rule.

        It is the error counted on those, at the batch's class shares, plus the gap in expected
        error between the two. So calibration matters only as far as the batch differs.
        """
        draws = zip(self._counts, self._ratios, strict=True)
        (error, spread), *others = (self._error(held_out, batch, *draw) for draw in draws)
        return Estimate(error, float(np.hypot(spread, np.std([one.error for one in others]))))

    def _error(self, own: Mask, new: Mask, counts: Floats, ratios: Floats) -> Estimate:
        """With the standard error that the held-out rows alone cause."""
        doubts = _doubts(self._new[new] * ratios, self._batch.predicted[new])
        expected = float(np.average(doubts, weights=counts[new]))
        answers, wrong, truth, weights = self._held_out
        if not own.any():
            return Estimate(expected, 1.0)
        weights = weights[own] * ratios[truth[own]]
        surprises = wrong[own] - _doubts(self._own[own] * ratios, answers.predicted[own])
        error = float(np.clip(expected + np.average(surprises, weights=weights), 0, 1))
        spread = np.sqrt(np.sum((weights * surprises) ** 2) + weights.mean() ** 2) / weights.sum()
        return Estimate(error, float(spread))


def _class_ratios(probabilities: Floats, counts: Floats, usual: Floats) -> Floats:
    """Each class's share of the batch over its usual share."""
    ratios, rows = np.ones(len(usual)), counts.sum()
    for _ in range(_MOST_ROUNDS):
        found = ratios * (counts / (probabilities @ ratios) @ probabilities)
        before, ratios = ratios, (found / usual + _USUAL_ROWS) / (rows + _USUAL_ROWS)
        if np.abs(ratios - before) @ usual < _SETTLED:
            break
    return ratios


def _doubts(claims: Floats, predicted: Ints) -> Floats:
    return 1 - claims[np.arange(len(claims)), predicted] / claims.sum(axis=1)


def _logs(answers: Answers) -> Floats:
    return np.log(answers.probabilities + _FLOOR)
