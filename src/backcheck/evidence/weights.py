"""What each check's measurements count for. `python -m training` writes them, in weights.json."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import msgspec

BASE, DIRT = "base", "dirt"  # every check has these two besides its own measurements
# In log odds, for a fact that no labelled table has shown yet. It takes even odds to 20 to 1.
UNTRAINED_FACT = 3.0


class Weights(msgspec.Struct, frozen=True):
    error_from: float  # probabilities
    odd_from: float
    support: float  # the share of a further check's evidence on a cell that counts
    checks: dict[str, dict[str, float]]  # by kind and measurement; only a base is ever negative

    def log_odds(self, kind: str, measures: Mapping[str, float], dirt: float = 0.0) -> float:
        own = self.checks.get(kind, {})
        terms = (own.get(name, untrained(name)) * value for name, value in measures.items())
        return own.get(BASE, 0.0) + own.get(DIRT, 0.0) * dirt + math.fsum(terms)


def untrained(measure: str) -> float:
    """So a new check's findings are odd, unless it reports a fact, which is named is_ or has_."""
    return UNTRAINED_FACT if measure.startswith(("is_", "has_")) else 0.0


@cache
def trained() -> Weights:
    return msgspec.json.decode((files(__package__) / "weights.json").read_bytes(), type=Weights)
