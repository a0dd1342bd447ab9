"""A whole fix: a scan, the changes that it and the verdicts call for, a copy, and its log."""

import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from backcheck.detect.cuts import Cut
from backcheck.engines import progress
from backcheck.engines.base import Engine, is_dask
from backcheck.errors import InputError, warn
from backcheck.report.scan import ScanSummary
from backcheck.table.copies.frames import editor_of
from backcheck.table.copies.original import Original
from backcheck.table.frames import PathLike
from backcheck.table.sources.batches import Batch
from backcheck.table.text import printable
from backcheck.table.write.atomic import replacing
from backcheck.table.write.tables import TableWriter, check_format
from backcheck.table.write.together import replacing_together
from backcheck.workflows.fix.changes import LOG, Plan, mended
from backcheck.workflows.fix.choice import Choice, choose_changes
from backcheck.workflows.fix.formats import what_is_left_behind
from backcheck.workflows.fix.log import write_log
from backcheck.workflows.inputs import Inputs
from backcheck.workflows.options import ModelOptions, RunOptions
from backcheck.workflows.outputs import Outputs, check_outputs
from backcheck.workflows.scan.job import scanned
from backcheck.workflows.scan.ranking import check_unchanged


@dataclass(frozen=True)
class Mending:
    out: PathLike | None = None
    log: PathLike | None = None
    verbatim: bool = False
    in_memory: bool = False  # whether the mended table is handed back
    suggested: bool = False


class Mended(NamedTuple):
    table: Any  # in the caller's library if it has an editor, and otherwise in polars
    plan: Plan
    choice: Choice
    found: ScanSummary
    library: Any

    @property
    def log(self) -> pl.DataFrame:
        return self.plan.made.select(LOG.names())


def run_fix(
    table: Any, reference: Any, model: ModelOptions, run: RunOptions, to: Mending
) -> Mended:
    """With no `out` and no table to hand back, it tries the copy out and keeps only the plan."""
    _check(to, [table, reference, run.accepted, run.rules, run.verdicts], run)
    run = replace(run, outputs=Outputs(mends=True, mended=to.out))
    own = Inputs.of(table)
    with scanned(table, reference, model, Cut(), run) as (engine, found):
        source, whole = engine.source, None
        choice = choose_changes(found, source.names, to.suggested)
        original = Original.of(source, to.out) if to.out or not to.in_memory else None
        plan = Plan.of(engine, choice.changes, has_types=not original or original.has_types)
        frame = table.compute() if to.in_memory and is_dask(table) else table
        if to.in_memory and (edit := editor_of(frame)):
            whole, left = edit(frame, plan.edits(by_row=True))
            plan = plan.without(left, by_row=True)
        with replacing_together([to.log, to.out], [*own.files, *own.folders[:1]]) as (log, out):
            if original:
                plan = _copy(original, plan, out, to.verbatim, source.name)
            elif to.out and (notice := what_is_left_behind(source, to.out)):
                warn(notice)
            is_wanted = to.in_memory and whole is None
            rest = replace(to, out=None if original else out, in_memory=is_wanted)
            if rest.out or rest.in_memory:
                anew = _write_anew(engine, plan, rest, found._summary.rows)
                whole = anew if whole is None else whole
            done = Mended(whole, plan, choice, found._summary, engine.library)
            if log:
                write_log(done.log, log, to.verbatim)
            plan.tell_what_is_left(source.unit)
    return done


def _check(to: Mending, inputs: list[Any], run: RunOptions) -> None:
    """The copy's format waits until the table is open."""
    if str(to.out) == str(to.log) == "-":
        raise InputError("the copy and the log both want standard output; give only one")
    on_cluster = run.scheduler is not None or is_dask(inputs[0])
    files = [path for path in (to.out, to.log) if str(path) != "-"]
    check_outputs(files, inputs, folder=to.out if on_cluster else None)
    if to.log is not None:
        check_format(to.log)


def _copy(original: Original, plan: Plan, out: Path | None, verbatim: bool, name: str) -> Plan:
    progress.begin("Copying")
    with ExitStack() as stack:
        if str(out) == "-":
            sys.stdout.flush()
            file = sys.stdout.buffer
        else:
            path = stack.enter_context(replacing(out)) if out else Path(os.devnull)
            file = stack.enter_context(path.open("wb"))
        try:
            left = original.copy(plan.edits(), file, out or "", verbatim)
        except InputError as error:
            raise InputError(f"{printable(name)}: {error}") from None
        file.flush()
    return plan.without(left)


def _write_anew(engine: Engine, plan: Plan, to: Mending, rows: int) -> pl.DataFrame | None:
    """From the cells that were read: a copy in another format, a table to hand back, or both."""
    with engine.targets(to.out) as targets:
        common = engine.hold(plan.made), engine.hold(to)
        own = [engine.first_rows(), targets]
        shares = engine.fetch(engine.each("Writing", _mend, *common, own=own))
        check_unchanged(sum(count for _, count in shares), rows)
    frames = [frame for own_frames, _ in shares for frame in own_frames]
    return pl.concat(frames, how="vertical_relaxed") if to.in_memory else None


def _mend(
    batches: Iterable[Batch], made: pl.DataFrame, to: Mending, first_row: int, target: Path | None
) -> tuple[list[pl.DataFrame], int]:
    frames, rows, writer = [], 0, None
    with ExitStack() as stack:
        for batch in batches:
            frame = mended(batch.written, first_row + rows, made)
            frames += [frame] * to.in_memory
            rows += len(batch)
            if target:
                writer = writer or stack.enter_context(TableWriter(target, to.verbatim))
                writer.write(frame)
    return frames, rows
