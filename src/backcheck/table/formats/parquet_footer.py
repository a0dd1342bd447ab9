"""What a Parquet file's writer says of its columns, read before polars can panic at them.

Neither reader shows Parquet's own types, so Thrift's library decodes the few fields that we need.
They are numbered as in the format's parquet.thrift.
"""

import base64
import io
import json
import os
import shutil
from pathlib import Path
from typing import Any

from arro3.core import DataType, Schema, Table
from arro3.io import read_ipc_stream, read_parquet, write_ipc_stream
from thrift.protocol.TBase import TBase
from thrift.protocol.TCompactProtocol import TCompactProtocol, TCompactProtocolAccelerated
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

from backcheck.errors import InputError
from backcheck.table.arrow import UUID_MARK
from backcheck.table.formats.streams import Spool
from backcheck.table.names import is_saved_index

_INTERVAL, _JSON = 21, 19  # converted types
_INT96 = 3  # a physical type
_SCHEMA_KEY = b"ARROW:schema"
_PAIRS_FIELD = b"\x09\x0a"  # a list numbered 5, in the form that may follow any other field


def _struct(**fields: tuple[int, tuple[int, Any]]) -> tuple[int, Any]:
    """A Thrift type, from each field's number and type. Other fields are passed over."""
    spec: list[Any] = [None] * max((number + 1 for number, _ in fields.values()), default=0)
    for name, (number, (kind, inner)) in fields.items():
        spec[number] = number, kind, name, inner, None
    made = type("Struct", (TBase,), {"thrift_spec": tuple(spec), **dict.fromkeys(fields)})
    return TType.STRUCT, [made, tuple(spec)]


def _list(item: tuple[int, Any]) -> tuple[int, Any]:
    return TType.LIST, (*item, False)


_BYTES, _NUMBER = (TType.STRING, "BINARY"), (TType.I32, None)
_ELEMENT = _struct(
    physical=(1, _NUMBER),
    name=(4, _BYTES),
    children=(5, _NUMBER),
    converted=(6, _NUMBER),
    logical=(10, _struct(uuid=(14, _struct()))),
)
_PAIR = _struct(key=(1, _BYTES), value=(2, _BYTES))
_ABOUT = _struct(schema=(2, _list(_ELEMENT)), pairs=(5, _list(_PAIR)), writer=(6, _BYTES))
_CHUNK = _struct(path=(3, _list(_BYTES)), statistics=(12, _struct(most=(5, _BYTES))))
_GROUPS = _struct(groups=(4, _list(_struct(chunks=(1, _list(_struct(about=(3, _CHUNK))))))))


class Footer:
    def __init__(self, path: Path) -> None:
        self._path, self._bytes = path, _read_footer(path)
        self._about = self._decoded(_ABOUT)
        self._columns: list[list[Any]] = []  # each one's own element, and then those inside it
        inside = 0
        for element in self._about.schema[1:]:
            if not inside:
                self._columns.append([])
            self._columns[-1].append(element)
            inside = max(inside - 1, 0) + (element.children or 0)

    @property
    def intervals(self) -> list[str]:
        """The columns of Parquet's own type for these, whose months both readers would drop."""
        found = (own for own in self._columns if any(e.converted == _INTERVAL for e in own))
        return [own[0].name.decode(errors="replace") for own in found]

    @property
    def json_places(self) -> list[int]:
        return [at for at, own in enumerate(self._columns) if own[0].converted == _JSON]

    @property
    def int96_places(self) -> list[int]:
        return [at for at, own in enumerate(self._columns) if own[0].physical == _INT96]

    def in_microseconds(self, places: list[int]) -> Spool:
        """A copy of the file, whose INT96 columns at these places Arrow reads in that unit.

        It takes a unit only from a schema in the footer, so the copy ends with a second footer.
        """
        schema = with_microseconds(read_parquet(self._path).schema, places)
        write_ipc_stream(Table.from_batches([], schema=schema), stream := io.BytesIO())
        pair, about, encoded = _PAIR[1][0](), _ABOUT[1][0](), TMemoryBuffer()
        pair.key, pair.value = _SCHEMA_KEY, base64.b64encode(stream.getvalue())
        about.pairs = [pair]
        about.write(TCompactProtocol(encoded))
        footer = self._bytes[:-1] + _PAIRS_FIELD + encoded.getvalue()[1:]
        shutil.copyfile(self._path, (copy := Spool()).path)
        with copy.path.open("ab") as file:
            file.write(footer + len(footer).to_bytes(4, "little") + b"PAR1")
        return copy

    def schema(self) -> Schema | None:
        """None for a file from polars, which has types of its own that Arrow's reader panics at."""
        if (self._about.writer or b"").startswith(b"Polars"):
            return None
        schema: Any = read_parquet(self._path).schema
        fields = [
            field.with_metadata(UUID_MARK) if own.logical and own.logical.uuid else field
            for field, (own, *_) in zip(schema, self._columns, strict=True)
        ]
        # Arrow's reader forgets the zone of a column that was stored in another unit than its own.
        for pair in self._about.pairs or ():
            if pair.key == _SCHEMA_KEY:
                saved: Any = read_ipc_stream(io.BytesIO(base64.b64decode(pair.value))).schema
                fields = [
                    field.with_type(DataType.timestamp(field.type.time_unit, tz=meant.type.tz))
                    if field.type.tz and meant.type.tz
                    else field
                    for field, meant in zip(fields, saved, strict=True)
                ]
        return Schema(fields, metadata=schema.metadata)

    def may_reach(self, name: str, count: int) -> bool:
        """Whether a column's statistics allow for a count as high as this."""
        groups = self._decoded(_GROUPS).groups
        chunks = (chunk.about for group in groups for chunk in group.chunks)
        mosts = (c.statistics and c.statistics.most for c in chunks if c.path == [name.encode()])
        return any(not most or int.from_bytes(most, "little") >= count for most in mosts)

    def _decoded(self, kind: tuple[int, Any]) -> Any:
        found, most = kind[1][0](), len(self._bytes)
        limits = {"string_length_limit": most, "container_length_limit": most}
        found.read(TCompactProtocolAccelerated(TMemoryBuffer(self._bytes), **limits))
        return found


def with_microseconds(schema: Any, places: list[int]) -> Schema:
    for at in places:
        field = schema.field(at)
        schema = schema.set(at, field.with_type(DataType.timestamp("us", tz=field.type.tz)))
    return schema


def pandas_index(schema: Schema | None, names: list[str]) -> tuple[str, ...]:
    """The columns in which pandas saved a frame's index."""
    try:
        saved = json.loads((schema.metadata if schema else {})[b"pandas"])["index_columns"]
    except (KeyError, ValueError, TypeError):
        saved = []
    return tuple(name for name in names if name in saved or is_saved_index(name))


def _read_footer(path: Path) -> bytes:
    with path.open("rb") as file:
        end = file.seek(max(file.seek(0, os.SEEK_END) - 8, 0))
        length, magic = int.from_bytes(file.read(4), "little"), file.read()
        if magic == b"PARE":
            raise InputError("it is an encrypted Parquet file; decrypt it first")
        if magic != b"PAR1" or length > end:
            raise InputError("it is not a whole Parquet file")
        file.seek(end - length)
        return file.read(length)
