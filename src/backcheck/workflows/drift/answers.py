"""A guard's answers in a batch against those on held-out rows, and the error that they imply."""

from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from backcheck.guard import rule
from backcheck.guard.budgets.requested import Limit
from backcheck.guard.shift import Estimate, Shift
from backcheck.guard.state import FittedGuard
from backcheck.workflows.drift.watch import BUDGETS, Watch, answer_shares, status_codes

ASSUMES = (
    "The estimate assumes that each class looks as it did, and allows for a change in the classes' "
    "shares and in how sure the classifier is. It cannot see a new class that passes for a known "
    "one, or a change in which label is right."
)

_KEPT_SHARES = 2_000_000  # probabilities, of a uniform sample of the batch
_LAPSED_FROM = 0.975  # the chance that the error is over its budget


class AnswerTally:
    def __init__(self, guard: Any) -> None:
        self._guard = guard
        self._fitted: FittedGuard = guard.fitted_
        self._counts = np.zeros((len(self._fitted.labels), len(rule.STATUSES)), np.int64)
        self._kept: list[np.ndarray] = []  # keys, whether accepted, and the answers
        self._random = np.random.default_rng(0)

    def add(self, decisions: Any) -> None:
        answers, status = decisions.answers, status_codes(decisions.status)
        np.add.at(self._counts, (answers.predicted, status), 1)
        at = np.flatnonzero(decisions.status != rule.UNFAMILIAR)
        new = [self._random.random(len(at)), status[at] == 0, *answers.take(at)]
        joined = list(map(np.concatenate, zip(self._kept, new, strict=True))) if self._kept else new
        kept = np.argsort(joined[0])[: _KEPT_SHARES // max(len(self._counts), 100)]
        self._kept = [own[kept] for own in joined]

    def watch(self, tolerance: float) -> Watch:
        fitted = self._fitted
        if fitted.held_out is None:
            return Watch.without("An estimate of the error needs a guard with held-out rows.")
        if not self._kept:
            return Watch.without("An estimate of the error needs the batch's probabilities=.")
        held_out = fitted.held_out.outcomes(fitted.budget)
        status = rule.status(
            held_out.answers.top, fitted.odds(self._guard._bias(), held_out.answers)
        )
        usual = np.zeros(self._counts.shape)
        np.add.at(
            usual,
            (held_out.answers.predicted, status_codes(status)),
            held_out.weights / held_out.weights.mean(),
        )
        answers = answer_shares("label", fitted.labels.values, usual, self._counts, tolerance)
        _, accepted, *kept = self._kept
        is_familiar = status != rule.UNFAMILIAR
        if not len(held_out.truth) or not is_familiar.any():
            why = "An estimate of the error needs a guard that was fitted with labels."
            if fitted.held_out.is_labelled:
                why = "This guard lacks the held-out rows that an estimate needs: fit it again."
            return Watch.without(why)._replace(answers=answers)
        if not accepted.any():
            return Watch.without("No row is accepted, so none is wrong.")._replace(answers=answers)
        held_out, batch = held_out.take(is_familiar), rule.Answers(*kept)
        shift, passed = Shift(held_out, batch), status[is_familiar] == rule.ACCEPTED
        lines = []
        for limit in (limits := self._limits()):
            own, new = passed, accepted
            if limit.code is not None:
                own, new = (
                    own & (held_out.answers.predicted == limit.code),
                    new & (batch.predicted == limit.code),
                )
            lines.append(
                self._verdict(limit, shift.error(own, new) if new.any() else None, len(limits))
            )
        budgets = pl.DataFrame(lines, BUDGETS, orient="row")
        return Watch(answers, shift.error(passed, accepted).error, budgets, ASSUMES)

    def _limits(self) -> list[Limit]:
        requested = self._guard._requested_budgets()
        return requested.error_limits(self._fitted.labels) if requested else []

    def _verdict(self, limit: Limit, estimate: Estimate | None, limits: int) -> tuple:
        accepted = self._counts[:, 0]
        rows = int(accepted.sum() if limit.code is None else accepted[limit.code])
        label = None if limit.code is None else str(self._fitted.labels.values[limit.code])
        if estimate is None:
            return label, limit.share, None, False, rows
        doubt = max(estimate.standard_error, (limit.share * (1 - limit.share) / rows) ** 0.5)
        lapsed = estimate.error > limit.share + doubt * stats.norm.isf((1 - _LAPSED_FROM) / limits)
        return label, limit.share, estimate.error, bool(lapsed), rows
