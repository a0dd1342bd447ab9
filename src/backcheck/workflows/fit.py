"""Fitting a detector or a guard on a table of any size: on a sample, with every level counted."""

from collections.abc import Iterable, Sequence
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
from backcheck.table.index import Index
from backcheck.table.names import check_known, workable
from backcheck.table.parse.notation import Notation
from backcheck.table.parse.values import BLANKS
from backcheck.table.schema.counts import Counts
from backcheck.table.schema.kinds import guess_kind
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.sampling import sample_size, sampled_positions
from backcheck.table.text import listed, printable, quoted
from backcheck.workflows.outputs import OUR_COLUMNS
from backcheck.workflows.scan.checking import Checking
from backcheck.workflows.scan.ranking import rank_rows
from backcheck.workflows.scan.scoring import score_rows
from backcheck.workflows.series import SeriesOptions

GUARD_ROWS = 200_000  # twice what its forest grows on, which leaves rows for the held-out folds
# "None" and "NA" are often the names of classes.
_NO_LABEL = sorted({""} | (BLANKS & {"?", "NaN", "nan", "NULL", "null", "#N/A"}))


class TrainingRows(NamedTuple):
    schema: Schema  # its `rows` are those of the whole table
    rows: pl.DataFrame
    apart: list[pl.Series]


def training_rows(
    engine: Engine, model: Any, most_rows: int, apart: Sequence[str] = ()
) -> TrainingRows:
    """`model` gives the seed and says how to read the columns. It never sees those `apart`."""
    source = engine.source
    check_known(apart, source.names)
    if set(apart) == set(source.names):
        raise InputError(f"the table has no column but {listed(list(apart))}")
    sample, total = engine.sample(sample_size(most_rows, len(source.names)), model.random_state)
    rows = sample[:, [name not in apart for name in sample.columns]]
    kinds = {name: kind for name, kind in (model.kinds or {}).items() if name not in apart}
    ignore = [name for name in model.ignore if name not in apart]
    serial = [name for name in _serial(source.key, rows, total) if name not in (*kinds, *ignore)]
    index = [name for name in _numbering(source.index, rows) if name not in (*kinds, *ignore)]
    kinds |= dict.fromkeys(serial, "identifier") | dict.fromkeys(index, "ignored")
    if earlier := [name for name in rows.columns if name in OUR_COLUMNS - {*ignore, *kinds}]:
        source.notify([f"{listed(earlier)} came from an earlier run, and are not judged"])
    schema = Schema.infer(
        rows,
        kinds=kinds,
        ignore=ignore + earlier,
        notation=source.notation,
        total=total,
        say=lambda notice: source.notify([notice]),
    )
    # A later table may still have the columns set apart, so even x0 and x1 must match by name.
    schema = replace(schema, named=schema.named or bool(apart))
    notes = dict.fromkeys(serial, "the primary key") | dict.fromkeys(index, "the index")
    noted = (replace(c, note=notes.get(c.name, c.note)) for c in schema.columns)
    schema = replace(schema, columns=tuple(noted))
    if total > len(rows) and any(feature.is_coded for feature in schema.features):
        counts = engine.each("Counting", _count, held := engine.hold(schema))
        (schema,) = engine.fetch([engine.once(Schema.with_counts, held, counts)])
    return TrainingRows(schema.scaled_to(total), rows, [sample[name] for name in apart])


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


def _serial(key: Sequence[str], rows: pl.DataFrame, total: int) -> list[str]:
    """A primary key that only names its row. A date says more, as do the parts of a long key."""
    if len(key) != 1 or key[0] not in rows.columns:
        return []
    return [name for name in key if guess_kind(rows[name], total)[0] in ("number", "category")]


def _numbering(index: Index | None, rows: pl.DataFrame) -> list[str]:
    """A saved index that is one column of whole numbers, which measure nothing."""
    names = index.columns if index and len(index.columns) == 1 else ()
    return [name for name in names if name in rows.columns and rows[name].dtype.is_integer()]


def _count(batches: Iterable[Batch], schema: Schema) -> Counts:
    return schema.count(batch.table for batch in batches)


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
