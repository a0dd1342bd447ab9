"""Bagging in which each member's vote counts for as much as the member knows the row."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_random_state

from backcheck.detect.estimator import TableEstimator
from backcheck.errors import InputError
from backcheck.guard.adapters.classifiers import is_frozen
from backcheck.guard.adapters.detectors import check_scorer
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.bias import Bias, Constant, Function, as_bias
from backcheck.guard.confident_ensemble.members import (
    Ballot,
    Member,
    MemberTrainer,
    View,
    Voter,
    best_prefix,
    bootstrap,
)
from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.labels import Labels
from backcheck.kernels.threads import in_threads
from backcheck.parts import Floats, Ints, Part, require, require_array
from backcheck.table.schema.schema import Schema


class FittedEnsemble(Part, tag="fitted_ensemble", frozen=True):
    schema: Schema
    coordinates: Coordinates
    labels: Labels
    voters: tuple[Voter, ...]  # heaviest first
    weights: Floats

    def __post_init__(self) -> None:
        require(self.coordinates.suits(self.schema.features), "features disagree")
        require_array(self.weights, np.float64, len(self.voters))
        require(self.voters and np.all(self.weights > 0), "a weight is not positive")
        kinds = {(type(voter.classifier), type(voter.detector)) for voter in self.voters}
        require(len(kinds) == 1, "members differ in kind")
        for voter in self.voters:
            if svm := voter.classifier:
                require(svm.classes == len(self.labels), "classes disagree")
                require_array(svm.coefficients, np.float64, None, self.coordinates.width)
            if region := voter.detector:
                require_array(region.vectors, np.float64, None, self.coordinates.width)


class ConfidentEnsemble(ClassifierMixin, TableEstimator):
    """The confident weighted-voting ensemble of Perello-Nieto et al. (2016).

    Each member is a classifier and a detector, fitted on a bootstrap sample. It votes for its
    class with its confident probability, and weighs its mean confidence on its own rows.

    Parameters
    ----------
    classifier : needs `predict_proba`. The default is a linear SVM for each pair of classes.
    detector : any one-class scorer or density estimator. The default is a one-class SVM.
        The defaults take raw tables, and your own estimators get the rows as you gave them.
    n_estimators : members to fit, in parallel.
    max_samples : the size of each bootstrap sample, as a share of the rows.
    bias : the assumed background; by default `bias.Constant(0.5)`.
    prune : keep only the heaviest members, as many as vote most training rows right.
    ignore, kinds : columns for the default SVMs to leave out, and kinds to read columns as.
    random_state : seeds the samples, and the members that take a seed.

    Examples
    --------
    >>> rows, sizes = [[length] for length in range(40)], ["short"] * 20 + ["long"] * 20
    >>> ConfidentEnsemble(n_estimators=5).fit(rows, sizes).predict([[3], [35]]).tolist()
    ['short', 'long']
    """

    fitted_: FittedEnsemble

    def __init__(
        self,
        classifier: Any = None,
        *,
        detector: Any = None,
        n_estimators: int = 100,
        max_samples: float = 0.75,
        bias: Any = None,
        prune: bool = True,
        ignore: Sequence[str] = (),
        kinds: Mapping[str, str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.classifier = classifier
        self.detector = detector
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.bias = bias
        self.prune = prune
        self.ignore = ignore
        self.kinds = kinds
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._check_options()
        schema, table = self._read(X)
        rows = Rows(table, schema)
        labels, codes = _classes(y, len(rows.encoded))
        coordinates = Coordinates.fit(rows.encoded)
        view = View(coordinates.place(rows.encoded), rows)
        trainer = MemberTrainer(self.classifier, self.detector, gamma=1 / len(schema.features))
        members, ballots, weights = self._fit_members(trainer, view, codes)
        order = np.argsort(-weights, kind="stable")
        kept = best_prefix(ballots, weights, codes) if self.prune else order
        voters, classifiers, detectors = zip(*(members[index] for index in kept), strict=True)
        self.fitted_ = FittedEnsemble(schema, coordinates, labels, voters, weights[kept])
        self.classifiers_ = None if self.classifier is None else list(classifiers)
        self.detectors_ = None if self.detector is None else list(detectors)
        return self

    def _fit_members(
        self, trainer: MemberTrainer, view: View, codes: Ints
    ) -> tuple[list[Member], list[Ballot], Floats]:
        """Every member, its ballot on the training rows, and its weight."""
        bias, size = self._bias(), max(1, round(self.max_samples * len(codes)))

        def fit_one(seed: int) -> tuple[Member, Ballot, float]:
            sample = bootstrap(codes, size, np.random.default_rng(seed))
            member = trainer.fit(view, codes, sample, seed)
            ballot, confidence = member.poll(view, bias)
            return member, ballot, confidence[sample].mean()

        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=self.n_estimators)
        members, ballots, weights = zip(*in_threads(fit_one, seeds.tolist()), strict=True)
        return list(members), list(ballots), np.array(weights)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the weighted votes."""
        self._check_fitted()
        fitted, bias = self.fitted_, self._bias()
        rows = Rows(X, fitted.schema)
        view = View(fitted.coordinates.place(rows.encoded), rows)
        ballots = in_threads(lambda member: member.poll(view, bias)[0], self._members())
        votes = np.zeros((len(view.points), len(fitted.labels)))
        for ballot, weight in zip(ballots, fitted.weights, strict=True):
            ballot.add_to(votes, weight)
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        choices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[choices]

    @property
    def classes_(self) -> np.ndarray:
        return self.fitted_.labels.array

    @property
    def weights_(self) -> Floats:
        """The kept members' mean confidences, heaviest first."""
        return self.fitted_.weights

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        ours = self.classifier is None and self.detector is None
        tags.input_tags.allow_nan = tags.input_tags.string = ours
        return tags

    def _check_options(self) -> None:
        if not isinstance(self.n_estimators, Integral) or self.n_estimators < 1:
            raise InputError(f"n_estimators must be 1 or more, not {self.n_estimators!r}.")
        if not isinstance(self.max_samples, Real) or not 0 < self.max_samples <= 1:
            raise InputError(f"max_samples must be a share in (0, 1], not {self.max_samples!r}.")
        if self.classifier is not None and not hasattr(self.classifier, "predict_proba"):
            raise InputError("The classifier needs predict_proba; CalibratedClassifierCV adds it.")
        if is_frozen(self.classifier) or is_frozen(self.detector):
            raise InputError("Members are fitted on samples, so they cannot be a FrozenEstimator.")
        if self.detector is not None:
            check_scorer(self.detector)

    def _bias(self) -> Bias:
        return Constant() if self.bias is None else as_bias(self.bias)

    def _members(self) -> list[Member]:
        ours = [None] * len(self.fitted_.voters)
        theirs = (getattr(self, name, None) or ours for name in ("classifiers_", "detectors_"))
        members = list(map(Member, self.fitted_.voters, *theirs))
        for name in ("classifier", "detector"):
            if getattr(members[0].voter, name) is None and getattr(members[0], name) is None:
                raise InputError(f"This ensemble lacks its {name}s; pass them to load as {name}.")
        return members

    def _borrowed(self) -> dict[str, Any]:
        _, classifiers, detectors = zip(*self._members(), strict=True)
        bias = self.bias if isinstance(self._bias(), Function) else None
        theirs = {"classifier": classifiers[0], "detector": detectors[0], "bias": bias}
        return {name: value for name, value in theirs.items() if value is not None}

    def _take_back(self, classifier: Any = None, detector: Any = None, bias: Any = None) -> None:
        size = len(self.fitted_.voters)
        for name, fitted in [("classifier", classifier), ("detector", detector)]:
            if fitted is not None:
                if not isinstance(fitted, list | tuple) or len(fitted) != size:
                    raise InputError(f"Pass the ensemble's {name}s_, a list of {size}, as {name}.")
                setattr(self, name, fitted[0])
                setattr(self, f"{name}s_", list(fitted))
        if bias is not None:
            self.bias = bias


def _classes(y: Any, rows: int) -> tuple[Labels, Ints]:
    if y is None:
        raise InputError("ConfidentEnsemble requires y to be passed, but the target y is None.")
    labels, codes = Labels.of(y)
    if len(codes) != rows:
        raise InputError(f"X has {rows:,} rows, but y has {len(codes):,} labels.")
    if len(labels) < 2:
        raise InputError("y has only one class, and a vote needs two.")
    return labels, codes
