"""Meeting every budget on the held-out rows, with as many of them accepted as can be.

Each limit moves one number, so that few rows are enough to set it.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from backcheck.errors import InputError
from backcheck.guard.budgets.advice import warn_of_limits
from backcheck.guard.budgets.budget import STRICTEST, Budget
from backcheck.guard.budgets.costs import cost_matrix, is_flat
from backcheck.guard.budgets.requested import Limit, RequestedBudgets
from backcheck.guard.held_out import HeldOut, Outcomes
from backcheck.guard.labels import Labels
from backcheck.parts import Floats, Mask

DEFAULT_RATE = 0.01  # as for a detector's trusted rows
_JUST_ABOVE = 1 + 1e-9


def solve(
    requested: RequestedBudgets, held_out: HeldOut, labels: Labels, has_classifier: bool
) -> Budget:
    rate = float(DEFAULT_RATE if requested.unfamiliar_rate is None else requested.unfamiliar_rate)
    floors = _floors(requested, labels) if has_classifier else np.zeros(len(labels))
    budget = Budget(rate, floors)
    errors, misses = requested.error_limits(labels), requested.missed_limits(labels)
    if requested.costs is not None and not is_flat(requested.costs):
        budget = replace(budget, costs=cost_matrix(requested.costs, labels))
    if (misses or len(budget.costs)) and not held_out.shares.size:
        raise InputError(
            "This guard lacks the held-out probabilities that max_missed and a matrix of costs "
            "need: fit it again."
        )
    if not errors and not misses:
        return budget
    if not held_out.is_labelled:
        raise InputError(f"{(errors + misses)[0].name} needs the true labels: pass y to fit.")
    outcomes = held_out.outcomes(budget)
    # A higher threshold also cuts misses, so the second round can ease the margins.
    for _ in range(2 if errors and misses else 1):
        budget = _with_thresholds(_with_margins(budget, misses, outcomes), errors, outcomes)
    warn_of_limits(errors + misses, outcomes, _accepted(budget, outcomes), labels)
    return budget


def least_candidate(outcomes: Outcomes, coverage: float) -> float:
    """The conformal threshold for sets that hold the label and every class at least this likely."""
    wrong, weights = outcomes.wrong, outcomes.weights
    shares = outcomes.true_shares[wrong]
    order = np.argsort(shares)
    allowed = _allowed(weights[wrong][order], weights, 1 - coverage)
    if allowed < 0:
        return 0.0
    return float(shares[order[allowed]]) if allowed < len(order) else 2.0


def _floors(requested: RequestedBudgets, labels: Labels) -> Floats:
    floors, classes = np.zeros(len(labels)), len(labels)
    if not requested.on_doubt and classes > 1:
        floors[:] = 1 / classes + (1 - 1 / classes) / 3
    for code, least in requested.by_class("min_probability", labels).items():
        floors[code] = least
    if is_flat(costs := requested.costs):
        floors = np.maximum(floors, 1 - costs["rejection"] / costs["error"])
    return np.minimum(floors, STRICTEST)


def _accepted(budget: Budget, outcomes: Outcomes) -> Mask:
    return budget.highest_accepting(outcomes.answers) >= budget.needed(outcomes.answers)


def _with_margins(budget: Budget, limits: Sequence[Limit], outcomes: Outcomes) -> Budget:
    if not limits:
        return budget
    margins, answers = np.zeros(len(budget.thresholds)), outcomes.answers
    highest = budget.highest_accepting(answers)
    passes = outcomes.wrong & _accepted(replace(budget, margins=margins), outcomes)
    for limit in limits:
        own = outcomes.truth == limit.code
        missed = np.flatnonzero(own & passes)
        with np.errstate(divide="ignore", invalid="ignore"):
            leads = np.nan_to_num(
                highest[missed] / outcomes.true_shares[missed], nan=np.inf, posinf=np.inf
            )
        leads[highest[missed] >= STRICTEST] = np.inf
        order = np.argsort(-leads)
        allowed = _allowed(outcomes.weights[missed[order]], outcomes.weights[own], limit.share)
        stopped = leads[order[max(allowed, 0) :]]
        margins[limit.code] = _JUST_ABOVE * stopped.max(initial=0, where=np.isfinite(stopped))
        passes &= (highest >= margins[limit.code] * answers.probabilities[:, limit.code]) | (
            answers.predicted == limit.code
        )
    return replace(budget, margins=margins)


def _allowed(failing: Floats, weights: Floats, share: float) -> int:
    """How many of the `failing` rows may fail, if the next new row is counted as one more.

    That is the conformal quantile. It is -1 where even that one row would overrun the share.
    """
    one = weights.mean() if len(weights) else 1.0
    allowance = _JUST_ABOVE * share * (weights.sum() + one) - one
    return int(np.searchsorted(np.cumsum(failing), allowance, "right")) - (allowance < 0)


def _with_thresholds(budget: Budget, limits: Sequence[Limit], outcomes: Outcomes) -> Budget:
    highest, classes = budget.highest_accepting(outcomes.answers), len(budget.thresholds)
    # A threshold for all classes can leave a class's own surest rows over its limit.
    for limit in [*limits, *limits[:-1]] if limits and limits[-1].code is None else limits:
        own = np.full(classes, True) if limit.code is None else np.arange(classes) == limit.code
        able = _accepted(budget, outcomes) & own[outcomes.answers.predicted]
        # A class has few rows, whose surest are now and then all right by luck.
        feared = 0.0 if limit.code is None else outcomes.weights.mean()
        least = _threshold_for(
            highest[able], outcomes.wrong[able], outcomes.weights[able], limit.share, feared
        )
        budget = replace(budget, thresholds=np.maximum(budget.thresholds, own * least))
    return budget


def _threshold_for(
    highest: Floats, wrong: Mask, weights: Floats, max_error: float, feared: float
) -> float:
    """The lowest threshold whose accepted rows meet the budget with a standard error to spare.

    `feared` is counted as a further error.
    """
    if not wrong.any():
        return 0.0
    values, group = np.unique(-highest, return_inverse=True)
    accepted, errors, squares = (
        np.cumsum(np.bincount(group, own)) for own in (weights, weights * wrong, weights**2)
    )
    spare = np.sqrt(squares * max_error * (1 - max_error))
    meeting = np.flatnonzero(errors + feared + spare <= max_error * accepted)
    if not len(meeting):
        return STRICTEST
    last = meeting[-1]
    return 0.0 if last == len(values) - 1 else float(-values[last : last + 2].mean())
