"""From a ranked table to a scan's result, once for each set of verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.detect.cuts import Cut
from backcheck.detect.learner import Learner
from backcheck.engines.base import Engine
from backcheck.errors import warn
from backcheck.evidence.suspects import as_listed
from backcheck.report.review import Offered
from backcheck.report.scan import ScanSummary
from backcheck.report.script_data import Group
from backcheck.report.wording import shortened
from backcheck.table.schema.columns import ignored_names
from backcheck.table.schema.schema import Schema
from backcheck.verdicts.applying import Judgement
from backcheck.verdicts.file import Lost, notices_of
from backcheck.verdicts.questions import to_review
from backcheck.workflows.inputs import Inputs
from backcheck.workflows.options import RunOptions
from backcheck.workflows.outputs import Outputs
from backcheck.workflows.scan.listing import Listed, Plan, list_cells
from backcheck.workflows.scan.ranking import Ranked
from backcheck.workflows.scan.result import ScanResult
from backcheck.workflows.scan.review import TO_CHOOSE_FROM, Pool, stride_for
from backcheck.workflows.scan.spellings import known_texts, spelling_groups
from backcheck.workflows.scan.verdicts import locate_verdicts

CLEARED = "(cells that verdicts show to be fine)"


@dataclass(frozen=True)
class Judged:
    """All of a scan that verdicts do not change."""

    engine: Engine
    detector: Learner
    ranked: Ranked
    plan: Plan
    cut: Cut
    against: str | None  # the table that the detector was fitted on, if it is another
    run: RunOptions
    command: str  # of the fix that goes with this scan

    def result(self, targets: Sequence[Path | None]) -> ScanResult:
        engine, ranked, outputs = self.engine, self.ranked, self.run.outputs
        accepted = frozenset(self.run.causes)
        judgement, lost = locate_verdicts(engine, ranked, self.run.all_verdicts, accepted)
        plan = replace(self.plan, outputs=outputs, accepted=accepted, judgement=judgement)
        if outputs.in_memory or (outputs.report and not outputs.is_workbook):
            size = ranked.overview.rows, len(engine.source.names)
            to_count = known_texts(self.detector.fitted_)
            plan = replace(plan, stride=stride_for(*size, TO_CHOOSE_FROM), to_count=to_count)
        listed = list_cells(engine, ranked, plan, targets)
        again = None if self.run.scheduler else self._with_verdicts  # the client is about to close
        summary = self._summary(listed, judgement, lost + _unmet(judgement, listed.met))
        inputs = sum(outputs.inputs, Inputs())
        return ScanResult(summary, self.detector, listed.rows, engine.library, again, inputs)

    def _with_verdicts(self, verdicts: Any) -> ScanResult:
        outputs = Outputs(in_memory=True, inputs=[*self.run.outputs.inputs, Inputs.of(verdicts)])
        run = replace(self.run, verdicts=verdicts, outputs=outputs)
        return replace(self, run=run).result([None] * len(self.ranked.shares))

    def _summary(self, listed: Listed, judgement: Judgement, lost: list[Lost]) -> ScanSummary:
        source, overview, digest = self.engine.source, self.ranked.overview, listed.digest
        schema = self.detector.fitted_.schema
        of_verdicts, gone = notices_of(lost), {one.verdict for one in lost}
        for notice in of_verdicts:
            warn(notice)
        return ScanSummary(
            name=source.name,
            unit=source.unit,
            files=len(source.files),
            rows=overview.rows,
            flagged=digest.flagged,
            errors=digest.errors,
            threshold=overview.threshold,
            scores=overview.scores,
            entries=digest.entries,
            written=digest.written,
            findings=digest.findings,
            accepted=_left_out(digest.accepted, self.run.causes),
            columns=schema.describe(),
            notices=list(dict.fromkeys([*source.notices, *of_verdicts])),
            basis=_basis(self.cut, self.against),
            has_detector=self.detector.fitted_.scorer.explainer is not None,
            offer=partial(_offered, listed.pool, judgement, schema),
            values=partial(_values, schema),
            cells=listed.cells,
            verdicts=[one for one in (*judgement.on_causes, *judgement.on_rows) if one not in gone],
            lost=[one.verdict for one in lost],
            contents=f"{listed.contents:016x}",
            command=self.command,
            groups=self._groups(listed),
        )

    def _groups(self, listed: Listed) -> list[Group]:
        if not listed.pool:  # there will be no page
            return []
        cleared = listed.digest.entries.filter("accepted")
        cells = pl.concat([listed.cells, cleared], how="diagonal_relaxed")
        return spelling_groups(cells, listed.counts, self.detector.fitted_)


def _unmet(judgement: Judgement, met: set[int]) -> list[Lost]:
    return [
        Lost(one, "no cell has that cause" + " and that text" * (one.was is not None))
        for at, one in enumerate(judgement.on_causes)
        if at not in met
    ]


def _left_out(counted: pl.DataFrame, accepted: Sequence[str]) -> pl.DataFrame:
    counts = {as_listed(cause): count for cause, count in counted.rows()}
    lines = [(cause, counts.get(cause, 0)) for cause in accepted]
    if others := sum(counts.values()) - sum(count for _, count in lines):
        lines.append((CLEARED, others))
    return pl.DataFrame(lines, {"cause": pl.String, "count": pl.Int64}, orient="row")


def _basis(cut: Cut, against: str | None) -> str:
    judged = "the table itself" if against is None else shortened(against)
    given = [f"{name.replace('_', ' ')} {getattr(cut, name):g}" for name in cut.given]
    flagged = f"by the cut {given[0]}" if given else "if they stand out or hold an error"
    return f"Rows were judged against {judged}, and are flagged {flagged}."


def _offered(pool: Pool | None, judgement: Judgement, schema: Schema, count: int) -> Offered:
    """Only a job that keeps a pool asks for this."""
    assert pool
    columns = set(pool.some.written.columns) - ignored_names(schema.columns)
    rows = to_review(pool.some, judgement.lessons, judgement.on_rows, columns, count)
    at = pool.some.rows.search_sorted(pl.Series(rows, dtype=pl.Int64))
    return Offered(pool.places[at], pool.some.written[at])


def _values(schema: Schema, written: pl.DataFrame) -> dict[str, list[float]]:
    """The numbers that cells stand for, by column."""
    table = schema.encode(written)
    own = zip(table.features, table.values.T.tolist(), strict=True)
    return {feature.column: cells for feature, cells in own if feature.role in ("number", "moment")}
