"""The scikit-learn shell that both detectors share."""

import copy
from collections.abc import Sequence
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
from msgspec.structs import replace
from sklearn.base import OutlierMixin

from backcheck.checks.catalogue import BATCH_CHECKS, CHECKS, learn_checks
from backcheck.checks.protocols import TableCheck
from backcheck.checks.suspects import Suspects
from backcheck.detect import conformal
from backcheck.detect.cuts import Cut, checked_share
from backcheck.detect.estimator import TableEstimator
from backcheck.detect.profile import Profile
from backcheck.detect.reasons.explainer import Explainer
from backcheck.errors import InputError
from backcheck.parts import Floats, Ints, Part, require, require_array
from backcheck.table.frames import like
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema

FIT_ROWS = 65_536  # past this a scan fits on a sample, which hardly shows in the ranking benchmark
MIN_ROWS = 10  # with fewer, no spread or share means anything


class Scorer(Protocol):
    @property
    def explainer(self) -> Explainer: ...

    def member_scores(
        self, encoded: EncodedTable, found: Sequence[Suspects]
    ) -> dict[str, Floats]: ...

    def combine(self, member_scores: dict[str, Floats]) -> Floats: ...


AnyScorer = TypeVar("AnyScorer", bound=Scorer)


class FittedDetector(Part, Generic[AnyScorer], tag="fitted_detector", frozen=True):
    """All that a fitted detector knows. Higher scores are odder."""

    schema: Schema
    profile: Profile
    scorer: AnyScorer
    fitted_members: dict[str, Floats]  # each member's scores of the fitted rows
    held_out: Floats  # sorted scores of trusted rows that the scorer has not seen; else empty
    table_checks: tuple[TableCheck, ...]
    batch_checks: tuple[TableCheck, ...]
    threshold: float
    flags_errors: bool  # wherever they rank; not under a cut that was asked for, or in format 1

    def __post_init__(self) -> None:
        require(self.scorer.explainer.features == self.schema.features, "features disagree")
        require_array(self.held_out, np.float64, None)
        require(len({scores.shape for scores in self.fitted_members.values()}) == 1, "bad scores")
        require_array(self.scores, np.float64, None)

    @property
    def scores(self) -> Floats:
        return self.scorer.combine(self.fitted_members)

    def oddness(self, encoded: EncodedTable, found: Sequence[Suspects] | None = None) -> Floats:
        """`found` is what the row checks find in these rows, if they have been run already."""
        found = self.scorer.explainer.check(encoded) if found is None else found
        return self.scorer.combine(self.scorer.member_scores(encoded, found))

    def threshold_for(self, cut: Cut, scores: Floats | None = None) -> float:
        """`scores` are those of a whole table, where the fitted rows are not that table."""
        if scores is None or not cut.needs_every_score:
            was_scored = ~np.isnan(next(iter(self.fitted_members.values())))
            scores = self.scores[was_scored]
        return cut.threshold(scores, self.held_out)


class TableDetector(OutlierMixin, TableEstimator):
    """Subclasses take `contamination` too, and add `_learn`."""

    fitted_: FittedDetector[Any]
    contamination: Any

    def _learn(self, encoded: EncodedTable, seed: int) -> tuple[Scorer, dict[str, Floats], Ints]:
        """The scorer, its members' scores of these rows, and the positions of any it held out."""
        raise NotImplementedError

    def _cut(self) -> Cut:
        """The cut that the parameters ask for, which also checks them."""
        return Cut(contamination=checked_share("contamination", self.contamination))

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a table: a path, a pandas, polars or Arrow table, or an array."""
        cut = self._cut()
        return self._fit_rows(*self._read(X))._apply(cut)

    def _fit_rows(self, schema: Schema, rows: Any) -> Self:
        """Everything but the cut: until one is applied, nothing is flagged."""
        encoded = schema.encode(rows)
        if len(encoded) < MIN_ROWS:
            raise InputError(
                f"Too few rows to tell what is usual: {len(encoded)} sample(s), "
                f"and at least {MIN_ROWS} are needed."
            )
        scorer, members, held_out = self._learn(encoded, self._seed())
        self.fitted_ = FittedDetector(
            schema,
            Profile.of(encoded),
            scorer,
            members,
            held_out=np.sort(scorer.combine(members)[held_out]),
            table_checks=learn_checks(TableCheck, encoded, CHECKS),
            batch_checks=learn_checks(TableCheck, encoded, BATCH_CHECKS),
            threshold=conformal.NOTHING_FLAGGED,
            flags_errors=False,
        )
        return self

    def _apply(self, cut: Cut, threshold: float | None = None) -> Self:
        """`threshold` is where this cut fell among more rows than were fitted on."""
        threshold = self.fitted_.threshold_for(cut) if threshold is None else threshold
        self.fitted_ = replace(self.fitted_, threshold=threshold, flags_errors=not cut.given)
        return self

    def with_budget(self, **budget: Any) -> Self:
        """A copy that cuts at another `contamination` or `unfamiliar_rate`, with no refit."""
        self._check_fitted()
        own = self._cut().given or ["contamination"]
        for name in budget.keys() - own:
            raise InputError(f"{name} is not a budget of this detector; use {own[0]}.")
        twin = copy.copy(self).set_params(**budget)
        return twin._apply(twin._cut())

    def score_samples(self, X: Any) -> Floats:
        """One score a row. Lower is odder, as in scikit-learn."""
        encoded = self._encode(X)
        return -self.fitted_.oddness(encoded)

    def decision_function(self, X: Any) -> Floats:
        """Negative for the rows that are flagged."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:
        """-1 for a flagged row and 1 for any other."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def explain(self, X: Any) -> Any:
        """A table of each row's oddest `column`, the `reason` and what was `expected`."""
        encoded = self._encode(X)
        return like(self.fitted_.scorer.explainer.reasons(encoded), X)

    @property
    def scores_(self) -> Floats:
        """The fitted rows' scores. Higher is odder."""
        return self.fitted_.scores

    @property
    def member_scores_(self) -> dict[str, Floats]:
        """Each member's scores of the fitted rows, by name. Higher is odder."""
        return dict(self.fitted_.fitted_members)

    @property
    def offset_(self) -> float:
        return -self.fitted_.threshold
