"""The rows that a guard of either kind is fitted on, as its models and ours will get them."""

from copy import copy
from typing import Any, NamedTuple

from sklearn.base import clone

from backcheck.errors import InputError, warn
from backcheck.guard.adapters import detectors
from backcheck.guard.adapters.classifiers import is_frozen
from backcheck.guard.adapters.examples import holds_labels
from backcheck.guard.adapters.reading import rows_to_fit
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.adapters.spellings import Spellings, examples_in
from backcheck.guard.discriminator.estimator import Discriminator
from backcheck.guard.labels import name_of
from backcheck.parts import Ints
from backcheck.table.frames import is_path
from backcheck.table.schema.schema import Schema


class Besides(NamedTuple):
    """What `fit` takes besides rows and labels."""

    groups: Any = None
    probabilities: Any = None
    reference: Any = None
    background: Any = None
    sample_weight: Any = None
    predictions: Any = None
    positions: Ints | None = None  # of the rows in their table, where they are a sample of it


class FitRows(NamedTuple):
    """`known` rows teach the models; `given` rows set the limits.

    The two are the same rows, split by cross-validation, unless a reference is passed.
    """

    known: Rows
    given: Rows
    reference_y: Any
    target: str | None
    detector: Any  # the one to fit

    @classmethod
    def of(
        cls, guard: Any, role: str, schema: Schema | None, X: Any, y: Any, besides: Besides
    ) -> "FitRows":
        """`role` is the guard's parameter that holds its model."""
        model, reference, target = getattr(guard, role), besides.reference, name_of(y)
        detector = _detector_for(guard, besides.background)
        is_pair = isinstance(reference, tuple) and len(reference) == 2
        table, table_y = reference if is_pair else (reference, None)
        fitted_on = X if table is None else table
        rows = rows_to_fit(guard, model, detector, fitted_on, schema)
        # With the label's column, every held-out answer would be right and no limit would hold.
        if target and holds_labels(rows, target, y if table is None else table_y):
            if not isinstance(model, str | None):
                warn(
                    f"X holds the label column {target!r}. The guard ignores it, but your "
                    f"{role} gets it: drop it from X, unless the {role} does."
                )
            ignoring = copy(guard).set_params(ignore=[*_listed(guard.ignore), target])
            detector = _detector_for(ignoring, besides.background)
            whole = fitted_on if is_path(fitted_on) else rows.given
            rows = rows_to_fit(ignoring, model, detector, whole, None)
        given = rows if table is None else Rows(X, rows.schema, rows.layout)
        found = cls(rows, given, table_y, target, detector)
        if is_frozen(model):
            found.spell_for(model)
        return found

    def spell_for(self, model: Any) -> None:
        """So that limits are set on rows as this fitted model will get them later."""
        if (known := self.known).schema is not None and not self.given.spellings:
            cells = self.examples(is_served=False)
            self.given.spellings = Spellings(known.schema, known.layout, cells, model, False)

    def examples(self, is_served: bool) -> dict[str, list[Any]]:
        """Of the cells that the model knows. One that is served elsewhere had the given rows."""
        rows = self.given if is_served else self.known
        return examples_in(rows.given, rows.schema, rows.layout) if rows.schema else {}


def _detector_for(guard: Any, background: Any) -> Any:
    """The detector to fit. One of ours also leaves out the columns that the guard does."""
    detector = guard.detector
    if background is not None:
        if detector is None and guard.bias is not None:  # the paper's discriminative approach
            detector = Discriminator(random_state=guard.random_state)
        if not isinstance(detector, Discriminator | None):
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
