"""Rows that hold the total of others, and a total that is not that of its parts."""

import re
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Ints, Mask, Part
from backcheck.regularities.first_rows import Cells, KeptRows, OnFirstRows
from backcheck.regularities.readings import last_place, numbers_in
from backcheck.regularities.repeats import NOTHING, hashes_of
from backcheck.regularities.texts import column_texts, columns_of
from backcheck.table.formats.foot import TOTAL, TOTAL_WORDS
from backcheck.table.schema.encoded import EncodedTable, suits_polars

_MOST_AMOUNTS = 12
_LABEL = re.compile(f"(?i){TOTAL_WORDS}")  # found quickly, and then held against TOTAL
_ADDING_UP = 0.7  # of a column's totals; with fewer, the table lacks some of their parts
_LEAST_PROOFS = 3  # totals of several parts that add up
_FIRM = 0.9
_ROUNDED = 0.1  # of the totals are a last digit off, where the parts were rounded


class _Sums(NamedTuple):
    """Of one column, for each row of totals that has parts."""

    rows: Ints
    stated: Floats
    added: Floats
    parts: Ints
    agrees: Mask

    @property
    def proofs(self) -> int:
        is_telling = (self.parts > 1) & (self.stated != 0)
        proofs = int(np.sum(self.agrees & is_telling))
        return proofs * bool(proofs >= _ADDING_UP * is_telling.sum())


class TotalRow(Part, OnFirstRows, tag="total_row", frozen=True):
    """A row of totals stands among its parts, which is odd, or differs from them, which is wrong.

        votes is 1250, but its parts, in 4 rows, add up to 1205; 38 of 39 totals that party
        marks agree

    The parts are the rows above it, those below, or those that share its other labels.
    """

    label: str
    keys: tuple[str, ...]
    amounts: tuple[str, ...]

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        if not table.numbers or not suits_polars(len(table)):
            return None
        marks = {column: _is_total(table, column) for column in columns_of(table)}
        marks = {column: own for column, own in marks.items() if 0 < own.mean() <= 0.5}
        if not marks:
            return None
        label = max(marks, key=lambda column: marks[column].sum())
        others = [c.name for c in table.columns if c.kind != "ignored" and c.name != label]
        keys = [column for column in others if _is_key(table, column, marks[label])]
        amounts = [column for column in table.numbers if column not in keys][:_MOST_AMOUNTS]
        return cls(label, tuple(sorted(keys)), tuple(amounts)) if amounts else None

    def kept(self, table: EncodedTable) -> Cells:
        amounts: Cells = {
            f"{column} amount": numbers_in(table, column)[0] for column in self.amounts
        }
        return amounts | {"total": _is_total(table, self.label), "key": hashes_of(table, self.keys)}

    def judge(self, rows: KeptRows) -> Iterator[Suspects]:
        is_total = rows.array("total")
        amounts = {column: rows.array(f"{column} amount") for column in self.amounts}
        by_key = np.unique(rows.array("key"), return_inverse=True)[1]
        readings = (
            {column: _sums(values, groups, is_total) for column, values in amounts.items()}
            for groups in (by_key, is_total.cumsum() - is_total, is_total.cumsum())
        )
        best = max(readings, key=lambda sums: sum(one.proofs for one in sums.values()))
        if sum(one.proofs for one in best.values()) >= _LEAST_PROOFS:
            yield from self._reports({c: one for c, one in best.items() if one.proofs})

    def _reports(self, found: dict[str, _Sums]) -> Iterator[Suspects]:
        column, sums = max(found.items(), key=lambda pair: pair[1].proofs)
        yield Suspects(
            sums.rows[sums.agrees],
            self.label,
            cause=f"{self.label} marks totals among their parts",
            reason=f"{self.label} marks a total; in {sums.agrees.sum():,} such rows {column} is "
            "the sum of other rows, so adding up the column counts those twice",
            sort="among parts",
            is_notable=True,
        )
        kept, count = (sum(map(own, (s.agrees for s in found.values()))) for own in (np.sum, len))
        for column, sums in found.items():
            for row, stated, added, parts, _ in zip(
                *(own[~sums.agrees] for own in sums), strict=True
            ):
                shown = words.number(words.rounded(added, 10))
                yield Suspects(
                    [row],
                    column,
                    cause=f"{column} is not the total of its parts",
                    reason=f"{column} is {words.number(stated)}, but its parts, in "
                    f"{words.rows(int(parts))}, add up to {shown}; "
                    f"{sums.agrees.sum():,} of {len(sums.rows):,} "
                    f"totals that {self.label} marks agree",
                    measures={"agreeing": agreeing(kept, count, 5)},
                    expected=shown,
                    peers=len(sums.rows),
                    matches=int(sums.agrees.sum()),
                    usual="add up",
                    is_notable=True,
                    names_cause=True,
                ).clear_if(min(kept / count, sums.agrees.mean()) >= _FIRM)


def _is_total(table: EncodedTable, column: str) -> Mask:
    own = column_texts(table, column)
    near = own.matching(_LABEL)
    places = list(compress(near, map(TOTAL.fullmatch, own.at(near))))
    return np.isin(own.written.codes, places)


def _is_key(table: EncodedTable, column: str, is_total: Mask) -> bool:
    """A total shares it with its parts, as it does their county or year but not their amounts."""
    hashes = hashes_of(table, [column])
    own, others = hashes[is_total], hashes[~is_total]
    is_shared = np.mean(np.isin(own, others) & (own != NOTHING)) >= _FIRM
    if column not in table.numbers:
        return bool(is_shared)
    return bool(is_shared and np.mean(np.isin(others, own) & (others != NOTHING)) >= _FIRM)


def _sums(values: Floats, groups: Ints, is_total: Mask) -> _Sums:
    is_part, size = ~is_total & np.isfinite(values), int(groups.max()) + 1
    added = np.bincount(groups[is_part], values[is_part], size)
    parts, totals = (np.bincount(groups[own], minlength=size) for own in (is_part, is_total))
    # A part that was left blank, or withheld, may still be in the total.
    is_whole = np.bincount(groups[~is_total], minlength=size) == parts
    rows = np.flatnonzero(is_total & np.isfinite(values) & ((parts > 0) & (totals == 1))[groups])
    stated, own = values[rows], groups[rows]
    misses = np.abs(stated - added[own]) - 1e-9 * np.abs(stated)
    slack = last_place(values[is_part]) * (parts[own] + 1) / 2 if len(rows) else 0.0
    is_rounded = np.sum((misses > 0) & (misses <= slack)) > _ROUNDED * len(rows)
    agrees = misses <= slack * is_rounded
    kept = agrees | is_whole[own] | (stated < added[own])
    return _Sums(rows[kept], stated[kept], added[own][kept], parts[own][kept], agrees[kept])
