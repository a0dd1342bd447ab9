"""What a reader finds broken in a file. The row is kept, and a check makes an error of it."""

from enum import Enum
from typing import NamedTuple


class Fault(Enum):
    """Each value is the notice, for the jobs that list no cells."""

    SHORT = "too few fields; the missing ones were read as blank"
    LONG = "too many fields; the extra ones were kept in the last column"
    SPARE = "too many fields; the extra ones are empty"
    CUT = "the file ends in the middle of this row"
    OPEN_QUOTE = "a quote is never closed; it was read as part of its cell"
    ERROR_CELL = "a cell holds a spreadsheet's error"
    UNCALCULATED = "a formula was never calculated; open the workbook in a spreadsheet and save it"


class Damage(NamedTuple):
    line: int
    fault: Fault
    column: str | None = None  # the cell at fault, or the last column of a row that is too short
    fields: int = 0  # that the row has
    width: int = 0  # and that it should have


def fitted(fields: list[str], width: int, separator: str) -> tuple[list[str], Fault | None]:
    """A row's fields at the table's width, and the fault if any were missing or filled past it."""
    if len(fields) <= width:
        return fields + [""] * (width - len(fields)), Fault.SHORT if len(fields) < width else None
    if not any(field.strip() for field in fields[width:]):
        return fields[:width], None
    return [*fields[: width - 1], separator.join(fields[width - 1 :])], Fault.LONG
