"""The engine that runs in this process."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from backcheck.engines import memory, progress
from backcheck.engines.base import Held, batch_rows
from backcheck.engines.packing import Packed
from backcheck.table.frames import PathLike, like
from backcheck.table.sources import sampling
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.source import Source

SMALL_CELLS = 75_000  # about where NumPy's extra time reaches that of loading the cached kernels
KEPT_BYTES = 256 * 2**20  # little beside the libraries' own memory, and enough for most tables


class LocalEngine:
    """A table is kept after its first pass if it packs small enough, or else is read again."""

    def __init__(self, source: Source, original: Any) -> None:
        self.source, self.library = source, original
        self.kept: list[Packed] | None = None
        self._rows: int | None = None

    def is_small(self) -> bool:
        most, rows = SMALL_CELLS // len(self.source.names), 0
        return all((rows := rows + len(one)) <= most for one in self.source.batches(most + 1))

    def sample(self, size: int, seed: int) -> sampling.Sample:
        return sampling.sample(self._batches("Reading"), size, seed)

    def each(
        self, stage: str, work: Callable[..., Any], *common: Held, own: Sequence[Sequence] = ()
    ) -> list[Held]:
        return [work(self._batches(stage), *common, *(items[0] for items in own))]

    def first_rows(self) -> list[int]:
        return [0]

    def hold(self, value: Any) -> Held:
        return value

    def once(self, work: Callable[..., Any], *arguments: Held) -> Held:
        return work(*arguments)

    def fetch(self, held: Sequence[Held]) -> list[Any]:
        return list(held)

    def targets(self, out: PathLike | None) -> AbstractContextManager[Sequence[Path | None]]:
        return nullcontext([None if out is None else Path(out)])

    def later(self, build: Callable[..., pl.DataFrame], *own: Sequence) -> Callable[[], Any]:
        return partial(_built, build, [items[0] for items in own], self.library)

    def _batches(self, stage: str) -> Iterator[Batch]:
        progress.begin(stage, self._rows)
        rows = 0
        for batch in map(Packed.unpacked, self.kept) if self.kept else self._read():
            yield batch
            rows += len(batch)
            progress.advance(len(batch), None if self._rows else batch.done)
        self._rows = rows

    def _read(self) -> Iterator[Batch]:
        if self._rows:
            memory.give_back()  # what the last pass over this long table left
        kept: list[Packed] | None = [] if self._rows is None else None
        for batch in _read_ahead(self.source.batches(batch_rows(len(self.source.names)))):
            if kept is not None:
                kept.append(Packed.of(batch))
                if sum(one.size for one in kept) >= KEPT_BYTES * min(2 * batch.done, 1):
                    kept = None
            yield batch
        self.kept = kept


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Read the next batch while this one is worked on, which keeps a second core busy."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def _built(build: Callable[..., pl.DataFrame], arguments: list, original: Any) -> Any:
    return like(build(*arguments), original)
