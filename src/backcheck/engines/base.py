"""What an engine offers. A job is written once against this, and runs here or on a cluster."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from backcheck.table.frames import PathLike
from backcheck.table.sources import sampling
from backcheck.table.sources.source import Source, is_stored

BATCH_CELLS = 2_000_000  # some tens of megabytes, whatever the table's width
BATCH_ROWS = 131_072  # so that a narrow table still shows progress
BATCHES_AT_ONCE = 2  # while one is in Python, the other can be in a kernel; more take memory
_LEAST_BATCH_ROWS = 500  # so that a wide one does not spend its time on calls for each column

Held = Any  # a value, or on a cluster a handle to one that stays there


class Engine(Protocol):
    """A table in consecutive shares. In one process there is one share."""

    source: Source
    library: Any  # a table of the kind that results are handed back in

    def is_small(self) -> bool:
        """Whether the table is done sooner without the compiled kernels."""

    def sample(self, size: int, seed: int) -> sampling.Sample: ...

    def each(
        self, stage: str, work: Callable[..., Any], *common: Held, own: Sequence[Sequence] = ()
    ) -> list[Held]:
        """`work(batches, *common, *own)` for each share. A list in `own` has an item a share."""

    def first_rows(self) -> list[int]:
        """Where each share starts in the whole table. That may take a pass."""

    def hold(self, value: Any) -> Held:
        """Send a value, once, to where the work is done."""

    def once(self, work: Callable[..., Any], *arguments: Held) -> Held: ...

    def fetch(self, held: Sequence[Held]) -> list[Any]: ...

    def targets(self, out: PathLike | None) -> AbstractContextManager[Sequence[Path | None]]:
        """Where each share writes its rows."""

    def later(self, build: Callable[..., pl.DataFrame], *own: Sequence) -> Callable[[], Any]:
        """A way to get the frames that `build` makes of each share, as one table for the caller."""


def is_dask(table: Any) -> bool:
    return hasattr(table, "__dask_graph__") and hasattr(table, "columns")


def library_of(table: Any) -> Any:
    """Results keep this, so it is never an address with its password, or a connection."""
    if is_dask(table):
        return table._meta
    if hasattr(table, "read_next_batch"):
        return table.schema.empty_table()
    return None if is_stored(table) else table


def batch_rows(columns: int) -> int:
    return min(BATCH_ROWS, max(BATCH_CELLS // columns, _LEAST_BATCH_ROWS))
