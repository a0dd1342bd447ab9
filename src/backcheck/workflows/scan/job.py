"""A whole scan: source -> scores and checks -> cut -> suspect cells -> findings -> outputs."""

from typing import Any

from backcheck.detect.base import TableDetector
from backcheck.detect.cuts import Cut
from backcheck.engines.base import Engine
from backcheck.engines.choice import connected, open_engine
from backcheck.workflows.fit import fit_detector
from backcheck.workflows.options import ModelOptions, RunOptions
from backcheck.workflows.scan.checking import Checking
from backcheck.workflows.scan.listing import list_cells, plan_listing
from backcheck.workflows.scan.ranking import rank_rows
from backcheck.workflows.scan.result import ScanResult, summarise
from backcheck.workflows.scan.scoring import score_rows


def run_scan(
    table: Any, reference: Any, model: ModelOptions, cut: Cut, run: RunOptions
) -> ScanResult:
    """Fit a detector and its checks, on the `reference` if there is one, and judge the table."""
    cut.check(trusted=(trusted := reference is not None))
    detector = model.detector(cut, novelty=trusted)
    run.check(table, reference)
    with connected(run.scheduler) as client:
        engine = teacher = open_engine(reference if trusted else table, run.reading, client)
        fit_detector(teacher, detector, run.series, run.id_column)
        if trusted:
            engine = open_engine(table, run.reading, client, detector.fitted_.schema)
            engine.source.notices[:0] = teacher.source.notices
        cut = cut if cut.given else detector._cut()
        return judge(engine, detector, run, cut, is_fitted_table=not trusted)


def judge(
    engine: Engine,
    detector: TableDetector,
    run: RunOptions,
    cut: Cut | None = None,
    is_fitted_table: bool = False,
) -> ScanResult:
    """Take a table through a fitted detector. With no `cut`, the detector's own stands."""
    plan = plan_listing(engine.source, detector.fitted_, run)
    checking = Checking.plan(engine.source, detector.fitted_, run, is_fitted_table)
    with engine.targets(run.outputs.rows) as targets:
        scored = score_rows(engine, detector.fitted_, checking, is_fitted_table)  # and check them
        ranked = rank_rows(engine, detector, scored, cut)  # and what the table checks conclude
        listed = list_cells(engine, ranked, plan, targets)  # every suspect cell, with its reason
    summary = summarise(engine.source, detector.fitted_, ranked, listed.digest, run.causes)
    run.outputs.write(listed.cells, summary)
    return ScanResult(summary, detector, listed.rows, listed.cells, engine.library)
