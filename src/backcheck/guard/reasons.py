"""Why a guard did not accept a row, in a sentence."""

import math
from contextlib import suppress

import numpy as np

from backcheck.errors import InputError
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.defaults.detector import CELLS, TEXT
from backcheck.guard.defaults.terms import Terms
from backcheck.guard.defaults.words import term_of, text_columns, words_of
from backcheck.guard.labels import Labels
from backcheck.guard.rule import Answers
from backcheck.guard.state import FittedGuard
from backcheck.parts import Floats
from backcheck.table.text import listed

_RIVALS = 3  # as many as fit in a short sentence
_FAR_BEHIND = 0.1  # a class with a tenth of the leader's probability is no rival
_RIVAL_SHARE = 0.5  # a third class is named if it has this much of the second's probability
_NEW_WORDS = 4


def why_ambiguous(fitted: FittedGuard, answers: Answers, odds: Floats) -> list[str]:
    labels, budget, (probabilities, predicted, top, _) = fitted.labels, fitted.budget, answers
    claims = probabilities.copy()
    claims[np.arange(len(claims)), predicted] = np.inf
    leaders = np.argsort(-claims, axis=1, kind="stable")[:, :_RIVALS]
    shares = np.take_along_axis(probabilities, leaders, axis=1)
    contests = zip(leaders.tolist(), shares.tolist(), odds.tolist(), strict=True)
    sentences = [_contest(labels, *contest) for contest in contests]
    for row in np.flatnonzero(budget.too_costly(answers)).tolist():
        sentences[row] = (
            f"{labels.values[predicted[row]]} ({_percent(top[row])}) is the cheapest answer, "
            "but a rejection is expected to cost less"
        )
    watched = np.where(budget.not_ruled_out(answers), probabilities, 0)
    for row in np.flatnonzero(watched.any(axis=1)).tolist():
        label, rival = labels.values[predicted[row]], labels.values[watched[row].argmax()]
        sentences[row] = (
            f"{label} ({_percent(top[row])}) is the answer, but {rival} "
            f"({100 * watched[row].max():.2g}%) is too likely to be passed over"
        )
    return sentences


def _contest(labels: Labels, codes: list[int], shares: list[float], needed: float) -> str:
    """The share needed is rounded up and the others down, so that they never look equal."""
    steps = 100 if needed <= 0.99 else 1000
    named = [
        f"{labels.values[code]} ({_percent(share, steps)})"
        for place, (code, share) in enumerate(zip(codes, shares, strict=True))
        if place < 2 or share > _RIVAL_SHARE * shares[1]
    ]
    needs = f"{math.ceil(needed * steps - 1e-12) * 100 / steps:g}%"
    if shares[1] < _FAR_BEHIND * shares[0]:
        return f"{named[0]} is well ahead of {named[1]}, but at its familiarity it needs {needs}"
    contenders = " and ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
    return f"{contenders} compete; this row needs {needs}"


def _percent(share: float, steps: int = 100) -> str:
    return f"{math.floor(share * steps + 1e-9) * 100 / steps:g}%"


def why_unfamiliar(fitted: FittedGuard, rows: Rows, views: dict[str, Floats]) -> list[str]:
    """`views` are the default detector's, of these rows."""
    sentences = ["the detector finds this row unlike the fitted rows"] * len(rows)
    if fitted.checks and fitted.explainer:
        # The caller's own models may take rows that lack some of the fitted table's columns.
        with suppress(InputError):
            found = fitted.checks.suspects(rows.encoded)
            sentences = fitted.explainer.reasons(rows.encoded, found)["reason"].to_list()
    detector = fitted.default_detector
    if TEXT in views and rows.schema and detector and detector.terms:
        by_cells = views[CELLS].min(axis=1) if CELLS in views else -np.inf
        for row in np.flatnonzero(views[TEXT].min(axis=1) > by_cells).tolist():
            sentences[row] = _strange_text(detector.terms, rows, row)
    return sentences


def _strange_text(terms: Terms, rows: Rows, row: int) -> str:
    columns, new, is_blank = text_columns(rows.schema), [], True
    for at, column in enumerate(columns):
        words = list(dict.fromkeys(words_of(rows.encoded.written(row, column) or "")))
        known = terms.knows([term_of(word, at) for word in words]) if words else []
        new.append([word for word, is_known in zip(words, known, strict=True) if not is_known])
        is_blank &= not words
    column, words = max(zip(columns, new, strict=True), key=lambda pair: len(pair[1]))
    if is_blank:
        return f"{column} has no words"
    if not words:
        return f"{' and '.join(columns)}: no class uses these words together"
    return f"{column} has words that are new to the guard: {listed(words, _NEW_WORDS)}"
