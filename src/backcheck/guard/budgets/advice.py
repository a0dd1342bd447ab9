"""Warnings about budgets that cannot be met, rest on too few rows, or hide a class's errors."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from backcheck.errors import warn
from backcheck.guard.budgets.requested import Limit
from backcheck.guard.held_out import Outcomes
from backcheck.guard.labels import Labels
from backcheck.parts import Mask

_FEW_ROWS = 5  # a rate is rough until the rows behind it are expected to hold this many
_LOW_COVERAGE = 0.1  # a guard that accepts less than this is hardly of use
_MANY_MISSED = 0.2  # of a class; and three times the budget, which its reader had in mind
_MOST_WARNINGS = 5  # a bare max_missed has a limit for every class


def warn_of_rate(rate: float, rows: Mapping[str, int]) -> None:
    """`rows` gives the number of held-out rows behind each check, by a phrase that names it."""
    needed = math.ceil(1 / rate) - 1 if rate else 0
    short = [f"{count:,}{phrase}" for phrase, count in rows.items() if count < needed]
    if short:
        warn(
            f"Too few rows to hold an unfamiliar rate of {rate:g}: it takes {needed:,} held-out "
            f"rows, and there are {', '.join(short[:5])}{', ...' * (len(short) > 5)}. "
            "The cut is extrapolated past the oddest of them."
        )


def warn_of_limits(
    limits: Sequence[Limit], outcomes: Outcomes, accepted: Mask, labels: Labels
) -> None:
    advisers = {"max_error": _on_error, "max_missed": _on_missed}
    said = [advisers[one.name](one, one.words(labels), outcomes, accepted) for one in limits]
    said = [*filter(None, [*said, _on_hidden_class(limits, outcomes, accepted, labels)])]
    for sentence in said[:_MOST_WARNINGS]:
        warn(sentence)
    if len(said) > _MOST_WARNINGS:
        others = len(said) - _MOST_WARNINGS
        warn(f"{others:,} more budgets are in doubt; the guard's report has them all.")


def _on_error(limit: Limit, name: str, outcomes: Outcomes, accepted: Mask) -> str:
    own = np.full(len(accepted), True)
    own = own if limit.code is None else outcomes.answers.predicted == limit.code
    count, rows = int((own & accepted).sum()), int(own.sum())
    if count and (error := outcomes.share(outcomes.wrong, own & accepted)) > limit.share:
        return (
            f"{name} cannot be met: the classifier is wrong on {error:.1%} of even its "
            f"{count:,} surest held-out rows."
        )
    if count < _LOW_COVERAGE * rows:
        if rows * limit.share < _FEW_ROWS and limit.code is not None:
            return (
                f"Too few rows to hold {name}: it has {rows:,} held out, so it accepts {count:,}."
            )
        return (
            f"{name} lets only {count:,} of {rows:,} held-out rows through, since the classifier "
            f"is wrong on {outcomes.share(outcomes.wrong, own):.1%} of them all."
        )
    if count * limit.share < _FEW_ROWS:
        return (
            f"Too few rows to be sure of {name}: it rests on {count:,} accepted held-out rows. "
            "The guard's report gives the interval."
        )
    return ""


def _on_missed(limit: Limit, name: str, outcomes: Outcomes, accepted: Mask) -> str:
    own = outcomes.truth == limit.code
    rows, missed = int(own.sum()), outcomes.wrong & accepted
    if rows and (share := outcomes.share(missed, own)) > limit.share:
        return (
            f"{name} cannot be met: the classifier is certain that {share:.1%} of its "
            f"{rows:,} held-out rows are something else."
        )
    if limit.share * (rows + 1) < 1:
        return (
            f"Too few rows to hold {name}: with {rows:,} held out, expect up to "
            f"{1 / (rows + 1):.1%} of new ones to be missed."
        )
    if accepted.mean() < _LOW_COVERAGE:
        return f"With {name}, only {accepted.sum():,} of {len(accepted):,} held-out rows pass."
    if limit.share * rows < _FEW_ROWS:
        return (
            f"Too few rows to be sure of {name}: it rests on {rows:,} held-out rows of that class. "
            "The guard's report gives the interval."
        )
    return ""


def _on_hidden_class(
    limits: Sequence[Limit], outcomes: Outcomes, accepted: Mask, labels: Labels
) -> str:
    """An error rate over all rows says little about a rare class."""
    overall = next((one for one in limits if one.code is None), None)
    if overall is None or not len(outcomes.truth):
        return ""
    rows, missed = (
        np.bincount(outcomes.truth, own, len(labels)) for own in (None, outcomes.wrong & accepted)
    )
    missed[[one.code or 0 for one in limits if one.name == "max_missed"]] = 0
    shares = (missed >= _FEW_ROWS) * missed / np.maximum(rows, 1)
    if shares.max() < max(_MANY_MISSED, 3 * overall.share):
        return ""
    label = labels.values[shares.argmax()]
    return (
        f"{overall.words(labels)} is over all classes: {shares.max():.0%} of the held-out rows of "
        f"{label!r} are still accepted as something else. To bound that, set "
        f"max_missed={{{label!r}: {overall.share:g}}}."
    )
