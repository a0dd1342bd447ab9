"""Finding the row that each verdict names, in a table that may have been sorted or edited since."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from backcheck import words
from backcheck.table import fingerprints
from backcheck.table.names import closest
from backcheck.table.parse.values import texts_of
from backcheck.table.sources.sampling import detached
from backcheck.table.text import quoted
from backcheck.verdicts.file import Lost, Verdict

_GONE = "its row is gone or has changed, or other columns were ignored when it was given"

JudgedRow = tuple[str, int | None]  # a row's fingerprint, and the position that it had


class Wanted(NamedTuple):
    positions: list[int]
    fingerprints: list[str]  # of rows

    @classmethod
    def of(cls, verdicts: Sequence[Verdict]) -> "Wanted":
        marks = {fingerprints.row_part(one.fingerprint) for one in verdicts if one.fingerprint}
        return cls(sorted({one.row for one in verdicts if one.row is not None}), sorted(marks))


class Sighted(NamedTuple):
    """What a stretch of the table has of the wanted rows."""

    positions: pl.Series
    written: pl.DataFrame  # the rows at those positions
    matches: pl.DataFrame  # row, fingerprint
    ignored: set[str]  # the columns that were made blank

    @classmethod
    def among(
        cls, written: pl.DataFrame, first_row: int, wanted: Wanted, ignored: set[str]
    ) -> "Sighted":
        rows = pl.int_range(first_row, first_row + len(written), eager=True).alias("row")
        is_wanted = rows.is_in(wanted.positions)
        searched = slice(None if wanted.fingerprints else 0)
        matches = pl.DataFrame([rows[searched], fingerprints.of_rows(written[searched])])
        matches = matches.filter(pl.col("fingerprint").is_in(wanted.fingerprints))
        own = detached(written.filter(is_wanted))
        return cls(rows.filter(is_wanted), own, detached(matches), ignored)

    @classmethod
    def joined(cls, parts: Sequence["Sighted"]) -> "Sighted":
        rows, written, matches, ignored = zip(*parts, strict=True)
        own = pl.concat(written, how="vertical_relaxed")
        return cls(pl.concat(rows), own, pl.concat(matches), ignored[0])


def locate(
    verdicts: Sequence[Verdict], sighted: Sighted, rows: int
) -> tuple[list[Verdict], list[Lost]]:
    """Each verdict with the `row` and `column` that it names now. Of two on a cell, the later."""
    texts = {cells.name: texts_of(cells).to_list() for cells in sighted.written}
    then = {
        row: {name: texts[name][at] for name in texts} for at, row in enumerate(sighted.positions)
    }
    verdicts = [_with_column(one, list(texts)) for one in verdicts]
    by_row: defaultdict[JudgedRow, list[Verdict]] = defaultdict(list)
    for one in verdicts:
        if one.fingerprint:
            by_row[fingerprints.row_part(one.fingerprint), one.row].append(one)
    mended = _already_mended(by_row, then)
    places = mended | _placed([key for key in by_row if key not in mended], sighted.matches)
    found, lost = {}, []
    for one in verdicts:
        if fault := _column_fault(one, list(texts), sighted.ignored):
            row = None
        elif not one.fingerprint:
            row, fault = one.row, _position_fault(one, then.get(one.row or 0), rows)
        elif (row := places.get(key := (fingerprints.row_part(one.fingerprint), one.row))) is None:
            fault = _GONE
        elif key in mended and one.changes_cell:
            fault = f"row {row} has been mended already"
        if fault:
            lost.append(Lost(one, fault))
        else:
            found[row, one.column] = one._replace(row=row)
    return list(found.values()), lost


def _with_column(one: Verdict, names: list[str]) -> Verdict:
    """A cell's fingerprint is enough to name it."""
    if one.column is None and one.names_cell:
        return one._replace(column=fingerprints.column_named(one.fingerprint, names))
    return one


def _column_fault(one: Verdict, names: list[str], ignored: set[str]) -> str:
    if one.column is None:
        return "the table no longer has its column" * one.names_cell
    if one.column in ignored:
        return f"the column {quoted(one.column)} is ignored"
    if one.column not in names:
        close = closest(one.column, names)
        hint = f"; did you mean {quoted(close)}?" if close else ""
        return f"the table has no column {quoted(one.column)}{hint}"
    if "-" in one.fingerprint and not one.fingerprint.endswith(fingerprints.of_column(one.column)):
        return f"its fingerprint is not that of a cell in {quoted(one.column)}"
    return ""


def _position_fault(one: Verdict, cells: dict[str, str | None] | None, rows: int) -> str:
    """With no fingerprint, all that shows a row to be the same is the text in `was`."""
    if cells is None:
        return f"the table has {words.rows(rows)}, counted from 0"
    if one.column is None:
        holds = not one.was or any(map(one.fits, cells.values()))
        return "" if holds else f"row {one.row} no longer holds {quoted(one.was or '')}"
    if one.fits(cells[one.column]):
        return ""
    now = quoted(cells[one.column] or "")
    return f"{quoted(one.column)} in row {one.row} reads {now}, not {quoted(one.was or '')}"


def _already_mended(
    by_row: dict[JudgedRow, list[Verdict]], then: dict[int, dict[str, str | None]]
) -> dict[JudgedRow, int]:
    """Rows that have taken their verdicts' values. Those must not move on to an equal row."""
    restored = {}
    for key, own in by_row.items():
        cells = then.get(-1 if key[1] is None else key[1], {})
        changes = [one for one in own if one.changes_cell and one.column in cells]
        if changes and all((cells[str(one.column)] or "") == one.value for one in changes):
            restored[key] = cells | {str(one.column): one.was for one in changes}
    if not restored:
        return {}
    types = dict.fromkeys(next(iter(restored.values())), pl.String)
    marks = fingerprints.of_rows(pl.DataFrame(list(restored.values()), types))
    return {key: key[1] or 0 for key, mark in zip(restored, marks, strict=True) if mark == key[0]}


def _placed(judged: Sequence[JudgedRow], matches: pl.DataFrame) -> dict[JudgedRow, int]:
    """Equal rows share a fingerprint, and a verdict still names only one of them.

    That is the one at its old position, or else the last that is free, since it is the later copy
    of a repeated row that is the suspect.
    """
    equals = dict(matches.group_by("fingerprint").agg("row").rows())
    free = {mark: dict.fromkeys(rows) for mark, rows in equals.items()}
    places = {}
    for mark, row in judged:
        if row in free.get(mark, ()):
            places[mark, row] = row or 0
            del free[mark][row]
    for key in judged:
        if key not in places and free.get(key[0]):
            places[key] = free[key[0]].popitem()[0]
        elif key not in places and len(equals.get(key[0], ())) == 1:  # judged again after a sort
            places[key] = equals[key[0]][0]
    return places
