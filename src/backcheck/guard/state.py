"""All that a fitted guard knows, apart from the models that it borrows from its caller."""

from typing import Any

import numpy as np
from msgspec import field
from msgspec.structs import replace

from backcheck.checks.learned import Checks
from backcheck.detect.profile import Profile
from backcheck.detect.reasons.explainer import Explainer
from backcheck.errors import InputError
from backcheck.guard import rule
from backcheck.guard.adapters.classifiers import Kind
from backcheck.guard.adapters.detectors import OurScorer
from backcheck.guard.adapters.layout import Layout
from backcheck.guard.adapters.probe import Probe
from backcheck.guard.adapters.spellings import Spellings
from backcheck.guard.bias import Affine, Bias
from backcheck.guard.budgets.advice import warn_of_rate
from backcheck.guard.budgets.budget import Budget
from backcheck.guard.budgets.requested import RequestedBudgets
from backcheck.guard.budgets.solving import least_candidate, solve
from backcheck.guard.defaults.classifier import DefaultClassifier
from backcheck.guard.defaults.detector import DefaultDetector
from backcheck.guard.defaults.words import text_columns
from backcheck.guard.density import Density, RankDensity
from backcheck.guard.held_out import HeldOut
from backcheck.guard.labels import Labels
from backcheck.parts import Floats, Part, lazy, require, require_array, require_within
from backcheck.table.schema.schema import Schema

# Budgets scale every class's r alike, so this one bias ranks the classes for all of them.
RANKING_BIAS = Affine(1.0, 0.0)
LEAST_WEIGHT = 1e-12  # of a check, so that its logarithm is finite
# Each was chosen on classes left out of training. Shared words say less than cells do.
CELLS_WEIGHT, TEXT_WEIGHT = 0.6, 0.35


class FittedGuard(Part, tag="fitted_guard", frozen=True):
    """The schema, profile, checks and explainer are None where the rows have no cells for them."""

    target: str | None
    labels: Labels
    width: int | None  # columns in a row, where rows have any
    schema: Schema | None
    profile: Profile | None
    checks: Checks | None
    explainer: Explainer | None
    classifier: Kind
    default_classifier: DefaultClassifier | None
    default_detector: DefaultDetector | None
    scorers: tuple[OurScorer | None, ...]  # one of our other detectors, or one for each class
    densities: tuple[Density, ...]  # one for each check
    held_out: HeldOut | None  # None under the paper's maps, which need no such rows
    budget: Budget
    oddness_weight: float = CELLS_WEIGHT  # in `risk`, beside doubt
    layout: Layout | None = None  # without one, a caller's model gets the rows as they come
    probe: Probe | None = None
    # By likeliest class, the probability up to which a borrowed classifier is asked for its label.
    asks_up_to: Floats = field(default_factory=lambda: np.zeros(0))
    # By class, where checks stand in for a classifier under budgets. The paper's rule has none.
    check_weights: Floats = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        classes, checks = len(self.labels), len(self.densities)
        classifier, detector = self.default_classifier, self.default_detector
        require(checks == classes or (checks == 1 and self.has_classifier), "checks are amiss")
        require(0 <= self.oddness_weight <= 1, "a constant is out of range")
        require(len(self.scorers) in (0, checks), "checks are amiss")
        require((self.classifier == "forest") == (classifier is not None), "a forest is amiss")
        require_array(self.asks_up_to, np.float64, len(self.asks_up_to) and classes)
        require_array(weights := self.check_weights, np.float64, len(weights) and classes)
        require(np.all((weights >= LEAST_WEIGHT) & (weights <= 1)), "a weight is out of range")
        features = self.schema.features if self.schema else ()
        require(not self.explainer or self.explainer.features == features, "features disagree")
        parts = [detector.neighbourhoods, detector.background_cells] if detector else []
        for part in (*parts, classifier.forest if classifier else None):
            require(part is None or part.coordinates.suits(features), "features disagree")
        for own in (classifier, detector):
            require(not own or own.classes == classes, "classes disagree")
            require(
                not own or not own.terms or not self.schema or text_columns(self.schema), "no text"
            )
        if self.layout and self.layout.form == "texts":
            require(self.schema and len(self.schema.columns) == 1, "texts are one column")
        if self.held_out is not None:
            require_within(self.held_out.predicted, 0, classes)
            require(self.held_out.classes in (0, classes), "classes disagree")
        if self.budget.unfamiliar_rate is not None:
            require(len(self.budget.thresholds) == classes, "classes disagree")

    @lazy
    def served_columns(self) -> dict[tuple[Any, ...], Any]:
        """Parts of the answers that single rows were given, to give again."""
        return {}

    def spellings(self, model: Any, is_served: bool) -> Spellings | None:
        """For the caller's model that gets the rows, if there is one here or elsewhere."""
        if self.schema is None or (model is None and not is_served):
            return None
        known = vars(self).get("_spellings")
        if known is None or known.model is not model:
            layout = self.layout or Layout("other", tuple(self.schema.names))
            examples = self.probe.cells if self.probe else {}
            known = Spellings(self.schema, layout, examples, model, is_served)
            vars(self)["_spellings"] = known
        return known

    @property
    def has_classifier(self) -> bool:
        return self.classifier != "detector"

    @property
    def detector(self) -> Any:
        """Our own detector, or nothing where the guard borrows one."""
        return self.default_detector or self.scorers

    def meeting(self, requested: RequestedBudgets | None, coverage: float) -> "FittedGuard":
        """With a budget that meets all those requested. None stands for a caller's bias."""
        budget = self._solved(requested)
        if self.held_out and len(self.held_out.truth):
            least = least_candidate(self.held_out.outcomes(budget), coverage)
            budget = replace(budget, least_candidate=least)
        return replace(self, budget=budget)

    def _solved(self, requested: RequestedBudgets | None) -> Budget:
        if requested is None:
            return Budget(None, np.zeros(0))
        if self.held_out is None:
            raise InputError(
                'Budgets need held-out rows: fit with no bias, or with density="rank".'
            )
        budget = solve(requested, self.held_out, self.labels, self.has_classifier)
        rows = [d.rows for d in self.densities if isinstance(d, RankDensity)]
        names = [f" of {label!r}" for label in self.labels.values] if len(rows) > 1 else [""]
        warn_of_rate(budget.unfamiliar_rate or 0.0, dict(zip(names, rows, strict=False)))
        return budget

    def odds(self, bias: Bias | None, answers: rule.Answers) -> Floats:
        """The background's odds. Beside a classifier, the most welcoming check speaks for all."""
        if self.has_classifier:
            return bias.odds(answers.log_q.max(axis=1)) if bias else self.budget.odds(answers)
        odds = rule.from_checks(answers.log_q, (bias or RANKING_BIAS).odds)[1]
        return odds if bias else odds * self.budget.mu0[0]


def shares_of_checks(log_q: Floats, weights: Floats, bias: Bias | None) -> Floats:
    """The classes' probabilities where there is no classifier."""
    if len(weights):
        return rule.weighed(log_q, weights)
    return rule.from_checks(log_q, (bias or RANKING_BIAS).odds)[0]
