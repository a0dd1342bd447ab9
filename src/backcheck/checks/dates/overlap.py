"""Two periods of one holder that overlap, where others follow each other."""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import name_a_span
from backcheck.parts import Floats, Ints, Part
from backcheck.regularities.first_rows import Cells, KeptRows, OnFirstRows
from backcheck.regularities.readings import date_columns, days_in
from backcheck.regularities.repeats import NOTHING, hashes_of
from backcheck.table.schema.encoded import EncodedTable, suits_polars

_MOST_HOLDERS = 12
_LEAST_PAIRS = 30
_MOST_OVERLAPPING = 0.03
_BY_CHANCE = 0.3  # of periods overlap the next when holders are left aside
_ABUTTING, _SHORT_BREAK = 0.5, 0.1  # so many start within this share of a period after the last
_FIRM = 0.99


class _Pairs(NamedTuple):
    """Each period, and the next of its holder."""

    earlier: Ints
    later: Ints
    breaks: Floats  # between them, as a share of the usual period

    @property
    def are_in_turn(self) -> bool:
        return bool(
            len(self.breaks) >= _LEAST_PAIRS
            and np.mean(self.breaks < 0) <= _MOST_OVERLAPPING
            and np.mean(self.breaks <= _SHORT_BREAK) >= _ABUTTING
        )


class Overlap(Part, OnFirstRows, tag="overlap", frozen=True):
    """A holder's periods follow one another, as terms of office do, but these two overlap.

    start is 2011-01-05, before the end of line 14, 2013-01-03, which has the same member; in
    412 of 413 such pairs one follows the other
    """

    start: str
    end: str
    holder: str

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        spans = (pair for pair in permutations(date_columns(table), 2) if name_a_span(*pair, True))
        if not (span := next(spans, None)) or not suits_polars(len(table)):
            return None
        starts, ends = (days_in(table, column)[0] for column in span)
        unsorted = _pairs(np.ones(len(table), np.uint64), starts, ends).breaks
        if not len(unsorted) or np.mean(unsorted < 0) < _BY_CHANCE:
            return None
        holders = [c for c in table.columns if c.kind not in ("date", "ignored") and c.distinct > 1]
        holders.sort(key=lambda column: (-column.distinct, column.name))
        found = {
            column.name: _pairs(hashes_of(table, [column.name]), starts, ends)
            for column in holders[:_MOST_HOLDERS]
        }
        in_turn = {name: len(pairs.breaks) for name, pairs in found.items() if pairs.are_in_turn}
        return cls(*span, max(in_turn, key=in_turn.__getitem__)) if in_turn else None

    def kept(self, table: EncodedTable) -> Cells:
        starts, ends = (days_in(table, column)[0] for column in (self.start, self.end))
        return {"holder": hashes_of(table, [self.holder]), "start": starts, "end": ends}

    def judge(self, rows: KeptRows) -> Iterator[Suspects]:
        starts, ends = rows.array("start"), rows.array("end")
        if not (pairs := _pairs(rows.array("holder"), starts, ends)).are_in_turn:
            return
        overlaps = pairs.breaks < 0
        kept, count = int(np.sum(~overlaps)), len(overlaps)
        for one, other in zip(pairs.earlier[overlaps], pairs.later[overlaps], strict=True):
            start, end = words.moment(starts[other]), words.moment(ends[one])
            sides = {
                self.end: (one, f"{end}, after the {self.start} of {rows.place(other)}, {start}"),
                self.start: (other, f"{start}, before the {self.end} of {rows.place(one)}, {end}"),
            }
            for column, (row, said) in sides.items():
                yield Suspects(
                    [row],
                    column,
                    cause=f"periods of one {self.holder} overlap",
                    reason=f"{column} is {said}, which has the same {self.holder}; in {kept:,} of "
                    f"{count:,} such pairs one follows the other",
                    measures={"agreeing": agreeing(kept, count, 6)},
                    peers=count,
                    matches=kept,
                    usual="follow each other",
                    role="moment",
                    is_notable=True,
                ).clear_if(kept >= _FIRM * count)


def _pairs(holders: np.ndarray, starts: Floats, ends: Floats) -> _Pairs:
    rows = np.flatnonzero((holders != NOTHING) & (ends > starts))
    rows = rows[np.lexsort((ends[rows], starts[rows], holders[rows]))]
    earlier, later = rows[:-1], rows[1:]
    # One period in two rows is one thing with two parts.
    is_other = (starts[earlier] != starts[later]) | (ends[earlier] != ends[later])
    is_pair = is_other & (holders[earlier] == holders[later])
    earlier, later = earlier[is_pair], later[is_pair]
    usual = np.median(ends[rows] - starts[rows]) if len(rows) else 1.0
    return _Pairs(earlier, later, (starts[later] - ends[earlier]) / usual)
