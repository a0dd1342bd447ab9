"""The budgets as the caller gave them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from backcheck.errors import InputError
from backcheck.guard.budgets.costs import check_costs, cost_matrix, is_flat
from backcheck.guard.labels import Labels

_BY_CLASS = ("max_error", "min_probability", "max_missed")


class Limit(NamedTuple):
    """One promise about a share of errors."""

    name: str
    code: int | None  # of its class; None is for all accepted rows together
    share: float

    def words(self, labels: Labels) -> str:
        given = f"{self.name}={self.share:g}"
        return given if self.code is None else f"{given} for {labels.values[self.code]!r}"


@dataclass(frozen=True)
class RequestedBudgets:
    """In a mapping by label, the key None does what a bare number would."""

    unfamiliar_rate: Any
    max_error: Any
    min_probability: Any
    costs: Any
    max_missed: Any

    def __post_init__(self) -> None:
        check_share("unfamiliar_rate", self.unfamiliar_rate, 0.5)
        for name in _BY_CLASS:
            for share in self._mapping(name).values():
                check_share(name, share, 1)
        if self.costs is not None:
            check_costs(self.costs)

    @property
    def given(self) -> list[str]:
        return [name for name in BUDGETS if getattr(self, name) is not None]

    @property
    def on_doubt(self) -> list[str]:
        """The given budgets that make a row ambiguous."""
        return [name for name in self.given if name != "unfamiliar_rate"]

    def by_class(self, name: str, labels: Labels) -> dict[int, float]:
        """A bare number is for each class that has none of its own."""
        given = self._mapping(name)
        shares = dict.fromkeys(range(len(labels)), given.pop(None)) if None in given else {}
        return shares | {labels.named(label): share for label, share in given.items()}

    def error_limits(self, labels: Labels) -> list[Limit]:
        """Those by class come first."""
        given = sorted(self._mapping("max_error").items(), key=lambda pair: pair[0] is None)
        return [
            Limit("max_error", None if label is None else labels.named(label), float(share))
            for label, share in given
        ]

    def missed_limits(self, labels: Labels) -> list[Limit]:
        shares = self.by_class("max_missed", labels).items()
        return [Limit("max_missed", code, float(share)) for code, share in shares]

    def check_classes(self, labels: Labels) -> None:
        """So that a misspelt class is refused before the models are fitted."""
        self.among(labels, np.arange(len(labels)))

    def among(self, labels: Labels, kept: np.ndarray) -> "RequestedBudgets":
        """For a fit that has only the classes at these positions."""
        changes: dict[str, Any] = {}
        for name in _BY_CLASS:
            if isinstance(given := getattr(self, name), Mapping):
                own = (label for label in given if label is None or labels.named(label) in kept)
                changes[name] = {label: given[label] for label in own}
        if self.costs is not None and not is_flat(self.costs):
            changes["costs"] = cost_matrix(self.costs, labels)[np.ix_(kept, np.append(kept, -1))]
        return replace(self, **changes)

    def _mapping(self, name: str) -> dict[Any, Any]:
        given = getattr(self, name)
        pairs = given.items() if isinstance(given, Mapping) else [(None, given)]
        return {label: share for label, share in pairs if share is not None}


BUDGETS = tuple(field.name for field in fields(RequestedBudgets))


def check_share(name: str, value: Any, high: float) -> None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= high):
        raise InputError(f"{name} must be a share from 0 to {high:g}, not {value!r}.")
