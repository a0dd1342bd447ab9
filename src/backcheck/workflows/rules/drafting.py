"""Drafting rules: propose them from a sample, try them on every row, and keep those that hold."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.catalogue import CHECKS
from backcheck.checks.history.check import History
from backcheck.checks.learned import Checks
from backcheck.errors import InputError
from backcheck.evidence.protocols import Places
from backcheck.rules.drafting.draft import Draft, Past, Tried
from backcheck.rules.drafting.evidence import LEAST_ROWS, Evidence
from backcheck.rules.drafting.record import LEAST_BATCHES, earlier
from backcheck.rules.drafting.sizes import Batching
from backcheck.series.panel import Panel
from backcheck.table.distinct import MIXER
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.table.sources.sampling import detached
from backcheck.workflows.feed.cutting import Cutting
from backcheck.workflows.rules.backtest import period_name
from backcheck.workflows.rules.opened import Opened


class _Wanted(NamedTuple):
    batches: Sequence[int]
    share: float  # of their rows


def drafted(table: Opened) -> str:
    if len(table.rows) < LEAST_ROWS:
        raise InputError(
            f"rules take {LEAST_ROWS} rows to draft, and the table has {len(table.rows)}"
        )
    engine, history = table.engine, History.learn(table.sample)
    panel = Panel(history.clock, history.by) if history else None
    checks = Checks.of_rows_alone(table.sample, CHECKS)
    past = _past(table, table.cutting, checks) if table.cutting else None
    draft = Draft.of(Evidence(table.sample, checks, panel), past)
    held = map(engine.hold, (table.schema, draft, [table.cutting] if past else []))
    shares = engine.fetch(engine.each("Trying rules", _try, *held))
    return draft.written([trial for share in shares for trial in share], table.schema.rows)


def _past(table: Opened, cutting: Cutting, checks: Checks) -> Past | None:
    """None if the batches are too few, or so small that they are only our guess."""
    engine, held = table.engine, table.engine.hold(cutting)
    sizes = sum(engine.fetch(engine.each("Counting batches", _sizes, held)), Counter[int]())
    numbers, is_guessed = sorted(sizes), bool(cutting.period and not table.batches.every)
    if len(numbers) < LEAST_BATCHES or (is_guessed and np.median([*sizes.values()]) < LEAST_ROWS):
        return None
    groups = [numbers[: earlier(len(numbers))], [] if cutting.period else numbers[-1:]]
    totals = [sum(map(sizes.__getitem__, group)) for group in groups]
    wanted = [
        _Wanted(group, len(table.rows) / max(total, 1))
        for group, total in zip(groups, totals, strict=True)
    ]
    work = engine.each(
        "Sampling batches", _draw, held, engine.hold(wanted), own=[engine.first_rows()]
    )
    found: list[Evidence | None] = []
    for total, *shares in zip(totals, *engine.fetch(work), strict=True):
        frames = [frame for share in shares for frame in share]
        if sum(map(len, frames)) < LEAST_ROWS:
            found.append(None)
        else:
            own = table.schema.scaled_to(total).encode(pl.concat(frames))
            found.append(Evidence(own, checks, None))
    return Past(Batching(period_name(cutting), is_guessed), *found)


def _sizes(batches: Iterable[Batch], cutting: Cutting) -> Counter[int]:
    sizes: Counter[int] = Counter()
    for batch in batches:
        sizes.update({number: len(rows) for number, rows in cutting.parts(batch)})
    return sizes


def _draw(
    batches: Iterable[Batch], cutting: Cutting, wanted: Sequence[_Wanted], start: int
) -> list[list[pl.DataFrame]]:
    """By a row's place in the whole table, so that a cluster draws the same rows."""
    drawn: list[list[pl.DataFrame]] = [[] for _ in wanted]
    for first, batch in with_first_rows(batches, start):
        parts = dict(cutting.parts(batch))
        lots = np.arange(first, first + len(batch), dtype=np.uint64) * MIXER / 2.0**64
        for frames, (numbers, share) in zip(drawn, wanted, strict=True):
            if own := [parts[number] for number in parts.keys() & numbers]:
                rows = np.sort(np.concatenate(own))
                frames.append(detached(batch.table[rows[lots[rows] <= share]]))
    return drawn


def _try(
    batches: Iterable[Batch], schema: Schema, draft: Draft, cuttings: Sequence[Cutting]
) -> list[Tried]:
    return [
        draft.tried(
            schema.encode(batch.for_model),
            Places(0, batch.line_numbers, ""),
            [part for cutting in cuttings for part in cutting.parts(batch)],
        )
        for batch in batches
    ]
