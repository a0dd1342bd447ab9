"""A Parquet column within one row group: carried over byte for byte, or decoded and written anew.

To be decoded, a column is made into a file of its own with no logical types, so that a library
gives its values as they are stored. Fields are numbered as in the format's parquet.thrift.
"""

import io
from collections.abc import Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from arro3.core import Array, ChunkedArray, RecordBatch, Schema, Table
from arro3.io import read_parquet, write_parquet

from backcheck.table.copies.thrift_values import I32, LIST, STRUCT, Struct, as_bytes, read_struct

MAGIC = b"PAR1"
VERSION, SCHEMA, FILE_ROWS, GROUPS = range(1, 5)  # of a footer
TYPE, LENGTH, REPETITION, NAME, CHILDREN, CONVERTED, SCALE, PRECISION, LOGICAL = *range(1, 9), 10
CHUNKS, GROUP_SIZE, GROUP_ROWS, SORTED, GROUP_START, GROUP_PACKED, GROUP_PLACE = range(1, 8)
_OLD_OFFSET, ABOUT, _PAGES, _PAGES_SIZE, _RANGES, _RANGES_SIZE = range(2, 8)  # of a chunk
_PATH, _CODEC, _VALUES, SIZE, PACKED, _PAIRS, _DATA, _INDEX, _DICTIONARY = range(3, 12)  # about it
_STATISTICS, _PAGE_COUNTS, _BLOOM, _BLOOM_SIZE, _SIZES = range(12, 17)
_PAGE_TYPE, _PAGE_SIZE, _PAGE_PACKED, _DATA_HEADER, _DICTIONARY_HEADER = 1, 2, 3, 5, 7  # of a page

BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTES, FIXED_BYTES = range(8)
REQUIRED = 0
_CODECS = ["uncompressed", "snappy", "gzip(6)", "lzo", "brotli(4)", "lz4", "zstd(3)", "lz4_raw"]
_PAGE_ROWS = 20_000  # the library's own
_COPIED_BYTES = 2**20

Elements = Sequence[Struct]  # a column's own element of the schema, and then those inside it


class Chunk(NamedTuple):
    file: IO[bytes]
    record: Struct

    @property
    def start(self) -> int:
        about = self.record[ABOUT]
        return min(offset for offset in (about[_DATA], about.get(_DICTIONARY)) if offset)


class Output:
    """A file being written. Indexes and filters wait, since they follow the last row group."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.size = file, 0
        self._waiting: list[tuple[Struct, int, int, bytes]] = []
        self._write(MAGIC)

    def carry(self, chunk: Chunk, indexed: bool = True) -> Struct:
        """Copy a chunk, and give its record for the footer."""
        (file, old), shift = chunk, self.size - chunk.start
        about = old[ABOUT].without(_BLOOM, _BLOOM_SIZE)
        record = old.without(_PAGES, _PAGES_SIZE, _RANGES, _RANGES_SIZE).put(ABOUT, about)
        record.put(_OLD_OFFSET, 0)
        for field in (_DATA, _INDEX, _DICTIONARY):
            if about.get(field):
                about[field] += shift
        file.seek(chunk.start)
        for done in range(0, about[PACKED], _COPIED_BYTES):
            self._write(file.read(min(_COPIED_BYTES, about[PACKED] - done)))
        if indexed and old[ABOUT].get(_BLOOM):
            file.seek(old[ABOUT][_BLOOM])
            header = read_struct(file)
            bloom = as_bytes(header) + file.read(header[1])
            self._waiting.append((about, _BLOOM, _BLOOM_SIZE, bloom))
        if indexed and old.get(_RANGES):
            file.seek(old[_RANGES])
            self._waiting.append((record, _RANGES, _RANGES_SIZE, file.read(old[_RANGES_SIZE])))
        if indexed and old.get(_PAGES):
            file.seek(old[_PAGES])
            for page in (pages := read_struct(file))[1]:
                page[1] += shift
            self._waiting.append((record, _PAGES, _PAGES_SIZE, as_bytes(pages)))
        return record

    def finish(self, footer: Struct) -> None:
        for record, offset, size, data in sorted(self._waiting, key=lambda one: -one[1]):
            record.put(offset, self.size).put(size, len(data), I32)
            self._write(data)
        self._write((data := as_bytes(footer)) + len(data).to_bytes(4, "little") + MAGIC)

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self.size += len(data)


def read_footer(file: IO[bytes]) -> Struct:
    end = file.seek(-8, io.SEEK_END)
    file.seek(end - int.from_bytes(file.read(4), "little"))
    return read_struct(file)


def columns_of(footer: Struct) -> list[Elements]:
    columns: list[list[Struct]] = []
    inside = 0
    for element in footer[SCHEMA][1:]:
        if not inside:
            columns.append([])
        columns[-1].append(element)
        inside += element.get(CHILDREN, 0) - bool(inside)
    return [*columns]


def leaves_of(elements: Elements) -> list[Struct]:
    return [element for element in elements if not element.get(CHILDREN)]


def decoded(elements: Elements, chunks: Sequence[Chunk], rows: int) -> RecordBatch:
    output = Output(file := io.BytesIO())
    records = [output.carry(chunk, indexed=False) for chunk in chunks]
    for record in records:
        record[ABOUT] = record[ABOUT].without(_STATISTICS, _SIZES)
        record[ABOUT][TYPE] = FIXED_BYTES if record[ABOUT][TYPE] == INT96 else record[ABOUT][TYPE]
    root = Struct().put(NAME, b"schema", elements[0].kinds[NAME]).put(CHILDREN, 1, I32)
    group = Struct().put(CHUNKS, records, (LIST, STRUCT)).put(GROUP_SIZE, 0).put(GROUP_ROWS, rows)
    footer = Struct().put(VERSION, 1, I32).put(FILE_ROWS, rows).put(GROUPS, [group], (LIST, STRUCT))
    output.finish(footer.put(SCHEMA, [root, *map(_as_stored, elements)], (LIST, STRUCT)))
    return (
        read_parquet(file.getvalue(), batch_size=rows).read_all().combine_chunks().to_batches()[0]
    )


def dictionary_of(element: Struct, chunk: Chunk) -> Array | None:
    """Its values in their order. The page's body is that of a plain page with no blanks."""
    chunk.file.seek(chunk.start)
    page = read_struct(chunk.file)
    if _DICTIONARY_HEADER not in page or not (count := page[_DICTIONARY_HEADER][1]):
        return None
    plain, runs = 0, 3  # encodings: of the values, and of levels
    header = Struct(dict(enumerate([(I32, count), (I32, plain), (I32, runs), (I32, runs)], 1)))
    page = page.without(_DICTIONARY_HEADER).put(_PAGE_TYPE, 0).put(_DATA_HEADER, header, STRUCT)
    data = as_bytes(page) + chunk.file.read(page[_PAGE_PACKED])
    about = chunk.record[ABOUT].without(_DICTIONARY, _INDEX, _PAGE_COUNTS)
    about.update({_DATA: len(MAGIC), PACKED: len(data), _VALUES: count})
    alone = Chunk(io.BytesIO(MAGIC + data), chunk.record.without().put(ABOUT, about))
    return decoded([element.without().put(REPETITION, REQUIRED)], [alone], count).column(0)


def encoded(
    column: RecordBatch, elements: Elements, earlier: Sequence[Chunk], levels: Array | None
) -> list[Chunk]:
    """With the earlier chunks' compression and indexes, and a dictionary that starts with `levels`.

    Readers take the order of a category's levels from that dictionary. The library orders it by
    first appearance, so the levels go first, on a page of their own that is then cut out.
    """
    about, page_rows = earlier[0].record[ABOUT], _PAGE_ROWS
    how: dict[str, Any] = {"dictionary_enabled": _has_dictionary(earlier[0])}
    if levels is not None:
        page_rows = max(page_rows, len(levels))
        first = levels.take(Array(np.arange(page_rows) % len(levels)))
        column = joined(column.schema, first, column.column(0))
        how |= {"write_batch_size": page_rows, "data_page_size_limit": 2**30}
        how |= {"dictionary_page_size_limit": 2**30}
    if any(chunk.record[ABOUT].get(_BLOOM) for chunk in earlier):
        how |= {"bloom_filter_enabled": True, "bloom_filter_ndv": column.num_rows}
    write_parquet(
        column,
        file := io.BytesIO(),
        compression=_CODECS[about[_CODEC]],
        max_row_group_size=column.num_rows,
        data_page_row_count_limit=page_rows,
        skip_arrow_metadata=True,
        **how,
    )
    footer = read_footer(file)
    if _shape(footer[SCHEMA][1:]) != _shape([*map(_as_stored, elements)]):
        raise ValueError("it would be stored in another way")
    chunks = [Chunk(file, record) for record in footer[GROUPS][0][CHUNKS]]
    if levels is not None:
        chunks = [_without_first_page(chunks[0], page_rows)]
    return list(map(_in_place_of, chunks, earlier, leaves_of(elements)))


def joined(schema: Schema, *arrays: Array) -> RecordBatch:
    whole = Table.from_arrays([ChunkedArray(arrays, schema.field(0).type)], schema=schema)
    return whole.combine_chunks().to_batches()[0]


def _has_dictionary(chunk: Chunk) -> bool:
    chunk.file.seek(chunk.start)
    return _DICTIONARY_HEADER in read_struct(chunk.file)


def _without_first_page(chunk: Chunk, rows: int) -> Chunk:
    file, about = chunk.file, chunk.record[ABOUT].without(_STATISTICS, _PAGE_COUNTS, _SIZES)
    file.seek(0)
    before = file.read(about[_DATA])
    page = read_struct(file)
    if page[_DATA_HEADER][1] != rows:
        raise ValueError("its levels would lose their order")
    header = file.tell() - about[_DATA]
    file.seek(page[_PAGE_PACKED], io.SEEK_CUR)
    about[_VALUES] -= rows
    about[PACKED] -= header + page[_PAGE_PACKED]
    about[SIZE] -= header + page[_PAGE_SIZE]
    if about.get(_BLOOM):
        about[_BLOOM] -= header + page[_PAGE_PACKED]
    record = chunk.record.without(_PAGES, _RANGES).put(ABOUT, about)
    return Chunk(io.BytesIO(before + file.read()), record)


def _in_place_of(new: Chunk, earlier: Chunk, leaf: Struct) -> Chunk:
    was = earlier.record[ABOUT]
    has_bounds = _STATISTICS in was and _sorts_as_stored(leaf)
    about = new.record[ABOUT].without(*[_STATISTICS] * (not has_bounds), _SIZES)
    for field in was.keys() & {TYPE, _PATH, _PAIRS}:
        about.put(field, was[field], was.kinds[field])
    gone = [field for field in (_PAGES, _RANGES) if field not in earlier.record]
    return Chunk(
        new.file, new.record.without(*gone, *[_RANGES] * (not has_bounds)).put(ABOUT, about)
    )


def _sorts_as_stored(leaf: Struct) -> bool:
    """Or else the least and the greatest of its stored values would mislead a reader."""
    logical = leaf.get(LOGICAL, {})
    is_unsigned = leaf.get(CONVERTED) in range(11, 15) or (10 in logical and not logical[10][2])
    is_text = PRECISION not in leaf and logical.keys() <= {1, 4, 12}  # a string, an enum, JSON
    is_number = leaf[TYPE] in (BOOLEAN, INT32, INT64, FLOAT, DOUBLE)
    return (is_number and not is_unsigned) or (leaf[TYPE] == BYTES and is_text)


def _as_stored(element: Struct) -> Struct:
    if element.get(CHILDREN):  # of a group's logical types, only a map and a list shape it
        return element if element.get(LOGICAL, {}).keys() <= {2, 3} else element.without(LOGICAL)
    bare = element.without(CHILDREN, CONVERTED, SCALE, PRECISION, LOGICAL)
    return bare.put(TYPE, FIXED_BYTES).put(LENGTH, 12, I32) if bare[TYPE] == INT96 else bare


def _shape(elements: Elements) -> list[tuple[int, list[int]]]:
    """Each leaf's type, and how the fields down to it are optional or repeated."""
    leaves: list[tuple[int, list[int]]] = []
    paths: list[list[int]] = [[]]  # one for each field that is still to come
    for element in elements:
        path = paths.pop() + [element[REPETITION]] * (element[REPETITION] != REQUIRED)
        paths += [path] * element.get(CHILDREN, 0)
        if not element.get(CHILDREN):
            leaves.append((element[TYPE], path))
    return leaves
