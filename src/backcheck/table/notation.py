"""Which decimal mark and which order of day and month a table uses."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from backcheck.errors import warn
from backcheck.table.dates import order_votes
from backcheck.table.numbers import decimal_votes
from backcheck.table.text import quoted

Votes = dict[Any, list[str]]
WAYS: dict[str | bool, str] = {
    ".": "with a decimal point",
    ",": "with a decimal comma",
    True: "day first",
    False: "month first",
}
_FIRM = 3
_WITNESSES = 300  # distinct cells heard from one column


@dataclass(frozen=True)
class Notation:
    """What is known of a table's notation from outside its cells."""

    decimal: str | None = None
    day_first: bool | None = None
    semicolons: bool = False  # the mark of a locale in which commas are decimal


@dataclass(frozen=True)
class Choice:
    value: Any  # None where nothing settles it
    doubtful: str | None  # a cell that would be read otherwise under the other choice
    firm: bool = False  # more speaks for it than a slip or two
    stated: bool = False


class Evidence:
    """Settles a column's notation: by an option, else by its cells, else by the other columns."""

    def __init__(self, frame: pl.DataFrame, notation: Notation) -> None:
        self._frame = frame
        self.notation = notation

    def decimal(self, name: str) -> Choice:
        return _choose(self.notation.decimal, self._decimal_votes, name)

    def day_first(self, name: str) -> Choice:
        return _choose(self.notation.day_first, self._order_votes, name)

    def is_percent(self, name: str) -> bool | None:
        """None for a column with no cells to go by."""
        return self._mostly(name, r"[0-9]\s?%\s*$") if self._frame[name].count() else None

    def is_padded(self, name: str) -> bool:
        return self._mostly(name, "^ | $")

    def _mostly(self, name: str, pattern: str) -> bool:
        cells = self._frame[name]
        if cells.dtype != pl.String:
            return False
        hits = cells.drop_nulls().head(2000).str.contains(pattern)
        return hits.sum() > len(hits) / 2

    @cached_property
    def _decimal_votes(self) -> dict[str, Votes]:
        return self._hear(r"^[^0-9]{0,6}[0-9 ']*[.,][0-9]", decimal_votes)

    @cached_property
    def _order_votes(self) -> dict[str, Votes]:
        return self._hear(r"^[^0-9]{0,12}[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{2}", order_votes)

    def _hear(self, pattern: str, count: Callable[[list[str]], Votes]) -> dict[str, Votes]:
        votes = {}
        for cells in self._frame.get_columns():
            if cells.dtype == pl.String and (heard := cells.str.contains(pattern)).any():
                distinct = cells.filter(heard).unique(maintain_order=True)
                step = len(distinct) // _WITNESSES + 1
                votes[cells.name] = count(distinct.gather_every(step).to_list())
        return votes


def warn_if_contrary(name: str, votes: Votes, fitted: Any) -> None:
    """For cells that reach a model as a frame, whose notation no reader of files has settled."""
    ((choice, count),) = _count([votes]).most_common(1) or [(fitted, 0)]
    if choice != fitted and count >= _FIRM and votes[None]:
        warn(
            f"column {quoted(name)} seems to be written {WAYS[choice]}, but cells that fit both "
            f"ways were read {WAYS[fitted]}"
        )


def _choose(stated: Any, votes: dict[str, Votes], name: str) -> Choice:
    own = votes.get(name, {None: []})
    doubtful = own[None][0] if own[None] else None
    if stated is not None:
        return Choice(stated, doubtful, firm=True, stated=True)
    counts = _count([own])
    if counts.total() < _FIRM:
        counts = counts or _count(votes.values())
        if len(counts) > 1:
            return Choice(None, doubtful)
    if not counts:
        return Choice(None, doubtful)
    ((choice, count),) = counts.most_common(1)
    backing = _count(votes.values())[choice] if len(counts) == 1 else count
    return Choice(choice, doubtful, firm=backing >= min(_FIRM, len(own[None])))


def _count(columns: Iterable[Votes]) -> Counter[Any]:
    counts: Counter[Any] = Counter()
    for votes in columns:
        counts.update({choice: len(cells) for choice, cells in votes.items() if choice is not None})
    return +counts
