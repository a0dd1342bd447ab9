"""A table that can be read again and again in batches, wherever it lives."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl
from msgspec import structs

from backcheck.errors import InputError, warn
from backcheck.table.formats.base import Block, InMemory, Piece, Reader, common_type
from backcheck.table.formats.options import ReadOptions
from backcheck.table.formats.streams import Spool
from backcheck.table.frames import as_frame, is_path
from backcheck.table.parse.notation import Notation
from backcheck.table.schema.columns import Column
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch, Partition
from backcheck.table.sources.files import find_files, naming, open_file
from backcheck.table.sources.respelling import plan_changes
from backcheck.table.text import listed, printable


@dataclass(frozen=True)
class _File:
    name: str
    reader: Reader
    size: int = 1
    elsewhere: Piece | None = None  # for other machines, if the reader has only a private copy
    spool: Spool | None = None


@dataclass(frozen=True)
class _Reopened:
    """A compressed or transcoded file, which a worker has to unpack for itself."""

    path: Path
    options: ReadOptions
    expected: Sequence[str]

    def blocks(self) -> Iterator[Block]:
        reader, _ = open_file(self.path, self.options, self.expected)
        yield from reader.blocks()


def open_table(
    table: Any, options: ReadOptions | None = None, schema: Schema | None = None
) -> "Source":
    """Open a file, folder, pattern, "-" or frame. Give the schema of a model that will score it."""
    options = options or ReadOptions()
    if not is_path(table):
        return Source("table", [], [_File("table", InMemory(as_frame(table)))], options, schema)
    expected = schema.names if schema else []
    name = os.fsdecode(table)
    if name == "-":
        name, paths = "standard input", []
        files = [_open_stream(name, None, options, expected)]
    else:
        paths = find_files(Path(name).expanduser())
        files = [_open(path, options, expected) for path in paths]
    return Source(name, paths, files, options, schema)


def in_memory(table: Any, schema: Schema | None = None) -> Any:
    """The rows at a path, or of a lazy frame. Any other table comes back untouched."""
    if is_path(table):
        return open_table(table, schema=schema).whole()
    return table.collect() if isinstance(table, pl.LazyFrame) else table


class Source:
    """Each notice is kept in `notices`, and is also raised once as a warning."""

    def __init__(
        self,
        name: str,
        paths: list[Path],
        files: list[_File],
        options: ReadOptions,
        schema: Schema | None,
    ) -> None:
        self.name, self.files, self._files = name, paths, files
        self.unit = files[0].reader.unit
        self.notices: list[str] = []
        semicolons = getattr(files[0].reader, "semicolons", False)
        self.notation = Notation(options.decimal, options.day_first, semicolons)
        dtypes = _common_types(files)
        self.names = list(dtypes)
        self._parts = [Partition(file.reader, file.name, dtypes) for file in files]
        for file, part in zip(files, self._parts, strict=True):
            notices = list(file.reader.notices)
            if schema:
                frames = (block.cells for block in replace(part).blocks())
                part.changes, more = plan_changes(frames, self._columns(schema), self.notation)
                notices += more
            self.notify(f"{printable(file.name)}: {notice}" for notice in notices)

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
            raise InputError(f"{printable(self.name)} has no rows")

    def whole(self) -> pl.DataFrame:
        return pl.concat([batch.table for batch in self.batches(2**62)])

    def partitions(self) -> list[Partition]:
        """Pieces in order, for workers that see the same files. Pass their notices to `notify`."""
        partitions = []
        for file, part in zip(self._files, self._parts, strict=True):
            pieces: list[Piece]
            if file.spool:
                pieces = [InMemory(block.cells, block.lines) for block in part.blocks()]
                self.notify(part.notices)
            else:
                with naming(file.name):
                    pieces = [file.elsewhere] if file.elsewhere else file.reader.pieces()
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


def _open(path: Path, options: ReadOptions, expected: Sequence[str]) -> _File:
    name = str(path)
    if not path.is_file():
        return _open_stream(name, path, options, expected)
    with naming(name):
        reader, text = open_file(path.absolute(), options, expected)
    elsewhere = _Reopened(path.absolute(), options, expected) if text and text.is_copy else None
    return _File(name, reader, path.stat().st_size, elsewhere)


def _open_stream(
    name: str, pipe: Path | None, options: ReadOptions, expected: Sequence[str]
) -> _File:
    """Standard input or a pipe, which can be read only once."""
    spool = Spool()
    with naming(name):
        with spool.path.open("wb") as copy:
            if pipe:
                with pipe.open("rb") as stream:
                    shutil.copyfileobj(stream, copy)
            else:
                shutil.copyfileobj(sys.stdin.buffer, copy)
        return _File(name, open_file(spool.path, options, expected)[0], spool=spool)


def _common_types(files: list[_File]) -> dict[str, pl.DataType]:
    dtypes = dict(files[0].reader.dtypes)
    for file in files[1:]:
        given = file.reader.dtypes
        if odd := [name for name in {**dtypes, **given} if (name in dtypes) != (name in given)]:
            raise InputError(
                f"{printable(file.name)} and {printable(files[0].name)} cannot be one table: "
                f"only one of them has {listed(odd)}"
            )
        dtypes = {name: common_type(dtype, given[name]) for name, dtype in dtypes.items()}
    return dtypes
