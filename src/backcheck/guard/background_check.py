"""The guard as a scikit-learn classifier."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from backcheck.errors import InputError
from backcheck.guard import rule
from backcheck.guard.adapters.classifiers import is_frozen, served
from backcheck.guard.base import Guard
from backcheck.guard.bias import Affine, Bias, as_bias
from backcheck.guard.budgets.requested import BUDGETS, RequestedBudgets, check_share
from backcheck.guard.decisions import Decisions
from backcheck.guard.fit_rows import Besides, FitRows
from backcheck.guard.labels import Labels
from backcheck.guard.measures import report
from backcheck.guard.nearest import nearest_examples
from backcheck.guard.recognition import with_probe
from backcheck.guard.state import FittedGuard
from backcheck.guard.training import Training
from backcheck.parts import Floats, Part
from backcheck.table.frames import like
from backcheck.table.schema.schema import Schema

_SETTLED_LATER = ("candidate_coverage", "abstain_label")  # besides the budgets, with no refit


class BackgroundCheck(ClassifierMixin, Guard):
    """Wrap a classifier so that `decide` answers accepted, ambiguous or unfamiliar.

    Parameters
    ----------
    classifier : estimator, None, "precomputed" or "detector"
        Any model with `predict_proba`; wrap a fitted one in `FrozenEstimator`. None takes raw
        tables, texts and sparse rows. "precomputed" guards a model served elsewhere, whose
        `probabilities` you pass beside the rows. "detector" uses none: one check per class decides.
    detector : estimator or None
        Any density estimator or one-class scorer, PyOD's included, or a `Discriminator`. None
        measures the distance to each class.
    unfamiliar_rate : float or None
        The share of ordinary new rows that may be called unfamiliar. None is 0.01.
    max_error : float, mapping of label to float, or None
        The error rate allowed among accepted rows, or among those accepted as each class.
    max_missed : float, mapping of label to float, or None
        The share of a class that may be accepted as something else.
    min_probability : float, mapping of label to float, or None
        The least probability with which a class is accepted. With none of the other budgets on
        errors, it is a third of the way from a blind guess to certainty.
    costs : mapping, matrix or None
        The costs of an "error" and of a "rejection", in any one unit. With a matrix of errors, by
        true class and then by answer, the label is the cheapest answer.
    candidate_coverage : float
        The share of new rows whose true class is among their `candidates`.
    abstain_label : a label or None
        What `predict` gives for a row that is not accepted. It has the type of the classes.
    per_class : bool
        Keep one check per class, so that `unfamiliar_rate` holds within each class.
    bias : function or None
        The paper's assumption about the background (see `backcheck.bias`), in place of the
        budgets above.
    density : "auto", "rank", "ratio" or "sigmoid"
        How a score becomes the relative density q: by its rank among held-out rows, as a density
        over its maximum, or by a sigmoid from the lowest training score. The last two need a bias.
    cv : int or splitter
        How rows are held out, such as `TimeSeriesSplit()` for rows in order of time.
    ignore : sequence of str
        Columns that our own classifier and detectors, and a model file, leave out.
    kinds : mapping of str to str
        Columns to read as "number", "category", "date", "identifier" or "text".
    random_state : int, RandomState or None
        Seeds the folds, samples and trees.

    Examples
    --------
    >>> cups = [{"ml": size + cup % 7} for size in (30, 300) for cup in range(60)]
    >>> guard = BackgroundCheck().fit(cups, ["espresso"] * 60 + ["latte"] * 60)
    >>> guard.decide([{"ml": 32}, {"ml": 5000}]).select("label", "status").rows()
    [('espresso', 'accepted'), ('latte', 'unfamiliar')]
    """

    fitted_: FittedGuard
    classifier_: Any = None  # the caller's own as fitted
    _role = "classifier"

    def __init__(
        self,
        classifier: Any = None,
        *,
        detector: Any = None,
        unfamiliar_rate: float | None = None,
        max_error: float | Mapping[Any, float] | None = None,
        max_missed: float | Mapping[Any, float] | None = None,
        min_probability: float | Mapping[Any, float] | None = None,
        costs: Any = None,
        candidate_coverage: float = 0.99,
        abstain_label: Any = None,
        per_class: bool = False,
        bias: Any = None,
        density: str = "auto",
        cv: Any = 5,
        ignore: Sequence[str] = (),
        kinds: Mapping[str, str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.classifier = classifier
        self.detector = detector
        self.unfamiliar_rate = unfamiliar_rate
        self.max_error = max_error
        self.min_probability = min_probability
        self.max_missed = max_missed
        self.costs = costs
        self.candidate_coverage = candidate_coverage
        self.abstain_label = abstain_label
        self.per_class = per_class
        self.bias = bias
        self.density = density
        self.cv = cv
        self.ignore = ignore
        self.kinds = kinds
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: Any = None,
        probabilities: Any = None,
        reference: Any = None,
        background: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Learn from rows and their labels. Without labels the rows are all of one class.

        `groups` keeps each group's rows on one side of every split. `reference`, as rows or as
        (rows, labels), is what the models learn from; `X` is then held out whole to set the
        budgets. `background` is rows known not to belong. `sample_weight` counts in the classifier
        and in the budgets on errors.
        """
        return self._fit_rows(
            None, X, y, Besides(groups, probabilities, reference, background, sample_weight)
        )

    def _fit_rows(self, schema: Schema | None, X: Any, y: Any, besides: Besides) -> Self:
        """As `fit`, for a workflow that has already learned how to read the table."""
        requested = self._requested_budgets()
        rows = FitRows.of(self, self._role, schema, X, y, besides)
        training = Training(self, rows, y, besides)
        # For probabilities, scikit-learn fits a clone on the labels' numbers, and never has it
        # predict. Beside such labels the abstain_label is checked when it is needed.
        self._check_answers(None if training.labels.may_be_codes else training.labels)
        if requested:
            requested.check_classes(training.labels)
        fitted, classifier, detector = training.run()
        theirs = {"classifier": classifier, "detector": detector}
        is_served = training.kind == "precomputed"
        fitted = with_probe(fitted, training.weighty.rows, rows, theirs, is_served)
        self.fitted_ = fitted.meeting(requested, self.candidate_coverage)
        self.classifier_, self.detector_ = classifier, detector
        return self

    def with_budget(self, **budget: Any) -> Self:
        """A copy with other budgets, or with a `bias` in their place, and no refit.

        Budgets that are not named stay as they are, and None clears one.
        """
        self._check_fitted()
        for name in budget.keys() - {*BUDGETS, *_SETTLED_LATER, "bias"}:
            known = ", ".join([*BUDGETS, *_SETTLED_LATER])
            raise InputError(f"{name} is not a budget; use {known} or bias.")
        given = {name for name, value in budget.items() if value is not None} - {*_SETTLED_LATER}
        replaced = BUDGETS if "bias" in given else ["bias"] if given else []
        new = copy.copy(self).set_params(**(dict.fromkeys(replaced) | budget))
        new._check_answers(self.fitted_.labels if "abstain_label" in budget else None)
        new.fitted_ = self.fitted_.meeting(new._requested_budgets(), new.candidate_coverage)
        return new

    def decide(self, X: Any, probabilities: Any = None) -> Any:
        """Label, status, probability, familiarity, confidence, risk, reason and candidates."""
        return like(self._decisions(X, probabilities).table(), X)

    def predict(self, X: Any, probabilities: Any = None) -> np.ndarray:
        """Each row's label, or the `abstain_label` if there is one and the row is not accepted."""
        decisions = self._decisions(X, probabilities)
        if self.abstain_label is None:
            return self.fitted_.labels.array[decisions.predicted]
        labels = self.fitted_.labels.with_abstention(self.abstain_label)
        return labels[np.where(decisions.status == rule.ACCEPTED, decisions.answers.predicted, -1)]

    def nearest(self, X: Any, n: int = 3) -> Any:
        """For each row, its `n` nearest fitted rows: row, example, label, distance and by.

        `row` and `example` are positions from 0, in `X` and among the fitted rows.
        """
        rows = self._answering(X).rows
        found = like(nearest_examples(self.fitted_, rows, n), X)
        return found.reset_index(drop=True) if hasattr(found, "reset_index") else found

    def predict_proba(self, X: Any, probabilities: Any = None) -> Floats:
        """The probabilities of the k known classes, given that the row is of one of them."""
        return self._decisions(X, probabilities).probabilities

    def predict_open_proba(self, X: Any, probabilities: Any = None) -> Floats:
        """The k + 1 probabilities, the background's last. They rest on the bias assumed."""
        decisions = self._decisions(X, probabilities)
        return rule.open_probabilities(decisions.probabilities, decisions.odds)

    def familiarities(self, X: Any) -> Floats:
        """The relative density q: one column, or one for each class with one check per class."""
        return np.exp(self._answering(X).log_q)

    def _decisions(self, X: Any, probabilities: Any) -> Decisions:
        return self._answering(X).served(probabilities)

    def _answering(self, X: Any) -> Decisions:
        self._check_fitted()
        return Decisions(self, X)

    def _served(self, probabilities: Any) -> Floats:
        return served(probabilities, self.fitted_.labels)

    def _requested_budgets(self) -> RequestedBudgets | None:
        """The budgets, or None under a bias."""
        requested = RequestedBudgets(*(getattr(self, name) for name in BUDGETS))
        if self._bias() and requested.given:
            raise InputError(f"bias and {requested.given[0]} exclude each other: give one of them.")
        if (
            isinstance(self.classifier, str)
            and self.classifier == "detector"
            and requested.on_doubt
        ):
            raise InputError(
                f'{requested.on_doubt[0]} needs a classifier, and "detector" has none.'
            )
        return None if self._bias() else requested

    def _check_answers(self, labels: Labels | None) -> None:
        check_share(
            "candidate_coverage",
            "None" if self.candidate_coverage is None else self.candidate_coverage,
            1,
        )
        if self.abstain_label is not None and labels:
            labels.with_abstention(self.abstain_label)

    def _bias(self) -> Bias | None:
        return None if self.bias is None else as_bias(self.bias)

    @property
    def report_(self) -> pl.DataFrame:
        """Coverage, rejections and errors on held-out rows, also by class, with 95% intervals."""
        held_out = self.fitted_.held_out
        if held_out is None:
            raise AttributeError('report_ needs held-out rows: fit with budgets or density="rank"')
        outcomes = held_out.outcomes(budget := self.fitted_.budget)
        odds = self.fitted_.odds(self._bias(), outcomes.answers)
        return report(held_out, outcomes, odds, budget, self.fitted_.labels)

    @property
    def bias_(self) -> Any:
        """The bias in force. Where the threshold differs by class, a dict by predicted label.

        `max_missed` and a matrix of costs raise it further, row by row.
        """
        budget = self.fitted_.budget
        biases = list(map(Affine, budget.mu0.tolist(), budget.thresholds.tolist()))
        if len(set(biases)) > 1:
            return dict(zip(self.fitted_.labels.values, biases, strict=True))
        return biases[0] if biases else self._bias()

    @property
    def classes_(self) -> np.ndarray:
        return self.fitted_.labels.array.copy()

    @property
    def _familiar(self) -> FittedGuard:
        return self.fitted_

    @property
    def _is_served(self) -> bool:
        return self.fitted_.classifier == "precomputed"

    def _borrowed(self) -> dict[str, Any]:
        is_theirs = not isinstance(self.bias, Part | None)
        return super()._borrowed() | ({"bias": self.bias} if is_theirs else {})

    def _take_back(self, **theirs: Any) -> None:
        if "classifier" in theirs:
            classes = getattr(theirs["classifier"], "classes_", ())
            if set(np.asarray(classes).tolist()) != set(self.fitted_.labels.values):
                raise InputError("That classifier is not fitted on this guard's classes.")
        super()._take_back(**theirs)
        if "bias" in theirs:
            self.bias = as_bias(theirs["bias"])

    def __sklearn_tags__(self) -> Tags:
        tags, model = super().__sklearn_tags__(), self.classifier
        tags.target_tags.required = not isinstance(model, str | None) and not is_frozen(model)
        return tags
