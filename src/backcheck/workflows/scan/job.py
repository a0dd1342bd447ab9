"""A whole scan: source -> scores and checks -> cut -> suspect cells -> findings -> outputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from backcheck.detect.cuts import Cut
from backcheck.detect.learner import Learner
from backcheck.engines.base import Engine
from backcheck.engines.choice import connected, open_engine
from backcheck.errors import warn
from backcheck.evidence.suspects import public_cells
from backcheck.kernels.runtime import without_compiler
from backcheck.store.summaries import write_summaries
from backcheck.workflows.feed.gate import Gate
from backcheck.workflows.fit import fit_detector
from backcheck.workflows.options import ModelOptions, RunOptions, reading_each
from backcheck.workflows.output_limits import check_output_limits
from backcheck.workflows.scan.checking import Checking
from backcheck.workflows.scan.command import fix_command
from backcheck.workflows.scan.judged import Judged
from backcheck.workflows.scan.listing import plan_listing
from backcheck.workflows.scan.marking import write_marked
from backcheck.workflows.scan.ranking import rank_rows, remembering
from backcheck.workflows.scan.result import ScanResult
from backcheck.workflows.scan.scoring import score_rows
from backcheck.workflows.series import OFF


def run_scan(
    table: Any, reference: Any, model: ModelOptions, cut: Cut, run: RunOptions
) -> ScanResult:
    with scanned(table, reference, model, cut, run) as (_, found):
        return found


@contextmanager
def scanned(
    table: Any, reference: Any, model: ModelOptions, cut: Cut, run: RunOptions
) -> Iterator[tuple[Engine, ScanResult]]:
    """Fit a detector and its checks, on the `reference` if there is one, and judge the table."""
    cut.check(trusted=(trusted := reference is not None))
    # A detector finds no error. A fix needs it only for what a person's files may say of its cells.
    has_files = any(one is not None for one in (run.verdicts, run.accepted, run.rules))
    detector = model.learner(
        cut, novelty=trusted, ranks=trusted or has_files or not run.outputs.mends
    )
    run.check(table, reference)
    of_table, of_reference = reading_each(table, reference, run.reading)
    with connected(run.scheduler) as client:
        engine = teacher = open_engine(reference if trusted else table, of_reference, client)
        if not trusted:
            check_output_limits(engine, run.outputs)
        with without_compiler(detector._can_run_uncompiled and engine.is_small()):
            fit_detector(teacher, detector, run.series, run.id_column, needs_detector=False)
            if trusted:
                engine = open_engine(table, of_table, client, detector.fitted_.schema)
                check_output_limits(engine, run.outputs)
                engine.source.notices[:0] = teacher.source.notices
            cut = cut if cut.given else detector._cut()
            against = teacher.source.name if trusted else None
            found = judge(
                engine,
                detector,
                run,
                cut,
                against,
                fix_command(table, reference, detector, run),
                teacher if trusted else None,
            )
        yield engine, found


def judge(
    engine: Engine,
    detector: Learner,
    run: RunOptions,
    cut: Cut | None,
    against: str | None,
    command: str,
    reference: Engine | None = None,
) -> ScanResult:
    """Take a table through a detector that was fitted on `against`, or else on the table itself.

    With no `cut`, the detector's own stands.
    """
    source, outputs, is_fitted_table = engine.source, run.outputs, against is None
    plan = plan_listing(source, detector.fitted_, run)
    time = None if run.series.time == OFF else run.series.time
    gate = (
        None
        if outputs.mends
        else Gate.open(engine, detector.fitted_, reference, run.summaries, run.feed, time)
    )
    checking = Checking.plan(engine, detector, run, is_fitted_table).with_gate(gate)
    with engine.targets(outputs.rows) as targets:
        scored = score_rows(engine, detector.fitted_, checking, is_fitted_table)  # and check them
        ranked = rank_rows(engine, detector, scored, cut)  # and what the table checks conclude
        del scored  # whose summaries hold some bytes for every row
        if outputs.in_memory or run.all_verdicts:
            ranked = remembering(engine, ranked)
        judged = Judged(
            engine, detector, ranked, plan, cut or detector._cut(), against, run, command
        )
        found = judged.result(targets)  # every suspect cell, with its reason
    cells = public_cells(found._summary.cells)
    outputs.write(cells, found._summary)
    if outputs.is_workbook:
        write_marked(engine, detector.fitted_.schema, cells, found._summary, outputs)
    if (
        gate
        and run.feed.summaries
        and (run.feed.accept or (run.feed.add and not found._summary.errors))
    ):
        write_summaries(run.feed.summaries, gate.with_batch())
    elif run.feed.add:
        if gate and run.feed.summaries and not run.summaries and gate.past.batches:
            write_summaries(run.feed.summaries, gate.past)  # or later nights would have no past
        warn("the batch has errors, so it was not added; accept the batch if they are meant")
    return found
