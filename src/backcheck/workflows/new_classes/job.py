"""`new_classes`: gather a batch's unfamiliar rows, group them, and describe each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from backcheck.engines import progress
from backcheck.engines.base import Engine
from backcheck.errors import InputError, warn
from backcheck.parts import Floats, Ints, Mask
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.sampling import detached
from backcheck.workflows.decisions import Decisions, decide_table
from backcheck.workflows.inputs import guarded
from backcheck.workflows.new_classes.grouping import MIN_GROUP, NO_GROUP, find_groups
from backcheck.workflows.new_classes.result import Candidate, NewClasses
from backcheck.workflows.new_classes.space import as_points, stand_ins
from backcheck.workflows.new_classes.traits import traits_of
from backcheck.workflows.outputs import Outputs
from backcheck.workflows.shown_cells import without_ignored
from backcheck.workflows.unfamiliar import Baseline, Origin

MOST_ROWS = 10_000  # of each kind, unfamiliar and familiar
FEWEST_FAMILIAR = 50  # with fewer, their spacing is no yardstick
TYPICAL_ROWS = 3  # enough to see what a group has in common


def new_classes(model: Any, table: Any, *, probabilities: Any = None, **reading: Any) -> NewClasses:
    """Group the rows that a guard or detector, or its file, finds unfamiliar.

    A "precomputed" guard may be given the rows' `probabilities`, and does not need them here. Other
    keywords say how to read a file, as in `scan`.
    """
    gathering = Gathering(model)
    name, pieces, notices = gathering.baseline.read(table, ReadOptions(**reading), probabilities)
    for piece in pieces:
        gathering.add(piece.table, piece.unfamiliar, piece.origin)
    return guarded(gathering.result(name, notices), model, table)


def decide_and_group(engine: Engine, guard: Any, outputs: Outputs) -> tuple[Decisions, NewClasses]:
    """Groups are known only after the last row, so writing rows with them takes a second pass."""
    gathering = Gathering(guard)
    decisions = decide_table(engine, guard, Outputs(), gathering.add)
    found = gathering.result(decisions.name, decisions.notices)
    if outputs.rows:
        decide_table(engine, guard, outputs, members=found.members)
    return decisions, found


class Gathering:
    """Takes a table batch by batch, in bounded memory."""

    def __init__(self, model: Any) -> None:
        self.baseline = Baseline(model)
        if not self.baseline.features:
            raise InputError(
                "new classes are grouped by a table's cells, not by text or sparse rows"
            )
        self.rows = 0
        self.unit = "position"
        self.files: set[str] = set()
        self.unfamiliar, self.familiar = _Sample(), _Sample()

    def add(self, table: pl.DataFrame, unfamiliar: Mask, origin: Origin | None = None) -> None:
        table = self.baseline.schema.with_names(table)
        if origin:
            self.unit = origin.unit
            self.files.add(origin.file)
        places = pl.select(
            row=pl.int_range(self.rows, self.rows + len(table)),
            line=pl.lit(origin.lines if origin else None).cast(pl.Int64),
            file=pl.lit(origin.file if origin else None, pl.String),
        )
        self.unfamiliar.add(table, places, unfamiliar)
        self.familiar.add(table, places, ~unfamiliar)
        self.rows += len(table)

    def result(self, name: str, notices: Sequence[str] = ()) -> NewClasses:
        progress.begin("Grouping")
        odd = self.unfamiliar
        if odd.weight > 1:
            sampled = (
                f"groups and their sizes come from {MOST_ROWS:,} of {odd.seen:,} unfamiliar rows"
            )
            warn(sampled)
            notices = [*notices, sampled]
        groups = np.full(len(odd.places), NO_GROUP)
        candidates = []
        if len(groups) >= MIN_GROUP:
            schema, profile = self.baseline.schema, self.baseline.profile
            encoded, ignore = schema.encode(odd.table), self.baseline.model.ignore
            points, groups = self._grouped(encoded)
            for group in range(groups.max() + 1):
                members = np.flatnonzero(groups == group)
                typical = members[_most_central(points[members])]
                candidates.append(
                    Candidate(
                        size=round(len(members) * odd.weight),
                        traits=traits_of(encoded.take(members), schema, profile),
                        typical=odd.places["row"].gather(typical).to_list(),
                        cells=without_ignored(odd.table[typical], schema, ignore),
                    )
                )
        numbers = pl.Series("group", groups + 1, pl.Int64).replace(0, None)
        return NewClasses(
            table=name,
            rows=self.rows,
            unfamiliar=odd.seen,
            members=odd.places.select("row", numbers, "line", "file").sort("row"),
            unit=self.unit,
            notices=list(notices),
            _files=sorted(self.files),
            _candidates=candidates,
        )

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
        self.table, self.places = pl.DataFrame(), pl.DataFrame()
        self._keys: Floats = np.empty(0)
        self._random = np.random.default_rng(0)

    def add(self, table: pl.DataFrame, places: pl.DataFrame, wanted: Mask) -> None:
        at = np.flatnonzero(wanted)
        keys = np.r_[self._keys, self._random.random(len(at))]
        kept = np.argsort(keys)[:MOST_ROWS]
        joined = pl.concat([self.table, table[at]], how="diagonal_relaxed")
        self.table = detached(joined[kept])
        self.places = pl.concat([self.places, places[at]], how="diagonal")[kept]
        self._keys = keys[kept]
        self.seen += len(at)

    @property
    def weight(self) -> float:
        """How many rows each one in the sample stands for."""
        return max(self.seen / MOST_ROWS, 1.0)


def _most_central(points: Floats) -> Ints:
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return np.argsort(distances, kind="stable")[:TYPICAL_ROWS]
