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
_MOST_CONSTANTS, _OWN_SHARE, _COVER = 3, 0.1, 0.6  # room for a table with many slips
_MOST_REPEATS = 3  # on average, of each other value; those that come oftener are levels
_FLOOR_VALUES = 10  # slips would hardly all fall on one side so many times


class Constants(NamedTuple):
    values: tuple[float, ...]
    cells: int
    filled: int
    measures: dict[str, float]

    @property
    def is_clear(self) -> bool:
        """One long number, as a latitude is, that is neither a floor nor a cap."""
        own = self.measures.get
        is_long = len(self.values) == 1 and own("digits", 0) >= 2
        return is_long and bool(own("has_never_varied") or own("both_sides", 0) >= 1)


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
        kept = {column: one for column, one in found.items() if one}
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
                    alike=one.filled - one.cells,
                    usual=f"are {usual}",
                    measures=one.measures,
                ).clear_if(one.is_clear)


def _constants(values: Floats, counts: Ints) -> Constants | None:
    common = counts >= _OWN_SHARE * counts.sum()
    own, cells, others = values[common], int(counts[common].sum()), counts[~common]
    if len(own) > _MOST_CONSTANTS or 0 in own or cells < max(_LEAST_ROWS, _COVER * counts.sum()):
        return None
    if others.sum() > _MOST_REPEATS * len(others):
        return None
    digits = min(len(f"{abs(value):.6e}"[:8].replace(".", "").rstrip("0")) for value in own)
    fewer_side = int(min(counts[values < own[0]].sum(), counts[values > own[-1]].sum()))
    slips = int(others.sum())
    if not fewer_side and len(others) >= _FLOOR_VALUES:
        return None
    measures = {
        # Slips hardly repeat, and there are many different ones.
        "seldom": math.log((len(others) + 1) / (slips + 1)),
        "variety": min(math.log1p(len(others)), 4),
        # A floor or a cap, such as a limit of detection, has values on one side only.
        "both_sides": min(5 * fewer_side / max(slips, 1), 1),
        "not_one_side": 0 if fewer_side else -min(slips / 10, 2.5),
        "digits": min(digits - 1, 2),  # a default is a round number, and a latitude is not
        "few_constants": 1 - len(own),
        "has_never_varied": not slips and len(own) == 1,
    }
    return Constants(
        tuple(own.tolist()),
        cells,
        int(counts.sum()),
        {name: float(one) for name, one in measures.items()},
    )
