"""Tables between their passes. Small ones stay in memory, and of the large only the latest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import polars as pl

from backcheck.engines.local import LocalEngine
from backcheck.engines.packing import Packed
from backcheck.errors import InputError
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.sampling import detached
from backcheck.table.sources.source import Source
from backcheck.table.text import printable

KEPT_BYTES = 48 * 2**20  # of all the small tables together; less than the libraries take

Result = TypeVar("Result")


class Shelf:
    def __init__(self) -> None:
        self._tables: dict[str, tuple[Callable[[], Source], int]] = {}  # its opener and its rows
        self._small: dict[str, list[Packed]] = {}
        self._latest: dict[str, LocalEngine] = {}
        self._columns: dict[tuple[str, str], pl.Series] = {}  # of tables too large to be kept
        self._room = KEPT_BYTES

    def put(
        self, name: str, opener: Callable[[], Source], rows: int, kept: list[Packed] | None
    ) -> None:
        self._tables[name] = opener, rows
        if kept is not None and (size := sum(one.size for one in kept)) <= self._room:
            self._small[name], self._room = kept, self._room - size

    def open(self, name: str, opener: Callable[[], Source]) -> LocalEngine:
        if name not in self._latest:
            self._latest.clear()
            self._latest[name] = LocalEngine(opener(), None)
        return self._latest[name]

    def source(self, name: str) -> Source:
        return self.open(name, self._tables[name][0]).source

    def each(self, name: str, work: Callable[[Iterable[Batch]], Result]) -> Result:
        if name in self._small:
            return work(map(Packed.unpacked, self._small[name]))
        opener, rows = self._tables[name]

        def counted(batches: Iterable[Batch]) -> Iterator[Batch]:
            count = 0
            for batch in batches:
                count += len(batch)
                yield batch
            if count != rows:
                raise InputError(f"{printable(name)} changed while it was being checked")

        (result,) = self.open(name, opener).each("Checking", lambda some: work(counted(some)))
        return result

    def cells(self, name: str, columns: Sequence[str]) -> pl.DataFrame:
        columns = list(dict.fromkeys(columns))
        if name in self._small:
            return pl.concat(one.unpacked().columns.only(columns) for one in self._small[name])
        if missing := [one for one in columns if (name, one) not in self._columns]:
            # A table and its target are asked for in turn.
            recent = {name, *[table for table, _ in self._columns][-1:]}
            self._columns = {key: own for key, own in self._columns.items() if key[0] in recent}
            read = self.each(
                name, lambda some: pl.concat(detached(b.columns.only(missing)) for b in some)
            )
            self._columns |= {(name, own.name): own for own in read}
        return pl.DataFrame({one: self._columns[name, one] for one in columns})
