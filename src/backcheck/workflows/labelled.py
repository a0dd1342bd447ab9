"""The rows that a guard learns from, their target, and the guard that this calls for."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.engines.base import Engine
from backcheck.errors import InputError
from backcheck.guard.regression.targets import parsed
from backcheck.parts import Floats, Ints
from backcheck.table.names import workable
from backcheck.table.parse.notation import Notation
from backcheck.table.parse.values import BLANKS, text_of
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.sampling import sampled_positions
from backcheck.table.text import printable, quoted
from backcheck.workflows.guard_choice import CLASSES, NUMBER, GuardChoice
from backcheck.workflows.misspelt_labels import misspelt_labels
from backcheck.workflows.training_rows import training_rows

# "None" and "NA" are often the names of classes.
_NO_LABEL = sorted({""} | (BLANKS & {"?", "NaN", "nan", "NULL", "null", "#N/A"}))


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
    task: str
    choice: str | None  # says which task was chosen, where that was in doubt
    misspelt: dict[str, str]  # labels, with the class that each is likely meant for


def labelled_rows(engine: Engine, choice: GuardChoice, most_rows: int, roles: Roles) -> Labelled:
    names, reader = [name for name in roles if name is not None], choice.guard(CLASSES)
    schema, rows, apart = training_rows(engine, reader, most_rows, names)
    schema.require_features(reads_text=True)
    y, groups, weights = (None if name is None else apart[names.index(name)] for name in roles)
    assert y is not None
    task = choice.task_for(y, notation := engine.source.notation)
    if task == NUMBER and weights is not None:
        raise InputError(f"weights are only for {CLASSES}, and {quoted(y.name)} is a number")
    _check_target(engine, roles.target, task)
    return Labelled(
        schema,
        rows,
        pl.Series(y.name, parsed(y.to_numpy(), notation)[0]) if task == NUMBER else y,
        None if groups is None else workable(groups).rank("dense").fill_null(0).to_numpy(),
        None if weights is None else _weights(weights, notation),
        sampled_positions(schema.rows, len(rows), reader.random_state),
        task,
        choice.said(task, y, notation),
        misspelt_labels(y) if task == CLASSES else {},
    )


def _weights(cells: pl.Series, notation: Notation) -> Floats:
    table = cells.to_frame()
    schema = Schema.infer(table, kinds={cells.name: "number"}, notation=notation)
    weights = schema.encode(table).values[:, 0]
    for at in np.flatnonzero(~((weights >= 0) & (weights < np.inf)))[:1].tolist():
        cell = "a blank" if cells[at] is None else quoted(str(cells[at]))
        raise InputError(f"the weights in {quoted(cells.name)} must be 0 or more, not {cell}")
    return weights


def _check_target(engine: Engine, target: str, task: str) -> None:
    held = map(engine.hold, (target, task, engine.source.notation))
    shares = engine.fetch(engine.each("Checking labels", _unusable, *held))
    if not (count := sum(count for count, _ in shares)):
        return
    file, line, cell = next(first for _, first in shares if first)
    where = f"in {count:,} row{'s' * (count > 1)}, first at {engine.source.unit} {line}"
    if task == CLASSES:
        what = f"the label column {quoted(target)} is blank {where}; label those rows"
    else:
        cell = f", which has {quoted(cell)}" if cell else ""
        what = (
            f"the target {quoted(target)} is blank or no number {where}{cell}; fill those rows in"
        )
    raise InputError(f"{printable(file)}: {what} or leave them out")


def _unusable(
    batches: Iterable[Batch], target: str, task: str, notation: Notation
) -> tuple[int, tuple[str, int, str | None] | None]:
    count, first = 0, None
    for batch in batches:
        cells = workable(batch.table[target])
        if task == NUMBER:
            is_unusable = ~np.isfinite(parsed(cells.to_numpy(), notation)[0])
        else:
            is_unusable = _is_blank(cells).to_numpy()
        places = np.flatnonzero(is_unusable).tolist()
        count += len(places)
        if places and first is None:
            first = batch.file, batch.lines[places[0]], text_of(cells[places[0]])
    return count, first


def _is_blank(labels: pl.Series) -> pl.Series:
    if labels.dtype == pl.String:
        return labels.str.strip_chars().is_in(_NO_LABEL).fill_null(True)
    return labels.is_nan().fill_null(True) if labels.dtype.is_float() else labels.is_null()
