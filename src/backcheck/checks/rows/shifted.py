"""A row whose later cells sit one column to the left or right."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Ints, Part, lazy
from backcheck.table.parse.dates import parse_date, parse_time
from backcheck.table.parse.numbers import parse_number
from backcheck.table.parse.values import is_gap
from backcheck.table.schema.encoded import EncodedTable, State

_MOST_COLUMNS = 200  # each suspect row is read again, and its misfits fit a byte
_LEAST_MENDED = 2  # one cell out of place is just a wrong cell
_LEVELS_KEPT = 200  # a rarer level counts as fitting no worse than anywhere else
_USUAL_LEVEL = 0.02  # of the commonest level's rows; shifted rows make rare levels of their own
_TRIM = 0.03  # likewise for the ends of a range
_USUAL_BLANKS = 0.05
_BLANK, _STRAY = int(State.BLANK), int(State.STRAY)

Domain = tuple[str, tuple[str, ...], float, float, bool]  # kind, levels, low, high, may be blank


class Shifted(Part, tag="shifted", frozen=True):
    """From some column on, a row's cells fit the next column, or the one before, and not their own.

        from channel on, the cells sit one column to the left: channel is mug

    A separator was lost or gained there. The row is one finding, in place of one for each cell.
    """

    domains: dict[str, Domain]  # by column, in the table's order

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        if not 3 <= len(table.columns) <= _MOST_COLUMNS or len(table.numbers) == len(table.columns):
            return None
        return cls({c.name: _domain(table, c.name, c.kind, c.blanks) for c in table.columns})

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        (rows,), names = (self._misfits(table) >= _LEAST_MENDED).nonzero(), list(self.domains)
        rows = self._may_be_shifted(table, rows, names) if len(rows) else rows
        if not len(rows):
            return
        some, places = table.take(rows), np.arange(len(names))[:, None]
        gaps, own, before, after = np.stack(
            [self._homes(some, names, at) for at in places[:, 0]], 1
        )
        starts = own.argmin(axis=0)
        # Whichever cell was lost or gained, all from the first misfit on must fit when moved.
        left, right = (
            (fits | ~moved).all(axis=0) & ((moved & ~own & ~gaps).sum(axis=0) >= _LEAST_MENDED)
            for fits, moved in [(after, places >= starts), (before, places > starts)]
        )
        left &= gaps[-1]
        for at in np.flatnonzero(left | right).tolist():
            name, side = names[starts[at]], "left" if left[at] else "right"
            yield Suspects(
                [int(rows[at])],
                None,
                cause="cells are shifted sideways",
                reason=f"from {name} on, the cells sit one column to the {side}: "
                f"{name} is {words.text((some.written(at, name) or '').strip())}",
                covers_row=True,
            )

    def _may_be_shifted(self, table: EncodedTable, rows: Ints, names: list[str]) -> Ints:
        """Going by the last column and those of a few levels, which are the quickest to ask."""
        left, _, right, _ = self._homes(table.take(rows), names, len(names) - 1)
        has_begun = np.zeros(len(rows), np.bool_)
        for at in (at for at, name in enumerate(names[:-1]) if self._levels[name]):
            rows, left, right, has_begun = (m[left | right] for m in (rows, left, right, has_begun))
            if len(rows):
                _, own, before, after = self._homes(table.take(rows), names, at)
                right &= before | ~has_begun
                has_begun |= ~own
                left &= after | ~has_begun
        return rows[left | right]

    def _homes(self, table: EncodedTable, names: list[str], at: int) -> np.ndarray:
        """By row: whether this column's cell is blank, and fits here, one before and one after."""
        found, homes = table.distinct(names[at]), (at, at - 1, at + 1)
        fits = [
            [
                is_gap(text),
                *(not 0 <= home < len(names) or self._fits(names[home], text) for home in homes),
            ]
            for text in map(str.strip, found.texts)
        ]
        return np.array(fits)[found.codes].T

    def _misfits(self, table: EncodedTable) -> np.ndarray:
        """For each row, the cells that are stray text, or a level or blank that is not usual.

        Blanks alone count for nothing: a row that is half empty has not moved.
        """
        features = table.features_of
        names = tuple(name for name in self.domains if features.get(name))
        places = [features[name][-1] for name in names]
        is_level, most, needs_value = self._limits(names)
        states, values = table.states[:, places], table.values[:, places]
        misfits = (is_level & ((values < 0) | (values > most))) | (states == _STRAY)
        if not np.count_nonzero(misfits):
            return np.zeros(len(table), np.uint8)
        filled = misfits.sum(axis=1, dtype=np.uint8)
        blank = ((states == _BLANK) & needs_value).sum(axis=1, dtype=np.uint8)
        return filled + blank * (filled > 0)

    @lazy
    def _limits(self) -> Callable[[tuple[str, ...]], tuple[np.ndarray, ...]]:
        """By column: whether it has usual levels, the last one's code, and if blanks are odd."""

        def limits(names: tuple[str, ...]) -> tuple[np.ndarray, ...]:
            most = np.array([len(self._levels[name]) for name in names], np.float64)
            return most > 0, most, np.array([not self.domains[name][-1] for name in names], bool)

        return cache(limits)

    def _fits(self, name: str, text: str) -> bool:
        kind, _, low, high, may_be_blank = self.domains[name]
        if is_gap(text):
            return may_be_blank
        if kind == "number":
            return (number := parse_number(text)) is not None and low <= number <= high
        if kind == "date":
            return any(parse(text) is not None for parse in (parse_date, parse_time, parse_number))
        return text in self._levels[name] or not self._levels[name]

    @lazy
    def _levels(self) -> dict[str, frozenset[str]]:
        return {name: frozenset(domain[1]) for name, domain in self.domains.items()}


def _domain(table: EncodedTable, name: str, kind: str, blanks: int) -> Domain:
    levels: tuple[str, ...] = ()
    low, high = -1e300, 1e300
    for at in table.features_of[name][-1:]:
        feature, values = table.features[at], table.values[:, at]
        if kind == "category" and len(feature.levels) <= _LEVELS_KEPT:
            least = _USUAL_LEVEL * max(feature.counts[1:], default=0)
            pairs = zip(feature.levels[1:], feature.counts[1:], strict=True)
            levels = tuple(level.strip() for level, count in pairs if count >= least)
        elif kind == "number" and len(values := values[np.abs(values) < 1e299]):
            low, high = np.quantile(values, [_TRIM, 1 - _TRIM]).tolist()
            low, high = low - 3 * (high - low), high + 3 * (high - low)
    return kind, levels, low, high, blanks > _USUAL_BLANKS * table.fitted_rows
