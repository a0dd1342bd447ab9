"""The scikit-learn shell that both detectors share."""

import copy
from numbers import Real
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import polars as pl
from msgspec.structs import replace
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from backcheck.detect import conformal, cuts
from backcheck.detect.profile import Profile
from backcheck.detect.reasons import Explainer
from backcheck.errors import InputError
from backcheck.parts import Floats, Ints, Part, require, require_array
from backcheck.table.cells import Cells
from backcheck.table.frames import like
from backcheck.table.schema import Schema

FIT_ROWS = 65_536
MIN_ROWS = 10


class Scorer(Protocol):
    @property
    def explainer(self) -> Explainer: ...

    def member_scores(self, cells: Cells) -> dict[str, Floats]: ...

    def combine(self, member_scores: dict[str, Floats]) -> Floats: ...


AnyScorer = TypeVar("AnyScorer", bound=Scorer)


class FittedDetector(Part, Generic[AnyScorer], frozen=True):
    """All that a fitted detector knows. Higher scores are odder."""

    schema: Schema
    profile: Profile
    scorer: AnyScorer
    fitted_members: dict[str, Floats]  # each member's scores of the fitted rows
    held_out: Floats  # sorted scores of trusted rows that the scorer has not seen; else empty
    threshold: float

    def __post_init__(self) -> None:
        require(self.scorer.explainer.features == self.schema.features, "features disagree")
        require_array(self.held_out, np.float64, None)
        require(len({scores.shape for scores in self.fitted_members.values()}) == 1, "bad scores")
        require_array(self.scores, np.float64, None)

    @property
    def scores(self) -> Floats:
        return self.scorer.combine(self.fitted_members)

    def member_scores(self, cells: Cells) -> dict[str, Floats]:
        return self.scorer.member_scores(cells)

    def oddness(self, cells: Cells) -> Floats:
        return self.scorer.combine(self.scorer.member_scores(cells))

    def p_values(self, scores: Floats) -> Floats:
        return conformal.p_values(scores, self.held_out)

    def reasons(self, cells: Cells) -> pl.DataFrame:
        return self.scorer.explainer.reasons(cells, self.schema.rows)


class TableDetector(OutlierMixin, BaseEstimator):
    """Subclasses take `contamination`, `ignore`, `kinds` and `random_state`, and add `_learn`."""

    fitted_: FittedDetector[Any]
    contamination: Any
    ignore: Any
    kinds: Any
    random_state: Any

    def _learn(self, cells: Cells, seed: int) -> tuple[Scorer, dict[str, Floats], Ints]:
        """The scorer, its `member_scores(cells)`, and the positions of any rows it held out."""
        raise NotImplementedError

    def _check_budget(self) -> None:
        check_share("contamination", self.contamination)

    def _threshold(self, fitted: FittedDetector[Any]) -> float:
        return cuts.share_threshold(fitted.scores, self.contamination)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a table: a path, a pandas, polars or Arrow table, or an array."""
        schema = Schema.infer(X, kinds=self.kinds, ignore=self.ignore)
        return self._fit_cells(schema, schema.encode(X))

    def _fit_cells(self, schema: Schema, cells: Cells) -> Self:
        self._check_budget()
        if len(cells) < MIN_ROWS:
            raise InputError(
                f"Too few rows to tell what is usual: {len(cells)} sample(s), "
                f"and at least {MIN_ROWS} are needed."
            )
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        scorer, members, held_out = self._learn(cells, seed)
        held_out_scores = np.sort(scorer.combine(members)[held_out])
        fitted = FittedDetector(schema, Profile.of(cells), scorer, members, held_out_scores, 0.0)
        self.fitted_ = replace(fitted, threshold=self._threshold(fitted))
        return self

    def with_budget(self, **budget: Any) -> Self:
        """A copy that cuts at another `contamination` or `unfamiliar_rate`, with no refit."""
        check_is_fitted(self)
        for name in budget.keys() - self._budget_names():
            raise InputError(
                f"{name} is not a budget of this detector; use {self._budget_names()[0]}."
            )
        twin = copy.copy(self).set_params(**budget)
        twin._check_budget()
        twin.fitted_ = replace(self.fitted_, threshold=twin._threshold(self.fitted_))
        return twin

    def _budget_names(self) -> list[str]:
        return ["contamination"]

    def score_samples(self, X: Any) -> Floats:
        """One score a row. Lower is odder, as in scikit-learn."""
        cells = self._encode(X)
        return -self.fitted_.oddness(cells)

    def decision_function(self, X: Any) -> Floats:
        """Negative for the rows that are flagged."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:
        """-1 for a flagged row and 1 for any other."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def explain(self, X: Any) -> Any:
        """A table of each row's oddest `column`, the `reason` and what was `expected`."""
        cells = self._encode(X)
        return like(self.fitted_.reasons(cells), X)

    def _encode(self, X: Any) -> Cells:
        if not hasattr(self, "fitted_"):  # the full check costs as much as scoring a row
            check_is_fitted(self)
        return self.fitted_.schema.encode(X)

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

    @property
    def n_features_in_(self) -> int:
        return len(self.fitted_.schema.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.fitted_.schema.named:
            raise AttributeError("feature_names_in_ needs a table with named columns")
        return np.array([column.name for column in self.fitted_.schema.columns], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def check_share(name: str, share: Any) -> None:
    if not isinstance(share, Real) or not 0 <= float(share) <= 0.5:
        raise InputError(f"{name} must be a share from 0 to 0.5, not {share!r}.")
