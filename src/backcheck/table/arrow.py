"""Arrow columns as polars columns, whatever their type.

polars refuses some of Arrow's types and panics at others, so each type is looked at first.
"""

import datetime as dt
import re
import uuid
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl
from arro3.core import ChunkedArray, DataType, Field, Table

from backcheck.errors import InputError, containing_panics, first_line
from backcheck.table.limits import MOST_DIGITS
from backcheck.table.names import distinct_names, workable
from backcheck.table.parse.dates import DAY
from backcheck.table.parse.moments import PER_SECOND, moments_in
from backcheck.table.parse.values import text_of, texts_of
from backcheck.table.text import quoted

# The library shows a decimal's digits, and the parts of a map, only in a type's name.
_FOREIGN = re.compile(r"(Decimal256|ListView|RunEndEncoded|Union|Interval)\(|Decimal\d+\(\d+, -")
_ZONE = re.compile(r'Timestamp\(\w+, "([^"]*)"\)')
_DECIMAL = re.compile(r"[\w.]+<Decimal\d+\((\d+), (-?\d+)\)")
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?")  # as Java writes too
UUID_MARK = {b"ARROW:extension:name": b"arrow.uuid"}


def from_arrow(table: Any) -> pl.DataFrame:
    """Anything that exports Arrow's C stream or array."""
    whole = Table.from_arrow(table)
    pairs = zip(distinct_names(whole.column_names), whole.columns, strict=True)
    return pl.DataFrame({name: column_from_arrow(name, cells) for name, cells in pairs})


def column_from_arrow(name: str, column: Any) -> pl.Series:
    cells = ChunkedArray.from_arrow(column)
    if DataType.is_time(cells.type) and reaches_midnight(cells):
        return _clock_texts(cells).alias(name)
    if is_native(cells.field):
        return _stored(pl.Series(name, cells))
    try:
        with containing_panics():
            return _converted(name, cells).alias(name)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the library raises nothing narrower
        what = f"column {quoted(name)} is of a type that cannot be read"
        raise InputError(f"{what}: {first_line(error)}") from None


def counts_a_day(kind: Any) -> int:
    return DAY * PER_SECOND.get(kind.time_unit, 1)


def reaches_midnight(times: Any) -> bool:
    """Whether a column of times has 24:00, as a database's may."""
    return bool((_counts(times) >= counts_a_day(times.type)).any())


def is_native(field: Field) -> bool:
    """Whether polars reads a column of this type as it is meant."""
    is_uuid = UUID_MARK.items() <= field.metadata.items()
    words = str(field.type)
    return not (is_uuid or _FOREIGN.search(words)) and all(map(_is_named, _ZONE.findall(words)))


def without_extensions(frame: pl.DataFrame) -> pl.DataFrame:
    """An extension type, such as JSON or a geometry, is read as what it is stored in."""
    if not any(isinstance(dtype, pl.BaseExtension) for dtype in frame.dtypes):
        return frame
    return pl.DataFrame({cells.name: _stored(cells) for cells in frame})


def _stored(cells: pl.Series) -> pl.Series:
    if not isinstance(dtype := cells.dtype, pl.BaseExtension):
        return cells
    stored = workable(cells).ext.storage().alias(cells.name)
    return stored.cast(pl.Boolean) if dtype.ext_name() == "arrow.bool8" else stored


def _converted(name: str, cells: ChunkedArray) -> pl.Series:
    kind: Any = cells.type
    if DataType.is_dictionary(kind) or "<RunEndEncoded(" in str(kind):
        return column_from_arrow(name, cells.cast(kind.value_type))
    if DataType.is_list_view(kind) or DataType.is_large_list_view(kind):
        return column_from_arrow(name, cells.cast(DataType.large_list(kind.value_field)))
    if DataType.is_timestamp(kind):
        counts = pl.Series(cells.cast(DataType.int64()))
        return moments_in(_zone(name, kind.tz), counts, kind.time_unit)
    if decimal := _DECIMAL.match(str(kind)):
        digits, scale = map(int, decimal.groups())
        fits = 0 <= scale <= digits <= MOST_DIGITS
        return pl.Series(
            cells.cast(DataType.decimal128(digits, scale) if fits else DataType.string())
        )
    if DataType.is_interval(kind):
        return _set_aside(pl.Series(cells.cast(DataType.string())))
    values = cells.to_pylist()
    if DataType.is_fixed_size_binary(kind):
        return pl.Series([one and str(uuid.UUID(bytes=one)) for one in values], dtype=pl.String)
    texts = pl.Series([text_of(value) for value in values], dtype=pl.String)
    return texts if DataType.is_union(kind) else _set_aside(texts)


def _counts(times: Any) -> pl.Series:
    counts = DataType.int32() if DataType.is_time32(times.type) else DataType.int64()
    return pl.Series(times.cast(counts)).cast(pl.Int64)


def _clock_texts(times: Any) -> pl.Series:
    counts, day = _counts(times), counts_a_day(times.type)
    texts = texts_of((counts % day * (DAY * PER_SECOND["ns"] // day)).cast(pl.Time))
    return texts.set((counts == day).fill_null(False), "24:00:00")


def _set_aside(texts: pl.Series) -> pl.Series:
    """Inside an object, a cell is carried to the output and is not judged."""
    return (
        texts.to_frame("text")
        .to_struct(texts.name)
        .zip_with(
            workable(texts).is_not_null(), pl.Series([None], dtype=pl.Struct({"text": pl.String}))
        )
    )


def _zone(name: str, written: str) -> dt.tzinfo:
    if found := _OFFSET.fullmatch("+0" if written == "Z" else written):
        offset = dt.timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return dt.timezone(-offset if found[1] == "-" else offset)
    try:
        return ZoneInfo(written)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"column {quoted(name)} has the unknown zone {quoted(written)}, so its hours cannot be "
            "told; save it in a zone such as Europe/Paris"
        ) from None


@cache
def _is_named(zone: str) -> bool:
    try:
        pl.Series(dtype=pl.Datetime("us", zone))
    except pl.exceptions.PolarsError:
        return False
    return True
