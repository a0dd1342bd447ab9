"""Fitting the default classifier and detector, alike in every fold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from msgspec.structs import replace

from backcheck.guard.defaults.classifier import DefaultClassifier
from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.defaults.detector import DefaultDetector, text_scale
from backcheck.guard.defaults.forest import FIT_ROWS, TableForest
from backcheck.guard.defaults.inputs import Inputs
from backcheck.guard.defaults.linear import Linear
from backcheck.guard.defaults.neighbourhoods import Neighbourhoods
from backcheck.guard.defaults.passages import Passages
from backcheck.guard.defaults.ranges import Ranges
from backcheck.guard.defaults.terms import Terms
from backcheck.guard.sampling import fold_numbers, sample
from backcheck.parts import Floats, Ints

_MOST_WEIGHTS = 20_000_000  # of the linear model while it is fitted: 160 MB
_TUNING_ROWS, _TUNING_FOLDS = 10_000, 5  # ample for two numbers
_SCALING_ROWS = 2000  # unseen ones, of which ten lie in the tail
_LEAST_TUNING_ROWS = 25
_STACKING_FOLDS = 3  # each costs a fit, inside every fold of the guard's own
_TELLING = 3.0  # standard errors


@dataclass
class Defaults:
    """How text and cells are joined is settled by the first fit, on splits of its rows."""

    coordinates: Coordinates | None  # None where the rows have no cells but text
    has_terms: bool
    are_words: bool
    background: Inputs | None
    classes: int
    seed: int
    _tuned: dict[str, Any] = field(default_factory=dict)

    def classifier(self, rows: Inputs, codes: Ints, weights: Floats | None) -> DefaultClassifier:
        fitted = self._classifier(rows, codes, weights)
        if fitted.linear and "blend" not in self._tuned and len(codes) >= _LEAST_TUNING_ROWS:
            train, test = (
                (rows.take(at), codes[at], _at(weights, at)) for at in next(self._splits(codes))
            )
            self._tuned["blend"] = self._classifier(*train).tuning(*test)
        return replace(fitted, **self._tuned.get("blend", {}))

    def detector(self, rows: Inputs, codes: Ints) -> DefaultDetector:
        fitted = self._detector(rows, codes)
        if fitted.passages and fitted.neighbourhoods and "scale" not in self._tuned:
            self._tuned["scale"] = text_scale(np.hstack([*self._unseen(fitted, rows, codes)]))
        return replace(fitted, text_scale=self._tuned.get("scale", fitted.text_scale))

    def _classifier(self, rows: Inputs, codes: Ints, weights: Floats | None) -> DefaultClassifier:
        most = min(FIT_ROWS, _MOST_WEIGHTS // self.classes) if self.has_terms else FIT_ROWS
        kept = sample(len(codes), most, self.seed)
        rows, codes, weights = rows.take(kept), codes[kept], _at(weights, kept)
        terms, linear, margins = None, None, np.zeros((len(codes), 0))
        if self.has_terms and self._tuned.get("text tells", True):
            terms = Terms.fit(rows.counts, self.are_words, _MOST_WEIGHTS // self.classes)
            vectors = terms.vectors(rows.counts)
            linear = Linear.fit(vectors, codes, self.classes, self.seed, weights)
            if not self.coordinates:
                return DefaultClassifier(None, terms, linear)
            margins = self._unseen_margins(vectors, codes, weights)
            if not self._tuned.setdefault("text tells", _tells(margins, codes)):
                terms, linear, margins = None, None, margins[:, :0]
        assert self.coordinates
        forest = TableForest.fit(
            self.coordinates, rows.encoded, margins, codes, weights, self.classes, self.seed
        )
        return DefaultClassifier(forest, terms, linear)

    def _unseen_margins(self, vectors: Any, codes: Ints, weights: Floats | None) -> Floats:
        """Each row's from a model that has not seen it, or a forest would trust them blindly."""
        folds, margins = (
            fold_numbers(codes, None, _STACKING_FOLDS, self.seed),
            np.zeros((len(codes), self.classes)),
        )
        for fold in np.unique(folds):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            model = Linear.fit(
                vectors[train], codes[train], self.classes, self.seed, _at(weights, train)
            )
            margins[test] = model.margins(vectors[test])
        return margins

    def _detector(self, rows: Inputs, codes: Ints) -> DefaultDetector:
        parts: dict[str, Any] = {"neighbourhoods": None}
        if self.coordinates:
            near = Neighbourhoods.fit(
                self.coordinates, rows.encoded, codes, self.classes, self.seed
            )
            parts |= {"neighbourhoods": near, "ranges": Ranges.fit(self.coordinates, rows.encoded)}
            if self.background is not None:
                parts["background_cells"] = near.among(self.background.encoded, self.seed)
        if self.has_terms:
            terms = parts["terms"] = Terms.fit(rows.counts, self.are_words)
            parts["passages"] = Passages.fit(
                terms, rows.counts, codes, self.classes, self.seed, self.are_words
            )
            if self.background is not None:
                one = np.zeros((counts := self.background.counts).shape[0], np.int64)
                parts["background_text"] = Passages.fit(
                    terms, counts, one, 1, self.seed, self.are_words
                )
        return DefaultDetector(**parts)

    def _unseen(self, whole: DefaultDetector, rows: Inputs, codes: Ints) -> Iterator[Floats]:
        """Each view's distances, for as many folds as it takes to hold out enough rows."""
        folds = math.ceil(_SCALING_ROWS * _TUNING_FOLDS / len(codes))
        for train, test in islice(self._splits(codes), folds):
            if len(test):
                trial = self._detector(rows.take(train), codes[train]) if len(train) else whole
                yield trial.nearest_by_view(rows.take(test))

    def _splits(self, codes: Ints) -> Iterator[tuple[Ints, Ints]]:
        kept = sample(len(codes), _TUNING_ROWS, self.seed)
        numbers = fold_numbers(codes[kept], None, _TUNING_FOLDS, self.seed)
        return ((kept[numbers != fold], kept[numbers == fold]) for fold in range(_TUNING_FOLDS))


def _tells(margins: Floats, codes: Ints) -> bool:
    """Whether rows have a higher margin for their own class than chance would give them."""
    scaled = (margins - margins.mean(axis=0)) / (margins.std(axis=0) + 1e-12)
    is_own = codes[:, None] == np.arange(margins.shape[1])
    leads = np.sum(scaled * (is_own - is_own.mean(axis=0)), axis=1)
    return bool(leads.sum() > _TELLING * np.sqrt(np.sum(leads**2)))


def _at(weights: Floats | None, positions: Ints) -> Floats | None:
    return None if weights is None else weights[positions]
