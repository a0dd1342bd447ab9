"""A few scattered numbers in a column that is otherwise constant."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Ints, Part, require
from backcheck.table.schema.encoded import EncodedTable

_LEAST_ROWS = 20

# These were chosen on the development tables of the benchmark of cells.
_MOST_CONSTANTS, _OWN_SHARE, _COVER = 3, 0.1, 0.6
_DOUBT, _DOUBT_A_CONSTANT = 1.5, 1.0
_SCATTER_NATS = 0.4  # for each e-fold of different other values
_NATS_A_DIGIT = 1.0  # a default is a round number, and a fact such as a latitude is not
_BOTH_SIDES = 2.5  # a floor or a cap, such as a limit of detection, has values on one side only
_ONE_SIDE = 0.1  # for each value, where all lie on one side
_LEAST_ODDS = -1.0


class Constants(NamedTuple):
    values: tuple[float, ...]
    cells: int
    filled: int
    log_odds: float


class OffConstant(Part, tag="off_constant", frozen=True):
    """One number, or up to three, fill most of a column, and the others hardly repeat.

        latitude is 41.7457; 128 of 158 values are 35.61667

    A zero, a floor or a cap that most rows share is no such constant, and neither is a default
    beside a few regular alternatives.
    """

    columns: dict[str, Constants]

    def __post_init__(self) -> None:
        for one in self.columns.values():
            require(one.values and 0 < one.cells <= one.filled < 2**62, "a count is out of range")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        found = {column: _constants(*table.tally(at)) for column, at in table.numbers.items()}
        kept = {column: one for column, one in found.items() if one and one.log_odds > _LEAST_ODDS}
        return cls(kept) if kept else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for column in filter(table.numbers.__contains__, self.columns):
            one, values = self.columns[column], table.values[:, at := table.numbers[column]]
            usual = words.listed(list(map(words.number, one.values)), "or")
            for value, rows in table.by_value(at, ~np.isin(values, one.values) & ~np.isnan(values)):
                yield Suspects(
                    rows,
                    column,
                    cause=f"{column} is not its constant",
                    reason=f"{column} is {words.number(value)}; "
                    f"{one.cells:,} of {one.filled:,} values are {usual}",
                    expected=usual if len(one.values) == 1 else None,
                    proposal=usual if len(one.values) == 1 else None,
                    peers=one.filled,
                    matches=one.cells,
                    usual=f"are {usual}",
                    log_odds=one.log_odds,
                )


def _constants(values: Floats, counts: Ints) -> Constants | None:
    common = counts >= _OWN_SHARE * counts.sum()
    own, cells, others = values[common], int(counts[common].sum()), counts[~common]
    if len(own) > _MOST_CONSTANTS or 0 in own or cells < max(_LEAST_ROWS, _COVER * counts.sum()):
        return None
    # Slips hardly repeat, and there are many different ones.
    odds = math.log((len(others) + 1) / (others.sum() + 1)) - 1 / (1 + len(others))
    odds += _SCATTER_NATS * min(math.log1p(len(others)), 4)
    digits = min(len(f"{abs(value):.6e}"[:8].replace(".", "").rstrip("0")) for value in own)
    fewer_side = min(counts[values < own[0]].sum(), counts[values > own[-1]].sum())
    odds += _BOTH_SIDES * min(5 * fewer_side / max(others.sum(), 1), 1)
    if not fewer_side:
        odds -= min(_ONE_SIDE * others.sum(), _BOTH_SIDES)
    odds += _NATS_A_DIGIT * min(digits - 1, 2) - _DOUBT - _DOUBT_A_CONSTANT * len(own)
    return Constants(tuple(own.tolist()), cells, int(counts.sum()), float(odds))
