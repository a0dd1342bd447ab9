"""Why a row was not accepted, in a sentence."""

import math
from contextlib import suppress

import numpy as np

from backcheck.errors import InputError
from backcheck.guard import rule
from backcheck.guard.fitted import FittedGuard
from backcheck.guard.labels import Labels
from backcheck.guard.rows import Rows
from backcheck.parts import Floats

_RIVALS = 3
_FAR_BEHIND = 0.1
_RIVAL_SHARE = 0.5  # a third class is named if it has this much of the second's probability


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
    if fitted.explainer is not None and fitted.schema is not None:
        # The caller's own models may take rows that lack some of the fitted table's columns.
        with suppress(InputError):
            return fitted.explainer.reasons(rows.cells, fitted.schema.rows)["reason"].to_list()
    return ["the detector finds this row unlike the fitted rows"] * len(rows)
