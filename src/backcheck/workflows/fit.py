"""Fitting a detector or a guard on a table of any size: on a sample, with every level counted."""

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from backcheck.checks.batch.batch_size import BatchSize
from backcheck.detect.learner import MIN_ROWS, Learner
from backcheck.engines import progress
from backcheck.engines.base import Engine
from backcheck.errors import warn
from backcheck.table.names import check_known
from backcheck.table.sources.sampling import FIT_ROWS
from backcheck.table.text import printable
from backcheck.workflows.scan.checking import Checking
from backcheck.workflows.scan.ranking import rank_rows
from backcheck.workflows.scan.scoring import score_rows
from backcheck.workflows.series import SeriesOptions
from backcheck.workflows.training_rows import training_rows

if TYPE_CHECKING:
    from backcheck.workflows.guard_choice import GuardChoice
    from backcheck.workflows.labelled import Roles

GUARD_ROWS = 200_000  # twice what its forest grows on, which leaves rows for the held-out folds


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
    if not schema.features or len(rows) < MIN_ROWS:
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


def fit_guard(engine: Engine, choice: "GuardChoice", roles: "Roles") -> Any:
    from backcheck.guard.fit_rows import Besides
    from backcheck.workflows.labelled import labelled_rows

    table = labelled_rows(engine, choice, GUARD_ROWS, roles)
    if table.choice:
        warn(table.choice)
    if (total := table.schema.rows) > len(table.rows):
        warn(f"the guard learns from a sample of {len(table.rows):,} of the {total:,} rows")
    progress.begin("Fitting")
    besides = Besides(table.groups, sample_weight=table.weights, positions=table.positions)
    return choice.guard(table.task)._fit_rows(table.schema, table.rows, table.y, besides)
