"""A fitted guard's answers for one batch of rows, each worked out only if it is asked for."""

import math
from contextlib import suppress
from typing import Any, Self

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.guard import rule
from backcheck.guard.adapters.classifiers import probabilities_of
from backcheck.guard.adapters.detectors import oddness_by_check
from backcheck.guard.adapters.examples import with_served
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.density import log_densities
from backcheck.guard.labels import Labels
from backcheck.guard.state import RANKING_BIAS, FittedGuard
from backcheck.parts import Floats, lazy

_RIVALS = 3  # as many as fit in a short sentence
_FAR_BEHIND = 0.1  # a class with a tenth of the leader's probability is no rival
_RIVAL_SHARE = 0.5  # a third class is named if it has this much of the second's probability


class Decisions:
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
        log_sureness = held_out.log_sureness(top) if held_out else np.log(top)
        return {
            "label": self.labels,
            "status": rule.status(top, self.odds),
            "probability": top,
            "familiarity": np.exp(log_q),
            "confidence": 1 / (1 + self.odds),
            "risk": rule.risk(log_sureness, log_q, self.fitted.oddness_weight),
        }

    def table(self) -> pl.DataFrame:
        columns = self.columns()
        why = reasons(self.fitted, self.rows, columns["status"], self.probabilities, self.odds)
        series = [_series(name, values) for name, values in columns.items()]
        return pl.DataFrame([*series, pl.Series("reason", why, pl.String)])


def _series(name: str, values: np.ndarray) -> pl.Series:
    if values.dtype.kind in "OU":
        items = values.tolist()
        return pl.Series(name, items, None if items else pl.String)
    return pl.Series(name, values)


def reasons(
    fitted: FittedGuard, rows: Rows, status: np.ndarray, probabilities: Floats, odds: Floats
) -> list[str | None]:
    """None for an accepted row."""
    sentences = np.full(len(status), None)
    ambiguous = np.flatnonzero(status == rule.AMBIGUOUS)
    if len(ambiguous):
        sentences[ambiguous] = _contests(fitted.labels, probabilities[ambiguous], odds[ambiguous])
    unfamiliar = np.flatnonzero(status == rule.UNFAMILIAR)
    if len(unfamiliar):
        sentences[unfamiliar] = _strange(fitted, rows.take(unfamiliar))
    return sentences.tolist()


def _contests(labels: Labels, probabilities: Floats, odds: Floats) -> list[str]:
    leaders = np.argsort(-probabilities, axis=1, kind="stable")[:, :_RIVALS]
    shares = np.take_along_axis(probabilities, leaders, axis=1)
    contests = zip(leaders.tolist(), shares.tolist(), odds.tolist(), strict=True)
    return [_contest(labels, *contest) for contest in contests]


def _contest(labels: Labels, codes: list[int], shares: list[float], needed: float) -> str:
    """The share needed is rounded up and the others down, so that they never look equal."""
    steps = 100 if needed <= 0.99 else 1000
    named = [
        f"{labels.values[code]} ({math.floor(share * steps + 1e-9) * 100 / steps:g}%)"
        for place, (code, share) in enumerate(zip(codes, shares, strict=True))
        if place < 2 or share > _RIVAL_SHARE * shares[1]
    ]
    needs = f"{math.ceil(needed * steps - 1e-12) * 100 / steps:g}%"
    if shares[1] < _FAR_BEHIND * shares[0]:
        return f"{named[0]} is well ahead of {named[1]}, but at its familiarity it needs {needs}"
    contenders = " and ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
    return f"{contenders} compete; this row needs {needs}"


def _strange(fitted: FittedGuard, rows: Rows) -> list[str]:
    if fitted.explainer is not None:
        # The caller's own models may take rows that lack some of the fitted table's columns.
        with suppress(InputError):
            return fitted.explainer.reasons(rows.encoded)["reason"].to_list()
    return ["the detector finds this row unlike the fitted rows"] * len(rows)
