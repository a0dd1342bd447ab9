"""Telling the rows under a table that are no part of it: totals, notes and sources."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from backcheck.table.formats.header import Row, is_value
from backcheck.table.parse.numbers import parse_number, parse_numbers
from backcheck.table.parse.values import is_gap, texts_of

FOOT_ROWS = 40  # a statistics office's footnotes can fill a screen
LABEL_COLUMNS = 3  # a total's label stands in one of the first few
TOTAL_WORDS = (
    "(grand |sub-?)?total[se]?( general| général)?|sum|summe|gesamt(summe|ergebnis)?|totaal|razem"
)
_TOTAL_OF = re.compile(rf"[\s*]*({TOTAL_WORDS})\b", re.I)  # as in Total 2025
TOTAL = re.compile(rf"[\s*]*({TOTAL_WORDS})[\s:*]*", re.I)
_STATISTIC = re.compile(r"[\s*]*(average|mean|median|min(imum)?|max(imum)?|count)[\s:*]*", re.I)
_ALSO_A_NAME = re.compile(r"\s*(min|max|count)\s*", re.I)
# As in "Source: ONS", "* provisional", "(120 rows)", and the mark that DOS ends a file with.
_NOTE = re.compile(r"[^\W\d]{3,12}( \w{1,12}){0,2}:(\s|$)|[#*†©\x1a]|//|\([0-9]+ rows?\b.*\)$")
_LABEL_ALONE = re.compile(r".*:|[#*†©/]+")
_THOUSANDS = re.compile(r"[0-9]{3} ")
_SENTENCE_WORDS = 4
_LEAST_PARTS = 3  # an ordinary row often holds the sum of fewer, as among flags
_ROUNDING = 1e-4  # of a total, whose parts may be shown with fewer digits than were summed

_DECIMAL_COMMA = re.compile(r",([0-9]{1,2}|[0-9]{4,})\D*$")

Above = Callable[[int], Iterable[pl.DataFrame]]  # all of the table above one of its last rows


class Foot(NamedTuple):
    start: int  # among the last rows
    totals: list[int]
    notes: list[int]

    def notices(self, lines: Sequence[int]) -> list[str]:
        """`lines` are those of the last rows."""
        said = {"totals": self.totals, "a note under the table": self.notes}
        return [
            f"line {lines[rows[0]]} holds {what}, and was not read as a row"
            if len(rows) == 1
            else f"lines {lines[rows[0]]} to {lines[rows[-1]]} hold {what}, "
            "and were not read as rows"
            for what, rows in said.items()
            if rows
        ]


def find_foot(tail: Sequence[Row], head: Sequence[Row], width: int, above: Above) -> Foot:
    """From the table's last rows, empty ones too, and its first. The two may overlap."""
    filled = [at for at, row in enumerate(tail) if _cells(row)]
    head = [row for row in head if _cells(row)]
    body = head[: max(len(head) - FOOT_ROWS, (len(head) + 1) // 2)]  # surely above the foot
    if width < 2 or len(head) < 3:
        return Foot(len(tail), [], [])
    notes = _notes(tail, filled, body, width)
    totals = _totals(tail, filled[: len(filled) - len(notes)], body, above)
    return Foot(min([*totals, *notes], default=len(tail)), totals, notes)


def _notes(tail: Sequence[Row], filled: list[int], body: list[Row], width: int) -> list[int]:
    """The last rows that hold only words, from the first that is set off or reads as a note."""
    if any(len(_cells(row)) == 1 and len(row) >= width for row in body):
        return []  # rows of this table look like that
    full = [row for row in tail if len(row) >= width and 2 * len(_cells(row)) > width]
    is_note = _note_test([_cells(row)[0] for row in [*body, *full]])
    start, are_prose = len(filled), True
    for at in reversed(range(len(filled))):
        row, cells = tail[filled[at]], _cells(tail[filled[at]])
        places = [place for place, cell in enumerate(row) if cell.strip()]
        is_sparse = len(row) < width or 2 * len(cells) <= width
        is_sparse &= places[-1] - places[0] < len(places)  # a gap shows that they keep to columns
        if is_value(cells[0]) or not (len(cells) == 1 or (is_sparse and is_note(cells[0]))):
            break
        are_prose &= is_prose(row)
        is_set_off = at > 1 and filled[at] - filled[at - 1] > filled[at - 1] - filled[at - 2]
        if is_set_off or (are_prose and is_note(cells[0])):
            start = at
    return filled[start:]


def is_prose(row: Row) -> bool:
    """Whether the cells are one text that was split at its commas, or a label and its text.

    >>> is_prose(["* of 1", "200 homes", " in May"]), is_prose(["*NSYNC", "", "5"])
    (True, False)
    """
    cells = [cell for cell in row if cell.strip()]
    return bool(_LABEL_ALONE.fullmatch(cells[0].strip())) or all(
        cell[0] == " " or (before[-1].isdigit() and _THOUSANDS.match(cell))
        for before, cell in pairwise(cells)
    )


def _note_test(firsts: list[str]) -> Callable[[str], bool]:
    """What tells a note from a row's first cell, given those of the table's own rows."""
    has_marks = any(map(_NOTE.match, firsts))
    has_sentences = any(len(cell.split()) >= _SENTENCE_WORDS - 1 for cell in firsts)
    has_names = not all(re.search("[0-9]", cell) for cell in firsts)

    def is_note(cell: str) -> bool:
        words = cell.split()
        may_be_name = has_names and 2 * sum(word[0].islower() for word in words) <= len(words)
        is_sentence = len(words) >= _SENTENCE_WORDS and (cell.endswith(".") or not may_be_name)
        return (not has_marks and bool(_NOTE.match(cell))) or (is_sentence and not has_sentences)

    return is_note


def _totals(tail: Sequence[Row], filled: list[int], body: list[Row], above: Above) -> list[int]:
    """The last rows that sum the others up. One may be named Total or Max and still be a row."""
    labels: dict[int, str] = {}
    label = ""
    for at in reversed(filled):
        label = _own_label(tail[at], [*body, *tail[:at], *tail[at + 1 :]])
        if not (TOTAL.fullmatch(label) or _STATISTIC.fullmatch(label)):
            break
        labels = {at: label} | labels
    statistics = [at for at, label in labels.items() if _STATISTIC.fullmatch(label)]
    if statistics == [*labels][:1] != [] and _ALSO_A_NAME.fullmatch(labels[statistics[0]]):
        del labels[statistics[0]]
    if not labels:
        last = [
            at for at in filled[-1:] if _TOTAL_OF.match(label) or _lacks_a_label(tail[at], body)
        ]
        return [at for at in last if _mostly_adds_up(_Figures(tail[at], body), above(at))]
    first, sums = min(labels), [at for at, label in labels.items() if TOTAL.fullmatch(label)]
    figures = [_Figures(tail[at], [*body, *tail[:first]]) for at in sums]
    if all(_leaves_words_out(tail[at], body) for at in labels) and all(
        f.are_large for f in figures
    ):
        return [*labels]
    return [*labels] if any(one.summed_parts(above(first)) for one in figures) else []


def _own_label(row: Row, others: list[Row]) -> str:
    """Its first cell, unless other rows have that too."""
    label = next((cell for cell in row[:LABEL_COLUMNS] if cell.strip()), "")
    return "" if any(label in other[:LABEL_COLUMNS] for other in others) else label


def _lacks_a_label(row: Row, body: list[Row]) -> bool:
    return not row[0].strip() and all(other[0].strip() for other in body) and _are_values(row)


def _leaves_words_out(row: Row, body: list[Row]) -> bool:
    """Whether it is a label and numbers, with a gap where the table's rows have a word or date."""
    gaps = [at for at, cell in enumerate(row) if is_gap(cell)]
    return _are_values(_cells(row)[1:]) and any(
        all(at < len(one) and one[at].strip() and parse_number(one[at]) is None for one in body)
        for at in gaps
    )


def _mostly_adds_up(figures: "_Figures", frames: Iterable[pl.DataFrame]) -> bool:
    parts = figures.summed_parts(frames)
    return max(parts, default=0) >= _LEAST_PARTS and 2 * len(parts) >= len(figures.numbers)


class _Figures:
    """A row's numbers other than zero, beside some of the rows above it."""

    def __init__(self, row: Row, others: list[Row]) -> None:
        cells = (cell for one in [row, *others] for cell in one if parse_number(cell) is not None)
        self._mark, self._others = "," if any(map(_DECIMAL_COMMA.search, cells)) else ".", others
        self.numbers = {at: n for at, cell in enumerate(row) if (n := self._number(cell))}

    @property
    def are_large(self) -> bool:
        """Whether any is past all others in its column, as even a total that is wrong is."""
        return not self.numbers or any(
            all(abs(self._number(row[at])) < abs(n) for row in self._others if at < len(row))
            for at, n in self.numbers.items()
        )

    def summed_parts(self, frames: Iterable[pl.DataFrame]) -> list[int]:
        """For each that is the sum of its column, how many parts it has."""
        sums, parts = dict.fromkeys(self.numbers, 0.0), dict.fromkeys(self.numbers, 0)
        for frame in frames if sums else ():
            for at in sums.keys() & range(frame.width):
                own = self._column(frame[:, at].alias("cell"))
                sums[at], parts[at] = sums[at] + float(own.sum()), parts[at] + int((own != 0).sum())
        return [
            parts[at]
            for at, n in self.numbers.items()
            if math.isclose(n, sums[at], rel_tol=_ROUNDING)
        ]

    def _number(self, cell: str) -> float:
        return parse_number(cell.strip("*"), self._mark) or 0.0

    def _column(self, cells: pl.Series) -> pl.Series:
        texts = texts_of(cells).drop_nulls()
        quick = parse_numbers(texts, self._mark)
        others = texts.filter(quick.is_null())
        slow = {text: self._number(text) for text in others.unique()}
        rest = others.replace_strict(slow, return_dtype=pl.Float64).cast(pl.Float64)
        return pl.concat([quick, rest]).fill_nan(None)


def _are_values(cells: Row) -> bool:
    return all(is_gap(cell) or is_value(cell.strip("*")) for cell in cells)


def _cells(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]
