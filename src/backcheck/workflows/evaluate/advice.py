"""What to fit a classifier's guard with. It only adds to the settings in force, and only what was
tried beside them."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import polars as pl

from backcheck.report.wording import percent

Trial = Any  # a `GuardEvaluation`, which asks for its advice here

WORTH_CUTTING = 2 / 3  # the most of the unguarded error that a suggested budget may leave
AMPLE, ENOUGH = 0.8, 0.5  # coverage
_RELIEF, _MOST_LOST = 0.5, 0.05  # of the worst class's unfamiliar rate; and of the coverage


class Advice(NamedTuple):
    keywords: dict[str, Any]
    changes: list[tuple[str, str]]  # an option, and what it does
    budgets: pl.DataFrame  # as tried beside the other keywords
    budget: dict[str, float] | None  # the chosen one of those
    verdict: str
    groups: str | None  # which is no keyword of a guard, but of its fit

    @property
    def options(self) -> str:
        """The keywords for the command line, where costs are in the user's own file."""
        given = self.keywords | ({"groups": self.groups} if self.groups else {})
        return " ".join(word for pair in given.items() for word in _words(*pair))


def advice_of(found: Trial) -> Advice:
    keywords, changes, trial = dict(found._given), [], found
    if (
        (other := found._per_class)
        and _worst(other) <= _RELIEF * _worst(found)
        and _no_worse(other, found)
    ):
        keywords["per_class"], trial = True, other
        effect = f"from {percent(_worst(found))} to {percent(_worst(other))}"
        changes.append(("--per-class", f"cuts the unfamiliar rate of the worst-hit class {effect}"))
    given = keywords.get("max_error")
    limits = dict(given) if isinstance(given, Mapping) else {None: given}
    if budget := _tighter(trial, overall := limits.pop(None, None)):
        share = budget["max_error"]
        keywords["max_error"] = {**limits, None: share} if limits else share
        effect = f"{percent(budget['coverage'])} of rows, with {percent(budget['error'])} wrong"
        changes.append((f"--max-error {share:g}", f"answers {effect}"))
    verdict = "Keep these settings." if found._given else "Use the defaults."
    if overall is None:
        verdict += (
            " No error budget that this many rows can test cuts errors by a third and still "
            "answers half of them."
        )
    elif trial.coverage < ENOUGH:
        verdict += f" Your error budget leaves only {percent(trial.coverage)} of rows answered."
    verdict = "" if changes else verdict
    return Advice(keywords, changes, trial.budgets, budget, verdict, found.settings.get("groups"))


def _worst(trial: Trial) -> float:
    """Among the classes with rows enough to tell."""
    rates = trial.classes.filter(pl.col("class").is_in(trial._burdened))["unfamiliar"].to_list()
    usual = trial.classes.filter(pl.col("rows") >= 20)["unfamiliar"].to_list()
    return max([*rates, *usual], default=0.0)


def _no_worse(other: Trial, found: Trial) -> bool:
    chance = 2 * (found.error / max(found.coverage * found.rows, 1)) ** 0.5
    return other.error <= found.error + chance and other.coverage >= found.coverage - _MOST_LOST


def _tighter(trial: Trial, overall: float | None) -> dict[str, float] | None:
    """Of the budgets that are met, the tightest with ample coverage, or else the loosest."""
    budget = pl.col("max_error")
    chance = 2 * (budget * (1 - budget) / (pl.col("coverage") * trial.rows)).sqrt()
    met = trial.budgets.filter(
        budget <= WORTH_CUTTING * trial.unguarded_error,
        budget < (1 if overall is None else overall),
        pl.col("error") < trial.error,
        pl.col("error") <= budget + chance,
    )
    ample, enough = (met.filter(pl.col("coverage") >= least) for least in (AMPLE, ENOUGH))
    fallback = enough.reverse().to_dicts() if overall is None else []
    return next(iter([*ample.to_dicts(), *fallback]), None)


def _words(name: str, value: Any) -> Iterator[str]:
    flag = "--kind" if name == "kinds" else f"--{name.replace('_', '-')}"
    if name == "costs" or value is True:
        yield flag + " FILE" * (name == "costs")
    elif isinstance(value, Mapping):
        for key, own in value.items():
            yield f"{flag} {shlex.quote(str(own) if key is None else f'{key}={own}')}"
    else:
        for own in value if isinstance(value, list) else [value]:
            yield f"{flag} {shlex.quote(str(own))}"
