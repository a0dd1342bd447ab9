"""A row whose later cells sit one column to the left or right."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from backcheck.checks import words
from backcheck.checks.suspects import Suspects
from backcheck.parts import Part, lazy
from backcheck.table.parse.dates import parse_date, parse_time
from backcheck.table.parse.numbers import parse_number
from backcheck.table.parse.values import is_gap
from backcheck.table.schema.encoded import EncodedTable, State

_MOST_COLUMNS = 200  # each suspect row is read again, cell by cell
_LEAST_MENDED = 2  # one cell out of place is just a wrong cell
_LEVELS_KEPT = 200  # a rarer level counts as fitting no worse than anywhere else
_USUAL_LEVEL = 0.02  # of the commonest level's rows; shifted rows make rare levels of their own
_TRIM = 0.03  # likewise for the ends of a range
_USUAL_BLANKS = 0.05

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
        names = list(self.domains)
        for row in np.flatnonzero(self._misfits(table) >= _LEAST_MENDED).tolist():
            texts = [(table.written(row, name) or "").strip() for name in names]
            own = np.array(list(map(self._fits, names, texts)))
            start = int(own.argmin())
            # Whichever cell was lost or gained, all from the first misfit on must fit when moved.
            moves = {"right": (names[start:], start + 1)}
            if is_gap(texts[-1]):
                moves = {"left": (names[start + 1 :], start)} | moves
            mended = (
                side
                for side, (homes, first) in moves.items()
                if all(map(self._fits, homes, texts[first:]))
                and sum(
                    not fits and not is_gap(text)
                    for fits, text in zip(own[first:], texts[first:], strict=True)
                )
                >= _LEAST_MENDED
            )
            if side := next(mended, None):
                yield Suspects(
                    [row],
                    None,
                    cause="cells are shifted sideways",
                    reason=f"from {names[start]} on, the cells sit one column to the {side}: "
                    f"{names[start]} is {words.text(texts[start])}",
                )

    def _misfits(self, table: EncodedTable) -> np.ndarray:
        """For each row, the cells that are stray text, or a level or blank that is not usual.

        Blanks alone count for nothing: a row that is half empty has not moved.
        """
        filled, blank = np.zeros((2, len(table)), np.int64)
        for name, (kind, _, _, _, may_be_blank) in self.domains.items():
            for at in table.features_of.get(name, [])[-1:]:
                states, values = table.states[:, at], table.values[:, at]
                filled += states == int(State.STRAY)
                blank += (states == int(State.BLANK)) & (not may_be_blank)
                if kind == "category" and self._levels[name]:
                    filled += (values < 0) | (values > len(self._levels[name]))
        return filled + blank * (filled > 0)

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
