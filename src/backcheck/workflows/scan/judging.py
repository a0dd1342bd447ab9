"""Taking a table through a fitted detector, which is the second half of a scan."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import polars as pl

from backcheck.detect.base import TableDetector
from backcheck.table.names import check_known
from backcheck.workflows.outputs import SCAN_COLUMNS, PathLike, renamed_inputs
from backcheck.workflows.passes import Held, LocalPasses, Passes
from backcheck.workflows.scan.digest import Digest
from backcheck.workflows.scan.explaining import Plan, explain, our_columns
from backcheck.workflows.scan.result import ScanResult
from backcheck.workflows.scan.verdicts import Cut, Overview, decide, score


def cut_table(
    passes: Passes, detector: TableDetector, fitted: Held, cut: Cut, *, is_fitted_table: bool
) -> tuple[Overview, Held]:
    """Score every row, and choose the flagged ones. The verdicts stay where the work is done."""
    was_whole = is_fitted_table and len(detector.scores_) == detector.fitted_.schema.rows
    if was_whole and isinstance(passes, LocalPasses):
        scores = [detector.scores_]
    else:
        scores = passes.each("Scoring", score, fitted)
    decided = passes.once(decide, scores, fitted, passes.hold(cut))
    (overview,) = passes.fetch([passes.once(itemgetter(0), decided)])
    passes.source.notify(overview.notices)
    return overview, passes.once(itemgetter(1), decided)


def judge(
    passes: Passes,
    detector: TableDetector,
    cut: Cut,
    *,
    is_fitted_table: bool = False,
    id_column: str | None = None,
    accepted: Sequence[str] = (),
    out: PathLike | None = None,
    verbatim: bool = False,
    keeps_rows: bool = False,
    library: Any = None,
) -> ScanResult:
    source, held_out = passes.source, detector.fitted_.held_out
    id_column = _id_column(source.names, detector, id_column)
    added = [*SCAN_COLUMNS, *["p_value"] * bool(len(held_out))]
    renamed = renamed_inputs(source.names, added) if out else {}
    plan = Plan(id_column, frozenset(accepted), renamed, verbatim, keeps_rows)
    fitted = passes.hold(detector.fitted_)
    with passes.targets(out) as targets:
        overview, whole = cut_table(passes, detector, fitted, cut, is_fitted_table=is_fitted_table)
        verdicts = [passes.once(itemgetter(share), whole) for share in range(len(targets))]
        stage = "Writing" if out else "Explaining"
        shares = passes.each(stage, explain, fitted, passes.hold(plan), own=[verdicts, targets])
        digests, reasons = zip(*passes.fetch(shares), strict=True)
    digest = Digest.merged([digest for digest in digests if digest])
    listed = pl.DataFrame({"cause": accepted}, {"cause": pl.String})
    rows = (
        passes.later(our_columns, verdicts, reasons, [held_out] * len(reasons))
        if keeps_rows
        else None
    )
    return ScanResult(source, detector, overview, digest, listed, id_column, rows, library)


def _id_column(names: list[str], detector: TableDetector, asked: str | None) -> str | None:
    if asked is not None:
        check_known([asked], names)
        return asked
    columns = detector.fitted_.schema.columns
    return next((c.name for c in columns if c.kind == "identifier" and c.name in names), None)
