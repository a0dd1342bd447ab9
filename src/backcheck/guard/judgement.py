"""A fitted guard's answers for one batch of rows, each worked out only if it is asked for."""

from typing import Any, Self

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.guard import rule
from backcheck.guard.classifiers import probabilities_of
from backcheck.guard.density import log_densities
from backcheck.guard.examples import with_served
from backcheck.guard.fitted import RANKING_BIAS, FittedGuard
from backcheck.guard.lazy import lazy
from backcheck.guard.reasons import reasons
from backcheck.guard.rows import Rows
from backcheck.guard.scorers import oddness_by_check
from backcheck.parts import Floats


class Judgement:
    def __init__(self, guard: Any, table: Any) -> None:
        self.fitted: FittedGuard = guard.fitted_
        self.bias = guard._bias() if self.fitted.budget.unfamiliar_rate is None else None
        self.classifier = self.fitted.forest or guard.classifier_
        theirs = guard.detector_
        self.detector = self.fitted.detector or (theirs if isinstance(theirs, list) else [theirs])
        self._check_whole()
        self.rows = Rows(table, self.fitted.schema)

    def _check_whole(self) -> None:
        lacking = {
            "classifier": self.fitted.classifier == "borrowed" and self.classifier is None,
            "detector": self.detector == [None],
            "bias": self.bias is None and self.fitted.budget.unfamiliar_rate is None,
        }
        for name in filter(lacking.__getitem__, lacking):
            raise InputError(f"This guard lacks the {name} that it was fitted with.")

    def served(self, probabilities: Any) -> Self:
        with_served(self.rows, probabilities, self.fitted.classifier, self.fitted.labels)
        return self

    @lazy
    def log_q(self) -> Floats:
        return log_densities(self.fitted.densities, oddness_by_check(self.detector, self.rows))

    @lazy
    def probabilities(self) -> Floats:
        if self.fitted.has_classifier:
            return probabilities_of(self.classifier, self.rows, self.fitted.labels)
        return rule.from_checks(self.log_q, (self.bias or RANKING_BIAS).odds)[0]

    @lazy
    def odds(self) -> Floats:
        return self.fitted.odds(self.bias, self.log_q, self.probabilities.argmax(axis=1))

    @property
    def labels(self) -> np.ndarray:
        return self.fitted.labels.array[self.probabilities.argmax(axis=1)]

    def columns(self) -> dict[str, np.ndarray]:
        log_q, top = self.log_q.max(axis=1), self.probabilities.max(axis=1)
        held_out = self.fitted.held_out
        return {
            "label": self.labels,
            "status": rule.status(top, self.odds),
            "probability": top,
            "familiarity": np.exp(log_q),
            "confidence": 1 / (1 + self.odds),
            "risk": rule.risk(held_out.log_sureness(top) if held_out else np.log(top), log_q),
        }

    def table(self) -> pl.DataFrame:
        columns = self.columns()
        why = reasons(self.fitted, self.rows, columns["status"], self.probabilities, self.odds)
        series = [_series(name, values) for name, values in columns.items()]
        return pl.DataFrame([*series, pl.Series("reason", why, pl.String)])


def _series(name: str, values: np.ndarray) -> pl.Series:
    if values.dtype.kind in "OU":
        cells = values.tolist()
        return pl.Series(name, cells, None if cells else pl.String)
    return pl.Series(name, values)
