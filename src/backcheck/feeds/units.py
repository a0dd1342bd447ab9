"""Changes of unit that befall a whole column, and which of them a batch has had."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from backcheck.feeds.cells import Cells
from backcheck.feeds.statistics import Statistic, decimals_of, of_numbers
from backcheck.feeds.vocabulary import Vocabulary, tally_of
from backcheck.feeds.yardstick import Move
from backcheck.parts import Floats

_PAIRS = {
    1.609344: ("kilometres", "miles"),
    2.204623: ("pounds", "kilograms"),
    2.54: ("centimetres", "inches"),
    3.28084: ("feet", "metres"),
    60.0: ("seconds", "minutes"),
    100.0: ("cents", "dollars"),
    1000.0: ("grams", "kilograms"),
    3600.0: ("seconds", "hours"),
}
_FITS = 3.0  # sigmas, within which a column must come once a change is undone
_RESTORED = 0.6  # of the rows then have a value that the column has had, beyond chance
_FAMILIAR = 0.6  # with so many known as they are, a unit must make more of them known
_FEWEST = 20  # different values, for their lying on a grid to prove anything
_DECOY = 1.0371  # no unit's factor, which shows what chance gives


class Unit(NamedTuple):
    factor: float
    offset: float = 0.0
    like: str = ""


UNITS = [
    *(Unit(10.0**power, 0, "as when a decimal point moves") for power in (-6, -1, 1, 6)),
    *(Unit(factor, 0, f"as {one} are to {other}") for factor, (one, other) in _PAIRS.items()),
    *(Unit(1 / factor, 0, f"as {other} are to {one}") for factor, (one, other) in _PAIRS.items()),
    Unit(1.8, 32, "as °F is to °C"),
    Unit(1 / 1.8, -32 / 1.8, "as °C is to °F"),
    Unit(-1, 0, "as when its sign is turned"),
]


class Changed(NamedTuple):
    unit: Unit
    is_proven: bool  # undone, the very values are ones that the column has had


def changed_unit(
    cells: Cells,
    known: Vocabulary,
    decimals: Move | None,
    moves: Callable[[Mapping[Statistic, float]], Mapping[Statistic, Move]],
) -> Changed | None:
    """The one whose undoing best brings the column back to what was expected."""
    values, counts = tally_of(cells)
    slack = 0.5 * 10.0 ** -float(decimals_of(values).max(initial=0))
    as_they_are = known.share_of(values, counts)
    step = 10.0 ** -np.ceil(decimals.past.max()) if decimals and len(values) >= _FEWEST else 0.0
    best: tuple[bool, float, Unit] | None = None
    for unit in UNITS:
        undone = np.sort((cells.known - unit.offset) / unit.factor)
        measured = {
            Statistic(cells.column.name, name): value for name, _, value in of_numbers(undone)
        }
        sigmas = [
            abs(one.sigmas)
            for key, one in moves(measured).items()
            if key.name in ("mean", "size", "spread")
        ]
        own, decoy = (
            known.share_of((values - unit.offset) / factor, counts, slack / abs(factor))
            for factor in (unit.factor, unit.factor * _DECOY)
        )
        is_proven = own - max(decoy, as_they_are) >= _RESTORED
        if step and slack / abs(unit.factor) < step / 3:
            own_grid, decoy_grid = (
                _on_grid((values - unit.offset) / factor, step, slack / abs(factor))
                for factor in (unit.factor, unit.factor * _DECOY)
            )
            is_proven |= own_grid > 0.98 and max(decoy_grid, _on_grid(values, step, 0)) < 0.75
        is_refuted = as_they_are >= _FAMILIAR and not own > as_they_are
        if sigmas and not is_refuted and max(sigmas) <= _FITS * (1 + is_proven):
            claim = is_proven, -float(np.sum(np.square(sigmas))), unit
            best = max(best or claim, claim)
    return Changed(best[2], best[0]) if best else None


def _on_grid(values: Floats, step: float, slack: float) -> float:
    """The share that have no more decimals than the column has had."""
    return float(np.mean(np.abs(values / step - np.round(values / step)) <= (slack / step + 1e-6)))
