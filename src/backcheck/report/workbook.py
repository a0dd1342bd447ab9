"""A table as a workbook to send on: its suspect cells coloured, and a sheet of the findings."""

import datetime as dt
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import cache
from typing import Any

import polars as pl

from backcheck.report.scan import ScanSummary
from backcheck.report.topics import title_of
from backcheck.report.wording import clipped
from backcheck.table.parse.dates import parse_date
from backcheck.table.parse.moments import moment_of
from backcheck.table.parse.typed import value_rows
from backcheck.table.schema.columns import Column
from backcheck.table.write.sheets import SheetWriter, open_workbook

_COLOURS = {"error": "#F8CBAD", "odd": "#FFF2CC"}
_MOST_NOTES = 20_000  # a spreadsheet slows to a halt with many more; the last column has them all
_MOST_FINDINGS = 10_000
_LONGEST_REASON = 2000
_DIGITS = 15  # that a spreadsheet's numbers hold
# With no leading zero, sign or unit that would be lost.
_NUMBER = {
    ".": re.compile(r"-?(0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.(\d+))?", re.A),
    ",": re.compile(r"-?(0|[1-9]\d{0,2}(?:\.\d{3})+|[1-9]\d*)(?:,(\d+))?", re.A),
}
_LOSSY_DATE = re.compile(r":\d\d(?:[.,]\d*[1-9]|.*(?:Z|UTC|GMT|[+-]\d\d))", re.I)


def write_workbook(
    file: Any,
    frames: Iterable[pl.DataFrame],
    columns: Mapping[str, Column],
    cells: pl.DataFrame,
    found: ScanSummary,
) -> None:
    with ExitStack() as stack:
        book = open_workbook(file, stack)
        table, listing = (SheetWriter(book, name, stack) for name in ("table", "findings"))
        _write_table(table, frames, columns, cells.drop_nulls("row"))
        _write_findings(listing, found)
        table.close_book()


def _write_table(
    sheet: SheetWriter,
    frames: Iterable[pl.DataFrame],
    columns: Mapping[str, Column],
    cells: pl.DataFrame,
) -> None:
    suspects = cells.select("row", "column", "severity", "reason", "fix", "suggestion").rows_by_key(
        "row"
    )
    row, notes, names, typed = 0, 0, list[str](), cache(_typed)
    for frame in frames:
        if not names:
            names = frame.columns
            widths = [_width(name, columns.get(name)) for name in names]
            sheet.heading([*names, "bc_severity", "bc_reason"], [*widths, 14, 80])
        for values in value_rows(frame):
            own = {column: rest for column, *rest in reversed(suspects.get(row, []))}
            row += 1
            for place, (name, value) in enumerate(zip(names, values, strict=True)):
                column, style = columns.get(name), {}
                if isinstance(value, str) and column and column.kind in ("number", "date"):
                    value, shape = typed(value, column.kind, column.decimal, column.day_first)
                    style = {"num_format": shape} if shape else {}
                if said := own.get(name) or own.get(None):
                    style |= {"bg_color": _COLOURS[said[0]]}
                    if (name in own or not place) and (notes := notes + 1) <= _MOST_NOTES:
                        sheet.note(row, place, _note(*said))
                sheet.cell(row, place, value, style)
            if own:
                sheet.cell(row, len(names), min(said[0] for said in own.values()))
                reasons = " | ".join(said[1] for said in reversed(own.values()))
                sheet.cell(row, len(names) + 1, clipped(reasons, _LONGEST_REASON))
        typed.cache_clear()
    sheet.filter(row, len(names) + 2)


def _write_findings(sheet: SheetWriter, found: ScanSummary) -> None:
    titles = ["severity", "cells", "column", "finding", "example", "its row in the table"]
    sheet.heading([*titles, "its cause"], [11, 9, 20, 45, 90, 21, 45])
    findings = found.families.head(_MOST_FINDINGS).to_dicts()
    for row, one in enumerate(findings, 1):
        sheet.cell(row, 0, one["severity"], {"bg_color": _COLOURS[one["severity"]]})
        texts = one["column"], title_of(one), one["reason"], one["cause"]
        *words, cause = (clipped(text, _LONGEST_REASON) for text in texts)
        example = None if one["row"] is None else one["row"] + 2
        for place, value in enumerate([one["count"], *words, example, cause], 1):
            sheet.cell(row, place, value)
    sheet.filter(len(findings), 7)


def _width(name: str, column: Column | None) -> int:
    """A date that does not fit its column shows as ####."""
    return max(12 if column and column.kind == "number" else 19, min(len(name) + 3, 40))


def _note(severity: str, reason: str, fix: str | None, suggestion: str | None) -> str:
    offers = {"Fix": fix, "Suggestion": suggestion}
    said = [reason, *(f"{name}: {text}" for name, text in offers.items() if text is not None)]
    return clipped(f"{severity}: {'. '.join(said)}", _LONGEST_REASON)


def _typed(text: str, kind: str, decimal: str, day_first: bool) -> tuple[Any, str]:
    """The cell as a number or a date, with the format that shows it as it was. Or else the text."""
    if kind == "number" and (number := _NUMBER[decimal].fullmatch(text.strip())):
        whole, fraction = re.sub("[.,]", "", number[1]), number[2] or ""
        if len((whole + fraction).lstrip("0")) <= _DIGITS and len(fraction) <= 2 * _DIGITS:
            shape = ("0" if whole == number[1] else "#,##0") + f".{'0' * len(fraction)}" * bool(
                fraction
            )
            return float(f"{'-' * number[0].startswith('-')}{whole}.{fraction}"), shape
    is_whole = (
        kind == "date"
        and not _LOSSY_DATE.search(text)
        and len(re.findall(r"\d+|[^\W\d]{3,}", text)) > 2
    )
    if is_whole and (seconds := parse_date(text, day_first)) is not None:
        moment = moment_of(seconds, "s", None)
        if isinstance(moment, dt.datetime) and moment.year > 1900:
            return moment if ":" in text else moment.date(), ""
    return text, ""
