"""The rows that verdicts are learned from, and that rows for review are chosen from."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.teaching.lessons import Lessons, Rows
from backcheck.checks.teaching.verdicts import Verdict
from backcheck.detect.fitted import FittedDetector
from backcheck.engines.base import Engine
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.workflows.scan.entries import found_in
from backcheck.workflows.scan.ranking import Ranked, Ranking
from backcheck.workflows.scan.teaching import Taught, chosen, joined, rows_of, still_applying

# In rows and in cells. A kind of cell that one row in a thousand has is then still seen.
TO_CHOOSE_FROM = 5000, 200_000
_TO_LEARN_FROM = 50_000, 2_000_000
_OF_EACH_CAUSE = 2  # rows in a batch, besides the even sample


class Pool(NamedTuple):
    """An even sample of the rows, with a few of each finding."""

    some: Rows
    places: pl.DataFrame  # row, line, file

    @classmethod
    def of(
        cls,
        batch: Batch,
        first_row: int,
        found: pl.DataFrame,
        stride: int,
        also: Sequence[int] = (),
    ) -> "Pool":
        some, rows = rows_of(batch.written, first_row, found), np.arange(len(batch)) + first_row
        examples = some.suspects.group_by("cause").head(_OF_EACH_CAUSE)["row"].to_numpy()
        # Scattered, so that a table with a rhythm of its own is not met in step.
        is_drawn = rows * 0.6180339887498949 % 1 < 1 / stride
        wanted = is_drawn | np.isin(rows, examples) | np.isin(rows, also)
        places = pl.DataFrame({"row": some.rows, "line": batch.lines, "file": batch.file})
        return cls(chosen(some, wanted), places.filter(wanted))

    @classmethod
    def merged(cls, parts: Sequence["Pool"]) -> "Pool":
        return cls(joined(one.some for one in parts), pl.concat(one.places for one in parts))


def stride_for(rows: int, columns: int, room: tuple[int, int]) -> int:
    return math.ceil(rows / max(min(room[0], room[1] // columns), 1))


def learn_verdicts(engine: Engine, ranked: Ranked, verdicts: Sequence[Verdict]) -> Taught:
    causes = {one.cause: one for one in verdicts if one.cause and one.is_wrong}
    if not (in_rows := [one for one in verdicts if one.row is not None]):
        return Taught(causes=causes)
    stride = stride_for(ranked.overview.rows, len(engine.source.names), _TO_LEARN_FROM)
    wanted = engine.hold((stride, sorted({one.row or 0 for one in in_rows})))
    shares = engine.each("Hearing verdicts", _pooled, ranked.model, wanted, own=[ranked.shares])
    some = Pool.merged([pool for share in engine.fetch(shares) for pool in share]).some
    applying, notices = still_applying(in_rows, some, ranked.overview.rows)
    return Taught(applying, causes, Lessons.learn(some, applying), notices)


def _pooled(
    batches: Iterable[Batch],
    fitted: FittedDetector,
    wanted: tuple[int, list[int]],
    ranking: Ranking,
) -> list[Pool]:
    pools = []
    for start, batch in with_first_rows(batches):
        part = ranking.part(start, start + len(batch))
        pools.append(Pool.of(batch, part.first_row, found_in(batch, part, fitted), *wanted))
    return pools
