"""A guard's report: shares of its held-out rows, with 95% intervals."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from backcheck.guard import rule
from backcheck.guard.budgets.budget import Budget
from backcheck.guard.held_out import HeldOut, Outcomes
from backcheck.guard.labels import Labels
from backcheck.parts import Floats, Mask

_Z = 1.959963984540054  # leaves 2.5% of a normal distribution on each side
_SHARES = dict.fromkeys(["value", "low", "high"], pl.Float64)


def report(
    held_out: HeldOut, outcomes: Outcomes, odds: Floats, budget: Budget, labels: Labels
) -> pl.DataFrame:
    lines, codes = [], []
    for name, code, hits, among in _events(held_out, outcomes, odds, budget, len(labels)):
        lines.append(
            (name, *share_with_interval(hits[among], outcomes.weights[among]), among.sum())
        )
        codes.append(None if code is None else labels.values[code])
    table = pl.DataFrame(lines, {"measure": pl.String, **_SHARES, "rows": pl.Int64}, orient="row")
    return table.hstack([pl.Series("class", codes, pl.Series(labels.values[:1]).dtype)])


def _events(
    held_out: HeldOut, outcomes: Outcomes, odds: Floats, budget: Budget, classes: int
) -> Iterator[tuple[str, int | None, Mask, Mask]]:
    """Each measure and its class, the rows that count towards it, and those it is a share of."""
    answers, wrong, truth, _ = outcomes
    status, every = rule.status(answers.top, odds), np.full(len(odds), True)
    accepted = status == rule.ACCEPTED
    for name, own in zip(("coverage", "ambiguous", "unfamiliar"), rule.STATUSES, strict=True):
        yield name, None, status == own, every
    if not len(wrong):
        return
    yield "error", None, wrong, accepted
    yield "unguarded_error", None, held_out.wrong, every
    if not len(truth) or classes < 2:
        return
    yield "in_candidates", None, budget.candidates(answers)[np.arange(len(truth)), truth], every
    for code in range(classes):
        yield "class_coverage", code, accepted, truth == code
        yield "class_error", code, wrong, accepted & (answers.predicted == code)
        yield "class_missed", code, wrong & accepted, truth == code


def share_with_interval(hits: Mask, weights: Floats) -> tuple[float | None, float, float]:
    """A share and Wilson's interval for it, with Kish's effective number of rows."""
    if not len(hits):
        return None, 0.0, 1.0
    share, rows = float(np.average(hits, weights=weights)), weights.sum() ** 2 / (weights**2).sum()
    pull = _Z**2 / rows
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return share, 0.0 if share == 0 else middle - reach, 1.0 if share == 1 else middle + reach
