"""The engine that runs on Dask. Results stay on the workers until they are fetched.

Everything is a task and nothing is scattered, so Dask can redo whatever a dead worker held.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import dask
import numpy as np
import polars as pl
from dask.delayed import Delayed, delayed

from backcheck.engines import progress
from backcheck.engines.base import Held, is_dask, library_of
from backcheck.engines.dask import shares
from backcheck.errors import InputError
from backcheck.parts import Ints
from backcheck.table.distinct import FactoredColumns
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import PathLike, like
from backcheck.table.schema.schema import Schema
from backcheck.table.sources import sampling
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.source import open_table
from backcheck.table.write.atomic import replacing_folder

_NUMBERED_AT_ONCE = 2**20  # 8 MB of row numbers


class DaskEngine:
    """With no `client`, a Dask DataFrame runs on whichever scheduler its user has set up."""

    def __init__(
        self, table: Any, options: ReadOptions, client: Any, schema: Schema | None
    ) -> None:
        self._table: Any = table if is_dask(table) else None
        self._client = client
        self.library = library_of(table)
        self._sizes: list[int] = []
        if not is_dask(table):
            self.source = open_table(table, options, schema)
            self._shares = [_as_is(share) for share in self.source.partitions()]
            return
        self.source = open_table(table._meta, options)
        self._frames = table.to_delayed()
        self._sizes = self.fetch([delayed(len)(frame) for frame in self._frames])
        self._shares = list(map(delayed(shares.share_of_frame), self._frames, self.first_rows()))

    def is_small(self) -> bool:
        return False

    def sample(self, size: int, seed: int) -> sampling.Sample:
        """The rows that one process would draw, so that the fitted model is the same."""
        edges = np.array([*self.first_rows(), sum(self._sizes)])
        chosen = sampling.sample(_row_numbers(edges[-1]), size, seed).frame["row"].to_numpy()
        pieces = np.split(chosen, np.searchsorted(chosen, edges[1:-1]))
        places: list[Ints] = [piece - edge for piece, edge in zip(pieces, edges, strict=False)]
        taken = self.fetch(self.each("Sampling", shares.take_rows, own=[places]))
        frames = [frame for frames in taken for frame in frames]
        return sampling.Sample(pl.concat(frames, how="vertical_relaxed"), int(edges[-1]))

    def each(
        self, stage: str, work: Callable[..., Any], *common: Held, own: Sequence[Sequence] = ()
    ) -> list[Held]:
        progress.begin(stage, sum(self._sizes) or None)
        done = dask.persist(
            *(
                delayed(shares.work_on)(share, work, *common, *map(_as_is, items))
                for share, *items in zip(self._shares, *own, strict=True)
            )
        )
        tallies = self._watch([delayed(attrgetter("rows", "notices"))(one) for one in done])
        self._sizes = [rows for rows, _ in tallies]
        self.source.notify(notice for _, notices in tallies for notice in notices)
        if not sum(self._sizes):
            raise InputError("the table has no rows")
        return [delayed(attrgetter("result"))(one) for one in done]

    def first_rows(self) -> list[int]:
        if not self._sizes:
            self.each("Reading", shares.count_rows)
        return np.cumsum([0, *self._sizes[:-1]]).tolist()

    def hold(self, value: Any) -> Held:
        return _as_is(value).persist()

    def once(self, work: Callable[..., Any], *arguments: Held) -> Held:
        return delayed(work)(*arguments).persist()

    def fetch(self, held: Sequence[Held]) -> list[Any]:
        return list(dask.compute(*held))

    def targets(self, out: PathLike | None) -> AbstractContextManager[Sequence[Path | None]]:
        if out is None:
            return nullcontext([None] * len(self._shares))
        return replacing_folder(Path(out), len(self._shares))

    def later(self, build: Callable[..., pl.DataFrame], *own: Sequence) -> Callable[[], Any]:
        arguments = [list(map(_as_is, items)) for items in zip(*own, strict=True)]
        if is_dask(self._table):
            return partial(self._as_dask, build, arguments)
        frames = self.fetch([delayed(build)(*items) for items in arguments])
        return partial(like, pl.concat(frames), self.library)

    def _as_dask(self, build: Callable[..., pl.DataFrame], arguments: list[list[Held]]) -> Any:
        from dask.dataframe import from_delayed

        built = partial(delayed(shares.built_like), build)
        meta = built(self._frames[0], *arguments[0]).head(0).compute()
        parts = [built(frame, *items) for frame, items in zip(self._frames, arguments, strict=True)]
        return from_delayed(parts, meta=meta, divisions=self._table.divisions, verify_meta=False)

    def _watch(self, tallies: list[Delayed]) -> list[tuple[int, list[str]]]:
        if self._client is None:
            return self.fetch(tallies)
        from distributed import as_completed

        futures = self._client.compute(tallies)
        for future in as_completed(futures):
            progress.advance(future.result()[0])
        return list(self._client.gather(futures))


def _as_is(value: Any) -> Delayed:
    """Dask takes apart the tuples and dataclasses that it is handed, but not a function."""
    return value if isinstance(value, Delayed) else delayed(partial(_identity, value))()


def _identity(value: Any) -> Any:
    return value


def _row_numbers(rows: int) -> Iterator[Batch]:
    if not rows:
        raise InputError("the table has no rows")
    for start in range(0, rows, _NUMBERED_AT_ONCE):
        numbers = pl.DataFrame({"row": np.arange(start, min(start + _NUMBERED_AT_ONCE, rows))})
        yield Batch(columns := FactoredColumns(numbers), columns, numbers["row"], "", 0.0)
