"""Weighted votes, and the pruning of an ensemble by them."""

from typing import NamedTuple

import numpy as np

from backcheck.parts import Floats


class Ballot(NamedTuple):
    """One member's vote on each row."""

    choices: np.ndarray
    strengths: Floats

    def add_to(self, votes: Floats, weight: float) -> None:
        votes[np.arange(len(votes)), self.choices] += weight * self.strengths


def best_prefix(ballots: list[Ballot], weights: Floats, codes: np.ndarray) -> np.ndarray:
    """The heaviest members, as many as vote most rows right. A tie goes to the larger ensemble."""
    order = np.argsort(-weights, kind="stable")
    votes = np.zeros((len(codes), codes.max() + 1))
    right = []
    for member in order:
        ballots[member].add_to(votes, weights[member])
        right.append(np.count_nonzero(votes.argmax(axis=1) == codes))
    return order[: len(order) - int(np.argmax(right[::-1]))]
