"""Passes over a table. A workflow is written once, and runs in this process or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from backcheck.table import sampling
from backcheck.table.batches import Batch
from backcheck.table.frames import like
from backcheck.table.options import ReadOptions
from backcheck.table.schema import Schema
from backcheck.table.source import Source, open_table
from backcheck.workflows import progress
from backcheck.workflows.outputs import PathLike

BATCH_ROWS = 131_072
BATCH_CELLS = 2_000_000
KEPT_BYTES = 256 * 2**20
_LEAST_BATCH_ROWS = 500
_BYTES_PER_CELL = 16  # what polars spends on a text cell, apart from long text

Held = Any  # a value, or on a cluster a handle to one that stays there


class Passes(Protocol):
    """A table in consecutive shares. In one process there is one share."""

    source: Source

    def sample(self, size: int, seed: int) -> sampling.Sample: ...

    def each(
        self, stage: str, work: Callable[..., Any], *common: Held, own: Sequence[Sequence] = ()
    ) -> list[Held]:
        """`work(batches, *common, *own)` for each share. A list in `own` has an item a share."""

    def hold(self, value: Any) -> Held:
        """Send a value, once, to where the work is done."""

    def once(self, work: Callable[..., Any], *arguments: Held) -> Held: ...

    def fetch(self, held: Sequence[Held]) -> list[Any]: ...

    def targets(self, out: PathLike | None) -> AbstractContextManager[Sequence[Path | None]]:
        """Where each share writes its rows."""

    def later(self, build: Callable[..., pl.DataFrame], *own: Sequence) -> Callable[[], Any]:
        """A way to get the frames that `build` makes of each share, as one table for the caller."""


def connected(scheduler: str | None) -> AbstractContextManager[Any]:
    """A Dask client if a scheduler is named, and otherwise `None`."""
    if scheduler is None:
        return nullcontext()
    from backcheck.workflows.cluster.connecting import client_of

    return client_of(scheduler)


def open_passes(
    table: Any, options: ReadOptions, client: Any, schema: Schema | None = None
) -> Passes:
    progress.begin("Opening")
    if client is None and not is_dask(table):
        return LocalPasses(open_table(table, options, schema), table)
    from backcheck.workflows.cluster.passes import ClusterPasses

    return ClusterPasses(table, options, client, schema)


def is_dask(table: Any) -> bool:
    return hasattr(table, "__dask_graph__") and hasattr(table, "columns")


def batch_rows(columns: int) -> int:
    return min(BATCH_ROWS, max(BATCH_CELLS // columns, _LEAST_BATCH_ROWS))


class LocalPasses:
    """A small table is kept after its first pass, and a large one is read again."""

    def __init__(self, source: Source, original: Any) -> None:
        self.source, self._original = source, original
        self._kept: list[Batch] | None = None
        self._rows: int | None = None

    def sample(self, size: int, seed: int) -> sampling.Sample:
        return sampling.sample(self._batches("Reading"), size, seed)

    def each(
        self, stage: str, work: Callable[..., Any], *common: Held, own: Sequence[Sequence] = ()
    ) -> list[Held]:
        return [work(self._batches(stage), *common, *(items[0] for items in own))]

    def hold(self, value: Any) -> Held:
        return value

    def once(self, work: Callable[..., Any], *arguments: Held) -> Held:
        return work(*arguments)

    def fetch(self, held: Sequence[Held]) -> list[Any]:
        return list(held)

    def targets(self, out: PathLike | None) -> AbstractContextManager[Sequence[Path | None]]:
        return nullcontext([None if out is None else Path(out)])

    def later(self, build: Callable[..., pl.DataFrame], *own: Sequence) -> Callable[[], Any]:
        return partial(_built, build, [items[0] for items in own], self._original)

    def _batches(self, stage: str) -> Iterator[Batch]:
        progress.begin(stage, self._rows)
        rows = 0
        for batch in self._kept or self._read():
            yield batch
            rows += len(batch)
            progress.advance(len(batch), None if self._rows else batch.done)
        self._rows = rows

    def _read(self) -> Iterator[Batch]:
        kept: list[Batch] | None = [] if self._rows is None else None
        size = 0.0
        for batch in _read_ahead(self.source.batches(batch_rows(len(self.source.names)))):
            size += batch.cells.estimated_size() + _BYTES_PER_CELL * len(batch) * batch.cells.width
            on_course = size < KEPT_BYTES * min(2 * batch.done, 1)
            kept = [*kept, batch] if kept is not None and on_course else None
            yield batch
        self._kept = kept


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Read the next batch while this one is worked on, which keeps a second core busy."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def _built(build: Callable[..., pl.DataFrame], arguments: list, original: Any) -> Any:
    return like(build(*arguments), original)
