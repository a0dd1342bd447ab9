"""Fitting a later file's notation to a model's, when it was saved under another locale.

The schema settles a cell such as 1,234 or 01/02/2026 unless an option or the file's other cells
prove it wrong. That is decided once for the whole file, so that batches cannot disagree.
"""

from collections.abc import Iterable, Sequence

import polars as pl

from backcheck.table.columns import Column
from backcheck.table.notation import Choice, Evidence, Notation
from backcheck.table.text import quoted

_EITHER_MARK = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*$"
_EITHER_ORDER = r"^([^0-9]*)([0-9]{1,2})([-/]|\. ?)([0-9]{1,2})([-/.] ?[0-9]{2})"
_HEAD_ROWS = 5_000

Changes = dict[str, str]  # a column -> "decimal", "order" or "spaces"


def plan_changes(
    frames: Iterable[pl.DataFrame], columns: Sequence[Column], notation: Notation
) -> tuple[Changes, list[str]]:
    """What to change, and notices. It reads on only while a doubtful column is unsettled."""
    changes: Changes = {}
    notices: dict[str, str] = {}
    pending = [column for column in columns if column.is_used]
    for number, frame in enumerate(frames):
        pending = [column for column in pending if frame.schema.get(column.name) == pl.String]
        names = [column.name for column in pending]
        step = len(frame) // _HEAD_ROWS + 1
        evidence = Evidence(frame.select(names).gather_every(step), notation)
        unsettled = []
        for column in pending:
            if number == 0:
                _check_layout(column, evidence, changes, notices)
            if column.kind != "category" and not _settle(column, evidence, changes, notices):
                unsettled.append(column)
        if not (pending := unsettled):
            break
    return changes, list(notices.values())


def respell(cells: pl.DataFrame, changes: Changes) -> pl.DataFrame:
    if not changes:
        return cells
    return cells.with_columns(_changed(cells[name], change) for name, change in changes.items())


def _check_layout(
    column: Column, evidence: Evidence, changes: Changes, notices: dict[str, str]
) -> None:
    name = column.name
    if column.kind == "category" and not column.padded and evidence.is_padded(name):
        changes[name] = "spaces"
    if column.kind == "number" and not column.percent and evidence.is_percent(name):
        notices[f"%{name}"] = (
            f"column {quoted(name)} has percent signs, unlike in the fitted table; "
            "12% was read as 12, not 0.12"
        )


def _settle(column: Column, evidence: Evidence, changes: Changes, notices: dict[str, str]) -> bool:
    name = column.name
    if column.kind == "number":
        choice, fitted, option = evidence.decimal(name), column.decimal, "decimal"
        ways = {".": "with a decimal point", ",": "with a decimal comma"}
    else:
        choice, fitted, option = evidence.day_first(name), column.day_first, "day-first"
        ways = {True: "day first", False: "month first"}
    if choice.value is None:
        return choice.doubtful is None
    if choice.value != fitted:
        taken = choice.value if choice.firm else fitted
        if choice.firm:
            changes[name] = "decimal" if column.kind == "number" else "order"
        if choice.doubtful and not choice.stated:
            notices[name] = _notice(name, choice, ways[taken], option)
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
    if change == "order":
        return cells.str.replace(_EITHER_ORDER, "${1}${4}${3}${2}${5}")
    swapped = cells.str.replace_many([".", ","], [",", "."])
    return swapped.zip_with(cells.str.contains(_EITHER_MARK), cells)
