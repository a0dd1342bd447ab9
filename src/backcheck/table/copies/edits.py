"""What a copier is asked to change, and how it says what it left as it was."""

from dataclasses import dataclass, field
from typing import NamedTuple

from backcheck.errors import InputError


class Edit(NamedTuple):
    place: int  # of its column
    old: str | None
    new: str | None


@dataclass
class RowEdit:
    line: int  # as the reader counts: a line, a sheet's row, or a place from 1
    cells: list[Edit] = field(default_factory=list)  # to change, if the row stays
    dropped: list[str | None] | None = None  # all of its cells, if it is to go


Left = dict[tuple[int, int | None], str]  # a line and a column's place, or None for a drop -> why


class Unfit(Exception):
    """An edit cannot be made without harm. The message says why."""


def not_as_read(unit: str, line: int) -> InputError:
    return InputError(
        f"{unit} {line} does not hold the cells that were read from it, so no copy was made; "
        "write the copy in another format"
    )
