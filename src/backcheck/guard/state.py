"""All that a fitted guard knows, apart from the models that it borrows from its caller."""

from typing import Any

import numpy as np

from backcheck.detect.profile import Profile
from backcheck.detect.reasons.explainer import Explainer
from backcheck.errors import InputError
from backcheck.guard import rule
from backcheck.guard.adapters.classifiers import Kind
from backcheck.guard.adapters.detectors import OurScorer
from backcheck.guard.bias import Affine, Bias
from backcheck.guard.budgets import Budget, RequestedBudgets, warn_of_rate
from backcheck.guard.defaults.forest import TableForest
from backcheck.guard.defaults.neighbourhoods import Neighbourhoods
from backcheck.guard.density import Density, RankDensity
from backcheck.guard.held_out import HeldOut
from backcheck.guard.labels import Labels
from backcheck.parts import Floats, Ints, Part, require, require_within
from backcheck.table.schema.schema import Schema

# Budgets scale every class's r alike, so this one bias ranks the classes for all of them.
RANKING_BIAS = Affine(1.0, 0.0)


class FittedGuard(Part, tag="fitted_guard", frozen=True):
    """The schema, profile and explainer are None where the rows are no table, such as texts."""

    target: str | None
    labels: Labels
    width: int | None  # columns in a row, where rows have any
    schema: Schema | None
    profile: Profile | None
    explainer: Explainer | None
    classifier: Kind
    forest: TableForest | None
    neighbourhoods: Neighbourhoods | None
    scorers: tuple[OurScorer | None, ...]  # one of our other detectors, or one for each class
    densities: tuple[Density, ...]  # one for each check
    held_out: HeldOut | None  # None under the paper's maps, which need no such rows
    budget: Budget
    oddness_weight: float = 0.6  # in `risk`, beside doubt; chosen on classes left out of training

    def __post_init__(self) -> None:
        classes, checks = len(self.labels), len(self.densities)
        require(checks == classes or (checks == 1 and self.has_classifier), "checks are amiss")
        require(0 <= self.oddness_weight <= 1, "a constant is out of range")
        require(len(self.scorers) in (0, checks), "checks are amiss")
        require((self.classifier == "forest") == (self.forest is not None), "a forest is amiss")
        features = self.schema.features if self.schema else ()
        require(not self.explainer or self.explainer.features == features, "features disagree")
        for part in (self.forest, self.neighbourhoods):
            require(part is None or part.coordinates.suits(features), "features disagree")
        if self.forest is not None:
            require(self.forest.forest.leaves.shape[1] == classes, "classes disagree")
        if self.neighbourhoods is not None:
            require(len(self.neighbourhoods.class_starts) == classes + 1, "classes disagree")
        if self.held_out is not None:
            require_within(self.held_out.predicted, 0, classes)
        if self.budget.unfamiliar_rate is not None:
            require(len(self.budget.thresholds) == classes, "classes disagree")

    @property
    def has_classifier(self) -> bool:
        return self.classifier != "detector"

    @property
    def detector(self) -> Any:
        """Our own detector, or nothing where the guard borrows one."""
        return self.neighbourhoods or self.scorers

    def solve(self, requested: RequestedBudgets | None) -> Budget:
        """The budget that meets all those requested. None stands for a caller's bias."""
        if requested is None:
            return Budget(None, np.zeros(0))
        if self.held_out is None:
            raise InputError(
                'Budgets need held-out rows: fit with no bias, or with density="rank".'
            )
        budget = requested.solve(self.held_out, self.labels, self.has_classifier)
        rows = [d.rows for d in self.densities if isinstance(d, RankDensity)]
        names = [f" of {label!r}" for label in self.labels.values] if len(rows) > 1 else [""]
        warn_of_rate(budget.unfamiliar_rate or 0.0, dict(zip(names, rows, strict=False)))
        return budget

    def odds(self, bias: Bias | None, log_q: Floats, predicted: Ints) -> Floats:
        """The background's odds. Beside a classifier, the most welcoming check speaks for all."""
        if self.has_classifier:
            best = log_q.max(axis=1)
            return bias.odds(best) if bias else self.budget.odds(best, predicted)
        odds = rule.from_checks(log_q, (bias or RANKING_BIAS).odds)[1]
        return odds if bias else odds * self.budget.mu0[0]
