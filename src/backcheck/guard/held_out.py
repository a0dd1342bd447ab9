"""How the guard fared on rows that it had not seen. Budgets are solved on this record."""

from typing import NamedTuple

import numpy as np

from backcheck.guard.budgets.budget import Budget
from backcheck.guard.density import RankDensity
from backcheck.guard.rule import Answers
from backcheck.parts import (
    Floats,
    Indices,
    Ints,
    Mask,
    Part,
    lazy,
    require,
    require_array,
    require_within,
)

_LEADERS = 10  # classes whose probability is kept for each row; the others share what is left


class Outcomes(NamedTuple):
    """The held-out rows with their labels under some budget."""

    answers: Answers
    wrong: Mask
    truth: Ints
    weights: Floats

    @property
    def true_shares(self) -> Floats:
        return self.answers.probabilities[np.arange(len(self.truth)), self.truth]

    def take(self, rows: np.ndarray) -> "Outcomes":
        return Outcomes(
            self.answers.take(rows), self.wrong[rows], self.truth[rows], self.weights[rows]
        )

    def share(self, hits: Mask, among: Mask) -> float:
        return float(np.average(hits[among], weights=self.weights[among]))


class HeldOut(Part, tag="held_out", frozen=True):
    """Where `classes` is 0, only the first four fields were kept."""

    predicted: Ints
    top: Floats  # the predicted class's probability
    log_q: Floats  # one column, or one for each class where the checks stand in for a classifier
    wrong: Mask  # empty where the rows had no labels
    truth: Ints  # likewise
    weights: Floats  # empty where all are alike
    classes: int
    leaders: Indices
    shares: Floats  # the leaders' probabilities

    def __post_init__(self) -> None:
        require_array(self.predicted, np.int64, None)
        rows = len(self.predicted)
        require_array(self.top, np.float64, rows)
        require_array(self.log_q, np.float64, rows, None)
        require_array(self.wrong, np.bool_, rows if self.is_labelled else 0)
        require_array(self.truth, np.int64, len(self.wrong) if self.classes else 0)
        require_array(self.weights, np.float64, rows if len(self.weights) else 0)
        require_array(self.leaders, np.int32, rows if self.classes else 0, None)
        require_array(self.shares, np.float64, *self.leaders.shape)
        require(self.log_q.size and np.all(self.log_q <= 0), "a density is out of range")
        require(np.all((self.weights > 0) & (self.weights < np.inf)), "a weight is out of range")
        require(bool(self.classes) == bool(self.shares.size), "classes disagree")
        for codes in (self.truth, self.leaders):
            require_within(codes, 0, self.classes)
        for shares in (self.top, self.shares):
            require(np.all((shares >= 0) & (shares <= 2)), "a probability is out of range")

    @classmethod
    def of(cls, answers: Answers, truth: Ints | None, weights: Floats | None) -> "HeldOut":
        probabilities, predicted, top, log_q = answers
        rows, claims = np.arange(len(top)), probabilities.copy()
        for codes in (predicted, predicted if truth is None else truth):
            claims[rows, codes] = np.inf
        leaders = np.argsort(-claims, axis=1, kind="stable")[:, :_LEADERS].astype(np.int32)
        return cls(
            predicted,
            top,
            np.ascontiguousarray(log_q),
            np.zeros(0, np.bool_) if truth is None else predicted != truth,
            np.zeros(0, np.int64) if truth is None else truth,
            np.zeros(0) if weights is None else weights,
            probabilities.shape[1],
            np.ascontiguousarray(leaders),
            np.ascontiguousarray(np.take_along_axis(probabilities, leaders, axis=1)),
        )

    @property
    def is_labelled(self) -> bool:
        return len(self.wrong) > 0

    def outcomes(self, budget: Budget) -> Outcomes:
        answers = Answers(shares := self._probabilities(), self.predicted, self.top, self.log_q)
        if len(budget.costs):
            answers = Answers.of(shares, self.log_q, budget.labels(shares, self.predicted))
        wrong = answers.predicted != self.truth if len(self.truth) else self.wrong
        weights = self.weights if len(self.weights) else np.ones(len(self.top))
        return Outcomes(answers, wrong, self.truth, weights)

    def log_sureness(self, top: Floats) -> Floats:
        """The log share of held-out rows on which the classifier was at most this sure."""
        return self._doubts.log_q(-top)

    @lazy
    def _doubts(self) -> RankDensity:
        return RankDensity.of(-self.shares.max(axis=1) if self.classes else -self.top)

    def _probabilities(self) -> Floats:
        if not self.classes:
            return np.zeros((len(self.top), 0))
        rest = np.maximum(1 - self.shares.sum(axis=1, keepdims=True), 0)
        others = max(self.classes - self.leaders.shape[1], 1)
        probabilities = np.repeat(rest / others, self.classes, axis=1)
        np.put_along_axis(probabilities, self.leaders, self.shares, axis=1)
        return probabilities
