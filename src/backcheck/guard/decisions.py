"""A fitted guard's answers for one batch of rows, each worked out only if it is asked for."""

import copy
from itertools import pairwise
from typing import Any, Self

import numpy as np
import polars as pl

from backcheck.guard import rule
from backcheck.guard.adapters.classifiers import labels_of, probabilities_of
from backcheck.guard.adapters.examples import with_served
from backcheck.guard.bias import LOWEST_LOG_Q
from backcheck.guard.familiarity import Familiarity, check_whole, series_of
from backcheck.guard.reasons import why_ambiguous
from backcheck.guard.state import FittedGuard, shares_of_checks
from backcheck.parts import Floats, Ints, lazy


class Decisions(Familiarity):
    def __init__(self, guard: Any, table: Any) -> None:
        fitted: FittedGuard = guard.fitted_
        self.bias = guard._bias() if fitted.budget.unfamiliar_rate is None else None
        self.classifier = fitted.default_classifier or guard.classifier_
        check_whole(
            classifier=fitted.classifier == "borrowed" and self.classifier is None,
            bias=self.bias is None and fitted.budget.unfamiliar_rate is None,
        )
        super().__init__(guard, table)
        if fitted.default_classifier and fitted.default_classifier.terms:
            self.rows.check_texts()

    def under(self, guard: Any) -> Self:
        """The same rows under a guard that differs only in its budgets, with no new scoring."""
        _ = self.said, self.log_q
        copied = copy.copy(self)
        copied.fitted = guard.fitted_
        for name in ("answers", "odds", "status"):
            vars(copied).pop(name, None)
        return copied

    def served(self, probabilities: Any) -> Self:
        with_served(self.rows, probabilities, self.fitted.classifier, self.fitted.labels)
        return self

    @lazy
    def probabilities(self) -> Floats:
        if self.fitted.has_classifier:
            return probabilities_of(self.classifier, self.rows, self.fitted.labels)
        return shares_of_checks(self.log_q, self.fitted.check_weights, self.bias)

    @lazy
    def said(self) -> Ints:
        """The classifier's own labels."""
        probabilities, asks = self.probabilities, self.fitted.asks_up_to
        said = probabilities.argmax(axis=1)
        if len(asks) and len(at := np.flatnonzero(probabilities.max(axis=1) <= asks[said])):
            rows = self.rows if len(at) == len(said) else self.rows.take(at)
            said[at] = labels_of(self.classifier, rows, self.fitted.labels, probabilities[at])
        return said

    @property
    def predicted(self) -> Ints:
        """Without the detector, which a label does not need."""
        return self.fitted.budget.labels(self.probabilities, self.said)

    @lazy
    def answers(self) -> rule.Answers:
        return rule.Answers.of(self.probabilities, self.log_q, self.predicted)

    @lazy
    def odds(self) -> Floats:
        return self._odds(self.answers)

    def _odds(self, answers: rule.Answers) -> Floats:
        """A row that the model may misread is unfamiliar, even where no distance makes one so."""
        odds = self.fitted.odds(self.bias, answers)
        if doubts := self.rows.spelt.doubts:
            odds = odds.copy()
            odds[list(doubts)] = np.exp(-LOWEST_LOG_Q)
        return odds

    @lazy
    def status(self) -> np.ndarray:
        return rule.status(self.answers.top, self.odds)

    @property
    def unfamiliar(self) -> np.ndarray:
        """This needs no probabilities, as every budget draws that line at the same q."""
        if self.fitted.classifier != "precomputed" or self.rows.served is not None:
            return self.status == rule.UNFAMILIAR
        certain = np.eye(len(self.fitted.labels))[np.zeros(len(self.log_q), np.int64)]
        return self._odds(rule.Answers.of(certain, self.log_q)) > 1

    def columns(self) -> dict[str, np.ndarray]:
        log_q, most = self.log_q.max(axis=1), self.probabilities.max(axis=1)
        held_out = self.fitted.held_out
        log_sureness = held_out.log_sureness(most) if held_out else np.log(most)
        return {
            "label": self.fitted.labels.array[self.answers.predicted],
            "status": self.status,
            "probability": self.answers.top,
            "familiarity": np.exp(log_q),
            "confidence": 1 / (1 + self.odds),
            "risk": rule.risk(log_sureness, log_q, self.fitted.oddness_weight),
        }

    def table(self) -> pl.DataFrame:
        columns = self.columns()
        label, status = (self._alike(name, columns.pop(name)) for name in ("label", "status"))
        numbers = [series_of(name, values) for name, values in columns.items()]
        candidates = self._candidates(label.dtype)
        return pl.DataFrame([label, status, *numbers, self._reason_column(), candidates])

    def _why_ambiguous(self, at: Ints) -> list[str]:
        return why_ambiguous(self.fitted, self.answers.take(at), self.odds[at])

    def _candidates(self, dtype: pl.DataType) -> pl.Series:
        """The label first, and then the likeliest."""
        probabilities, predicted, *_ = self.answers
        if self.fitted.budget.least_candidate is None:
            return pl.Series("candidates", [None] * len(predicted), pl.List(dtype))
        rows, codes = self.fitted.budget.candidates(self.answers).nonzero()
        codes = codes[np.lexsort((-probabilities[rows, codes], codes != predicted[rows], rows))]

        def build() -> pl.Series:
            labels = self.fitted.labels.array[codes].tolist()
            starts = rows.searchsorted(np.arange(len(predicted) + 1)).tolist()
            lists = [labels[start:stop] for start, stop in pairwise(starts)]
            return pl.Series("candidates", lists, pl.List(dtype))

        return self._once(("candidates", codes.tobytes()), build)
