"""`new_classes`: gather a batch's unfamiliar rows, group them, and describe each group."""

from typing import Any

import numpy as np
import polars as pl

from backcheck.engines import progress
from backcheck.errors import warn
from backcheck.parts import Floats, Ints, Mask
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.sampling import detached
from backcheck.workflows.new_classes.grouping import MIN_GROUP, NO_GROUP, find_groups
from backcheck.workflows.new_classes.result import Candidate, NewClasses
from backcheck.workflows.new_classes.space import as_points, stand_ins
from backcheck.workflows.new_classes.traits import traits_of
from backcheck.workflows.unfamiliar import Baseline

MOST_ROWS = 10_000  # of each kind, unfamiliar and familiar
FEWEST_FAMILIAR = 50  # with fewer, their spacing is no yardstick
TYPICAL_ROWS = 3  # enough to see what a group has in common


def new_classes(model: Any, table: Any, **reading: Any) -> NewClasses:
    """Group the rows that a guard or detector, or its file, finds unfamiliar.

    Keywords say how to read a file, as in `scan`.
    """
    gathering = Gathering(model)
    name, pieces = gathering.baseline.read(table, ReadOptions(**reading))
    for piece in pieces:
        gathering.add(piece.table, piece.unfamiliar)
    return gathering.result(name)


class Gathering:
    """Takes a table batch by batch, in bounded memory."""

    def __init__(self, model: Any) -> None:
        self.baseline = Baseline(model)
        self.rows = 0
        self.unfamiliar, self.familiar = _Sample(), _Sample()

    def add(self, table: pl.DataFrame, unfamiliar: Mask) -> None:
        table = self.baseline.schema.with_names(table)
        self.unfamiliar.add(table, unfamiliar, self.rows)
        self.familiar.add(table, ~unfamiliar, self.rows)
        self.rows += len(table)

    def result(self, name: str) -> NewClasses:
        progress.begin("Grouping")
        odd = self.unfamiliar
        if odd.weight > 1:
            warn(f"groups and their sizes come from {MOST_ROWS:,} of {odd.seen:,} unfamiliar rows")
        groups = np.full(len(odd.places), NO_GROUP)
        candidates = []
        if len(groups) >= MIN_GROUP:
            schema, profile = self.baseline.schema, self.baseline.profile
            encoded = schema.encode(odd.table)
            points, groups = self._grouped(encoded)
            for group in range(groups.max() + 1):
                members = np.flatnonzero(groups == group)
                typical = members[_most_central(points[members])]
                candidates.append(
                    Candidate(
                        size=round(len(members) * odd.weight),
                        traits=traits_of(encoded.take(members), schema, profile),
                        typical=odd.places[typical].tolist(),
                        cells=odd.table[typical],
                    )
                )
        rows = pl.DataFrame({"row": odd.places, "group": groups + 1}).sort("row")
        rows = rows.with_columns(pl.col("group").replace(0, None))
        return NewClasses(name, self.rows, odd.seen, rows, candidates)

    def _grouped(self, encoded: Any) -> tuple[Floats, Ints]:
        schema, profile = self.baseline.schema, self.baseline.profile
        odd, usual = self.unfamiliar, self.familiar
        if usual.seen >= FEWEST_FAMILIAR:
            familiar, weight = schema.encode(usual.table), usual.weight / odd.weight
        else:
            familiar, weight = stand_ins(schema, profile, max(len(encoded), FEWEST_FAMILIAR)), 0.0
        points, others = as_points(profile, encoded, familiar)
        false_alarms = (self.baseline.expected_rate or 0) * usual.seen / odd.weight
        return points, find_groups(points, others, false_alarms=false_alarms, weight=weight)


class _Sample:
    """The rows with the lowest random keys: a uniform sample, in random order."""

    def __init__(self) -> None:
        self.seen = 0
        self.table = pl.DataFrame()
        self.places: Ints = np.empty(0, np.int64)
        self._keys: Floats = np.empty(0)
        self._random = np.random.default_rng(0)

    def add(self, table: pl.DataFrame, wanted: Mask, first_row: int) -> None:
        places = np.flatnonzero(wanted)
        keys = np.r_[self._keys, self._random.random(len(places))]
        kept = np.argsort(keys)[:MOST_ROWS]
        joined = pl.concat([self.table, table[places]], how="diagonal_relaxed")
        self.table = detached(joined[kept])
        self.places, self._keys = np.r_[self.places, first_row + places][kept], keys[kept]
        self.seen += len(places)

    @property
    def weight(self) -> float:
        """How many rows each one in the sample stands for."""
        return max(self.seen / MOST_ROWS, 1.0)


def _most_central(points: Floats) -> Ints:
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return np.argsort(distances, kind="stable")[:TYPICAL_ROWS]
