"""The one door through which a caller's table comes in, and the way back out."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import InputError, containing_panics
from backcheck.table.arrow import column_from_arrow, from_arrow, without_extensions
from backcheck.table.limits import check_width
from backcheck.table.names import distinct_names, positional
from backcheck.table.objects import series_of
from backcheck.table.parse.moments import moments_in
from backcheck.table.parse.typed import values_of
from backcheck.table.parse.values import text_of

PathLike = str | os.PathLike[str]


def as_frame(table: Any) -> pl.DataFrame:
    """A frame, an array, a list of rows or one row as a dict, as a polars frame."""
    with containing_panics("the table cannot be read"):
        frame = without_extensions(_from_any(table))
    if not frame.width:
        raise InputError("the table has no columns")
    check_width(frame.width, "the table")
    return frame


def like(result: pl.DataFrame, original: Any) -> Any:
    """A result in the library of the caller's table. With a row for each, it keeps the index."""
    if is_pandas(original, "Series"):
        return to_pandas(result, original.index if len(original) == len(result) else None)
    if type(original).__module__.startswith("pyarrow"):
        return result.to_arrow()
    return result


def to_pandas(frame: pl.DataFrame, index: Any = None) -> Any:
    import pandas as pd

    return pd.DataFrame({cells.name: _to_pandas(cells) for cells in frame}, index=index)


def is_path(table: Any) -> bool:
    return isinstance(table, str | os.PathLike)


def is_frame(table: Any) -> bool:
    return isinstance(table, pl.DataFrame | pl.LazyFrame) or hasattr(table, "columns")


def as_array(table: Any) -> np.ndarray:
    """Rows without names. The messages hold the words that scikit-learn's users search for."""
    if hasattr(table, "toarray"):
        raise InputError("sparse input is not supported; pass a dense array, as from X.toarray()")
    try:
        array = np.asarray(table)
        if array.dtype.kind in "US" and not isinstance(table, np.ndarray):
            array = np.asarray(table, dtype=object)
    except ValueError:
        raise InputError("the rows differ in length") from None
    if isinstance(table, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(table), None, array)  # type: ignore[call-overload]
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported")
    if array.ndim != 2:
        raise InputError(
            f"expected a 2D table, got a {array.ndim}D {type(table).__name__}. Reshape your data "
            "with reshape(-1, 1) for one column or reshape(1, -1) for one row"
        )
    for size, unit in zip(array.shape, ("sample", "feature"), strict=True):
        if not size:
            raise InputError(
                f"found 0 {unit}(s) (shape={array.shape}) while a minimum of 1 is required."
            )
    check_width(array.shape[1], "the array")
    return array


def is_row(table: Any) -> bool:
    """Whether this is a dict of cells, as opposed to a dict of columns."""
    return _is_dict(table) and not (
        table and all(isinstance(cell, list | np.ndarray | pl.Series) for cell in table.values())
    )


def _from_any(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.DataFrame):
        return table
    if _is_dict(table):
        return _from_dict(table)
    if isinstance(table, list | tuple) and table and isinstance(table[0], Mapping):
        names = dict.fromkeys(name for row in table for name in row)
        return _from_dict({name: [row.get(name) for row in table] for name in names})
    return _from_library(table) if is_frame(table) else _from_array(as_array(table))


def _from_dict(table: Mapping[Any, Any]) -> pl.DataFrame:
    one = is_row(table)
    pairs = zip(distinct_names(table), table.values(), strict=True)
    columns = [series_of(name, [cells] if one else _listed(cells)) for name, cells in pairs]
    if len({len(cells) for cells in columns}) > 1:
        raise InputError("the columns differ in length")
    return pl.DataFrame(columns)


def _listed(cells: Any) -> list[Any]:
    return values_of(cells) if isinstance(cells, pl.Series) else list(cells)


def _from_array(array: np.ndarray) -> pl.DataFrame:
    names = positional(array.shape[1])
    if array.dtype.kind in "fiub":
        return pl.DataFrame(dict(zip(names, array.T.astype(np.float64, order="C"), strict=True)))
    return pl.DataFrame([series_of(n, list(v)) for n, v in zip(names, array.T, strict=True)])


def _from_library(table: Any) -> pl.DataFrame:
    if is_pandas(table):
        check_width(table.shape[1], "the table")
        names = distinct_names(table.columns)
        if list(table.columns) == list(range(len(names))):
            names = positional(len(names))
        pairs = zip(names, table.items(), strict=True)
        return pl.DataFrame({name: _from_pandas(name, cells) for name, (_, cells) in pairs})
    if hasattr(table, "__arrow_c_stream__"):
        return from_arrow(table)
    import narwhals as nw

    frame = nw.from_native(table)
    return (frame.collect() if isinstance(frame, nw.LazyFrame) else frame).to_polars()


def _from_pandas(name: str, cells: Any) -> pl.Series:
    """One column, without pyarrow, which pandas does not require."""
    dtype = cells.dtype
    if dtype.kind == "c":
        raise InputError("Complex data not supported")
    if dtype.name == "category":
        levels = np.array([*map(text_of, dtype.categories), None], dtype=object)
        return pl.Series(name, levels[cells.cat.codes].tolist(), pl.Categorical)
    if getattr(dtype, "tz", None):
        in_utc = _from_pandas(name, cells.dt.tz_convert(None))
        return moments_in(dtype.tz, in_utc.to_physical(), getattr(in_utc.dtype, "time_unit", ""))
    if isinstance(dtype, np.dtype) and dtype.kind in "fiubMm":
        array = cells.to_numpy()
        if dtype.name.endswith("[s]"):  # polars has no such unit
            array = array.astype(f"{dtype.kind}8[ms]")
        return pl.Series(name, array, nan_to_null=True)
    if getattr(dtype, "storage", None) == "pyarrow":
        return column_from_arrow(name, cells.array.__arrow_array__())
    return series_of(name, cells.to_numpy(dtype=object, na_value=None).tolist())


def _to_pandas(cells: pl.Series) -> Any:
    if cells.dtype.is_nested():
        return values_of(cells)
    if zone := getattr(cells.dtype, "time_zone", None):
        import pandas as pd

        return pd.DatetimeIndex(cells.to_numpy(), tz="UTC").tz_convert(zone).array
    return cells.to_numpy(writable=True)


def _is_dict(table: Any) -> bool:
    return isinstance(table, Mapping) and not hasattr(table, "toarray")  # one sparse type is a dict


def is_pandas(table: Any, *also: str) -> bool:
    return any(
        kind.__name__ in ("DataFrame", *also) and kind.__module__.split(".")[0] == "pandas"
        for kind in type(table).__mro__
    )
