"""The passes that find each verdict's cells in a scanned table, and learn from them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from backcheck.detect.fitted import FittedDetector
from backcheck.engines.base import Engine
from backcheck.evidence.suspects import as_listed
from backcheck.table.schema.columns import ignored_names
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.verdicts.applying import Judgement
from backcheck.verdicts.file import Lost, Verdict
from backcheck.verdicts.lessons import Lessons
from backcheck.verdicts.locating import Sighted, Wanted, locate
from backcheck.workflows.scan.entries import (
    found_rows,
    judged_cells,
    suspect_cells,
)
from backcheck.workflows.scan.ranking import Ranked, Ranking
from backcheck.workflows.scan.review import Pool, stride_for

_TO_LEARN_FROM = 50_000, 2_000_000  # rows and cells


def locate_verdicts(
    engine: Engine, ranked: Ranked, verdicts: Sequence[Verdict], accepted: frozenset[str]
) -> tuple[Judgement, list[Lost]]:
    on_rows, lost = _located(engine, ranked, [one for one in verdicts if not one.cause])
    judgement = Judgement(on_rows, [one for one in verdicts if one.cause])
    if on_rows:
        stride = stride_for(ranked.overview.rows, len(engine.source.names), _TO_LEARN_FROM)
        wanted = engine.hold((stride, sorted({one.row or 0 for one in on_rows})))
        shares = engine.each("Reading verdicts", _pool, ranked.model, wanted, own=[ranked.shares])
        some = Pool.merged([pool for share in engine.fetch(shares) for pool in share]).some
        judgement = replace(judgement, lessons=Lessons.learn(some, on_rows))
    judgement, too_broad = _narrowed(engine, ranked, judgement, accepted)
    return judgement, lost + too_broad


def _located(
    engine: Engine, ranked: Ranked, verdicts: Sequence[Verdict]
) -> tuple[list[Verdict], list[Lost]]:
    if not verdicts:
        return [], []
    wanted = engine.hold(Wanted.of(verdicts))
    shares = engine.each("Finding verdicts", _sight, ranked.model, wanted, own=[ranked.shares])
    sighted = Sighted.joined([one for share in engine.fetch(shares) for one in share])
    return locate(verdicts, sighted, ranked.overview.rows)


def _narrowed(
    engine: Engine, ranked: Ranked, judgement: Judgement, accepted: frozenset[str]
) -> tuple[Judgement, list[Lost]]:
    """One value cannot be right for cells that hold different texts."""
    broad = [one for one in judgement.on_causes if one.value is not None and one.was is None]
    if not broad:
        return judgement, []
    kept = [one for one in judgement.on_causes if one.value is None or one.was is not None]
    held = engine.hold((replace(judgement, on_causes=kept), accepted))
    shares = engine.each("Reading verdicts", _texts, ranked.model, held, own=[ranked.shares])
    texts: dict[str, set[str]] = {}
    for cause, text in set().union(*engine.fetch(shares)):
        texts.setdefault(as_listed(cause), set()).add(as_listed(text or ""))
    lost = []
    for one in broad:
        if (count := len(texts.get(one.cause or "", ()))) > 1:
            fault = (
                f"its cells hold {count:,} different texts; say in `was` which one the value is for"
            )
            lost.append(Lost(one, fault))
        else:
            kept.append(one)
    return replace(judgement, on_causes=kept), lost


def _sight(
    batches: Iterable[Batch], fitted: FittedDetector, wanted: Wanted, ranking: Ranking
) -> list[Sighted]:
    ignored = ignored_names(fitted.schema.columns)
    return [
        Sighted.among(judged_cells(batch.written, fitted.schema), first_row, wanted, ignored)
        for first_row, batch in with_first_rows(batches, ranking.first_row)
    ]


def _pool(
    batches: Iterable[Batch],
    fitted: FittedDetector,
    wanted: tuple[int, list[int]],
    ranking: Ranking,
) -> list[Pool]:
    pools = []
    for start, batch in with_first_rows(batches):
        some = found_rows(batch, ranking.part(start, start + len(batch)), fitted)
        pools.append(Pool.of(batch, some, *wanted))
    return pools


def _texts(
    batches: Iterable[Batch],
    fitted: FittedDetector,
    held: tuple[Judgement, frozenset[str]],
    ranking: Ranking,
) -> set[tuple[str, str | None]]:
    """By cause, what the cells hold that no verdict has settled."""
    texts = set()
    for start, batch in with_first_rows(batches):
        entries = suspect_cells(
            batch, ranking.part(start, start + len(batch)), fitted, *held
        ).entries
        unsettled = entries.filter("listed", ~pl.col("confirmed"))
        for name in ("cause", "family"):
            texts.update(unsettled[name, "value"].unique().rows())
    return texts
