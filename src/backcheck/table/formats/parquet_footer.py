"""What a Parquet file's writer says of its columns, read before polars can panic at them."""

import base64
import io
import json
import os
import re
from pathlib import Path
from typing import Any

from arro3.core import DataType, Schema
from arro3.io import read_ipc_stream, read_parquet

from backcheck.errors import InputError
from backcheck.table.names import is_saved_index

# Thrift's compact protocol writes a text as a field's mark, a length, and the bytes.
_ARROW_SCHEMA = re.compile(rb"ARROW:schema\x18[\x80-\xff]*[\x00-\x7f]([A-Za-z0-9+/=]+)")
_BY_POLARS = re.compile(rb"[\x18\x28](\x06Polars|.Polars \(python\))", re.S)


def written_schema(path: Path) -> Schema | None:
    """None for a file from polars, which has types of its own that Arrow's reader panics at."""
    footer = _read_footer(path)
    if _BY_POLARS.search(footer):
        return None
    schema: Any = read_parquet(path).schema
    if not (found := _ARROW_SCHEMA.search(footer)):
        return schema
    # Arrow's reader forgets the zone of a column that was stored in another unit than its own.
    saved: Any = read_ipc_stream(io.BytesIO(base64.b64decode(found[1]))).schema
    fields = [
        field.with_type(DataType.timestamp(field.type.time_unit, tz=meant.type.tz))
        if field.type.tz and meant.type.tz
        else field
        for field, meant in zip(schema, saved, strict=True)
    ]
    return Schema(fields, metadata=schema.metadata)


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
