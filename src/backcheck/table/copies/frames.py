"""Editing a caller's frame in its own library, so that it keeps its types and its metadata."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from backcheck.table.arrow import column_from_arrow
from backcheck.table.copies.edits import Left, RowEdit
from backcheck.table.copies.values import by_column, number_in, typed, with_texts
from backcheck.table.frames import as_frame, is_pandas, to_pandas
from backcheck.table.parse.values import text_of, texts_of
from backcheck.table.text import printable

Texts = Mapping[int, str | None]  # by position
_REFUSALS = (TypeError, ValueError, OverflowError, NotImplementedError, Warning)


def editor_of(table: Any) -> Callable[[Any, Sequence[RowEdit]], tuple[Any, Left]] | None:
    """What gives an edited copy of such a frame, and the edits that it left. Lines count from 1."""
    if isinstance(table, pl.DataFrame):
        return _edit_polars
    if is_pandas(table):
        return _edit_pandas
    is_arrow = type(table).__module__.startswith("pyarrow") and hasattr(table, "num_rows")
    return _edit_arrow if is_arrow else None


def _edit_polars(table: pl.DataFrame, rows: Sequence[RowEdit]) -> tuple[pl.DataFrame, Left]:
    columns = table.get_columns()
    for place, new in by_column(rows).items():
        dtype = columns[place].dtype
        cells = with_texts(read := as_frame(columns[place].to_frame())[:, 0], new, read.dtype)
        if isinstance(dtype, pl.BaseExtension):
            cells = cells.cast(dtype.ext_storage()).ext.to(dtype)
        columns[place] = cells
    whole = pl.DataFrame(dict(zip(table.columns, columns, strict=True)))
    return whole.filter(_is_kept(len(table), rows)), {}


def _edit_pandas(table: Any, rows: Sequence[RowEdit]) -> tuple[Any, Left]:
    import pandas as pd

    result, left = table.copy(), Left()
    for place, new in by_column(rows).items():
        cells = pd.Series(table.iloc[:, place].array, dtype=table.dtypes.iloc[place], copy=True)
        dtype = as_frame(cells.to_frame("cell")).dtypes[0]
        cells, unfit = _as_many_as_fit(cells, new, dtype, _set_in_pandas)
        result.isetitem(place, cells.set_axis(table.index))
        left |= _left(unfit, place, cells.dtype)
    is_kept = _is_kept(len(table), rows)
    return result if is_kept.all() else result.iloc[is_kept].copy(), left


def _edit_arrow(table: Any, rows: Sequence[RowEdit]) -> tuple[Any, Left]:
    import pyarrow as pa

    table, left = pa.table(table), Left()
    for place, new in by_column(rows).items():
        field = table.field(place)
        blanks = [at for at, text in new.items() if text is None and not field.nullable]
        new = {at: new[at] for at in new.keys() - blanks}
        cells = table.column(place).combine_chunks()
        dtype = column_from_arrow("cell", cells).dtype
        cells, unfit = _as_many_as_fit(cells, new, dtype, _set_in_arrow)
        table = table.set_column(place, field, cells)
        left |= _left([*blanks, *unfit], place, field.type)
    gone = [-1, *np.flatnonzero(~_is_kept(len(table), rows)), len(table)]
    runs = [table.slice(before + 1, after - before - 1) for before, after in pairwise(gone)]
    return pa.concat_tables(runs), left


def _as_many_as_fit(
    cells: Any, new: Texts, dtype: pl.DataType, put: Callable[..., tuple[Any, pl.Series]]
) -> tuple[Any, list[int]]:
    """The column, and the positions left as they were. What is put in must read back the same."""
    if not new:
        return cells, []
    new = dict(sorted(new.items()))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", FutureWarning)  # pandas 2 would change the type
            result, read = put(cells, list(new), typed(list(new.values()), dtype))
        if texts_of(read.gather(list(new))).to_list() == list(new.values()):
            return result, []
    except _REFUSALS:
        pass
    if len(texts := list(dict.fromkeys(new.values()))) == 1:
        return cells, list(new)
    unfit = []
    for half in (set(texts[::2]), set(texts[1::2])):
        own = {at: text for at, text in new.items() if text in half}
        cells, more = _as_many_as_fit(cells, own, dtype, put)
        unfit += more
    return cells, unfit


def _set_in_pandas(cells: Any, places: list[int], values: pl.Series) -> tuple[Any, pl.Series]:
    import pandas as pd

    new: list[Any] = values.to_list()
    if values.dtype.is_temporal() and cells.dtype.kind in "Mm" and values.dtype != pl.Date:
        new = list(to_pandas(values.to_frame("cell"))["cell"])  # with its nanoseconds
    if cells.dtype.name == "category":
        cells, new = _with_levels(cells, new)
    elif cells.dtype == object and values.dtype == pl.String:  # a number among texts stays one
        new = [_like(old, text) for old, text in zip(cells.iloc[places], new, strict=True)]
    result = cells.copy()
    result.iloc[places] = pd.array(new, dtype=cells.dtype)
    if result.dtype != cells.dtype:
        raise TypeError
    return result, as_frame(result.to_frame("cell"))[:, 0]


def _with_levels(cells: Any, texts: list[str | None]) -> tuple[Any, list[Any]]:
    """A level is added only if they have no order, since we cannot know its place in one."""
    import pandas as pd

    levels = cells.cat.categories
    known = {None: None} | {text_of(level): level for level in levels}
    if fresh := [text for text in dict.fromkeys(texts) if text not in known]:
        if cells.cat.ordered:
            raise ValueError
        added = pd.Index([_like(next(iter(levels), ""), text) for text in fresh], levels.dtype)
        cells, known = cells.cat.add_categories(added), known | dict(zip(fresh, added, strict=True))
    return cells, [known[text] for text in texts]


def _like(old: Any, text: str | None) -> Any:
    is_number = (
        isinstance(old, int | float | np.number) and not isinstance(old, bool) and old == old
    )
    number = number_in(text) if is_number else None
    return number if text_of(number) == text else text


def _set_in_arrow(cells: Any, places: list[int], values: pl.Series) -> tuple[Any, pl.Series]:
    result = _spliced(cells, places, values.cast(pl.String) if _has_levels(values) else values)
    return result, column_from_arrow("cell", result)


def _has_levels(values: pl.Series) -> bool:
    return values.dtype.base_type() in (pl.Categorical, pl.Enum)


def _spliced(cells: Any, places: list[int], values: pl.Series) -> Any:
    import pyarrow as pa

    kind = cells.type
    if isinstance(kind, pa.BaseExtensionType):
        return kind.wrap_array(_spliced(cells.storage, places, values))
    if pa.types.is_dictionary(kind):
        new, levels = values.to_arrow().cast(kind.value_type).to_pylist(), cells.dictionary
        known = {None: None} | {level: at for at, level in enumerate(levels.to_pylist())}
        fresh = [level for level in dict.fromkeys(new) if level not in known]
        if fresh and kind.ordered:
            raise ValueError
        known |= {level: at for at, level in enumerate(fresh, len(levels))}
        codes = _spliced(cells.indices, places, pl.Series([known[v] for v in new], dtype=pl.Int64))
        levels = pa.concat_arrays([levels, pa.array(fresh, kind.value_type)])
        return pa.DictionaryArray.from_arrays(codes, levels, ordered=kind.ordered)
    new, pieces = values.to_arrow().cast(kind), []
    for at, (before, place) in enumerate(pairwise([-1, *places])):
        pieces += [cells[before + 1 : place], new[at : at + 1]]
    return pa.concat_arrays([*pieces, cells[places[-1] + 1 :]])


def _is_kept(count: int, rows: Sequence[RowEdit]) -> np.ndarray:
    is_kept = np.ones(count, bool)
    is_kept[[row.line - 1 for row in rows if row.dropped is not None]] = False
    return is_kept


def _left(unfit: Sequence[int], place: int, dtype: Any) -> Left:
    why = f"the column holds {printable(str(dtype))}"
    return {(at + 1, place): why for at in unfit}
