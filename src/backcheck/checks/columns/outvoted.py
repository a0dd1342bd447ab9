"""A cell that the rows which share its key contradict."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from backcheck import words
from backcheck.evidence.decision import Weighing
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Ints, Part, lazy, require, require_array, require_within
from backcheck.regularities.dependencies import (
    BLANK,
    OTHER,
    Dependency,
    dependencies,
    joined,
    places_in,
)
from backcheck.regularities.texts import columns_of, text_counts, texts_in
from backcheck.table.parse.dates import parse_date, parse_time
from backcheck.table.schema.encoded import EncodedTable, State

_MOST_COLUMNS = 200  # every key is screened against them all
_LEAST_REPEATED = 0.3  # of the rows; a column with less can neither be a key nor follow one
_FIRM_MARGIN = 4.0  # votes to each dissent, at which a group neither adds nor takes away
_MARGIN_NATS = 0.7  # for each e-fold past that; chosen on the benchmark's development tables
_FEW_DISSENT = 12  # more rows than this in one group are a minority, and not slips
# In the benchmark of cells, the value of a smaller majority is right about half the time at best.
_CLEAR_MAJORITY = 0.7
_SECOND_KEY = 1.0  # in nats, for each further key that says the same
# Log odds. Fainter dissents are countless, and wording them would be most of a scan.
_FAINTEST, _FAINTEST_IF_CLEAN = -2.5, -0.7
_DIRTY_FROM = 0.5  # nats of dirt in some column


class Vocabulary(Part, tag="vocabulary", frozen=True):
    """A column's values that repeat, as numbers or else as texts."""

    column: str
    numbers: Floats  # ascending
    texts: tuple[str, ...]
    day_first: bool | None  # for dates, which are the same in any layout

    def __post_init__(self) -> None:
        require_array(self.numbers, np.float64, None)
        require(bool(len(self.numbers)) != bool(self.texts), "a vocabulary is empty")

    @classmethod
    def learn(cls, table: EncodedTable, column: str) -> "Vocabulary | None":
        (day_first,) = (
            c.day_first if c.kind == "date" else None for c in table.columns if c.name == column
        )
        numbers = np.empty(0)
        texts: tuple[str, ...] = ()
        if column in table.numbers:
            values, counts = table.tally(table.numbers[column])
            numbers, repeated = values[counts > 1], counts[counts > 1].sum()
        else:
            kept = {text: count for text, count in text_counts(table, column).items() if count > 1}
            texts, repeated = tuple(kept), sum(kept.values())
        return (
            cls(column, numbers, texts, day_first)
            if repeated >= max(_LEAST_REPEATED * len(table), 1)
            else None
        )

    def __len__(self) -> int:
        return len(self.numbers) + len(self.texts)

    def codes(self, table: EncodedTable) -> Ints:
        if self.texts:
            own = list(map(self._code, texts_in(table, self.column)))
            return np.array(own, np.int64)[table.distinct(self.column).codes]
        if (at := table.numbers.get(self.column)) is None:
            return np.full(len(table), BLANK)
        codes = places_in(self.numbers, table.values[:, at])
        return np.where(table.states[:, at] == int(State.BLANK), BLANK, codes)

    def code_of(self, row: EncodedTable) -> int:
        """`codes` for a single row, but a blank number counts as `OTHER`."""
        if self.texts:
            return self._code(texts_in(row, self.column)[0])
        at = row.numbers.get(self.column)
        return OTHER if at is None else self._of_numbers.get(row.values.item(0, at), OTHER)

    def written(self, code: int) -> str:
        return self.texts[code] if self.texts else words.number(self.numbers[code])

    def _code(self, text: str) -> int:
        code = self._as_written.get(text)
        return self._codes.get(self._meaning(text), OTHER) if code is None else code

    def _meaning(self, text: str) -> str | int:
        if self.day_first is None:
            return text
        seconds = parse_date(text, self.day_first)
        seconds = parse_time(text) if seconds is None else seconds
        return text if seconds is None else seconds

    @lazy
    def _codes(self) -> dict[str | int, int]:
        codes = reversed(list(enumerate(self.texts)))
        return {self._meaning(text): code for code, text in codes} | {"": BLANK}

    @lazy
    def _of_numbers(self) -> dict[float, int]:
        return {number: code for code, number in enumerate(self.numbers.tolist())}

    @lazy
    def _as_written(self) -> dict[str, int]:
        return {text: self._codes[self._meaning(text)] for text in self.texts}


class _Dissent(NamedTuple):
    log_odds: float
    dependency: Dependency
    group: int


class Outvoted(Part, tag="outvoted", frozen=True):
    """Rows that share a key, of one column or two, agree on a column, and this cell does not.

        currency is USD; where country is Switzerland, 375 of 378 values are CHF

    The evidence grows with how well the key holds elsewhere, with the size of the vote, and with
    the number of values that the column has. Keys that agree add up. Where each of two cells
    contradicts the other, the one with more against it is named, and cells that one slip in their
    key would explain are left to the detector. It suggests the majority's value, where the
    majority is clear or two keys agree on it.
    """

    rows: int
    vocabularies: tuple[Vocabulary, ...]
    dependencies: tuple[Dependency, ...]
    faintest: float = _FAINTEST
    is_clean: bool = False  # so that two slips in one row are less likely than one

    def __post_init__(self) -> None:
        for one in self.dependencies:
            require(
                all(0 <= at < len(self.vocabularies) for at in (*one.key, one.target)), "a bad key"
            )
            require_within(one.usual, 0, len(self.vocabularies[one.target]))

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        columns = columns_of(table, ["category", "text", "date", "number"])[:_MOST_COLUMNS]
        known = [one for column in columns if (one := Vocabulary.learn(table, column))]
        if len(known) < 2:
            return None
        # Rows that share a measurement, such as 1.386, do so by chance.
        may_be_key = [bool(np.all(one.numbers % 1 == 0)) for one in known]
        found = list(
            dependencies(
                np.array([one.codes(table) for one in known]),
                may_be_key,
                table.fitted_rows / len(table),
            )
        )
        used = sorted({at for one in found for at in (*one.key, one.target)})
        renumbered = (
            replace(one, key=tuple(map(used.index, one.key)), target=used.index(one.target))
            for one in found
        )
        return (
            cls(len(table), tuple(known[at] for at in used), tuple(renumbered)) if found else None
        )

    def heeding(self, weighing: Weighing) -> Self:
        """In a table that proved clean, a key that only mostly holds is no witness."""
        if max(weighing.dirt.values(), default=0) >= _DIRTY_FROM:
            return self
        firm = tuple(one for one in self.dependencies if not one.loose)
        return replace(self, dependencies=firm, faintest=_FAINTEST_IF_CLEAN, is_clean=True)

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        if len(table) == 1 and self._agrees(table):
            return
        codes = {at: self.vocabularies[at].codes(table) for at in self._used}
        by_row: dict[int, dict[int, list[_Dissent]]] = {}
        for one in self.dependencies:
            groups, own = places_in(one.groups, joined(codes, one.key)), codes[one.target]
            rows = np.flatnonzero((groups != OTHER) & (one.usual[groups] != own))
            if not len(rows) or table.given(self.vocabularies[one.target].column) is None:
                continue
            votes, sizes = one.votes[groups[rows]], one.sizes[groups[rows]]
            odds = np.where(own[rows] == BLANK, one.blank_odds, one.log_odds)
            dissent = np.maximum(sizes - votes, 1)
            odds += _MARGIN_NATS * np.log(votes / dissent / _FIRM_MARGIN).clip(max=1.5)
            odds -= np.log(dissent / _FEW_DISSENT).clip(min=0)
            heard = odds > self.faintest
            for row, log_odds in zip(rows[heard].tolist(), odds[heard].tolist(), strict=True):
                by_row.setdefault(row, {}).setdefault(one.target, []).append(
                    _Dissent(log_odds, one, int(groups[row]))
                )
        alike: dict[tuple[str, float], tuple[Suspects, list[int]]] = {}
        for row, cells in by_row.items():
            for cell in self._blamed(table, codes, row, cells):
                alike.setdefault((cell.reason, cell.log_odds), (cell, []))[1].append(row)
        for cell, own_rows in alike.values():
            cell.rows = own_rows
            yield cell

    def _agrees(self, row: EncodedTable) -> bool:
        """Whether a single row has no dissent, without the fixed cost of arrays."""
        codes = {at: self.vocabularies[at].code_of(row) for at in self._used}
        return all(one.allows(codes) for one in self.dependencies)

    @lazy
    def _used(self) -> set[int]:
        return {at for one in self.dependencies for at in (*one.key, one.target)}

    def _blamed(
        self,
        table: EncodedTable,
        codes: dict[int, Ints],
        row: int,
        cells: dict[int, list[_Dissent]],
    ) -> Iterator[Suspects]:
        """A wrong key makes right cells look wrong, so a cell that is blamed loses its vote."""
        wrong: set[int] = set()
        blamed = []
        for target in sorted(cells, key=lambda target: -_joint_odds(cells[target])):
            if dissents := [one for one in cells[target] if wrong.isdisjoint(one.dependency.key)]:
                wrong.add(target)
                blamed.append(dissents)
        if len(blamed) == 1 or not self._doubts_key(codes, row, blamed):
            yield from (self._verdict(table, row, dissents) for dissents in blamed)

    def _doubts_key(self, codes: dict[int, Ints], row: int, blamed: list[list[_Dissent]]) -> bool:
        """Whether one wrong cell in their keys is likelier than all these cells being wrong."""
        against = [one.dependency for dissents in blamed for one in dissents]
        shared = set.intersection(*(set(one.key) for one in against))
        if self.is_clean or max(map(_joint_odds, blamed)) < _FAINTEST_IF_CLEAN:
            return self.is_clean and bool(shared)
        return any(
            set.intersection(*(one.menders(column, codes, row) for one in against))
            for column in shared
        )

    def _verdict(self, table: EncodedTable, row: int, dissents: list[_Dissent]) -> Suspects:
        _, one, group = max(dissents, key=lambda dissent: dissent.log_odds)
        target, keys = (
            self.vocabularies[one.target],
            [self.vocabularies[at].column for at in one.key],
        )
        usual, votes, size = (
            target.written(one.usual[group]),
            int(one.votes[group]),
            int(one.sizes[group]),
        )
        shown = {
            name: words.text((table.written(row, name) or "").strip())
            for name in (*keys, target.column)
        }
        where = " and ".join(f"{name} is {shown[name]}" for name in keys)
        agreeing = sum(
            other.dependency.usual[other.group] == one.usual[group] for other in dissents
        )
        is_settled = votes >= _CLEAR_MAJORITY * size or agreeing == len(dissents) > 1
        return Suspects(
            None,
            target.column,
            cause=f"{target.column} disagrees with its {words.listed(keys)}",
            reason=f"{target.column} is {shown[target.column]}; where {where}, "
            f"{votes:,} of {size:,} "
            f"{'sampled ' * (self.rows < table.fitted_rows)}values are {words.text(usual)}",
            expected=usual,
            proposal=usual if is_settled else None,
            peers=size,
            matches=votes,
            usual=f"are {usual}",
            where=where,
            log_odds=_joint_odds(dissents),
        )


def _joint_odds(dissents: list[_Dissent]) -> float:
    """Keys that share a column are hardly separate witnesses, so only single ones add up."""
    witnesses = sum(len(one.dependency.key) == 1 for one in dissents)
    return max(one.log_odds for one in dissents) + _SECOND_KEY * math.log(max(witnesses, 1))
