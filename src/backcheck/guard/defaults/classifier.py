"""The guard's default classifier: a forest on cells, a linear model on text, or both.

With both, the forest also sees the linear model's margins, and the two are then blended.
"""

from typing import Any

import numpy as np

from backcheck.guard.calibration import likeliest_blend, softmax
from backcheck.guard.defaults.forest import TableForest
from backcheck.guard.defaults.inputs import Inputs
from backcheck.guard.defaults.linear import Linear
from backcheck.guard.defaults.terms import Terms
from backcheck.parts import Floats, Ints, Part, require

_USUAL_BLEND = (4.0, 1.0)  # where a few rows cannot say; fitted ones ran up to 11
_BLEND_SPREADS, _BIAS_SPREAD = (3.0, 1.0), 2.0  # wide enough for a few dozen rows to overrule


class DefaultClassifier(Part, tag="default_classifier", frozen=True):
    forest: TableForest | None
    terms: Terms | None = None
    linear: Linear | None = None
    blend: tuple[float, ...] = _USUAL_BLEND  # of the margins, and of the forest's log shares
    biases: tuple[float, ...] = ()  # by class

    def __post_init__(self) -> None:
        require(self.forest or self.linear, "a classifier is empty")
        require(all(0 <= weight < 1e3 for weight in self.blend), "a constant is out of range")
        require(all(abs(bias) < 1e3 for bias in self.biases), "a constant is out of range")
        require(len(self.biases) in (0, self.classes) and self.blend, "classes disagree")
        if self.forest:
            require(self.forest.further_inputs == self.classes * bool(self.linear), "a bad forest")
        if self.linear:
            require(
                self.terms and len(self.terms.seen) == self.linear.weights.shape[0], "bad terms"
            )
            require(len(self.linear.intercepts) == self.classes, "classes disagree")

    @property
    def classes(self) -> int:
        if self.forest:
            return int(self.forest.forest.leaves.shape[1])
        assert self.linear
        return len(self.linear.intercepts)

    def probabilities(self, rows: Inputs) -> Floats:
        if self.forest and not self.linear:
            return self.forest.probabilities(rows.encoded, np.zeros((len(rows.encoded), 0)))
        scores = (own * by for own, by in zip(self._scores(rows), self.blend, strict=False))
        return softmax(sum(scores, np.array(self.biases or 0.0)))

    def tuning(self, rows: Inputs, codes: Ints, weights: Floats | None) -> dict[str, Any]:
        """The blend and biases that make the labels of these unseen rows likeliest."""
        scores, weights = self._scores(rows), np.ones(len(codes)) if weights is None else weights
        # A class that only the cells can tell has a low margin in every row, and needs a bias.
        spreads = [*_BLEND_SPREADS, _BIAS_SPREAD if self.forest else 0.0]
        blend, biases = likeliest_blend(
            scores, codes, weights, _USUAL_BLEND[: len(scores)], spreads
        )
        return {"blend": tuple(blend.tolist()), "biases": tuple(biases.tolist())}

    def _scores(self, rows: Inputs) -> list[Floats]:
        assert self.linear
        assert self.terms
        scores = [self.linear.margins(self.terms.vectors(rows.counts))]
        if self.forest:
            scores.append(
                np.log(np.maximum(self.forest.probabilities(rows.encoded, scores[0]), 1e-12))
            )
        return scores
