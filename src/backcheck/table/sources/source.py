"""A table that can be read again and again in batches, wherever it lives."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import polars as pl
from msgspec import structs

from backcheck.errors import InputError, NoRows, warn
from backcheck.table.formats.base import InMemory, Piece, Reader, common_type
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import is_path
from backcheck.table.parse.notation import Notation
from backcheck.table.schema.columns import Column
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch, Partition
from backcheck.table.sources.databases.opening import is_live
from backcheck.table.sources.opening import File, open_files
from backcheck.table.sources.places import naming
from backcheck.table.sources.respelling import plan_changes
from backcheck.table.text import encodable, listed, printable
from backcheck.table.threads import require_threads


def open_table(
    table: Any, options: ReadOptions | None = None, schema: Schema | None = None
) -> "Source":
    """Open any table. Give the schema of a model that will score it."""
    require_threads()
    options = options or ReadOptions()
    name, files, notices = open_files(table, options, schema.names if schema else [])
    source = Source(name, files, options, schema)
    source.notify(map(encodable, notices))
    return source


def is_stored(table: Any) -> bool:
    """Whether a table has to be read, as opposed to being at hand in a frame or an array."""
    return is_path(table) or is_live(table)


def in_memory(table: Any, schema: Schema | None = None) -> Any:
    """The rows of a stored table, or of a lazy frame. Any other comes back untouched."""
    if is_stored(table):
        return open_table(table, schema=schema).whole()
    return table.collect() if isinstance(table, pl.LazyFrame) else table


class Source:
    """Each notice is kept in `notices`, and is also raised once as a warning."""

    def __init__(
        self, name: str, files: list[File], options: ReadOptions, schema: Schema | None
    ) -> None:
        files = [replace(file, name=encodable(file.name)) for file in files]
        self.name, self.files = encodable(name), [file.name for file in files]
        self.notices: list[str] = []
        self.notify(f"{printable(f.name)} is empty, and was skipped" for f in files if not f.size)
        self._files = files = [file for file in files if file.size]
        self.unit = files[0].reader.unit
        self.key: tuple[str, ...] = getattr(files[0].reader, "key", ())  # a database's primary key
        self.index = getattr(files[0].reader, "index", files[0].index)
        semicolons = getattr(files[0].reader, "semicolons", False)
        self.notation = Notation(options.decimal, options.day_first, semicolons)
        dtypes = _common_types(files)
        self.names = list(dtypes)
        self._parts = [
            Partition(file.reader, file.name, dtypes, constants=file.constants, stamp=file.stamp)
            for file in files
        ]
        for file, part in zip(files, self._parts, strict=True):
            notices = list(file.reader.notices)
            if schema:
                frames = (block.cells for block in replace(part).blocks())
                part.changes, more = plan_changes(frames, self._columns(schema), self.notation)
                notices += more
            self.notify(f"{printable(file.name)}: {notice}" for notice in notices)

    @property
    def reader(self) -> Reader:
        """Of its first file."""
        return self._files[0].reader

    @property
    def digits(self) -> dict[str, int]:
        """The columns whose floats stand for decimals, and how many of their digits are meant."""
        files = [(file.dtypes, getattr(file.reader, "digits", 0) or 0) for file in self._files]
        every, found = [digits for _, digits in files], {}
        for name in self.names:
            if all(own := [digits for dtypes, digits in files if dtypes[name].is_float()] or every):
                found[name] = max(own)
        return found

    def batches(self, rows: int) -> Iterator[Batch]:
        """Batches of at most `rows` rows, none of which spans two files."""
        total, before, is_empty = sum(file.size for file in self._files), 0, True
        for file, part in zip(self._files, self._parts, strict=True):
            for batch in part.batches(rows):
                is_empty = False
                yield replace(batch, done=(before + batch.done * file.size) / total)
            before += file.size
            self.notify(part.notices)
        if is_empty:
            raise NoRows(f"{printable(self.name)} has no rows")

    def whole(self) -> pl.DataFrame:
        return pl.concat([batch.table for batch in self.batches(2**62)])

    def partitions(self) -> list[Partition]:
        """Pieces in order, for workers that see the same files. Pass their notices to `notify`."""
        partitions = []
        for file, part in zip(self._files, self._parts, strict=True):
            pieces: list[Piece]
            if file.copy and not file.elsewhere:
                pieces = [InMemory(one.cells, one.lines, one.damage) for one in part.blocks()]
                self.notify(part.notices)
                part = replace(part, constants=[])
            else:
                with naming(file.name):
                    pieces = [file.elsewhere] if file.elsewhere else file.reader.pieces()
            part = replace(part, stamp=part.stamp and part.stamp._replace(inode=None))
            partitions += [replace(part, piece=piece, notices=[]) for piece in pieces]
        return partitions

    def notify(self, notices: Iterable[str]) -> None:
        for notice in notices:
            if notice not in self.notices:
                self.notices.append(notice)
                warn(notice)

    def _columns(self, schema: Schema) -> list[Column]:
        """The schema's columns, under this table's names."""
        columns = {column.name: column for column in schema.columns}
        renames = schema.renames(self.names)
        meant = {name: renames.get(name, name) for name in self.names}
        return [structs.replace(columns[m], name=name) for name, m in meant.items() if m in columns]


def _common_types(files: list[File]) -> dict[str, pl.DataType]:
    dtypes = files[0].dtypes
    for file in files[1:]:
        given = file.dtypes
        if odd := [name for name in {**dtypes, **given} if (name in dtypes) != (name in given)]:
            raise InputError(
                f"{printable(file.name)} and {printable(files[0].name)} cannot be one table: "
                f"only one of them has {listed(odd)}"
            )
        dtypes = {name: common_type(dtype, given[name]) for name, dtype in dtypes.items()}
    return dtypes
