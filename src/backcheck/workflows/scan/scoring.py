"""The pass that scores every row, runs the row checks, and sums batches up for the table checks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from backcheck.checks.protocols import Places
from backcheck.detect.base import FittedDetector
from backcheck.engines.base import Engine, Held
from backcheck.parts import Floats, Mask
from backcheck.table.sources.batches import Batch


class Scores(NamedTuple):
    """Of one share."""

    scores: Floats
    has_error: Mask
    summaries: list[Any]  # one for each table check, unless the share has no rows


class Scored(NamedTuple):
    model: Held  # a `FittedDetector`
    shares: list[Held]  # their `Scores`
    rows: int | None  # that an earlier pass counted


def score_rows(engine: Engine, fitted: FittedDetector, is_fitted_table: bool) -> Scored:
    """A table that was fitted whole has its scores already."""
    are_known = is_fitted_table and len(fitted.scores) == fitted.schema.rows
    model = engine.hold(fitted)
    how = engine.hold((are_known, engine.source.unit, len(engine.source.files) > 1))
    starts = [engine.first_rows()] if are_known or fitted.table_checks else []
    return Scored(
        model,
        engine.each("Scoring", _score, model, how, own=starts),
        fitted.schema.rows if is_fitted_table else None,
    )


def _score(
    batches: Iterable[Batch], fitted: FittedDetector, how: tuple[bool, str, bool], start: int = 0
) -> Scores:
    are_known, unit, names_files = how
    known, checks = fitted.scores if are_known else None, fitted.table_checks
    scores, errors, summaries = [np.empty(0)], [np.empty(0, np.bool_)], []
    for batch in batches:
        encoded, stop = fitted.schema.encode(batch.table), start + len(batch)
        found = fitted.scorer.explainer.check(encoded)
        scores.append(
            fitted.oddness(encoded, found)
            if known is None
            else known.take(np.arange(start, stop), mode="clip")
        )
        errors.append(np.zeros(len(batch), np.bool_))
        for one in found:
            errors[-1][one.rows] |= one.severity == "error"
        file = f" of {Path(batch.file).name}" * names_files
        places = Places(start, batch.lines.to_numpy(), f"{unit} {{}}{file}")
        summaries.append([check.summarise(encoded, places) for check in checks])
        start = stop
    merged = [
        check.merge(own) for check, own in zip(checks, zip(*summaries, strict=True), strict=False)
    ]
    return Scores(np.concatenate(scores), np.concatenate(errors), merged)
