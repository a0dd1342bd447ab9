"""A number with far more decimals than its column is measured to."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Mask, Part, lazy, require
from backcheck.table.schema.encoded import EncodedTable, marked_columns

_MOST_PLACES = 6  # past this, single precision's noise looks the same
_SPARE_PLACES = 3  # a half or an eighth is still a measurement
_NOISE = 3e-7  # of single precision, as in 25.700001 or a difference of two such numbers
_MEASURED_SHARE = 0.7  # of the cells, which leaves room for a very dirty column
_MEASURED_VALUES = 8  # different ones; zeros and ones among fractions set no precision


class Precision(NamedTuple):
    places: int
    cells: int
    filled: int
    low: float
    high: float


class TooPrecise(Part, tag="precision", frozen=True):
    """A number has many more decimals than the rest of its column, which was measured.

        percent is 52.6435036; 79 of 102 values have at most 1 decimal place, and are 24.1 to 36.2

    Alone that may be a mean. It counts where the number also lies outside the others' range.
    """

    columns: dict[str, Precision]

    def __post_init__(self) -> None:
        require(all(0 <= one.places < 16 for one in self.columns.values()), "a bad precision")
        require(
            all(0 < one.cells <= one.filled < 2**62 for one in self.columns.values()), "a bad count"
        )

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        found = {column: _precision(*table.tally(at)) for column, at in table.numbers.items()}
        return (
            cls(kept) if (kept := {column: one for column, one in found.items() if one}) else None
        )

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        columns, scales = self._scales
        values = table.numbers_of(columns)
        near = np.fmin(np.abs(values), 1e15)  # a blank too is then whole
        inexact = np.rint(near * scales) / scales != near
        for place in marked_columns(inexact):
            column, usual = columns[place], self.columns[columns[place]]
            most = f"at most {usual.places} decimal place{'s' * (usual.places != 1)}"
            longer, size = inexact[:, place], max(abs(usual.low), abs(usual.high))
            longer[longer] = _is_too_long(values[longer, place], usual.places, size)
            for value, rows in table.by_value(table.numbers.get(column, 0), longer):
                yield Suspects(
                    rows,
                    column,
                    cause=f"{column} has too many decimals",
                    reason=f"{column} is {words.number(value)}; "
                    f"{usual.cells:,} of {usual.filled:,} values "
                    f"have {most}, and are {words.span(usual.low, usual.high)}",
                    peers=usual.filled,
                    matches=usual.cells,
                    low=usual.low,
                    high=usual.high,
                    measures={
                        "agreeing": agreeing(usual.cells, usual.filled),
                        "is_outside": not usual.low <= value <= usual.high,
                    },
                )

    @lazy
    def _scales(self) -> tuple[list[str], Floats]:
        return list(self.columns), 10.0 ** np.array([one.places for one in self.columns.values()])


def _is_longer(values: Floats, places: int, noise: float | Floats = 0.0) -> Mask:
    with np.errstate(all="ignore"):
        misses = np.abs(values - np.rint(values * 10.0**places) / 10.0**places)
        return misses > noise + 1e-13 * np.abs(values)


def _is_too_long(values: Floats, places: int, size: float = 0.0) -> Mask:
    noise = _NOISE * np.maximum(np.abs(values), size)
    return _is_longer(values, places, noise) & _is_longer(values, places + _SPARE_PLACES)


def _precision(values: Floats, counts: np.ndarray) -> Precision | None:
    """The fewest places that nearly all the values have, leaving aside the far longer ones."""
    for places in range(_MOST_PLACES):
        measured = ~_is_longer(values, places, _NOISE * np.abs(values))
        count, short = (
            counts[measured].sum(),
            counts[~_is_too_long(values, places)].sum(),
        )
        if count >= max(_MEASURED_SHARE * counts.sum(), 0.95 * short, 1):
            if measured.sum() < _MEASURED_VALUES:
                return None
            low, high = values[measured][[0, -1]].tolist()
            return Precision(places, int(count), int(counts.sum()), low, high)
    return None
