"""From what each check suspects to one verdict on each cell.

A check gives the log odds that a cell is wrong in a table that is mostly clean. Further checks that
suspect the same cell add to them, and so does the dirt that was found in its column and its table.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, require
from backcheck.table.schema.encoded import EncodedTable

ERROR_FROM = 2.0  # log odds: 88%
FAINTEST = -4.0  # log odds below which not even the dirtiest column makes a finding

_CLEAN_RATE = 0.005  # different wrong values for each row, in a table that counts as mostly clean
_FREE_VALUES = 2  # so that one or two slips, which may be false alarms, raise no suspicion
_ROUNDS = 3  # dirt makes errors of weaker signs, and those are dirt too


class Weighing(Part, tag="weighing", frozen=True):
    """In log odds. The defaults come from the development tables of the benchmark of cells."""

    dirt: dict[str, float]  # by column
    error_from: float = ERROR_FROM
    odd_from: float = 0.0  # as likely as not
    faintest: float = FAINTEST
    support: float = 0.5  # the share of another check's evidence that counts, as checks overlap
    odd_weight: float = 0.3  # of a sure error's surprise, which ranks a row high but under the cut
    odd_gain: float = 0.125  # and for each nat past `odd_from`

    def __post_init__(self) -> None:
        constants = [getattr(self, name) for name in self.__struct_fields__[1:]]
        require(all(abs(each) < 100 for each in [*constants, *self.dirt.values()]), "bad odds")

    @classmethod
    def fit(cls, found: Sequence[Suspects], table: EncodedTable) -> "Weighing":
        weighing, columns = cls({}), [c.name for c in table.columns if c.kind != "ignored"]
        for _ in range(_ROUNDS if found else 0):
            wrong = Counter(one.column for one in weighing.weigh(found) if one.severity == "error")
            rates = [max(wrong[column] - _FREE_VALUES, 0) / len(table) for column in columns]
            overall = sum(rates) / len(rates)
            dirt = (math.log1p((rate + overall) / _CLEAN_RATE) for rate in rates)
            weighing = cls(dict(zip(columns, dirt, strict=True)) if overall else {})
        return weighing

    def weigh(self, found: Sequence[Suspects]) -> list[Suspects]:
        """Each cell under the check that is surest of it. Errors first, and then by column."""
        in_rows = [one for one in found if one.rows is not None and len(one.rows)]
        verdicts = [self._verdict(one, one.log_odds) for one in found if one.rows is None]
        if in_rows:
            rows, owners, odds = self._by_cell(in_rows)
            order = np.lexsort((rows, odds, owners))
            is_new = (np.diff(owners[order]) != 0) | (np.diff(odds[order]) != 0)
            for alike in np.split(order, np.flatnonzero(is_new) + 1):
                one = replace(in_rows[owners[alike[0]]], rows=rows[alike])
                verdicts.append(self._verdict(one, float(odds[alike[0]])))
        return sorted(filter(None, verdicts), key=lambda one: (-one.weight, one.column or ""))

    def _by_cell(self, found: Sequence[Suspects]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each suspect cell's row, the place of its surest finding, and their joint log odds."""
        names = [(one.column, one.column or one.cause) for one in found]  # whole rows by cause
        places = {name: at for at, name in enumerate(dict.fromkeys(names))}
        groups = [np.asarray(one.rows, np.int64) for one in found]
        owners, rows = np.repeat(np.arange(len(found)), list(map(len, groups))), np.hstack(groups)
        cells = rows * len(places) + np.array([places[name] for name in names])[owners]
        odds = np.array([one.log_odds for one in found])[owners]
        order = np.lexsort((-odds, cells))
        firsts = np.flatnonzero(np.diff(cells[order], prepend=-1))
        evidence = np.maximum(odds[order] - self.faintest, 0)
        others = np.add.reduceat(evidence, firsts) - evidence[firsts]
        surest = order[firsts]
        return rows[surest], owners[surest], (odds[surest] + self.support * others).round(6)

    def _verdict(self, one: Suspects, log_odds: float) -> Suspects | None:
        log_odds += self.dirt.get(one.column or "", 0.0)
        if log_odds >= self.error_from and one.severity == "error":
            return one
        if log_odds < self.odd_from:
            return None
        weight = self.odd_weight + self.odd_gain * (
            min(log_odds, 2 * self.error_from) - self.odd_from
        )
        return replace(one, severity="odd", weight=weight)
