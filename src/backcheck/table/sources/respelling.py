"""Fitting a later file's notation to a model's, when it was saved under another locale.

The schema settles a cell such as 1,234 or 01/02/2026 unless an option or the file's other cells
prove it wrong. That is decided once for the whole file, so that batches cannot disagree.
"""

from collections.abc import Iterable, Sequence

import polars as pl

from backcheck.table.names import workable
from backcheck.table.parse.notation import WAYS, Choice, Evidence, Notation
from backcheck.table.schema.columns import Column
from backcheck.table.text import quoted

_ONE_NUMBER = r"^[^0-9.,]*[0-9][0-9.,' \u00a0\u202f]*[^0-9.,]*$"
_EITHER_ORDER = r"^([^0-9]*)([0-9]{1,2})([-/]|\. ?)([0-9]{1,2})([-/.] ?[0-9]{2})"
_SAMPLED_ROWS = 5_000  # from each block; a notation shows in far fewer

Changes = dict[str, str]  # a column -> "decimal", "day-first" or "spaces"


def plan_changes(
    frames: Iterable[pl.DataFrame], columns: Sequence[Column], notation: Notation
) -> tuple[Changes, list[str]]:
    """What to change, and notices. It reads on only while a doubtful column is unsettled."""
    changes: Changes = {}
    notices: dict[str, str] = {}
    pending = [column for column in columns if column.is_used]
    for number, frame in enumerate(frames):
        names = [column.name for column in pending]
        step = len(frame) // _SAMPLED_ROWS + 1
        evidence = Evidence(frame[names].gather_every(step), notation)
        unsettled = []
        for column in pending:
            if number == 0:
                _check_layout(column, evidence, changes, notices)
            is_text = column.kind != "category" and frame[column.name].dtype == pl.String
            if is_text and not _settle(column, evidence, changes, notices):
                unsettled.append(column)
        if not (pending := unsettled):
            break
    return changes, list(notices.values())


def respell(cells: pl.DataFrame, changes: Changes) -> pl.DataFrame:
    if not changes:
        return cells
    return cells.with_columns(
        _changed(workable(cells[name]), change).alias(name) for name, change in changes.items()
    )


def _check_layout(
    column: Column, evidence: Evidence, changes: Changes, notices: dict[str, str]
) -> None:
    name = column.name
    if column.kind == "category" and not column.padded and evidence.is_padded(name):
        changes[name] = "spaces"
    if column.kind == "number" and evidence.is_percent(name) not in (column.percent, None):
        notices[f"%{name}"] = (
            f"column {quoted(name)} has percent signs in only one of this table and the fitted "
            "one; 12% is read as 12, not as 0.12"
        )


def _settle(column: Column, evidence: Evidence, changes: Changes, notices: dict[str, str]) -> bool:
    name = column.name
    is_number = column.kind == "number"
    choice = evidence.decimal(name) if is_number else evidence.day_first(name)
    fitted = column.decimal if is_number else column.day_first
    option = "decimal" if is_number else "day-first"
    if choice.value is None:
        return choice.doubtful is None
    if choice.value != fitted:
        taken = choice.value if choice.firm else fitted
        if choice.firm:
            changes[name] = option
        if choice.doubtful and not choice.stated:
            notices[name] = _notice(name, choice, WAYS[taken], option)
    return choice.firm or choice.value == fitted


def _notice(name: str, choice: Choice, way: str, option: str) -> str:
    why = "as this file's other cells are" if choice.firm else "as in the fitted table"
    return (
        f"in column {quoted(name)}, cells such as {quoted(choice.doubtful or '')} were read {way}, "
        f"{why}; the {option} option can say otherwise"
    )


def _changed(cells: pl.Series, change: str) -> pl.Series:
    if change == "spaces":
        return cells.str.strip_chars(" ")
    if change == "day-first":
        return cells.str.replace(_EITHER_ORDER, "${1}${4}${3}${2}${5}")
    swapped = cells.str.replace_many([".", ","], [",", "."])
    return swapped.zip_with(cells.str.contains(_ONE_NUMBER), cells)
