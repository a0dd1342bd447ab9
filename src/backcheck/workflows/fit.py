"""Fitting a detector or a guard on a file of any size."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from backcheck.detect.base import TableDetector
from backcheck.errors import InputError, warn
from backcheck.table.batches import Batch
from backcheck.table.names import check_known
from backcheck.table.sampling import Sample
from backcheck.table.text import printable, quoted
from backcheck.table.values import BLANKS
from backcheck.workflows import progress
from backcheck.workflows.learning import (
    check_seed,
    learn,
    read_schema,
    set_threshold,
    take_sample,
)
from backcheck.workflows.passes import Passes
from backcheck.workflows.scan.judging import cut_table
from backcheck.workflows.scan.verdicts import Cut

GUARD_ROWS = 200_000
# "None" and "NA" are often the names of classes.
_NO_LABEL = sorted({""} | (BLANKS & {"?", "NaN", "nan", "NULL", "null", "#N/A"}))


def fit_detector(passes: Passes, detector: TableDetector) -> TableDetector:
    """The detector that a scan of this table would use, with the same cut."""
    learn(passes, detector)
    cut = Cut.of(detector)
    if cut.rate is not None:
        return detector.with_budget(unfamiliar_rate=cut.rate)
    if cut.share is not None:
        fitted = passes.hold(detector.fitted_)
        overview, _ = cut_table(passes, detector, fitted, cut, is_fitted_table=True)
        set_threshold(detector, overview.threshold)
    return detector


def new_guard(*, seed: int, **settings: Any) -> Any:
    """An unfitted guard whose settings have been checked. `None` stands for a default."""
    from backcheck.guard.check import BackgroundCheck

    check_seed(seed)
    given = {name: value for name, value in settings.items() if value is not None}
    guard = BackgroundCheck(random_state=seed, **given)
    guard._wishes()
    return guard


def fit_guard(passes: Passes, guard: Any, target: str, groups: str | None = None) -> Any:
    """Fit a guard for the column `target`. The column `groups` only says how to split the rows."""
    apart = [target] if groups is None else [target, groups]
    check_known(apart, passes.source.names)
    if set(apart) == set(passes.source.names):
        raise InputError(f"the table has no column to predict {quoted(target)} from")
    frame, total = take_sample(passes, GUARD_ROWS, guard.random_state)
    check_labels(passes, target)
    if total > len(frame):
        warn(f"the guard learns from a sample of {len(frame):,} of the {total:,} rows")
    rows = frame[:, [name not in apart for name in frame.columns]]
    kinds = {name: kind for name, kind in (guard.kinds or {}).items() if name not in apart}
    ignore = [name for name in guard.ignore if name not in apart]
    schema = read_schema(passes, Sample(rows, total), kinds, ignore, named=True)
    progress.begin("Fitting")
    split_by = None if groups is None else frame[groups].rank("dense").fill_null(0).to_numpy()
    return guard._fit_schema(schema, rows, frame[target], split_by)


def check_labels(passes: Passes, target: str) -> None:
    shares = passes.fetch(passes.each("Checking labels", _unlabelled, passes.hold(target)))
    if count := sum(count for count, _ in shares):
        file, line = next(first for _, first in shares if first)
        raise InputError(
            f"{printable(file)}: the label column {quoted(target)} is blank in {count:,} "
            f"row{'s' * (count > 1)}, first at {passes.source.unit} {line}; "
            "label those rows or leave them out"
        )


def _unlabelled(batches: Iterable[Batch], target: str) -> tuple[int, tuple[str, int] | None]:
    count, first = 0, None
    for batch in batches:
        labels = batch.table[target]
        if labels.dtype == pl.String:
            blank = labels.str.strip_chars().is_in(_NO_LABEL).fill_null(True)
        else:
            blank = labels.is_nan().fill_null(True) if labels.dtype.is_float() else labels.is_null()
        places = np.flatnonzero(blank.to_numpy())
        count += len(places)
        if len(places) and first is None:
            first = batch.file, batch.lines[int(places[0])]
    return count, first
