"""A scan's last pass: the suspect cells with their reasons, and the output file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from backcheck.detect import conformal
from backcheck.detect.fitted import FittedDetector
from backcheck.engines.base import BATCHES_AT_ONCE, Engine
from backcheck.evidence.suspects import as_listed, public_cells
from backcheck.kernels.threads import in_order
from backcheck.parts import Floats
from backcheck.table.index import Index
from backcheck.table.names import check_known
from backcheck.table.schema.columns import ignored_names
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.table.sources.source import Source
from backcheck.verdicts.applying import Judgement
from backcheck.workflows.options import RunOptions
from backcheck.workflows.outputs import SCAN_COLUMNS, Outputs, RowWriter, renamed_inputs
from backcheck.workflows.scan.digest import Digest
from backcheck.workflows.scan.entries import placed, suspect_cells, table_entries
from backcheck.workflows.scan.ranking import Ranked, Ranking, check_unchanged
from backcheck.workflows.scan.review import Pool
from backcheck.workflows.scan.spellings import Counts, counts_in

_WORDS = ("column", "reason", "expected", "cause")
_PLACE = ["file", "line", "family", "confirmed", "own_fix", "own_suggestion"]
_NO_REASONS = pl.DataFrame(
    schema={"row": pl.Int64, "flagged": pl.Boolean, **dict.fromkeys(_WORDS, pl.String)}
)


@dataclass(frozen=True)
class Plan:
    outputs: Outputs
    id_columns: Sequence[str]
    accepted: frozenset[str]
    renamed: dict[str, str]  # input columns that have the name of one of ours
    held_out: Floats
    judgement: Judgement
    index: Index | None
    stride: int = 0  # every so many rows are kept, to choose rows for review from
    to_count: dict[str, pl.Series] = field(default_factory=dict)  # texts by column, for a page


class Listed(NamedTuple):
    digest: Digest
    cells: pl.DataFrame  # the public columns and `_PLACE`; none of a row unless they are wanted
    rows: Callable[[], Any] | None
    pool: Pool | None
    met: set[int]  # the places of the verdicts on causes that met a cell
    contents: int  # stands for the table's cells, in whatever order its rows are
    counts: Counts


@dataclass
class _Share:
    """What is kept of one share's batches."""

    digests: list[Digest] = field(default_factory=list)  # at most one
    cells: list[pl.DataFrame] = field(default_factory=list)
    reasons: list[pl.DataFrame] = field(default_factory=list)
    pools: list[Pool] = field(default_factory=list)
    met: set[int] = field(default_factory=set)
    contents: int = 0
    counts: Counts = field(default_factory=Counts)

    def add(self, other: "_Share") -> None:
        digests = self.digests + other.digests
        self.digests = [Digest.merged(digests)] if digests else []
        self.cells += other.cells
        self.reasons += other.reasons
        self.pools += other.pools
        self.met |= other.met
        self.contents += other.contents
        self.counts.update(other.counts)


def plan_listing(source: Source, fitted: FittedDetector, run: RunOptions) -> Plan:
    check_known([] if run.id_column is None else [run.id_column], source.names)
    identifiers = (c.name for c in fitted.schema.columns if c.kind == "identifier")
    id_columns = [name for name in source.key if name not in ignored_names(fitted.schema.columns)]
    id_columns = id_columns or [name for name in identifiers if name in source.names][:1]
    id_columns = id_columns if run.id_column is None else [run.id_column]
    added = [name for name in SCAN_COLUMNS if name != "p_value" or len(fitted.held_out)]
    renamed = renamed_inputs(source.names, added) if run.outputs.rows else {}
    return Plan(
        run.outputs,
        id_columns,
        frozenset(run.causes),
        renamed,
        fitted.held_out,
        Judgement(),
        source.index,
    )


def list_cells(
    engine: Engine, ranked: Ranked, plan: Plan, targets: Sequence[Path | None]
) -> Listed:
    stage = "Writing" if plan.outputs.rows else "Explaining"
    common = ranked.model, engine.hold(plan), engine.hold(ranked.flags_errors)
    shares = engine.fetch(engine.each(stage, _list, *common, own=[ranked.shares, targets]))
    whole = _Share()
    for share in shares:
        whole.add(share)
    of_table = table_entries(ranked.overview.checked, plan.accepted)
    causes = set(map(as_listed, of_table["cause"]))
    whole.met |= {at for at, one in enumerate(plan.judgement.on_causes) if one.cause in causes}
    cells = _kept(of_table.with_columns(file=pl.lit(None, pl.String), line=pl.lit(None, pl.Int64)))
    reasons = [pl.concat([_NO_REASONS, *share.reasons]) for share in shares]
    rows = (
        engine.later(_our_columns, ranked.shares, reasons, [plan.held_out] * len(reasons))
        if plan.outputs.in_memory
        else None
    )
    return Listed(
        whole.digests[0].with_table(of_table),
        pl.concat([cells, *whole.cells], how="vertical_relaxed"),
        rows,
        Pool.merged(whole.pools) if plan.stride else None,
        whole.met,
        whole.contents % 2**64,
        whole.counts,
    )


def _list(
    batches: Iterable[Batch],
    fitted: FittedDetector,
    plan: Plan,
    flags_errors: bool,
    ranking: Ranking,
    target: Path | None,
) -> _Share:
    def explain(at: tuple[int, Batch]) -> tuple[Batch, Ranking, _Share]:
        start, batch = at
        part = ranking.part(start, start + len(batch))
        check_unchanged(len(batch), len(part.scores))
        is_wanted = plan.stride or plan.judgement.reaches_any_row
        if is_wanted or part.explained.any() or part.reported.reports:
            return batch, part, _explained(batch, part, fitted, plan, flags_errors)
        return batch, part, _Share(reasons=[_NO_REASONS])

    share, done = _Share(), 0
    with RowWriter(target, plan.renamed, plan.outputs.verbatim) as writer:
        for batch, part, own in in_order(explain, with_first_rows(batches), BATCHES_AT_ONCE):
            if target:
                writer.write(batch.written, _our_columns(part, own.reasons[0], plan.held_out))
            share.add(own if plan.outputs.in_memory else replace(own, reasons=[]))
            done += len(batch)
        check_unchanged(done, len(ranking.scores))
    return share


def _explained(
    batch: Batch, part: Ranking, fitted: FittedDetector, plan: Plan, flags_errors: bool
) -> _Share:
    suspects = suspect_cells(batch, part, fitted, plan.judgement, plan.accepted)
    entries, written = (
        placed(suspects, batch, part, fitted, plan.id_columns, flags_errors),
        suspects.some.written,
    )
    if plan.index:
        labels = plan.index.labels(batch.written, part.first_row, entries["row"])
        entries = entries.with_columns(index=labels)
    own = _Share(
        [Digest.of(entries, written[entries["row"] - part.first_row])],
        [_kept(entries)] if plan.outputs.keeps_cells else [],
        [entries.filter("leads").select(_NO_REASONS.columns)],
        met=suspects.met,
        counts=counts_in(written, plan.to_count),
    )
    if plan.stride:
        own.pools = [Pool.of(batch, suspects.some, plan.stride)]
        own.contents = int(written.hash_rows().to_numpy().sum())
    return own


def _kept(entries: pl.DataFrame) -> pl.DataFrame:
    listed = entries.filter("listed")
    return public_cells(listed).hstack(listed[_PLACE])


def _our_columns(ranking: Ranking, reasons: pl.DataFrame, held_out: Floats) -> pl.DataFrame:
    places = reasons["row"].to_numpy() - ranking.first_row
    flagged = np.zeros(len(ranking.scores), np.bool_)
    flagged[places] = reasons["flagged"].to_numpy()
    which = np.full(len(flagged), len(reasons), np.uint32)
    which[places] = np.arange(len(reasons))
    ours: dict[str, Any] = {
        name: reasons[name].extend_constant(None, 1).gather(which) for name in _WORDS
    }
    ours |= {"score": ranking.scores, "rank": ranking.ranks, "flagged": flagged}
    if len(held_out):
        ours["p_value"] = conformal.p_values(ranking.scores, held_out)
    return pl.DataFrame({name: ours[name] for name in SCAN_COLUMNS if name in ours})
