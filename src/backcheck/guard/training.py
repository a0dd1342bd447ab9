"""Fitting a guard, from its parameters and rows to everything but the budget."""

from typing import Any

import numpy as np

from backcheck.checks.catalogue import READING_CHECKS
from backcheck.checks.learned import Checks
from backcheck.detect.learner import MIN_ROWS
from backcheck.detect.profile import Profile
from backcheck.detect.reasons.explainer import Explainer
from backcheck.detect.sampling import shuffled
from backcheck.errors import InputError
from backcheck.guard import trials
from backcheck.guard.adapters import detectors
from backcheck.guard.adapters.classifiers import is_frozen, kind_of
from backcheck.guard.adapters.examples import (
    Examples,
    classes_for,
    examples_of,
    with_served,
)
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.budgets.budget import Budget
from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.defaults.fitting import Defaults
from backcheck.guard.defaults.words import text_columns
from backcheck.guard.density import Density
from backcheck.guard.discriminator.estimator import Discriminator
from backcheck.guard.fit_rows import Besides, FitRows
from backcheck.guard.held_out import HeldOut
from backcheck.guard.labels import Labels
from backcheck.guard.sampling import sample
from backcheck.guard.state import CELLS_WEIGHT, TEXT_WEIGHT, FittedGuard
from backcheck.guard.trials import ModelTrainer
from backcheck.parts import Floats
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.sources.sampling import FIT_ROWS


class Training:
    def __init__(self, guard: Any, rows: FitRows, y: Any, besides: Besides) -> None:
        self.guard, self.rows, self.besides = guard, rows, besides
        self.kind, self.detector = kind_of(guard.classifier), rows.detector
        self.seed, probabilities = guard._seed(), besides.probabilities
        self.labels: Labels = classes_for(guard.classifier, [y, rows.reference_y], probabilities)
        given = with_served(rows.given, probabilities, self.kind, self.labels)
        examples = examples_of(given, y, guard.classifier, self.labels, "X")
        self.given = self.known = examples.weighed(besides.sample_weight)
        if rows.known is not rows.given:
            self.known = examples_of(
                rows.known, rows.reference_y, guard.classifier, self.labels, "reference"
            )
        self.per_class = bool(guard.per_class) or self.kind == "detector"

    def run(self) -> tuple[FittedGuard, Any, Any]:
        """The fitted part, and the caller's classifier and detector as fitted, or None."""
        rows, density = self.known.rows, self._density_name()
        if density == "rank" and len(self.given.codes) < MIN_ROWS:
            raise InputError(
                f"Too few rows to set a guard: {len(self.given.codes)} sample(s), "
                f"and at least {MIN_ROWS} are needed."
            )
        weighty, known = self.known.weighty(np.arange(len(rows))), self.weighty
        encoded = None
        if rows.schema and rows.schema.features:
            encoded = known.rows.encoded.take(sample(len(weighty), FIT_ROWS, self.seed))
        trainer = self._trainer(encoded)
        classifier, detector = trainer.fit(known)
        ours = detectors.is_ours(self.detector)
        if not ours:
            detectors.check_batch_free(
                next(filter(lambda one: one is not None, detector)), known.rows
            )
        if self.kind == "borrowed" and self.given is not self.known:
            self.rows.spell_for(classifier)
        models = classifier, detector
        densities, weights, held_out, asks = self._calibrate(density, trainer, models, known)
        positions = weighty if self.besides.positions is None else self.besides.positions[weighty]
        default = detector.renumbered(positions) if self.detector is None else None
        checks = explainer = None
        if encoded and len(encoded) >= MIN_ROWS:
            checks = Checks.of_rows_alone(encoded, READING_CHECKS)
            explainer = Explainer.fit(encoded, checks, shuffled(encoded, self.seed))
        fitted = FittedGuard(
            target=self.rows.target,
            labels=self.labels,
            width=_width(rows),
            schema=rows.schema,
            profile=Profile.of(encoded) if encoded else None,
            checks=checks,
            explainer=explainer,
            classifier=self.kind,
            default_classifier=classifier if self.kind == "forest" else None,
            default_detector=default,
            scorers=detector if ours and not default else (),
            densities=densities,
            held_out=held_out,
            budget=Budget(None, np.zeros(0)),
            oddness_weight=TEXT_WEIGHT if default and not default.neighbourhoods else CELLS_WEIGHT,
            layout=rows.layout,
            asks_up_to=asks if self.kind == "borrowed" else np.zeros(0),
            check_weights=weights,
        )
        classifier = None if self.kind == "forest" else classifier
        detector = None if ours else list(detector) if len(detector) > 1 else detector[0]
        return fitted, classifier, detector

    @property
    def weighty(self) -> Examples:
        """The known rows, without those that weigh nothing."""
        at = self.known.weighty(np.arange(len(self.known.codes)))
        return self.known if len(at) == len(self.known.codes) else self.known.take(at)

    def _trainer(self, encoded: EncodedTable | None) -> ModelTrainer:
        rows, background = self.known.rows, self.besides.background
        uses_defaults = self.kind == "forest" or self.detector is None
        defaults = Defaults(
            coordinates=Coordinates.fit(encoded) if encoded and uses_defaults else None,
            has_terms=rows.schema is None or bool(text_columns(rows.schema)),
            are_words=rows.schema is not None,
            background=None if background is None else Rows(background, rows.schema, rows.layout),
            classes=len(self.labels),
            seed=self.seed,
        )
        models = self.guard.classifier, self.detector, self.per_class
        return ModelTrainer(*models, self.labels, defaults, background, self.seed)

    def _density_name(self) -> str:
        name, detector = self.guard.density, detectors.thawed(self.detector)
        trials.check_map(name)
        if self.guard.bias is None and name not in ("auto", "rank"):
            raise InputError(f'density="{name}" needs a bias. Budgets go by held-out ranks.')
        if detector is None and name not in ("auto", "rank"):
            raise InputError(f'density="{name}" needs a detector. The default one goes by rank.')
        if name != "auto":
            return name
        if self.guard.bias is not None and isinstance(detector, Discriminator):
            return "ratio" if self.besides.background is None else "odds"
        if self.guard.bias is None or detectors.is_ours(detector):
            return "rank"
        return "ratio" if detectors.gives_log_density(detector) else "sigmoid"

    def _calibrate(
        self, density: str, trainer: ModelTrainer, models: tuple[Any, Any], known: Examples
    ) -> tuple[tuple[Density, ...], Floats, HeldOut | None, Floats]:
        checks, given = len(self.labels) if self.per_class else 1, self.given
        if density != "rank":
            oddness = detectors.oddness_by_check(models[1], known.rows)
            densities = trials.fit_densities(density, oddness, known.codes, checks)
            return densities, np.zeros(0), None, np.full(len(self.labels), np.inf)
        if given is self.known:
            trial = trainer.cross_trial(given, self.guard.cv, self.besides.groups)
        else:
            trial = trainer.trial(*models, given)
        densities = trials.fit_densities(density, trial.oddness, trial.codes, checks)
        is_weighed = self.kind == "detector" and self.guard.bias is None and checks > 1
        weights = trials.check_weights(trial, densities) if is_weighed else np.zeros(0)
        held_out = trials.record(trial, densities, weights, given, self.guard._bias())
        if self.kind == "precomputed" or is_frozen(self.guard.classifier):
            trials.warn_if_too_good(trial, held_out)
        return densities, weights, held_out, trials.surely_likeliest(trial)


def _width(rows: Rows) -> int | None:
    if rows.schema is not None and rows.layout.form != "texts":
        return len(rows.schema.columns)
    shape: tuple[int, ...] = getattr(rows.given, "shape", ())
    return int(shape[1]) if len(shape) > 1 else None
