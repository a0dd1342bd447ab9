"""What a detector knows once it is fitted."""

from collections.abc import Sequence
from typing import Generic, Protocol, TypeVar

import numpy as np

from backcheck.checks.learned import Checks
from backcheck.detect.cuts import Cut
from backcheck.detect.profile import Profile
from backcheck.detect.reasons.explainer import Explainer
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Part, require, require_array
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema


class Scorer(Protocol):
    @property
    def explainer(self) -> Explainer | None: ...

    def member_scores(
        self, encoded: EncodedTable, found: Sequence[Suspects]
    ) -> dict[str, Floats]: ...

    def combine(self, member_scores: dict[str, Floats]) -> Floats: ...


AnyScorer = TypeVar("AnyScorer", bound=Scorer)


class FittedDetector(Part, Generic[AnyScorer], tag="fitted_detector", frozen=True):
    """All that a fitted detector knows. Higher scores are odder."""

    schema: Schema
    profile: Profile
    checks: Checks
    scorer: AnyScorer
    fitted_members: dict[str, Floats]  # each member's scores of the fitted rows
    held_out: Floats  # sorted scores of trusted rows that the scorer has not seen; else empty
    threshold: float
    flags_errors: bool  # wherever they rank, unless a cut was asked for

    def __post_init__(self) -> None:
        if explainer := self.scorer.explainer:
            require(explainer.features == self.schema.features, "features disagree")
        require_array(self.held_out, np.float64, None)
        require(len({scores.shape for scores in self.fitted_members.values()}) == 1, "bad scores")
        require_array(self.scores, np.float64, None)

    @property
    def scores(self) -> Floats:
        return self.scorer.combine(self.fitted_members)

    def oddness(self, encoded: EncodedTable, found: Sequence[Suspects] | None = None) -> Floats:
        """`found` is what the row checks find in these rows, if they have been run already."""
        found = self.checks.suspects(encoded) if found is None else found
        return self.scorer.combine(self.scorer.member_scores(encoded, found))

    def threshold_for(self, cut: Cut, scores: Floats | None = None) -> float:
        """`scores` are those of a whole table, where the fitted rows are not that table."""
        if not self.scorer.explainer and not cut.needs_every_score:
            return 0.0  # past which a check has found something
        if scores is None or not cut.needs_every_score:
            was_scored = ~np.isnan(next(iter(self.fitted_members.values())))
            scores = self.scores[was_scored]
        return cut.threshold(scores, self.held_out)
