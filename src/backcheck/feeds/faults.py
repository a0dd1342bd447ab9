"""From how a batch's statistics moved to what broke. A column has one fault at most."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.feeds import relations, sentences
from backcheck.feeds.cells import Cells
from backcheck.feeds.sentences import Said
from backcheck.feeds.statistics import Statistic
from backcheck.feeds.summaries import Summaries, Summary
from backcheck.feeds.units import changed_unit
from backcheck.feeds.weighing import Moves, to_none
from backcheck.feeds.yardstick import Move, Yardstick
from backcheck.parts import lazy

# These were chosen on the tuning feeds of the benchmark of the gate.
ODD_FROM = 0.8  # of the limit
_PROVEN = 2.0  # the excess of a change of unit that the very values bear out
_LEAST_MISSED = 8  # rows that a level would have had at its smallest share
# A usual level has been renamed if it gives way to the first new one in so many batches.
_USUAL, _HEIR, _CLOSED_AFTER = 0.8, 0.1, 6
_MOVED, _RESTORED = 0.5, 0.6  # of the limit, for a column to be tried in a swap; and of that after
_MOST_SWAPS = 8  # columns that are tried in pairs
_WEAKENED = 0.6  # of a relation's usual strength

# Where several statistics of a column are too far out, the first of these says best what happened.
_TELLING = ["blank", "stray", "small", "length", "same", "zero", "negative", "size", "mean"]
_TELLING += ["decimals", "shape", "seen"]
_OF_VALUES = {"blank", "stray", "mean", "size", "spread", "seen", "length", "decimals"}


class Fault(NamedTuple):
    column: str  # empty for the batch as a whole
    excess: float  # over 1, it is an error
    said: Said
    move: Move
    is_named: bool = False  # its cause is known, and so it goes before what it may have caused


@dataclass(frozen=True)
class Diagnosis:
    past: Summaries
    batch: Summary
    rows: pl.DataFrame  # that the batch's summary is of

    @lazy
    def yardstick(self) -> Yardstick:
        return Yardstick(self.past, self.batch)

    @lazy
    def moves(self) -> Moves:
        return self._moves_of(self.batch.values)

    def faults(self) -> list[Fault]:
        """The likeliest first."""
        found = {name: one for name in ("", *self.batch.table) if (one := self._of_column(name))}
        found |= self._swaps(found)
        found |= self._of_relations(found)
        ranked = sorted(found.values(), key=lambda f: (f.excess < 1, not f.is_named, -f.excess))
        # A batch covers one stretch of time, however many of its columns show that.
        echoes = [one.column for one in ranked if one.move.statistic.name == "covers"][1:]
        return [one for one in ranked if one.column not in echoes]

    def _moves_of(self, values: Mapping[Statistic, float]) -> Moves:
        return Moves(self.yardstick.moves(values))

    def _of_column(self, column: str) -> Fault | None:
        moves, cells = self.moves, self.batch.table.get(column)
        plain = [(moves.excess(one), one) for one in moves.of(column) if moves.matters(one)]
        worst = max((excess for excess, _ in plain), default=0)
        named = (
            [self._stuck(cells), self._in_other_unit(cells), *self._vanished(cells)]
            if cells
            else []
        )
        for fault in filter(None, named):
            if fault.excess >= 1 or (fault.excess >= _MOVED and worst >= 1):
                return fault._replace(excess=max(fault.excess, worst))
        if worst < ODD_FROM:
            return next((one for one in named if one and one.excess >= ODD_FROM), None)

        def place(move: Move) -> tuple[int, float]:
            return [*_TELLING, move.statistic.name].index(move.statistic.name), -abs(move.sigmas)

        move = min((one for excess, one in plain if excess >= min(worst, 1)), key=place)
        return Fault(column, worst, sentences.of_move(move, cells), move)

    def _stuck(self, cells: Cells) -> Fault | None:
        move = self.moves.get(cells.column.name, "same")
        if not move or move.now < 1 or move.past.max() > 0.9:
            return None
        # What is left from the fullest batch so far, against how much that share has varied.
        left = (1 - move.past.max()) / (3 * np.ptp(move.past) / np.sqrt(len(move.past)) + 0.25)
        excess = max(self.moves.as_named(move), left)
        return Fault(cells.column.name, excess, sentences.stuck(move, cells), move, True)

    def _in_other_unit(self, cells: Cells) -> Fault | None:
        column, moves = cells.column.name, self.moves
        mean, size = moves.get(column, "mean"), moves.get(column, "size")
        if cells.column.kind != "number" or not mean or not size:
            return None
        excess = max(moves.as_named(mean), moves.as_named(size))
        if excess < _MOVED and not moves.has_strange_values(column):
            return None
        known, decimals = self.past.vocabularies[column], moves.get(column, "decimals")
        if not (changed := changed_unit(cells, known, decimals, self.yardstick.moves)):
            return None
        excess = max(excess, _PROVEN * changed.is_proven)
        return Fault(column, excess, sentences.in_other_unit(mean, changed.unit), mean, True)

    def _vanished(self, cells: Cells) -> Iterator[Fault]:
        column, filled = cells.column.name, cells.tally[1].sum()
        levels = [one for one in self.moves.of(column) if one.statistic.name == "level"]
        if (seen := self.moves.get(column, "seen")) and seen.now < 0.1 * seen.expected:
            return  # they all went
        new = [one for one in levels if one.now > 0 and not one.past.any()]
        heir = max(new, key=lambda one: one.now, default=None)
        is_closed = seen is not None and seen.past.min() == 1 and len(seen.past) >= _CLOSED_AFTER
        for move in sorted(levels, key=lambda one: -one.expected):
            if move.now == 0 and move.expected * filled >= _LEAST_MISSED:
                is_constant = move.past.min() * filled >= _LEAST_MISSED
                excess = max(to_none(move), self.moves.as_named(move)) * is_constant
                if is_closed and heir and heir.now >= _HEIR and np.mean(move.past > 0) >= _USUAL:
                    excess = max(excess, _PROVEN)
                yield Fault(column, excess, sentences.vanished(move, heir), move, True)

    def _swaps(self, found: Mapping[str, Fault]) -> dict[str, Fault]:
        """Two columns that have both moved, and that are as usual once they are exchanged."""
        worst = {name: _worst(self.moves, name) for name in self.batch.table}
        moved = sorted(
            (n for n, (strain, _) in worst.items() if strain >= _MOVED), key=lambda n: -worst[n][0]
        )
        swaps: dict[str, Fault] = {}
        for pair in combinations(moved[:_MOST_SWAPS], 2):
            if swaps.keys() & set(pair):
                continue
            undone: dict[Statistic, float] = {}
            for name, other in (pair, pair[::-1]):
                cells = Cells.of(self.rows.get_column(other), self.batch.table[name].column)
                undone |= self.past.of_column(name, cells)
            after, before = self._moves_of(undone), [worst[name][0] for name in pair]
            if max(_worst(after, name)[0] for name in pair) < _RESTORED * min(*before, 1):
                excess = max([sum(before), *(found[name].excess for name in pair if name in found)])
                for name, other in (pair, pair[::-1]):
                    if move := worst[name][1]:
                        swaps[name] = Fault(
                            name,
                            excess,
                            sentences.swapped(move, other, self.batch.table[name]),
                            move,
                            True,
                        )
        return swaps

    def _of_relations(self, found: Mapping[str, Fault]) -> dict[str, Fault]:
        """A relation's break is laid to the column that has lost the most of its relations."""
        moves, blamed = self.moves, dict[str, Fault]()
        every = [one for one in moves if one.statistic.name in relations.NAMES]
        faulty = {name for name, one in found.items() if one.excess >= 1}

        def ends(move: Move) -> tuple[str, str]:
            return move.statistic.column, move.statistic.detail

        def guilt(name: str) -> tuple[float, int]:
            own = [one.now / (one.expected or 1) < _WEAKENED for one in every if name in ends(one)]
            return sum(own) / len(own), sum(own)

        for move in sorted(filter(moves.matters, every), key=lambda one: -moves.excess(one)):
            if moves.excess(move) >= ODD_FROM and (faulty | blamed.keys()).isdisjoint(ends(move)):
                name = max(ends(move), key=guilt)
                blamed[name] = Fault(
                    name, moves.excess(move), sentences.of_relation(move, name), move
                )
        return blamed


def _worst(moves: Moves, column: str) -> tuple[float, Move | None]:
    """Of the statistics that say what sort of values a column has."""
    own = (one for one in moves.of(column) if one.statistic.name in _OF_VALUES)
    own = (one for one in own if one.statistic.name != "seen" or one.sigmas < 0)
    weighed = ((one.excess(len(moves.by_statistic)), one) for one in own)
    return max(weighed, key=lambda pair: pair[0], default=(0.0, None))
