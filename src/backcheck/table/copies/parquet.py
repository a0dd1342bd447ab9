"""Editing a Parquet file. Only the chunks that hold an edit are written anew.

The schema and the metadata are the file's own, so even a type that no library here knows is kept.
"""

import json
import struct
from bisect import bisect_right
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from arro3.core import Array, RecordBatch

from backcheck.errors import InputError, containing_panics, first_line
from backcheck.table.copies import parquet_chunks as stored
from backcheck.table.copies.edits import Edit, Left, RowEdit, Unfit, not_as_read
from backcheck.table.copies.parquet_chunks import Chunk, Elements, Output
from backcheck.table.copies.thrift_values import Struct
from backcheck.table.copies.values import typed
from backcheck.table.text import quoted

_NANOSECONDS = {"ms": 10**6, "us": 10**3, "ns": 1}
_CONVERTED_UNITS = {7: "ms", 8: "us", 9: "ms", 10: "us"}  # of times, and of timestamps
_DAY, _JULIAN_1970 = 86_400 * 10**9, 2_440_588
_TEXTS = (pl.String, pl.Categorical, pl.Enum, pl.Binary)
_UNFIT = "the new value cannot be stored in the column's Parquet type"


def edit_parquet(
    path: Path, dtypes: Sequence[pl.DataType], rows: Sequence[RowEdit], out: IO[bytes]
) -> Left:
    left: Left = {}
    lines, before, groups = [row.line for row in rows], 0, []
    with path.open("rb") as file:
        footer, output = stored.read_footer(file), Output(out)
        columns = list(zip(stored.columns_of(footer), dtypes, strict=True))
        for group in footer[stored.GROUPS]:
            last = before + group[stored.GROUP_ROWS]
            own = rows[bisect_right(lines, before) : bisect_right(lines, last)]
            if last - before > sum(row.dropped is not None for row in own):
                _RowGroup(group, own, before + 1, left).write(file, columns, output)
                groups.append(group)
            before = last
        for place, group in enumerate(groups):
            if stored.GROUP_PLACE in group:
                group[stored.GROUP_PLACE] = place
        count = sum(group[stored.GROUP_ROWS] for group in groups)
        output.finish(footer.put(stored.GROUPS, groups).put(stored.FILE_ROWS, count))
    return left


class _RowGroup:
    def __init__(self, group: Struct, rows: Sequence[RowEdit], first_line: int, left: Left) -> None:
        self._group, self._first_line, self._left = group, first_line, left
        self._count = group[stored.GROUP_ROWS]
        self._gone = [row.line - first_line for row in rows if row.dropped is not None]
        self._edits: dict[int, dict[int, Edit]] = {}
        for row in rows:
            for edit in row.cells if row.dropped is None else ():
                self._edits.setdefault(edit.place, {})[row.line - first_line] = edit

    def write(
        self, file: IO[bytes], columns: Sequence[tuple[Elements, pl.DataType]], output: Output
    ) -> None:
        """And bring the group's record up to date."""
        group, start = self._group, output.size
        earlier, records = iter(group[stored.CHUNKS]), list[Struct]()
        for place, (elements, dtype) in enumerate(columns):
            chunks = [Chunk(file, one) for one in islice(earlier, len(stored.leaves_of(elements)))]
            if self._gone or place in self._edits:
                chunks = self._explained(elements, dtype, chunks, self._edits.get(place, {}))
            if place in self._edits and len(records) in [
                k[1] for k in group.get(stored.SORTED, ())
            ]:
                del group[stored.SORTED]
            records += map(output.carry, chunks)
        size = sum(record[stored.ABOUT][stored.SIZE] for record in records)
        group.put(stored.CHUNKS, records).put(stored.GROUP_ROWS, self._count - len(self._gone))
        group.put(stored.GROUP_START, start).put(stored.GROUP_PACKED, output.size - start)
        group.put(stored.GROUP_SIZE, size)

    def _explained(self, elements: Elements, *rest: Any) -> list[Chunk]:
        try:
            with containing_panics():
                return self._anew(elements, *rest)
        except (InputError, MemoryError, OSError):
            raise
        except Exception as error:  # Arrow's library raises nothing narrower
            name = quoted(elements[0][stored.NAME].decode(errors="replace"))
            raise InputError(
                f"column {name} cannot be written back ({first_line(error)}), so no copy was made; "
                "write the copy in another format"
            ) from None

    def _anew(
        self, elements: Elements, dtype: pl.DataType, chunks: list[Chunk], edits: dict[int, Edit]
    ) -> list[Chunk]:
        column = stored.decoded(elements, chunks, self._count)
        order = np.arange(self._count)
        if new := self._values(column, elements, dtype, edits) if edits else {}:
            order[list(new)] = self._count + np.arange(len(new))
            cells = column.column(0)
            column = stored.joined(column.schema, cells, Array(list(new.values()), cells.type))
        elif not self._gone:
            return chunks
        column = column.take(Array(np.delete(order, self._gone)))
        is_category = dtype.base_type() in (pl.Categorical, pl.Enum) and len(elements) == 1
        levels = stored.dictionary_of(elements[0], chunks[0]) if is_category else None
        return stored.encoded(column, elements, chunks, levels)

    def _values(
        self, column: RecordBatch, elements: Elements, dtype: pl.DataType, edits: dict[int, Edit]
    ) -> dict[int, Any]:
        new: dict[int, Any] = {}
        held = column.column(0).take(Array(np.array(list(edits), np.int64))).to_pylist()
        values = typed([edit.new for edit in edits.values()], dtype).to_physical()
        texts = [edit.new for edit in edits.values()]
        pairs = zip(
            edits.items(), held, texts if dtype.base_type() in _TEXTS else values, strict=True
        )
        for (at, edit), was, value in pairs:
            try:
                if len(elements) > 1:
                    raise Unfit(_UNFIT)
                new[at] = _as_stored(value, dtype, elements[0])
            except Unfit as why:
                self._left[self._first_line + at, edit.place] = str(why)
                continue
            is_text = (
                dtype.base_type() in _TEXTS
                and dtype != pl.Binary
                and elements[0][stored.TYPE] == stored.BYTES
            )
            if is_text and was != (None if edit.old is None else edit.old.encode()):
                raise not_as_read("row", self._first_line + at)
        return new


def _as_stored(value: Any, dtype: Any, leaf: Struct) -> Any:
    """From a text, or from the number that polars holds a value as."""
    kind = leaf[stored.TYPE]
    if value is None:
        if leaf[stored.REPETITION] == stored.REQUIRED:
            raise Unfit("the column may hold no blank")
        return None
    if dtype.base_type() in _TEXTS and kind == stored.BYTES and stored.PRECISION not in leaf:
        if 12 in leaf.get(stored.LOGICAL, {}):
            _check_json(value)
        return value.encode()
    if dtype in (pl.Datetime, pl.Time):
        value = _in_its_unit(value * _NANOSECONDS[getattr(dtype, "time_unit", "ns")], leaf)
    elif not (dtype.is_numeric() or dtype in (pl.Boolean, pl.Date)):
        raise Unfit(_UNFIT)
    if kind in (stored.INT32, stored.INT64) and isinstance(value, int):
        bits = 32 if kind == stored.INT32 else 64
        value -= 2**bits * (dtype.is_unsigned_integer() and value >= 2 ** (bits - 1))
        if not -(2 ** (bits - 1)) <= value < 2 ** (bits - 1):
            raise Unfit(_UNFIT)
    elif kind in (stored.BYTES, stored.FIXED_BYTES):
        if not dtype.is_decimal():
            raise Unfit(_UNFIT)
        size = leaf[stored.LENGTH] if kind == stored.FIXED_BYTES else value.bit_length() // 8 + 1
        return value.to_bytes(size, "big", signed=True)
    return value


def _check_json(text: str) -> None:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        raise Unfit("the column holds JSON, and the new text is none") from None


def _in_its_unit(nanoseconds: int, leaf: Struct) -> int | bytes:
    if leaf[stored.TYPE] == stored.INT96:
        return struct.pack("<qi", nanoseconds % _DAY, nanoseconds // _DAY + _JULIAN_1970)
    logical = leaf.get(stored.LOGICAL, {})
    if clock := logical.get(7) or logical.get(8):  # a time or a timestamp, each with its unit
        unit = ["ms", "us", "ns"][min(clock[2]) - 1]
    else:
        unit = _CONVERTED_UNITS.get(leaf.get(stored.CONVERTED, 0), "")
    if not unit or nanoseconds % _NANOSECONDS[unit]:
        raise Unfit(_UNFIT)
    return nanoseconds // _NANOSECONDS[unit]
