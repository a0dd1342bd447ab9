"""That some columns of one table name the rows of another."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from backcheck import words

_TARGETS_NAMED = 3

Basis = Literal["declared", "baseline", "found"]


class Copy(NamedTuple):
    column: str
    original: str  # in the target


class Sum(NamedTuple):
    total: str  # in the target
    factors: tuple[str, ...]  # with none, it counts the rows
    is_everywhere: bool  # no total lacks its rows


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
    # What held through it when a baseline was written, and so must still.
    copies: tuple[Copy, ...] = ()
    sums: tuple[Sum, ...] = ()

    @property
    def target(self) -> str:
        more = len(self.targets) - _TARGETS_NAMED
        named = [*self.targets[:_TARGETS_NAMED], *[f"{more:,} more"] * (more > 0)]
        return words.listed(named, "or")
