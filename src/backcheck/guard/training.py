"""Fitting a guard, from its parameters and rows to everything but the budget."""

from typing import Any

import numpy as np
from sklearn.base import clone

from backcheck.checks.catalogue import READING_CHECKS
from backcheck.detect.base import FIT_ROWS, MIN_ROWS
from backcheck.detect.profile import Profile
from backcheck.detect.reasons.explainer import Explainer
from backcheck.detect.sampling import shuffled
from backcheck.errors import InputError, warn
from backcheck.guard import trials
from backcheck.guard.adapters import detectors
from backcheck.guard.adapters.classifiers import is_frozen, kind_of
from backcheck.guard.adapters.examples import classes_for, examples_of, with_served
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.bias import as_bias
from backcheck.guard.budgets import Budget
from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.density import Density
from backcheck.guard.discriminator.estimator import Discriminator
from backcheck.guard.held_out import HeldOut
from backcheck.guard.labels import Labels, name_of
from backcheck.guard.sampling import sample
from backcheck.guard.state import FittedGuard
from backcheck.guard.trials import ModelTrainer
from backcheck.table.frames import is_path
from backcheck.table.schema.schema import Schema


class Training:
    """One fit. `known` rows teach the models; `given` rows set q and the budgets.

    The two are the same rows, split by cross-validation, unless a reference is passed.
    """

    def __init__(
        self,
        guard: Any,
        schema: Schema | None,
        X: Any,
        y: Any,
        probabilities: Any,
        reference: Any,
        background: Any,
    ) -> None:
        self.guard, self.background, self.target = guard, background, name_of(y)
        self.kind = kind_of(guard.classifier)
        self.detector = _detector_for(guard, background)
        self.seed = guard._seed()
        is_pair = isinstance(reference, tuple) and len(reference) == 2
        table, table_y = reference if is_pair else (reference, None)
        teaching = X if table is None else table
        rows = Rows(teaching, schema) if schema else self._read(teaching)
        self.labels: Labels = classes_for(guard.classifier, [y, table_y], probabilities)
        given = rows if table is None else Rows(X, rows.schema)
        given = with_served(given, probabilities, self.kind, self.labels)
        self.given = self.known = examples_of(given, y, guard.classifier, self.labels, "X")
        if table is not None:
            self.known = examples_of(rows, table_y, guard.classifier, self.labels, "reference")
        if rows.schema and any(f.column == self.target for f in rows.schema.features):
            warn(f"The label column {self.target!r} is among the features too. Drop it from X.")
        self.per_class = bool(guard.per_class) or self.kind == "detector"

    def run(self, groups: Any) -> tuple[FittedGuard, Any, Any]:
        """The fitted part, and the caller's classifier and detector as fitted, or None."""
        rows, codes = self.known.rows, self.known.codes
        density = self._density_name()
        if density == "rank" and len(self.given.codes) < MIN_ROWS:
            raise InputError(
                f"Too few rows to set a guard: {len(self.given.codes)} sample(s), "
                f"and at least {MIN_ROWS} are needed."
            )
        encoded = (
            rows.encoded.take(sample(len(codes), FIT_ROWS, self.seed)) if rows.schema else None
        )
        coordinates = Coordinates.fit(encoded) if encoded and self._uses_defaults else None
        models = (self.guard.classifier, self.detector, self.per_class)
        trainer = ModelTrainer(*models, self.labels, coordinates, self.background, self.seed)
        classifier, detector = trainer.fit(rows, codes)
        densities, held_out = self._calibrate(density, trainer, (classifier, detector), groups)
        ours = detectors.is_ours(self.detector)
        fitted = FittedGuard(
            target=self.target,
            labels=self.labels,
            width=_width(rows),
            schema=rows.schema,
            profile=Profile.of(encoded) if encoded else None,
            explainer=Explainer.fit(encoded, shuffled(encoded, self.seed), checks=READING_CHECKS)
            if encoded and len(encoded) >= MIN_ROWS
            else None,
            classifier=self.kind,
            forest=classifier if self.kind == "forest" else None,
            neighbourhoods=detector if self.detector is None else None,
            scorers=detector if ours and self.detector is not None else (),
            densities=densities,
            held_out=held_out,
            budget=Budget(None, np.zeros(0)),
        )
        if ours:
            return fitted, None if self.kind == "forest" else classifier, None
        detector = list(detector) if len(detector) > 1 else detector[0]
        return fitted, None if self.kind == "forest" else classifier, detector

    @property
    def _uses_defaults(self) -> bool:
        return self.kind == "forest" or self.detector is None

    def _read(self, table: Any) -> Rows:
        """Where the caller brings both models, the rows need not be a table."""
        try:
            schema, table = self.guard._read(table)
        except InputError as error:
            stated = self.guard.kinds or self.guard.ignore or is_path(table)
            if stated or self.kind == "forest":
                raise
            if detectors.is_ours(self.detector):
                raise InputError(
                    f"The detector needs a table ({error}). For text or sparse rows, pass as "
                    "detector= a pipeline that takes them, such as one that ends in OneClassSVM."
                ) from error
            schema = None
        return Rows(table, schema)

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
            return "ratio" if self.background is None else "odds"
        if self.guard.bias is None or detectors.is_ours(detector):
            return "rank"
        return "ratio" if detectors.gives_log_density(detector) else "sigmoid"

    def _calibrate(
        self, density: str, trainer: ModelTrainer, models: tuple[Any, Any], groups: Any
    ) -> tuple[tuple[Density, ...], HeldOut | None]:
        checks = len(self.labels) if self.per_class else 1
        given = self.given
        if density != "rank":
            oddness = detectors.oddness_by_check(models[1], self.known.rows)
            return trials.fit_densities(density, oddness, self.known.codes, checks), None
        if given is self.known:
            trial = trainer.cross_trial(given.rows, given.codes, self.guard.cv, groups)
        else:
            trial = trainer.trial(*models, given.rows, given.codes)
        densities = trials.fit_densities(density, trial.oddness, trial.codes, checks)
        bias = None if self.guard.bias is None else as_bias(self.guard.bias)
        held_out = trials.record(trial, densities, given.is_labelled, bias)
        if self.kind == "precomputed" or is_frozen(self.guard.classifier):
            trials.warn_if_too_good(trial, held_out)
        return densities, held_out


def _detector_for(guard: Any, background: Any) -> Any:
    """The detector to fit. One of ours also leaves out the columns that the guard does."""
    detector = guard.detector
    if background is not None:
        detector = Discriminator(random_state=guard.random_state) if detector is None else detector
        if not isinstance(detector, Discriminator):
            raise InputError("background rows need detector=Discriminator(), or no detector.")
    if detector is None:
        return None
    detectors.check_scorer(detector)
    if is_frozen(detector) or not (
        detectors.is_ours(detector) or isinstance(detector, Discriminator)
    ):
        return detector
    return clone(detector).set_params(
        ignore=[*_listed(guard.ignore), *_listed(detector.ignore)],
        kinds={**(guard.kinds or {}), **(detector.kinds or {})},
    )


def _listed(names: Any) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _width(rows: Rows) -> int | None:
    if rows.schema is not None:
        return len(rows.schema.columns)
    shape: tuple[int, ...] = getattr(rows.given, "shape", ())
    return int(shape[1]) if len(shape) > 1 else None
