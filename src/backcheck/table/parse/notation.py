"""Which decimal mark and which order of day and month a table uses."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl

from backcheck.errors import warn
from backcheck.parts import lazy
from backcheck.table.names import workable
from backcheck.table.parse.dates import order_votes
from backcheck.table.parse.numbers import decimal_votes
from backcheck.table.parse.values import spread
from backcheck.table.text import quoted

Votes = dict[Any, list[str]]
WAYS: dict[str | bool, str] = {
    ".": "with a decimal point",
    ",": "with a decimal comma",
    True: "day first",
    False: "month first",
}
_FIRM = 3  # cells; one or two may be slips
_WITNESSES = 300  # distinct cells of one column that get a vote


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

    def __init__(
        self, frame: pl.DataFrame, notation: Notation, say: Callable[[str], None] = warn
    ) -> None:
        self._frame = frame
        self.notation, self.say = notation, say

    def decimal(self, name: str) -> Choice:
        return self._marks.choice(name, self.notation.decimal)

    def day_first(self, name: str) -> Choice:
        return self._orders.choice(name, self.notation.day_first)

    def is_percent(self, name: str) -> bool | None:
        """None for a column with no cells to go by."""
        if not workable(self._frame[name]).count():
            return None
        return self._mostly(name, lambda text: text.rstrip().endswith("%"))

    def is_padded(self, name: str) -> bool:
        return self._mostly(name, lambda text: text != text.strip(" "))

    def _mostly(self, name: str, holds: Callable[[str], bool]) -> bool:
        cells = workable(self._frame[name])
        texts = spread(cells) if cells.dtype == pl.String else []
        return 2 * sum(map(holds, texts)) > len(texts)

    @lazy
    def _marks(self) -> "_Poll":
        return _Poll(self._frame, r"^[^0-9]{0,6}[0-9 ']*[.,][0-9]", decimal_votes)

    @lazy
    def _orders(self) -> "_Poll":
        shape = r"^[^0-9]{0,12}[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{2}"
        return _Poll(self._frame, shape, order_votes)


class _Poll:
    """The votes, column by column, of the cells that match a pattern."""

    def __init__(self, frame: pl.DataFrame, pattern: str, vote: Callable[[list[str]], Votes]):
        texts = pl.col(pl.String)
        matching = frame.select(texts.filter(texts.str.contains(pattern)).implode())
        self._votes = {
            cells.name: vote(spread(workable(cells)[0].unique(maintain_order=True), _WITNESSES))
            for cells in matching.get_columns()
            if len(cells[0])
        }
        self._overall = sum(map(_count, self._votes.values()), Counter[Any]())

    def choice(self, name: str, stated: Any) -> Choice:
        own = self._votes.get(name, {None: []})
        doubtful = own[None][0] if own[None] else None
        if stated is not None:
            return Choice(stated, doubtful, firm=True, stated=True)
        counts = _count(own)
        is_thin = counts.total() < _FIRM
        counts = counts or self._overall
        if not counts or (is_thin and len(counts) > 1):
            return Choice(None, doubtful)
        ((choice, count),) = counts.most_common(1)
        backing = self._overall[choice] if len(counts) == 1 else count
        return Choice(choice, doubtful, firm=backing >= min(_FIRM, len(own[None])))


def warn_if_contrary(name: str, votes: Votes, fitted: Any) -> None:
    """For cells that reach a model as a frame, whose notation no reader of files has settled."""
    ((choice, count),) = _count(votes).most_common(1) or [(fitted, 0)]
    if choice != fitted and count >= _FIRM and votes[None]:
        warn(
            f"column {quoted(name)} seems to be written {WAYS[choice]}, but cells that fit both "
            f"ways were read {WAYS[fitted]}"
        )


def _count(votes: Votes) -> Counter[Any]:
    return +Counter({choice: len(cells) for choice, cells in votes.items() if choice is not None})
