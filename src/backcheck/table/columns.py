"""How one column is read."""

from typing import Literal

from backcheck.parts import Part

Kind = Literal["number", "category", "date", "identifier", "text", "ignored"]


class Column(Part, frozen=True):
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
    padded: bool = False  # spaces around a level are layout, and mean nothing

    @property
    def is_used(self) -> bool:
        return self.kind in ("number", "category", "date")

    @property
    def remark(self) -> str:
        return self.note if self.is_used else f"set aside: {self.note}".removesuffix(": ")
