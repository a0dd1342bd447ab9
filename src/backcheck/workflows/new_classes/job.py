"""`new_classes`: gather a batch's unfamiliar rows, group them, and describe each group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from backcheck.engines import progress
from backcheck.engines.base import Engine
from backcheck.errors import InputError, warn
from backcheck.parts import Ints, Mask
from backcheck.table.formats.options import ReadOptions
from backcheck.table.names import check_known
from backcheck.table.parse.values import texts_of
from backcheck.workflows.decisions import Decisions, decide_table
from backcheck.workflows.inputs import guarded
from backcheck.workflows.new_classes.grouping import NO_GROUP
from backcheck.workflows.new_classes.result import Candidate, NewClasses
from backcheck.workflows.new_classes.sample import Sample
from backcheck.workflows.new_classes.search import Search
from backcheck.workflows.new_classes.traits import most_telling, traits_of, word_traits
from backcheck.workflows.outputs import Outputs
from backcheck.workflows.shown_cells import without_ignored
from backcheck.workflows.unfamiliar import Baseline, Origin

MOST_ROWS = 10_000  # of each kind, unfamiliar and familiar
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


def decide_and_group(
    engine: Engine, guard: Any, outputs: Outputs, id_column: str | None = None
) -> tuple[Decisions, NewClasses]:
    """Groups are known only after the last row, so writing rows with them takes a second pass."""
    gathering = Gathering(guard, id_column)
    decisions = decide_table(engine, guard, Outputs(), gathering.add)
    found = gathering.result(decisions.name, decisions.notices)
    if outputs.rows:
        decide_table(engine, guard, outputs, members=found.members)
    return decisions, found


class Gathering:
    """Takes a table batch by batch, in bounded memory."""

    def __init__(self, model: Any, id_column: str | None = None) -> None:
        self.baseline, self.id_column = Baseline(model), id_column
        fitted = self.baseline.fitted
        self.detector = fitted.default_detector if self.baseline.is_guard else None
        if not self.baseline.features and not (self.baseline.schema and self.detector):
            raise InputError(
                "new classes are grouped by a table's cells, or by its text under the default "
                "detector, and this model has neither"
            )
        self.rows = 0
        self.unit = "position"
        self.files: set[str] = set()
        self.unfamiliar, self.familiar = Sample(MOST_ROWS, 0), Sample(MOST_ROWS, 1)

    def add(self, table: pl.DataFrame, unfamiliar: Mask, origin: Origin | None = None) -> None:
        if origin:
            self.unit = origin.unit
            self.files.add(origin.file)
        places = pl.select(
            row=pl.int_range(self.rows, self.rows + len(table)),
            line=pl.lit(origin.lines if origin else None).cast(pl.Int64),
            file=pl.lit(origin.file if origin else None, pl.String),
            unfamiliar=pl.Series(unfamiliar),
        )
        if self.id_column is not None:
            check_known([self.id_column], table.columns)
            places = places.with_columns(id=texts_of(table[self.id_column]))
        table = self.baseline.schema.with_names(table)
        self.unfamiliar.add(table, places, unfamiliar)
        self.familiar.add(table, places, ~unfamiliar)
        self.rows += len(table)

    def result(self, name: str, notices: Sequence[str] = ()) -> NewClasses:
        progress.begin("Grouping")
        odd, usual = self.unfamiliar, self.familiar
        places = pl.concat([odd.places, usual.places])
        search = Search(self.baseline, self.detector, odd, usual)
        groups = search.groups()
        is_listed = search.is_odd | (groups != NO_GROUP)
        for kind, own in {"unfamiliar": odd, "familiar": usual}.items():
            if own.weight > 1 and (own is odd or is_listed[len(odd.table) :].any()):
                sampled = (
                    f"groups and their sizes come from {MOST_ROWS:,} of {own.seen:,} {kind} rows"
                )
                warn(sampled)
                notices = [*notices, sampled]
        candidates = [
            self._candidate(search, np.flatnonzero(groups == group), places)
            for group in range(groups.max(initial=NO_GROUP) + 1)
        ]
        numbers = pl.Series("group", groups + 1, pl.Int64).replace(0, None)
        return NewClasses(
            table=name,
            rows=self.rows,
            unfamiliar=odd.seen,
            least_size=search.least_size,
            members=places.insert_column(1, numbers).filter(is_listed).sort("row"),
            unit=self.unit,
            notices=list(notices),
            _files=sorted(self.files),
            _candidates=candidates,
        )

    def _candidate(self, search: Search, members: Ints, places: pl.DataFrame) -> Candidate:
        schema, group = self.baseline.schema, search.encoded.take(members)
        typical = search.most_central(members)[:TYPICAL_ROWS]
        traits = traits_of(group, schema, self.baseline.profile)
        if self.detector:
            traits += word_traits(group, search.texts, self.detector)
        return Candidate(
            size=round(search.weights[members].sum()),
            unfamiliar=round(search.weights[members[search.is_odd[members]]].sum()),
            traits=most_telling(traits),
            typical=places["row"].gather(typical).to_list(),
            cells=without_ignored(search.table[typical], schema, self.baseline.model.ignore),
        )
