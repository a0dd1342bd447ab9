"""Solved budgets: which label a row gets, and the probability that it needs."""

import numpy as np
from msgspec import field

from backcheck.guard.bias import affine_odds
from backcheck.guard.rule import Answers
from backcheck.parts import Floats, Ints, Mask, Part, require, require_array

STRICTEST = 1 - 1e-9  # at mu1 = 1, mu0 is 0 and no row could be unfamiliar


class Budget(Part, tag="budget", frozen=True):
    """An affine bias for each row, such that r < 1 exactly where q < the rate."""

    unfamiliar_rate: float | None  # None, with no thresholds, where the caller gave a bias
    thresholds: Floats  # the least mu1, by predicted class
    # By class, or empty: how many times likelier than it any other label must be.
    margins: Floats = field(default_factory=lambda: np.zeros(0))
    # True classes by answers and then a rejection, over the cost of the right answer; or empty.
    costs: Floats = field(default_factory=lambda: np.zeros((0, 1)))
    least_candidate: float | None = None  # a probability; None where no labels could set it

    def __post_init__(self) -> None:
        require_array(self.thresholds, np.float64, 0 if self.unfamiliar_rate is None else None)
        require_array(self.margins, np.float64, None)
        require_array(self.costs, np.float64, len(self.costs), len(self.costs) + 1)
        require(np.all((self.thresholds >= 0) & (self.thresholds < 1)), "a bad threshold")
        require(0 <= (self.unfamiliar_rate or 0) < 1, "a rate is out of range")
        for own in (self.margins, self.costs):
            require(len(own) in (0, len(self.thresholds)), "classes disagree")
            require(np.all((own >= 0) & np.isfinite(own)), "a cost is out of range")

    @property
    def mu0(self) -> Floats:
        return self._mu0(self.thresholds)

    def labels(self, probabilities: Floats, said: Ints) -> Ints:
        """What the classifier said or, under a matrix of costs, the cheapest answer."""
        if not len(self.costs):
            return said
        return self._expected_costs(probabilities)[:, :-1].argmin(axis=1)

    def needed(self, answers: Answers) -> Floats:
        """Each row's mu1."""
        needed = self.thresholds[answers.predicted]
        if len(self.margins):
            needed = np.maximum(needed, self._against(answers).max(axis=1, initial=0))
        if len(self.costs):
            needed = np.maximum(needed, self._break_even(answers))
        return np.minimum(needed, STRICTEST)

    def odds(self, answers: Answers) -> Floats:
        needed = self.needed(answers)
        return affine_odds(self._mu0(needed), needed, answers.log_q.max(axis=1))

    def highest_accepting(self, answers: Answers) -> Floats:
        """For each row, the highest mu1 that accepts it: top >= mu1 + (1 - mu1) * base, solved."""
        base = affine_odds(self._mu0(np.zeros(1)), 0.0, answers.log_q.max(axis=1))
        slack = np.where(base < 1, 1 - base, np.nan)
        return np.nan_to_num(np.minimum((answers.top - base) / slack, STRICTEST), nan=-1.0)

    def not_ruled_out(self, answers: Answers) -> Mask:
        """Rows by classes: those that `max_missed` says are too likely to pass over."""
        if not len(self.margins):
            return np.zeros(answers.probabilities.shape, np.bool_)
        against = np.minimum(self._against(answers), STRICTEST)
        return (against > 0) & (against > self.highest_accepting(answers)[:, None])

    def too_costly(self, answers: Answers) -> Mask:
        if not len(self.costs):
            return np.zeros(len(answers.top), np.bool_)
        return self._break_even(answers) > answers.top

    def candidates(self, answers: Answers) -> Mask:
        """Rows by classes. The label is always one, so that a reviewer is never offered nothing."""
        assert self.least_candidate is not None
        chosen = (answers.probabilities >= self.least_candidate) | self.not_ruled_out(answers)
        chosen[np.arange(len(chosen)), answers.predicted] = True
        return chosen

    def _mu0(self, mu1: Floats) -> Floats:
        rate = self.unfamiliar_rate or 0.0
        return rate * (1 - mu1) / (1 - rate)

    def _against(self, answers: Answers) -> Floats:
        needed = answers.probabilities * self.margins
        needed[np.arange(len(needed)), answers.predicted] = 0.0
        return needed

    def _expected_costs(self, probabilities: Floats) -> Floats:
        # Not a matrix product, whose rounding depends on the batch.
        return np.einsum("ri,ij->rj", probabilities, self.costs)

    def _break_even(self, answers: Answers) -> Floats:
        """Chow's threshold, with the mean cost of the errors that this row could be."""
        costs = self._expected_costs(answers.probabilities)
        answering, rejecting = costs[np.arange(len(costs)), answers.predicted], costs[:, -1]
        doubt = np.maximum(1 - answers.top, 0)
        return np.where(answering > 0, 1 - rejecting * doubt / np.maximum(answering, 1e-300), 0.0)
