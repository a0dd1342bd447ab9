"""A date that breaks the order of its rows, and would keep it with one slip undone."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Ints, Part
from backcheck.regularities.calendar import YEAR_DAYS, days_of, fields, redated
from backcheck.regularities.first_rows import Cells, KeptRows, OnFirstRows
from backcheck.regularities.readings import cells_of, column_of, date_columns, days_in
from backcheck.table.parse.values import texts_of
from backcheck.table.schema.encoded import EncodedTable, suits_polars

_MOST_COLUMNS = 4
_LEAST_DATES, _PROBED_DATES = 20, 500
_IN_ORDER = 0.8  # of the steps; a table of many series starts again with each
_LONGEST_CHAIN = 31  # a month of dates with last year's number
_USUAL_STEPS, _SPARE_DAYS = 4, 3  # how far a mended date may lie from its neighbours
_BY_CHANCE, _OFTEN_BY_CHANCE = 0.05, 0.5  # of the column's breaks that a mend would fit anyway


def _swapped(days: Floats, _: Floats) -> Floats:
    year, month, day = fields(days)
    return days_of(year, day, month)


def _in_year_after(days: Floats, before: Floats) -> Floats:
    (_, month, day), year = fields(days), fields(before)[0]
    same = days_of(year, month, day)
    return np.where(same < before, days_of(year + 1, month, day), same)


class _Mend(NamedTuple):
    fault: str
    undone: Callable[[Floats, Floats], Floats]  # from the dates, and the one before them


_MENDS = (
    _Mend("has its day and month swapped", _swapped),
    _Mend("has the wrong year", _in_year_after),
)


class _Slip(NamedTuple):
    mend: _Mend
    start: int  # among the runs of equal dates
    meant: Floats

    def between(self, runs: Floats) -> tuple[float, float]:
        return runs[self.start - 1], runs[self.start + len(self.meant)]


class DateSequence(Part, OnFirstRows, tag="sequence", frozen=True):
    """In dates that run in order, one would fit with day and month swapped, or in another year.

        day is 2021-04-03, between rows of 2021-03-03 and 2021-03-05; it would fit as 2021-03-04

    Where the rows often leave their order, it is odd at most.
    """

    columns: dict[str, bool]  # whether each has its day first

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        ordered = [c for c in date_columns(table) if _direction(_runs(days_in(table, c)[0])[1])]
        columns = {c: column_of(table, c).day_first for c in ordered[:_MOST_COLUMNS]}
        return cls(columns) if columns and suits_polars(len(table)) else None

    def kept(self, table: EncodedTable) -> Cells:
        texts = {f"{column} text": texts_of(cells_of(table, column)) for column in self.columns}
        return texts | {f"{column} day": days_in(table, column)[0] for column in self.columns}

    def judge(self, rows: KeptRows) -> Iterator[Suspects]:
        for column in self.columns:
            days, texts = rows.array(f"{column} day"), rows.texts(f"{column} text")
            if direction := _direction(_runs(days)[1]):
                yield from self._out_of_order(column, days, texts, direction)

    def _out_of_order(
        self, column: str, days: Floats, texts: pl.Series, direction: int
    ) -> Iterator[Suspects]:
        filled = np.flatnonzero(~np.isnan(days))[::direction]
        starts, runs = _runs(days[filled])
        slips, mended = list(_slips(runs)), runs.copy()
        for slip in slips:
            mended[slip.start :][: len(slip.meant)] = slip.meant
        breaks, edges = int(np.sum(np.diff(mended) < 0)), np.append(starts, len(filled))
        for slip in slips:
            if (chance := _chance(slip, runs, breaks)) >= _OFTEN_BY_CHANCE:
                continue
            for at in range(slip.start, slip.start + len(slip.meant)):
                if mended[at] != runs[at]:
                    own = filled[edges[at] : edges[at + 1]]
                    yield from self._reports(
                        column, texts[own].to_numpy(), own, runs, at, slip, chance
                    )

    def _reports(
        self,
        column: str,
        texts: np.ndarray,
        own: Ints,
        runs: Floats,
        at: int,
        slip: _Slip,
        chance: float,
    ) -> Iterator[Suspects]:
        (before, after), meant = slip.between(runs), slip.meant[at - slip.start]
        for text in dict.fromkeys(texts):
            yield Suspects(
                np.sort(own[texts == text]),
                column,
                cause=f"{column} {slip.mend.fault}",
                reason=f"{column} is {words.text(text)}, between rows of {words.day(before)} and "
                f"{words.day(after)}; it would fit as {words.day(meant)}",
                measures={"unlikely_fit": -math.log(chance)},
                expected=words.day(meant),
                proposal=redated(text, runs[at], meant, self.columns[column]),
                role="moment",
                names_cause=True,
            ).clear_if(chance <= _BY_CHANCE)


def _chance(slip: _Slip, runs: Floats, breaks: int) -> float:
    """How many of the column's breaks this mend would fit anyway."""
    before, after = slip.between(runs)
    room = (after - before + 1) / len(slip.meant)
    # Where dates keep to one day of the year, nearly any of them would fit.
    others = slip.mend.undone(runs[:: len(runs) // _PROBED_DATES + 1], np.array([before]))
    fitting = np.mean((others >= before) & (others <= before + room))
    return (breaks + 1) * max(room / YEAR_DAYS, float(fitting))


def _runs(days: Floats) -> tuple[Ints, Floats]:
    """Where each run of one date starts among the filled cells, and that date."""
    days = np.floor(days[~np.isnan(days)])
    starts = np.flatnonzero(np.diff(days, prepend=np.nan) != 0)
    return starts, days[starts]


def _direction(runs: Floats) -> int:
    """1 or -1, or 0 if they have no order."""
    if len(runs) < _LEAST_DATES:
        return 0
    rising = np.mean(np.diff(runs) > 0)
    return int(rising >= _IN_ORDER) - int(1 - rising >= _IN_ORDER)


def _slips(runs: Floats) -> Iterator[_Slip]:
    steps = np.diff(runs)
    reach = _USUAL_STEPS * np.median(steps[steps > 0]) + _SPARE_DAYS
    jumps = np.flatnonzero((steps < 0) | (steps > reach)) + 1
    firsts = (
        np.array([one.undone(runs[jumps], runs[jumps - 1]) for one in _MENDS]) - runs[jumps - 1]
    )
    fits, done = (firsts >= 0) & (firsts <= reach), 0
    for at in np.flatnonzero(fits.any(axis=0)).tolist():
        start = int(jumps[at])
        for mend in (one for one, own in zip(_MENDS, fits[:, at], strict=True) if own):
            if start > done and (meant := _chain(runs[start - 1 :], mend, reach)) is not None:
                yield _Slip(mend, start, meant)
                done = start + len(meant)


def _chain(runs: Floats, mend: _Mend, reach: float) -> Floats | None:
    """The fewest dates after the first that, mended, lead in order to one that needs no mending."""
    runs = runs[: _LONGEST_CHAIN + 2]
    meant = mend.undone(runs[1:-1], runs[:1])
    steps, onward = np.diff(meant, prepend=runs[0]), runs[2:] - meant
    is_joined = np.logical_and.accumulate((steps >= 0) & (steps <= reach))
    is_broken = np.logical_or.accumulate(np.diff(runs) < 0)[1:]
    ends = np.flatnonzero(is_joined & is_broken & (onward >= 0) & (onward <= reach))
    return meant[: ends[0] + 1] if len(ends) else None
