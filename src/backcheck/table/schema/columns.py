"""How one column is read, and the features that it gives."""

from collections.abc import Iterable
from typing import Literal

from backcheck.parts import Part, require

Kind = Literal["number", "category", "date", "identifier", "text", "ignored"]


class Column(Part, tag="column", frozen=True):
    name: str
    kind: Kind
    note: str = ""  # how it was read, or why it was set aside
    blanks: int = 0
    distinct: int = 0
    decimal: Literal[".", ","] = "."  # settles 1,234
    day_first: bool = False  # settles 01/02/2026
    clock_numbers: bool = False  # times of day written as 517 for 05:17
    percent: bool = False  # written as 12%, which is read as 12
    binary: bool = False  # 0 and 1 only, so that true and false mean the same
    bounds: bool = True  # a bound such as <0.3 is read as its number
    padded: bool = False  # spaces around a level are layout, and mean nothing

    @property
    def is_used(self) -> bool:
        return self.kind in ("number", "category", "date")

    @property
    def remark(self) -> str:
        return self.note if self.is_used else f"set aside: {self.note}".removesuffix(": ")


def ignored_names(columns: Iterable[Column]) -> set[str]:
    return {column.name for column in columns if column.kind == "ignored"}


class Feature(Part, tag="feature", frozen=True, eq=True):
    """One column of an encoded table. A date gives up to three: its hour, weekday and moment.

    A moment is in days since 1970, and counts only as a gross slip. Categories and weekdays hold
    codes: `BLANK_CODE`, then levels from commonest to rarest, ties in order of first appearance.
    """

    column: str
    role: Literal["number", "category", "hour", "weekday", "moment"]
    levels: tuple[str, ...] = ()  # by code; the blank's entry is ""
    counts: tuple[int, ...] = ()  # by code, over every row that was counted

    def __post_init__(self) -> None:
        require(len(self.levels) == len(self.counts), "levels and counts differ in length")
        require(self.is_coded == bool(self.levels), "only a category has levels")
        require(all(0 <= count < 2**62 for count in self.counts), "a count is out of range")

    @property
    def is_coded(self) -> bool:
        return self.role in ("category", "weekday")

    @property
    def name(self) -> str:
        return f"{self.role} of {self.column}" if self.role in ("hour", "weekday") else self.column
