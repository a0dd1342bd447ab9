"""Tables between their passes. Small ones stay in memory, and of the large only the latest."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import polars as pl

from backcheck.engines.local import LocalEngine
from backcheck.errors import InputError
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.sampling import detached
from backcheck.table.sources.source import Source
from backcheck.table.text import printable

KEPT_BYTES = 48 * 2**20  # of all the small tables together; less than the libraries take

Result = TypeVar("Result")


class Shelf:
    def __init__(self) -> None:
        self._openers: dict[str, Callable[[], Source]] = {}
        self._rows: dict[str, int] = {}
        self._small: dict[str, LocalEngine] = {}
        self._latest: dict[str, LocalEngine] = {}
        self._columns: dict[tuple[str, str], pl.Series] = {}  # of a table too large to be kept
        self._room = KEPT_BYTES

    def open(self, name: str, opener: Callable[[], Source]) -> LocalEngine:
        self._openers[name] = opener
        return self.engine(name)

    def put_back(self, name: str, rows: int) -> None:
        """Once it has been read to its end."""
        self._rows[name] = rows
        if (size := self._latest[name].kept_bytes) is not None and size <= self._room:
            self._small[name], self._room = self._latest.pop(name), self._room - size

    def engine(self, name: str) -> LocalEngine:
        if name not in self._small and name not in self._latest:
            self._latest.clear()
            self._latest[name] = LocalEngine(self._openers[name](), None)
        return self._small.get(name) or self._latest[name]

    def each(self, name: str, work: Callable[[Iterable[Batch]], Result]) -> Result:
        def counted(batches: Iterable[Batch]) -> Iterable[Batch]:
            rows = 0
            for batch in batches:
                rows += len(batch)
                yield batch
            if rows != self._rows.get(name, rows):
                raise InputError(f"{printable(name)} changed while it was being checked")

        (result,) = self.engine(name).each("Checking", lambda batches: work(counted(batches)))
        return result

    def cells(self, name: str, columns: Sequence[str]) -> pl.DataFrame:
        is_small = name in self._small

        def taken(batches: Iterable[Batch]) -> Any:
            parts = (pl.DataFrame(list(map(one.written.get_column, missing))) for one in batches)
            return pl.concat(parts if is_small else map(detached, parts))

        if is_small:
            missing = list(dict.fromkeys(columns))
            return self.each(name, taken)
        if missing := [one for one in dict.fromkeys(columns) if (name, one) not in self._columns]:
            # A table and its target are asked for in turn.
            recent = {name, *[table for table, _ in self._columns][-1:]}
            self._columns = {key: own for key, own in self._columns.items() if key[0] in recent}
            self._columns |= {(name, own.name): own for own in self.each(name, taken)}
        return pl.DataFrame([self._columns[name, one] for one in dict.fromkeys(columns)])
