"""What each check's measurements count for. `python -m training` writes them, in weights.json."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

BASE, DIRT = "base", "dirt"  # every check has these two besides its own measurements
# In log odds, for a fact that no labelled table has shown yet. It takes even odds to 20 to 1,
# so a new check's findings are odd unless it reports one.
UNTRAINED_FACT = 3.0
# The sort of a report with no innocent reading, such as a failed check digit. Its log odds start
# from those that all checks' such reports had together on the real tables.
CLEAR, CLEAR_ODDS = "clear", 2.8


class Weights(msgspec.Struct, frozen=True):
    error_from: float  # probabilities
    odd_from: float
    support: float  # the share of a further check's evidence on a cell that counts
    checks: dict[str, dict[str, float]]  # by sort and measurement; only a base is ever negative
    excess: float = 0.0  # by which the log odds run too high on held-out publishers' tables

    def log_odds(self, kind: str, measures: Mapping[str, float], dirt: float = 0.0) -> float:
        return self._base(kind, dirt) + math.fsum(self._terms(kind, measures))

    def most_log_odds(self, kind: str, measures: Mapping[str, Any], dirt: float) -> Any:
        """The same up to rounding, where a measure may be an array."""
        return self._base(kind, dirt) + sum(self._terms(kind, measures))

    def _base(self, kind: str, dirt: float) -> float:
        return self.checks.get(kind, {}).get(BASE, untrained_base(kind)) + self.of_dirt(kind) * dirt

    def _terms(self, kind: str, measures: Mapping[str, Any]) -> list[Any]:
        own = self.checks.get(kind, {})
        return [
            (own[name] if name in own else UNTRAINED_FACT * is_fact(name)) * value
            for name, value in measures.items()
        ]

    def of_dirt(self, kind: str) -> float:
        return self.checks.get(kind, {}).get(DIRT, 0.0)


def untrained_base(kind: str) -> float:
    return CLEAR_ODDS * kind.endswith(f", {CLEAR}")


def is_fact(measure: str) -> bool:
    return measure.startswith(("is_", "has_"))


@cache
def trained() -> Weights:
    return msgspec.json.decode((files(__package__) / "weights.json").read_bytes(), type=Weights)
