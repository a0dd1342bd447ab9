"""A fitted guard's answers for one batch of rows, each worked out only if it is asked for."""

import copy
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.guard import rule
from backcheck.guard.adapters.classifiers import labels_of, probabilities_of
from backcheck.guard.adapters.detectors import oddness_by_check, theirs_of
from backcheck.guard.adapters.examples import with_served
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.bias import LOWEST_LOG_Q
from backcheck.guard.defaults.detector import furthest
from backcheck.guard.density import log_densities
from backcheck.guard.reasons import why_ambiguous, why_unfamiliar
from backcheck.guard.state import RANKING_BIAS, FittedGuard
from backcheck.parts import Floats, Ints, lazy

_REMEMBERED = 1000  # series of one row, of about a kilobyte each


class Decisions:
    def __init__(self, guard: Any, table: Any) -> None:
        self.fitted: FittedGuard = guard.fitted_
        self.bias = guard._bias() if self.fitted.budget.unfamiliar_rate is None else None
        self.classifier = self.fitted.default_classifier or guard.classifier_
        theirs = guard.detector_
        self.detector = self.fitted.detector or (theirs if isinstance(theirs, list) else [theirs])
        self._check_whole()
        self.rows = Rows(table, self.fitted.schema, self.fitted.layout)
        self.rows.spellings = self.fitted.spellings(theirs_of(guard.classifier_, theirs))
        self._check_width()
        own = self.fitted.default_classifier
        if (own and own.terms) or self.fitted.profile is None:
            self.rows.check_texts()

    def _check_whole(self) -> None:
        lacking = {
            "classifier": self.fitted.classifier == "borrowed" and self.classifier is None,
            "detector": self.detector == [None],
            "bias": self.bias is None and self.fitted.budget.unfamiliar_rate is None,
        }
        for name in filter(lacking.__getitem__, lacking):
            raise InputError(f"This guard lacks the {name} that it was fitted with.")

    def _check_width(self) -> None:
        """The schema does that for a table."""
        shape: tuple[int, ...] = getattr(self.rows.given, "shape", ())
        width = self.fitted.width
        if self.fitted.schema is None and width and len(shape) == 2 and shape[1] != width:
            raise InputError(
                f"X has {shape[1]} features, but backcheck is expecting {width} features as input"
            )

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
    def views(self) -> dict[str, Floats]:
        """The default detector's distances from each class."""
        detector = self.fitted.default_detector
        return detector.views(self.rows) if detector else {}

    @lazy
    def log_q(self) -> Floats:
        oddness = furthest(self.views) if self.views else oddness_by_check(self.detector, self.rows)
        log_q = log_densities(self.fitted.densities, oddness)
        if doubts := self.rows.spelt.doubts:
            log_q[list(doubts)] = np.minimum(log_q[list(doubts)], LOWEST_LOG_Q)
        return log_q

    @lazy
    def probabilities(self) -> Floats:
        if self.fitted.has_classifier:
            return probabilities_of(self.classifier, self.rows, self.fitted.labels)
        return rule.from_checks(self.log_q, (self.bias or RANKING_BIAS).odds)[0]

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
        numbers = [_series(name, values) for name, values in columns.items()]
        reasons = self._reasons()
        reason = self._once(
            ("reason", *reasons[:1]), partial(pl.Series, "reason", reasons, pl.String)
        )
        return pl.DataFrame([label, status, *numbers, reason, self._candidates(label.dtype)])

    def _alike(self, name: str, values: np.ndarray) -> pl.Series:
        return self._once((name, *values[:1]), partial(_series, name, values))

    def _once(self, key: tuple[Any, ...], build: Callable[[], pl.Series]) -> pl.Series:
        """Building a series takes longer than judging a single row, and few of them differ."""
        if len(self.status) != 1:
            return build()
        known = self.fitted.served_columns
        if len(known) > _REMEMBERED:
            known.clear()
        if (series := known.get(key)) is None:
            series = known[key] = build()
        return series

    def _reasons(self) -> list[str | None]:
        """None for an accepted row."""
        if not np.count_nonzero(self.status != rule.ACCEPTED):
            return [None] * len(self.status)
        sentences = np.full(len(self.status), None)
        if len(at := np.flatnonzero(self.status == rule.AMBIGUOUS)):
            sentences[at] = why_ambiguous(self.fitted, self.answers.take(at), self.odds[at])
        if len(at := np.flatnonzero(self.status == rule.UNFAMILIAR)):
            views = {name: view[at] for name, view in self.views.items()}
            sentences[at] = why_unfamiliar(self.fitted, self.rows.take(at), views)
        for row, doubt in self.rows.spelt.doubts.items():
            sentences[row] = doubt
        return sentences.tolist()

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


def _series(name: str, values: np.ndarray) -> pl.Series:
    # For a single number too, a list is polars' quicker way in.
    if values.dtype.kind in "OU" or (len(values) == 1 and values.dtype == np.float64):
        items = values.tolist()
        return pl.Series(name, items, None if items else pl.String)
    return pl.Series(name, values)
