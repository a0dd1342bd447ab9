"""A whole fix: a scan, the changes that it and the verdicts call for, and a pass to make them."""

import re
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from backcheck.detect.cuts import Cut
from backcheck.engines.base import is_dask
from backcheck.report.scan import ScanSummary
from backcheck.table.frames import PathLike
from backcheck.table.sources.batches import Batch
from backcheck.table.write.tables import TableWriter
from backcheck.workflows.fix.changes import LOG, mended
from backcheck.workflows.fix.choice import choose_changes
from backcheck.workflows.options import ModelOptions, RunOptions
from backcheck.workflows.outputs import Outputs
from backcheck.workflows.scan.job import scanned
from backcheck.workflows.scan.ranking import check_unchanged


@dataclass(frozen=True)
class Mending:
    out: PathLike | None = None
    log: PathLike | None = None
    verbatim: bool = False
    in_memory: bool = False
    suggested: bool = False


class Mended(NamedTuple):
    table: pl.DataFrame | None
    log: pl.DataFrame
    found: ScanSummary
    library: Any


def run_fix(
    table: Any, reference: Any, model: ModelOptions, run: RunOptions, to: Mending
) -> Mended:
    on_cluster = run.scheduler is not None or is_dask(table)
    Outputs(to.out, to.log).check(
        [table, reference, run.accepted, run.rules, run.verdicts], on_cluster
    )
    run = replace(run, outputs=Outputs(mends=True, mended=to.out))
    with scanned(table, reference, model, Cut(), run) as (engine, found), ExitStack() as stack:
        changes = choose_changes(found, engine.source.names, to.suggested).changes
        # The log is put in place last, and only if the table was.
        writer = to.log and stack.enter_context(TableWriter(to.log, to.verbatim))
        with engine.targets(to.out) as targets:
            common = engine.hold(changes), engine.hold(to)
            shares = engine.fetch(
                engine.each("Mending", _mend, *common, own=[engine.first_rows(), targets])
            )
            frames, logs, rows = zip(*shares, strict=True)
            check_unchanged(sum(rows), found._summary.rows)
        log = pl.concat(logs)
        if writer:
            writer.write(log)
    whole = (
        pl.concat([one for own in frames for one in own], how="vertical_relaxed")
        if to.in_memory
        else None
    )
    return Mended(whole, log, found._summary, engine.library)


def _mend(
    batches: Iterable[Batch],
    changes: pl.DataFrame,
    to: Mending,
    first_row: int,
    target: Path | None,
) -> tuple[list[pl.DataFrame], pl.DataFrame, int]:
    frames, logs, rows, writer = [], [pl.DataFrame(schema=LOG)], 0, None
    with ExitStack() as stack:
        for batch in batches:
            frame, log = mended(batch.written, first_row + rows, changes)
            frames += [frame] * to.in_memory
            logs.append(log)
            rows += len(batch)
            if target:
                writer = writer or stack.enter_context(TableWriter(target, to.verbatim))
                writer.write(frame)
    return frames, pl.concat(logs), rows


def log_beside(out: Path) -> Path:
    """
    >>> log_beside(Path("data/orders.v2.csv.gz")).as_posix()
    'data/orders.v2.log.csv'
    """
    return out.with_name(re.sub(r"\.\w+(\.gz)?$", "", out.name, flags=re.I) + ".log.csv")
