"""What a worker does with its share of a table."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from backcheck.engines.base import batch_rows
from backcheck.parts import Ints
from backcheck.table.formats.base import InMemory
from backcheck.table.frames import as_frame, like
from backcheck.table.sources.batches import Batch, Partition
from backcheck.table.sources.sampling import detached


class Done(NamedTuple):
    result: Any
    rows: int
    notices: list[str]


def work_on(share: Partition, work: Callable[..., Any], *arguments: Any) -> Done:
    share, rows = replace(share), 0

    def batches() -> Generator[Batch, None, None]:
        nonlocal rows
        for batch in share.batches(batch_rows(len(share.dtypes))):
            rows += len(batch)
            yield batch

    with closing(batches()) as own:  # or an error's traceback keeps our temporary files alive
        result = work(own, *arguments)
    return Done(result, rows, share.notices)


def share_of_frame(table: Any, rows_before: int) -> Partition:
    frame = as_frame(table)
    lines = rows_before + np.arange(1, len(frame) + 1)
    return Partition(InMemory(frame, lines), "table", dict(frame.schema))


def count_rows(batches: Iterable[Batch]) -> int:
    return sum(map(len, batches))


def take_rows(batches: Iterable[Batch], places: Ints) -> list[pl.DataFrame]:
    taken = []
    for batch in batches:
        here, places = np.split(places, [np.searchsorted(places, len(batch))])
        taken.append(detached(batch.table[here]))
        places = places - len(batch)
    return taken


def built_like(build: Callable[..., pl.DataFrame], original: Any, *arguments: Any) -> Any:
    """A partition of a Dask DataFrame, with the index of the one that it is about."""
    built = build(*arguments)
    texts = [name for name, dtype in built.schema.items() if dtype == pl.String]
    return like(built, original).astype(dict.fromkeys(texts, "string"))
