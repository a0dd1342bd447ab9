"""The pass that scores every row, runs the row checks, and sums batches up for the table checks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from backcheck.checks.rows.damaged_file import Survey
from backcheck.detect.fitted import FittedDetector
from backcheck.engines.base import BATCHES_AT_ONCE, Engine, Held
from backcheck.evidence.decision import decide
from backcheck.evidence.protocols import Places
from backcheck.kernels.threads import in_order
from backcheck.parts import Floats, Mask
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.workflows.outputs import OUR_COLUMNS
from backcheck.workflows.scan.checking import Checking


class Scores(NamedTuple):
    """Of one share."""

    scores: Floats
    is_suspect: Mask  # to a row check
    summaries: list[Any]  # one for each table check, unless the share has no rows
    survey: Survey


class Scored(NamedTuple):
    model: Held  # a `FittedDetector`
    checking: Held
    shares: list[Held]  # their `Scores`
    rows: int | None  # that an earlier pass counted


def score_rows(
    engine: Engine, fitted: FittedDetector, checking: Checking, is_fitted_table: bool
) -> Scored:
    """A table that was fitted whole has its scores already."""
    are_known = is_fitted_table and len(fitted.scores) == fitted.schema.rows
    model, checks = engine.hold(fitted), engine.hold(checking)
    how = engine.hold((are_known, engine.source.unit, len(engine.source.files) > 1))
    starts = [engine.first_rows()] if are_known or checking.checks else []
    return Scored(
        model,
        checks,
        engine.each("Scoring", _score, model, checks, how, own=starts),
        fitted.schema.rows if is_fitted_table else None,
    )


def _score(
    batches: Iterable[Batch],
    fitted: FittedDetector,
    checking: Checking,
    how: tuple[bool, str, bool],
    start: int = 0,
) -> Scores:
    are_known, unit, names_files = how
    known, checks = fitted.scores if are_known else None, checking.checks

    def score(placed: tuple[int, Batch]) -> Scores:
        first, batch = placed
        encoded = fitted.schema.encode(batch.for_model)
        reports = fitted.checks.of_doubtful_rows(encoded, checking.dirt, fitted.checks.dirt)
        suspect = np.zeros(len(batch), np.bool_)
        for one in (found := decide(reports, checking.dirt)):
            suspect[one.rows] = True
        if checking.dirt != fitted.checks.dirt:  # a score rests on the model and the row alone
            found = decide(reports, fitted.checks.dirt)
        file = f" of {Path(batch.file).name}" * names_files
        columns = [n for n in fitted.schema.with_names(batch.table).columns if n not in OUR_COLUMNS]
        places = Places(first, batch.line_numbers, f"{unit} {{}}{file}", columns)
        return Scores(
            fitted.oddness(encoded, found)
            if known is None
            else known.take(np.arange(first, first + len(batch)), mode="clip"),
            suspect,
            [check.summarise(encoded, places) for check in checks],
            Survey.of(batch, places.wording, fitted.schema),
        )

    scores, suspect = [np.empty(0)], [np.empty(0, np.bool_)]
    summaries: list[Any] = []
    survey = Survey.merged([])
    for own in in_order(score, with_first_rows(batches, start), BATCHES_AT_ONCE, ahead=1):
        scores.append(own.scores)
        suspect.append(own.is_suspect)
        survey.extend(own.survey)
        both = zip(checks, summaries, own.summaries, strict=False)
        summaries = [check.merge(pair) for check, *pair in both] or own.summaries
    return Scores(np.concatenate(scores), np.concatenate(suspect), summaries, survey)
