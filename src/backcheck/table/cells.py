"""A table as detectors see it: one number and one state for each cell."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from backcheck.parts import Floats, Part, require

BLANK_CODE = 0
NEW_CODE = -1


class State(IntEnum):
    PLAIN = 0
    BLANK = 1
    STRAY = 2  # text that is not the number or date its column holds
    NEW = 3  # a level that the fitted rows do not have
    VARIANT = 4  # a level that differs from a far commoner one only by case or spaces


class Feature(Part, frozen=True, eq=True):
    """One column of `Cells`. A date gives up to three: its hour, its weekday and its moment.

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


@dataclass(frozen=True)
class Cells:
    """Rows by features, the features sorted by column name so that column order cannot matter.

    A number that is blank or stray is NaN, and infinities are kept. A new level is `NEW_CODE`.
    """

    features: tuple[Feature, ...]
    values: Floats
    states: NDArray[np.uint8]
    written: Callable[[int, str], str | None]  # (row, column) -> the cell as the table has it

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: np.ndarray) -> "Cells":
        """The rows at these positions."""
        return Cells(
            self.features,
            self.values[rows],
            self.states[rows],
            lambda row, column: self.written(int(rows[row]), column),
        )
