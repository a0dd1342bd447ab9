"""Damage to the file itself. It learns nothing, so it serves a model of any age."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from backcheck.evidence.suspects import Suspects
from backcheck.regularities.habits import habit_rows
from backcheck.table.formats.damage import Damage, Fault
from backcheck.table.parse.sheet_errors import SHEET_ERROR
from backcheck.table.schema.columns import ignored_names
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch

KIND = "damaged_file"

_CAUSES = {
    Fault.SHORT: "a row has too few cells",
    Fault.LONG: "a row has too many cells",
    Fault.SPARE: "a row has too many cells",
    Fault.CUT: "the last row is cut short",
    Fault.OPEN_QUOTE: "a quote is never closed",
    Fault.ERROR_CELL: "{} holds a spreadsheet's error",
    Fault.UNCALCULATED: "{} holds a formula that was never calculated",
}
_SHORT_FILE_SHARE = 0.25  # of a short file's rows make a habit too
_EXCEPTIONS = 0.1  # rows that go against a habit, such as those added by hand


class Broken(NamedTuple):
    row: int
    damage: Damage
    file: str
    place: str  # as in "line 7 of march.csv"
    value: str = ""


class Survey(NamedTuple):
    """Of consecutive rows, which are counted from 0."""

    broken: list[Broken]
    rows: Counter[str]  # by file
    blanks: Counter[tuple[str, str]]  # by file and column

    @classmethod
    def of(cls, batch: Batch, wording: str, schema: Schema) -> "Survey":
        """`wording` is for a line, as in `Places`. Columns get the names that the schema has."""
        names = schema.renames(batch.written.columns)
        unseen = ignored_names(schema.columns)
        hidden = {name for name in batch.written.columns if names.get(name, name) in unseen}
        lines, broken = batch.lines.to_numpy(), []
        for damage in dict.fromkeys([*batch.damage, *_error_cells(batch, hidden)]):
            row, name, value = int(lines.searchsorted(damage.line)), damage.column, ""
            if name is not None and damage.fault in (Fault.ERROR_CELL, Fault.UNCALCULATED):
                if name in hidden:
                    continue
                value = batch.written[name][row]
                damage = damage._replace(column=names.get(name, name))
            place = wording.replace("{}", str(damage.line), 1)
            broken.append(Broken(row, damage, batch.file, place, value))
        blanks = {(batch.file, cells.name): cells.null_count() for cells in batch.written}
        return cls(broken, Counter({batch.file: len(batch)}), +Counter(blanks))

    @classmethod
    def merged(cls, surveys: Sequence["Survey"]) -> "Survey":
        whole = cls([], Counter(), Counter())
        for survey in surveys:
            whole.extend(survey)
        return whole

    def extend(self, later: "Survey") -> None:
        before = self.rows.total()
        self.broken.extend(one._replace(row=before + one.row) for one in later.broken)
        self.rows.update(later.rows)
        self.blanks.update(later.blanks)

    def conclude(self) -> list[Suspects]:
        """The cells of the whole table. What a file's writer does by habit is no damage."""
        files: dict[str, list[Broken]] = {}
        for one in self.broken:
            files.setdefault(one.file, []).append(one)
        return [_suspect(one) for own in files.values() for one in self._unmeant(own)]

    def _unmeant(self, broken: list[Broken]) -> list[Broken]:
        file, damage = broken[0].file, [one.damage for one in broken]
        short = [one for one in damage if one.fault is Fault.SHORT]
        habits = set()
        if _is_habit(sum(one.fault is Fault.SPARE for one in damage), self.rows[file]):
            habits.add(Fault.SPARE)
        padded = self.blanks[file, short[0].column or ""] - len(short) if short else 0
        if not _leaves_out_empty_ends(short, padded, self.rows[file]):
            return [one for one in broken if one.damage.fault not in habits]
        # Then the last row is only known to be cut if it is shorter than any other.
        least = min(one.fields for one in short)
        return [
            one
            for one in broken
            if one.damage.fault not in (*habits, Fault.SHORT)
            and not (one.damage.fault is Fault.CUT and one.damage.fields >= least)
        ]


def _is_habit(count: int, rows: int) -> bool:
    return count >= min(habit_rows(rows), max(2, _SHORT_FILE_SHARE * rows))


def _leaves_out_empty_ends(short: list[Damage], padded: int, rows: int) -> bool:
    """`padded` rows do write out an empty last cell, which such a writer never does."""
    if len(short) > max(1, rows / 2):
        return True
    # A line break in an unquoted cell makes two short rows, which share that cell. In the
    # first or last cell it leaves one whole row, and one of a single field.
    halves = sum(
        two.line == one.line + 1 and one.fields + two.fields == one.width + 1
        for one, two in pairwise(short)
    )
    stumps = sum(one.fields == 1 < one.width - 1 for one in short)
    are_halves = 2 * halves + stumps >= (1 - _EXCEPTIONS) * len(short)
    return _is_habit(len(short), rows) and padded <= _EXCEPTIONS * len(short) and not are_halves


def _error_cells(batch: Batch, hidden: Collection[str]) -> Iterator[Damage]:
    """Those that a spreadsheet left in the text that it saved, or in a frame that came from it."""
    texts = {
        name: batch.columns[name]
        for name, dtype in batch.written.schema.items()
        if dtype in (pl.String, pl.Categorical, pl.Enum) and name not in hidden
    }
    every = [own.cells.cast(pl.String) for own in texts.values()]
    if not every or not _may_be_error(pl.concat(every)):
        return
    for (name, own), cells in zip(texts.items(), every, strict=True):
        if _may_be_error(cells):
            rows = own.rows_where(cells.str.contains(f"^(?:{SHEET_ERROR})$"))
            yield from (Damage(line, Fault.ERROR_CELL, name) for line in batch.lines[rows])


def _may_be_error(cells: pl.Series) -> bool:
    return any(cells.str.starts_with(start).any() for start in ("#", "Err:"))


def _suspect(one: Broken) -> Suspects:
    _, fault, column, fields, width = one.damage
    if fault is Fault.ERROR_CELL:
        reason = f"{column} is {one.value} at {one.place}: its formula has failed"
    elif fault is Fault.UNCALCULATED:
        reason = (
            f"{column} at {one.place} is a formula with no saved value; "
            "open the workbook in a spreadsheet and save it"
        )
    elif fault is Fault.OPEN_QUOTE:
        column, reason = None, f"{one.place} opens a quote that is never closed"
    elif fault is Fault.CUT:
        after = f", after {fields:,} of its {width:,} cells" if fields else ""
        column, reason = None, f"the file ends in the middle of {one.place}{after}"
    else:
        has = f"{fields:,} cell{'s' * (fields != 1)}"
        column, reason = None, f"{one.place} has {has}, where the table has {width:,}"
    return Suspects(
        [one.row],
        column,
        _CAUSES[fault].format(column),
        reason,
        kind=KIND,
        compares_rows=True,
        probability=1.0,
        is_stated=True,
    )
