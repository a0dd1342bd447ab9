"""Telling the rows under a table that are no part of it: totals, notes and sources."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import polars as pl

from backcheck.table.formats.header import Row, is_value
from backcheck.table.parse.numbers import parse_number, parse_numbers
from backcheck.table.parse.values import is_gap, texts_of

FOOT_ROWS = 40  # a statistics office's footnotes can fill a screen
LABEL_COLUMNS = 3  # a total's label stands in one of the first few
_TOTAL_WORDS = "(grand |sub-?)?total[se]?( general| général)?|sum|summe|gesamt(summe|ergebnis)?"
TOTAL = re.compile(rf"[\s*]*({_TOTAL_WORDS})[\s:*]*", re.I)
_STATISTIC = re.compile(r"[\s*]*(average|mean|median|min(imum)?|max(imum)?|count)[\s:*]*", re.I)
# As in "Source: ONS", "* provisional", "(120 rows)", and the mark that DOS ends a file with.
_NOTE = re.compile(r"[^\W\d]{3,12}( \w{1,12}){0,2}:(\s|$)|[#*†©\x1a]|//|\([0-9]+ rows?\b.*\)$")
_SENTENCE_WORDS = 4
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
    firsts = [_cells(row)[0] for row in body]
    if any(len(_cells(row)) == 1 and len(row) >= width for row in body):
        return []  # rows of this table look like that
    has_marks = any(map(_NOTE.match, firsts))
    has_sentences = any(len(cell.split()) >= _SENTENCE_WORDS - 1 for cell in firsts)
    start = len(filled)
    for at in reversed(range(len(filled))):
        row, cells = tail[filled[at]], _cells(tail[filled[at]])
        reads_as_note = (not has_marks and bool(_NOTE.match(cells[0]))) or (
            not has_sentences and len(cells[0].split()) >= _SENTENCE_WORDS
        )
        is_split = reads_as_note and (len(row) < width or 2 * len(cells) <= width)  # at its commas
        if is_value(cells[0]) or not (len(cells) == 1 or is_split):
            break
        is_set_off = at > 1 and filled[at] - filled[at - 1] > filled[at - 1] - filled[at - 2]
        if reads_as_note or is_set_off:
            start = at
    return filled[start:]


def _totals(tail: Sequence[Row], filled: list[int], body: list[Row], above: Above) -> list[int]:
    """The last rows that sum the others up. One may be named Total and still be a row."""
    labelled: list[int] = []
    for at in reversed(filled):
        if not (_is_labelled(tail[at], TOTAL, body) or _is_labelled(tail[at], _STATISTIC, body)):
            break
        labelled.insert(0, at)
    if not labelled:
        last = [at for at in filled[-1:] if _lacks_a_label(tail[at], body)]
        return [at for at in last if _adds_up(tail[at], body, above(at))]
    if all(_leaves_words_out(tail[at], body) for at in labelled):
        return labelled
    sums = [tail[at] for at in labelled if _is_labelled(tail[at], TOTAL, body)]
    return labelled if any(_adds_up(row, body, above(labelled[0])) for row in sums) else []


def _is_labelled(row: Row, label: re.Pattern[str], body: list[Row]) -> bool:
    first = next((at for at, cell in enumerate(row[:LABEL_COLUMNS]) if cell.strip()), None)
    if first is None or not label.fullmatch(row[first]):
        return False
    return not any(row[first] in other[:LABEL_COLUMNS] for other in body)


def _lacks_a_label(row: Row, body: list[Row]) -> bool:
    return not row[0].strip() and all(other[0].strip() for other in body) and _are_values(row)


def _leaves_words_out(row: Row, body: list[Row]) -> bool:
    """Whether it is a label and numbers, with a gap where the table's rows have a word or date."""
    gaps = [at for at, cell in enumerate(row) if is_gap(cell)]
    return _are_values(_cells(row)[1:]) and any(
        all(at < len(one) and one[at].strip() and parse_number(one[at]) is None for one in body)
        for at in gaps
    )


def _adds_up(row: Row, body: list[Row], frames: Iterable[pl.DataFrame]) -> bool:
    """Whether any of the row's numbers is the sum of its column."""
    cells = (cell for one in [row, *body] for cell in one if parse_number(cell) is not None)
    mark = "," if any(map(_DECIMAL_COMMA.search, cells)) else "."
    totals = {at: n for at, cell in enumerate(row) if (n := parse_number(cell.strip("*"), mark))}
    sums = dict.fromkeys(totals, 0.0)
    for frame in frames if totals else ():
        for at in totals.keys() & range(frame.width):
            sums[at] += _sum(frame[:, at].alias("cell"), mark)
    return any(math.isclose(totals[at], sums[at], rel_tol=_ROUNDING) for at in totals)


def _sum(cells: pl.Series, mark: str) -> float:
    texts = texts_of(cells).drop_nulls()
    quick = parse_numbers(texts, mark)
    others = texts.filter(quick.is_null()).alias("text").value_counts().rows()
    return float(quick.fill_nan(None).sum()) + sum(
        (parse_number(text, mark) or 0) * count for text, count in others
    )


def _are_values(cells: Row) -> bool:
    return all(is_gap(cell) or is_value(cell.strip("*")) for cell in cells)


def _cells(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]
