"""Fitting a detector or a guard on a table of any size: on a sample, with every level counted."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from backcheck.checks.batch.batch_size import BatchSize
from backcheck.detect.learner import FIT_ROWS, MIN_ROWS, Learner
from backcheck.engines import progress
from backcheck.engines.base import Engine
from backcheck.errors import InputError, warn
from backcheck.parts import Floats, Ints
from backcheck.table.names import check_known, workable
from backcheck.table.parse.notation import Notation
from backcheck.table.parse.values import BLANKS
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.sampling import sampled_positions
from backcheck.table.text import printable, quoted
from backcheck.workflows.scan.checking import Checking
from backcheck.workflows.scan.ranking import rank_rows
from backcheck.workflows.scan.scoring import score_rows
from backcheck.workflows.series import SeriesOptions
from backcheck.workflows.training_rows import training_rows

GUARD_ROWS = 200_000  # twice what its forest grows on, which leaves rows for the held-out folds
# "None" and "NA" are often the names of classes.
_NO_LABEL = sorted({""} | (BLANKS & {"?", "NaN", "nan", "NULL", "null", "#N/A"}))


def fit_detector(
    engine: Engine,
    detector: Learner,
    series: SeriesOptions,
    id_column: str | None = None,
    needs_detector: bool = True,
) -> None:
    """All but the cut, which may need every row's score."""
    check_known(series.columns, engine.source.names)
    if id_column in engine.source.names:
        detector.kinds = {id_column: "identifier", **(detector.kinds or {})}
    schema, rows, _ = training_rows(engine, detector, FIT_ROWS)
    progress.begin("Fitting")
    if all(column.kind == "ignored" for column in schema.columns):
        schema.require_features(reads_text=False)
    detector._fit_rows(schema, rows, needs_detector)
    if not detector.fitted_.scorer.explainer:
        lack = (
            f"fewer than {MIN_ROWS} rows" if schema.features else "only identifiers and free text"
        )
        name = printable(engine.source.name)
        engine.source.notify([f"{name} has {lack}, so the checks run with no detector"])
    series.settle(detector, engine, rows)
    if (files := len(engine.source.files)) > 1:
        sized = (
            replace(one, rows_a_file=schema.rows / files) if isinstance(one, BatchSize) else one
            for one in detector.fitted_.checks.of_batch
        )
        checks = replace(detector.fitted_.checks, of_batch=tuple(sized))
        detector.fitted_ = replace(detector.fitted_, checks=checks)


def cut_detector(engine: Engine, detector: Learner) -> None:
    """Cut where a scan of this table would."""
    if (cut := detector._cut()).needs_every_score:
        scored = score_rows(
            engine, detector.fitted_, Checking(detector.fitted_.checks.dirt), is_fitted_table=True
        )
        rank_rows(engine, detector, scored, cut)
    else:
        detector._apply(cut)


class Roles(NamedTuple):
    """The columns of a labelled table that a guard does not see."""

    target: str
    groups: str | None = None  # says only how to split the rows
    weights: str | None = None


class Labelled(NamedTuple):
    schema: Schema
    rows: pl.DataFrame
    y: pl.Series
    groups: np.ndarray | None  # as numbers
    weights: Floats | None
    positions: Ints  # in the whole table


def fit_guard(engine: Engine, guard: Any, roles: Roles) -> None:
    from backcheck.guard.training import Besides

    schema, rows, y, groups, weights, positions = labelled_rows(engine, guard, GUARD_ROWS, roles)
    if schema.rows > len(rows):
        warn(f"the guard learns from a sample of {len(rows):,} of the {schema.rows:,} rows")
    progress.begin("Fitting")
    guard._fit_rows(schema, rows, y, Besides(groups, sample_weight=weights, positions=positions))


def labelled_rows(engine: Engine, guard: Any, most_rows: int, roles: Roles) -> Labelled:
    names = [name for name in roles if name is not None]
    schema, rows, apart = training_rows(engine, guard, most_rows, names)
    schema.require_features(reads_text=True)
    _check_labels(engine, roles.target)
    _, groups, weights = (None if name is None else apart[names.index(name)] for name in roles)
    return Labelled(
        schema,
        rows,
        apart[0],
        None if groups is None else workable(groups).rank("dense").fill_null(0).to_numpy(),
        None if weights is None else _weights(weights, engine.source.notation),
        sampled_positions(schema.rows, len(rows), guard.random_state),
    )


def _weights(cells: pl.Series, notation: Notation) -> Floats:
    table = cells.to_frame()
    schema = Schema.infer(table, kinds={cells.name: "number"}, notation=notation)
    weights = schema.encode(table).values[:, 0]
    for at in np.flatnonzero(~((weights >= 0) & (weights < np.inf)))[:1].tolist():
        cell = "a blank" if cells[at] is None else quoted(str(cells[at]))
        raise InputError(f"the weights in {quoted(cells.name)} must be 0 or more, not {cell}")
    return weights


def _check_labels(engine: Engine, target: str) -> None:
    shares = engine.fetch(engine.each("Checking labels", _unlabelled, engine.hold(target)))
    if count := sum(count for count, _ in shares):
        file, line = next(first for _, first in shares if first)
        raise InputError(
            f"{printable(file)}: the label column {quoted(target)} is blank in {count:,} "
            f"row{'s' * (count > 1)}, first at {engine.source.unit} {line}; "
            "label those rows or leave them out"
        )


def _unlabelled(batches: Iterable[Batch], target: str) -> tuple[int, tuple[str, int] | None]:
    count, first = 0, None
    for batch in batches:
        labels = workable(batch.table[target])
        if labels.dtype == pl.String:
            blank = labels.str.strip_chars().is_in(_NO_LABEL).fill_null(True)
        else:
            blank = labels.is_nan().fill_null(True) if labels.dtype.is_float() else labels.is_null()
        places = np.flatnonzero(blank.to_numpy())
        count += len(places)
        if len(places) and first is None:
            first = batch.file, batch.lines[int(places[0])]
    return count, first
