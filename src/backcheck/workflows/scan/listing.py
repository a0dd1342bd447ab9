"""A scan's last pass: the suspect cells with their reasons, and the output file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.suspects import cell_table, public_cells
from backcheck.detect import conformal
from backcheck.detect.fitted import FittedDetector
from backcheck.engines.base import BATCHES_AT_ONCE, Engine
from backcheck.kernels.threads import in_order
from backcheck.parts import Floats
from backcheck.table.index import Index
from backcheck.table.names import check_known
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.table.sources.source import Source
from backcheck.workflows.options import RunOptions
from backcheck.workflows.outputs import SCAN_COLUMNS, Outputs, RowWriter, renamed_inputs
from backcheck.workflows.scan.digest import Digest
from backcheck.workflows.scan.entries import entries_of, found_in, table_entries
from backcheck.workflows.scan.ranking import Ranked, Ranking, check_unchanged
from backcheck.workflows.scan.review import Pool
from backcheck.workflows.scan.teaching import Taught

_WORDS = ("column", "reason", "expected", "cause")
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
    taught: Taught
    index: Index | None
    stride: int = 0  # every so many rows are kept, to choose rows for review from


class Listed(NamedTuple):
    digest: Digest
    cells: pl.DataFrame  # empty unless they are wanted
    rows: Callable[[], Any] | None
    pool: Pool | None


class _Explained(NamedTuple):
    entries: pl.DataFrame
    digest: Digest
    pool: Pool | None


def plan_listing(source: Source, fitted: FittedDetector, run: RunOptions) -> Plan:
    check_known([] if run.id_column is None else [run.id_column], source.names)
    identifiers = (c.name for c in fitted.schema.columns if c.kind == "identifier")
    id_columns = source.key or [name for name in identifiers if name in source.names][:1]
    id_columns = id_columns if run.id_column is None else [run.id_column]
    added = [name for name in SCAN_COLUMNS if name != "p_value" or len(fitted.held_out)]
    renamed = renamed_inputs(source.names, added) if run.outputs.rows else {}
    return Plan(
        run.outputs,
        id_columns,
        frozenset(run.causes),
        renamed,
        fitted.held_out,
        Taught(),
        source.index,
    )


def list_cells(
    engine: Engine, ranked: Ranked, plan: Plan, targets: Sequence[Path | None]
) -> Listed:
    stage = "Writing" if plan.outputs.rows else "Explaining"
    common = ranked.model, engine.hold(plan), engine.hold(ranked.flags_errors)
    shares = engine.fetch(engine.each(stage, _list, *common, own=[ranked.shares, targets]))
    digests, cells, reasons, pools = zip(*shares, strict=True)
    of_table = table_entries(ranked.overview.checked, plan.accepted)
    digest = Digest.merged([digest for some in digests for digest in some]).with_table(of_table)
    cells = public_cells(of_table.filter("listed")), *cells
    held_out = [plan.held_out] * len(reasons)
    rows = (
        engine.later(_our_columns, ranked.shares, reasons, held_out)
        if plan.outputs.in_memory
        else None
    )
    return Listed(
        digest,
        pl.concat(cells),
        rows,
        Pool.merged([one for own in pools for one in own]) if plan.stride else None,
    )


def _list(
    batches: Iterable[Batch],
    fitted: FittedDetector,
    plan: Plan,
    flags_errors: bool,
    ranking: Ranking,
    target: Path | None,
) -> tuple[list[Digest], pl.DataFrame, pl.DataFrame, list[Pool]]:
    """One share's digest, if any, and its cells, reasons and pool where they are wanted."""
    outputs = plan.outputs

    def explain(placed: tuple[int, Batch]) -> tuple[Batch, Ranking, _Explained | None]:
        start, batch = placed
        part = ranking.part(start, start + len(batch))
        check_unchanged(len(batch), len(part.scores))
        if part.explained.any() or len(part.checked) or plan.stride or plan.taught.verdicts:
            return batch, part, _explained(batch, part, fitted, plan, flags_errors)
        return batch, part, None

    digests: list[Digest] = []
    pools: list[Pool] = []
    cells, kept, done = [_no_cells()], [_NO_REASONS], 0
    with RowWriter(target, plan.renamed, outputs.verbatim) as writer:
        for batch, part, own in in_order(explain, with_first_rows(batches), BATCHES_AT_ONCE):
            reasons, done = _NO_REASONS, done + len(batch)
            if own:
                digests = [Digest.merged([*digests, own.digest])]
                pools += filter(None, [own.pool])
                reasons = own.entries.filter("leads").select(_NO_REASONS.columns)
                kept += [reasons] * outputs.in_memory
                if outputs.keeps_cells:
                    cells.append(public_cells(own.entries.filter("listed")))
            if target:
                writer.write(batch.written, _our_columns(part, reasons, plan.held_out))
        check_unchanged(done, len(ranking.scores))
    return digests, pl.concat(cells), pl.concat(kept), pools


def _explained(
    batch: Batch, part: Ranking, fitted: FittedDetector, plan: Plan, flags_errors: bool
) -> _Explained:
    found = found_in(batch, part, fitted)
    pool = Pool.of(batch, part.first_row, found, plan.stride) if plan.stride else None
    found = plan.taught.revised(batch.written, part.first_row, found, plan.accepted)
    entries = entries_of(batch, part, fitted, found, plan.id_columns, plan.accepted, flags_errors)
    if plan.index:
        labels = plan.index.labels(batch.written, part.first_row, entries["row"])
        entries = entries.with_columns(index=labels)
    written = batch.written[entries["row"] - part.first_row]
    return _Explained(entries, Digest.of(entries, written), pool)


def _no_cells() -> pl.DataFrame:
    """No constant, since a forked worker would hang in polars as it imports this."""
    return public_cells(cell_table([]).with_columns(value=pl.lit(None, pl.String)))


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
