"""That some columns of one table name the rows of another."""

from dataclasses import dataclass
from typing import Literal

from backcheck import words

_TARGETS_NAMED = 3

Basis = Literal["declared", "baseline", "found"]


@dataclass(frozen=True)
class Reference:
    table: str
    columns: tuple[str, ...]
    targets: tuple[str, ...]  # several, if files of one header share the rows out
    target_columns: tuple[str, ...]
    why: str
    basis: Basis = "found"
    is_listing: bool = True  # the target should have every value, and is not just about some
    blanks: tuple[str, ...] = ()  # further texts that are declared to mean none

    @property
    def target(self) -> str:
        more = len(self.targets) - _TARGETS_NAMED
        named = [*self.targets[:_TARGETS_NAMED], *[f"{more:,} more"] * (more > 0)]
        return words.listed(named, "or")
