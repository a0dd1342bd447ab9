"""One member of a confident ensemble: a classifier with its own Background Check."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from backcheck.guard.adapters.detectors import oddness_of
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.bias import Bias
from backcheck.guard.confident_ensemble.svms import PairwiseSVM, SupportRegion
from backcheck.guard.density import SigmoidDensity
from backcheck.parts import Floats, Ints, Part

_LEAST_CONFIDENCE = 1e-100  # so that the votes on a row that no member knows still have a ratio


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


class View(NamedTuple):
    """The same rows twice: as points for our SVMs, and as given for the caller's estimators."""

    points: Floats
    rows: Rows


class Voter(Part, tag="voter", frozen=True):
    """An SVM is None where the caller's estimator stands in for it."""

    classifier: PairwiseSVM | None
    detector: SupportRegion | None
    density: SigmoidDensity
    log_peak: float  # of that sigmoid over the member's own rows


class Member(NamedTuple):
    voter: Voter
    classifier: Any  # the caller's, fitted; or None
    detector: Any

    def poll(self, view: View, bias: Bias) -> tuple[Ballot, Floats]:
        """A vote for its class with the confident probability, and the confidence itself."""
        voter = self.voter
        if voter.classifier:
            probabilities = voter.classifier.probabilities(view.points)
        else:
            probabilities = np.asarray(self.classifier.predict_proba(view.rows.table))
        if voter.detector:
            oddness = voter.detector.oddness(view.points)
        else:
            oddness = oddness_of(self.detector, view.rows.table)
        log_q = np.minimum(voter.density.log_q(oddness) - voter.log_peak, 0.0)
        confidence = np.maximum(1 / (1 + bias.odds(log_q)), _LEAST_CONFIDENCE)
        ballot = Ballot(probabilities.argmax(axis=1), probabilities.max(axis=1) * confidence)
        return ballot, confidence


class MemberTrainer(NamedTuple):
    """What all members share. An estimator of None stands for the paper's SVM."""

    classifier: Any
    detector: Any
    gamma: float

    def fit(self, view: View, codes: Ints, sample: Ints, seed: int) -> Member:
        distinct, copies = np.unique(sample, return_counts=True)
        points = view.points[distinct]
        svm = region = classifier = detector = None
        if self.classifier is None:
            svm = PairwiseSVM.fit(points, codes[distinct], copies)
        else:
            classifier = _seeded(self.classifier, seed)
            classifier.fit(view.rows.take(sample).table, codes[sample])
        if self.detector is None:
            region = SupportRegion.fit(points, copies, self.gamma)
            oddness = region.oddness(points)
        else:
            detector = _seeded(self.detector, seed)
            detector.fit(view.rows.take(sample).table)
            oddness = oddness_of(detector, view.rows.take(distinct).table)
        density = SigmoidDensity.of(oddness)
        voter = Voter(svm, region, density, float(density.log_q(oddness).max()))
        return Member(voter, classifier, detector)


def bootstrap(codes: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Positions drawn with replacement, and one more for each class that the draw missed."""
    sample = rng.integers(len(codes), size=size)
    missed = np.setdiff1d(np.arange(codes.max() + 1), codes[sample])
    extra = [rng.choice(np.flatnonzero(codes == code)) for code in missed]
    return np.append(sample, np.array(extra, np.int64))


def _seeded(estimator: Any, seed: int) -> Any:
    copy = clone(estimator, safe=False)
    names = copy.get_params() if hasattr(copy, "get_params") else ()
    seeds = {name: seed for name in names if name.split("__")[-1] == "random_state"}
    return copy.set_params(**seeds) if seeds else copy
