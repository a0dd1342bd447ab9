"""A column in a form that a file format can hold, with no cell changed."""

import json
from typing import Any

import polars as pl

from backcheck.table.names import workable
from backcheck.table.parse.moments import is_ordinary
from backcheck.table.parse.typed import values_of
from backcheck.table.parse.values import as_json, texts_of

_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def for_delimited(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Datetime and is_ordinary(cells).all():
        zone = "%:z" if getattr(cells.dtype, "time_zone", None) else ""
        return cells.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}")
    if cells.dtype == pl.Time:
        return cells.dt.to_string("%H:%M:%S%.f")
    is_plain = cells.dtype.is_numeric() or cells.dtype == pl.Boolean
    return cells if is_plain else texts_of(cells)


def json_pairs(cells: pl.Series) -> pl.Series:
    """Each cell as "name":value. polars would write an infinity as null, and panic at bytes."""
    name, dtype, cells = cells.name, cells.dtype, workable(cells)
    if dtype.is_nested():
        objects = [_JSON.encode({name: as_json(one)}) for one in values_of(cells)]
        return pl.Series([text[1:-1] for text in objects], dtype=pl.String)
    if dtype in (pl.Binary, pl.Object) or not _is_in_range(cells):
        cells = texts_of(cells)
    pairs = _encoded(cells, name)
    if dtype.is_float() and (endless := cells.is_infinite().fill_null(False)).any():
        return _encoded(cells.cast(pl.String), name).zip_with(endless, pairs)
    return pairs


def for_parquet(cells: pl.Series) -> pl.Series:
    return cells if _suits_parquet(cells.dtype) else texts_of(cells)


def _encoded(cells: pl.Series, name: str) -> pl.Series:
    return cells.to_frame(name).to_struct("cell").struct.json_encode().str.slice(1).str.head(-1)


def _is_in_range(cells: pl.Series) -> bool:
    return cells.dtype not in (pl.Date, pl.Datetime) or is_ordinary(cells).all()


def _suits_parquet(dtype: Any) -> bool:
    """It has no 128-bit integer, which other programs would take for bytes, and no empty object."""
    if dtype == pl.Struct:
        return bool(dtype.fields) and all(_suits_parquet(field.dtype) for field in dtype.fields)
    if dtype in (pl.List, pl.Array):
        return _suits_parquet(dtype.inner)
    return dtype not in (pl.Int128, pl.UInt128, pl.Object)
