"""The form in which a caller's model was fitted, into which later rows are put for it."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np
import polars as pl
from scipy.sparse import issparse

from backcheck.guard.adapters.texts import first_step, is_texts, takes_texts, texts_in
from backcheck.parts import Part, lazy
from backcheck.table.frames import as_frame, is_frame, is_pandas, is_row, to_pandas
from backcheck.table.names import positional, respelled_names
from backcheck.table.parse.dates import DAY
from backcheck.table.parse.values import text_of
from backcheck.table.schema.schema import Schema

Form = Literal["pandas", "polars", "arrow", "records", "array", "texts", "other"]
Level = str | bool | int | float

FRAMES = ("pandas", "polars", "arrow")
_LOOSE = (pl.String, pl.Null, pl.Categorical, pl.Enum)


class Layout(Part, tag="layout", frozen=True):
    form: Form
    columns: tuple[str, ...]  # in order; none for rows that are not matched by name
    numbers: tuple[str, ...] = ()  # these columns were typed, and may come again as text
    dates: tuple[str, ...] = ()
    truths: tuple[str, ...] = ()
    levels: dict[str, tuple[Level, ...]] = {}  # of pandas's categoricals  # noqa: RUF012

    @classmethod
    def of(cls, table: Any, schema: Schema | None, model: Any) -> "Layout":
        """A `model` that is fitted already knows its own order of columns."""
        if schema is None:
            return cls("other", ())
        if is_texts(table) or (len(schema.columns) == 1 and takes_texts(model)):
            return cls("texts", tuple(schema.names))
        if not schema.named:
            is_mixed = getattr(table, "dtype", np.dtype(object)).kind in "OM" and not issparse(
                table
            )
            kinds = as_frame(table).schema if is_mixed else {}
            return cls("array", (), dates=tuple(n for n in kinds if kinds[n] == pl.Datetime))
        types = as_frame(table).schema
        own = [str(name) for name in getattr(model, "feature_names_in_", ())]
        columns = own if own and set(own) <= set(types) else _as_lightgbm_has(own, list(types))
        levels = _levels_of(table) if is_pandas(table) else {}
        return cls(
            _form_of(table, model),
            tuple(columns),
            tuple(name for name in columns if types[name].is_numeric()),
            tuple(name for name in columns if types[name] == pl.Datetime),
            tuple(name for name in columns if types[name] == pl.Boolean),
            levels,
        )

    def arranged(self, table: Any, schema: Schema) -> Any:
        """Rows that are in this form already come back as they are."""
        if self.form == "texts":
            is_whole = is_texts(table) and all(isinstance(text, str) for text in table)
            return table if is_whole else [t or "" for t in texts_in(table, schema).to_series()]
        if self.form in (*FRAMES, "records") and _lacks_names(table) and not self._is_positional:
            table = schema.with_names(as_frame(table))
        if self.form == "records":
            return self._as_records(table)
        is_cells = isinstance(table, Mapping) and not hasattr(table, "toarray")
        if self.form == "array" and (is_cells or is_records(table)):
            return schema.with_names(as_frame(table))[:, schema.names].to_numpy()
        if is_cells or (is_records(table) and self.form in FRAMES):
            table = as_frame(table)
        if not is_frame(table) or not self.columns:
            return table
        table = self._in_order(table)
        if self.form in FRAMES and _library_of(table) != self.form and not is_pandas(table):
            table = as_frame(table)
        if self.form in FRAMES and isinstance(table, pl.DataFrame):
            table = pl.DataFrame(
                {cells.name: cells for cells in table} | self._retyped(table, schema)
            )
            if self.form != "polars":
                table = to_pandas(table) if self.form == "pandas" else table.to_arrow()
        return self._as_fitted(table, schema) if self.form in FRAMES and is_pandas(table) else table

    @lazy
    def _is_positional(self) -> bool:
        return set(self.columns) <= set(positional(len(self.columns)))

    def _as_records(self, table: Any) -> Any:
        """Under the fitted names, since a `DictVectorizer` passes over any other in silence."""
        if not is_records(table):
            table = [table] if is_row(table) else as_frame(table).to_dicts()
        names = {name for row in table for name in row if isinstance(name, str)}
        if not (renames := respelled_names(self.columns, list(names))):
            return table
        return [{renames.get(name, name): cell for name, cell in row.items()} for row in table]

    def _in_order(self, table: Any) -> Any:
        """Under the fitted names, where they differ only by case or spaces."""
        given = list(getattr(table, "column_names", None) or table.columns)
        renames = respelled_names(self.columns, list(map(str, given)))
        meant = [renames.get(str(name), str(name)) for name in given]
        places = {name: place for place, name in enumerate(meant)}
        names = [name for name in self.columns if name in places]
        order = [places[name] for name in names]
        # Columns under new names can only be meant by position, and that is the model's to judge.
        if len(names) < len(self.columns) == len(given) and order == [
            at for at, name in enumerate(self.columns) if name in places
        ]:
            names, order = meant, list(range(len(given)))
        if not names or names == list(map(str, given)):
            return table
        if is_pandas(table):
            return table.iloc[:, order].set_axis(names, axis=1)
        if _library_of(table) == "arrow":
            return table.select(order).rename_columns(names)
        frame = as_frame(table)  # `select` needs the threads that a forked child lacks
        return pl.DataFrame(
            [frame.to_series(at).alias(n) for at, n in zip(order, names, strict=True)]
        )

    def _retyped(self, table: pl.DataFrame, schema: Schema) -> dict[str, pl.Series]:
        """Numbers and dates that came as text, as from a file, or as nothing but blanks."""
        untyped = {
            cells.name: cells
            for cells in table
            if (cells.name in self.numbers and cells.dtype in _LOOSE)
            or (cells.name in self.dates and cells.dtype != pl.Datetime)
        }
        if not untyped:
            return {}
        found = {
            name: cells.cast(pl.String).cast(pl.Float64, strict=False)
            for name, cells in untyped.items()
            if name in self.numbers
        }
        values = schema.encode(table).values
        for at, feature in enumerate(schema.features):
            name, cells = feature.column, pl.Series(values[:, at], nan_to_null=True)
            if name in found and feature.role == "number":
                found[name] = cells
            elif name in untyped and name in self.dates and feature.role == "moment":
                found[name] = (cells * 1000 * DAY).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        return found

    def _as_fitted(self, table: Any, schema: Schema) -> Any:
        """A pandas frame, with the types that its columns had."""
        dtypes = dict(table.dtypes.items())
        loose = [
            name
            for name, dtype in dtypes.items()
            if dtype.kind == "O" or (name in self.dates and dtype.kind != "M")
        ]
        changed: dict[str, Any] = {}
        if not {*self.numbers, *self.dates}.isdisjoint(loose):
            frame = as_frame(table)
            retyped = {n: frame[n] for n in self.numbers if n in loose} | self._retyped(
                frame, schema
            )
            changed = {name: cells.to_numpy() for name, cells in retyped.items()}
        changed |= {
            name: table[name].astype("boolean")
            for name in self.truths
            if name in loose and _are_truths(table[name])
        }
        for name in self.levels.keys() & dtypes.keys():
            levels, own = self.levels[name], getattr(dtypes[name], "categories", None)
            if own is None or tuple(own[: len(levels)].tolist()) != levels:
                changed[name] = _categorical(table[name], levels)
        return table.assign(**changed) if changed else table


def _are_truths(cells: Any) -> bool:
    return all(isinstance(cell, bool) for cell in cells.dropna())


def _categorical(cells: Any, levels: tuple[Level, ...]) -> Any:
    """The fitted levels keep their codes, and new ones come after them."""
    import pandas as pd

    known = {text_of(level): level for level in levels}
    own = [None if (text := text_of(c)) is None else known.setdefault(text, c) for c in cells]
    return pd.Categorical(own, list(known.values()), getattr(cells.dtype, "ordered", False))


def _lacks_names(table: Any) -> bool:
    """The guard reads such rows in its own order of columns, which need not be the model's."""
    if is_frame(table):
        names = list(getattr(table, "column_names", None) or table.columns)
        return names in (positional(len(names)), list(range(len(names))))
    return isinstance(table, np.ndarray | list | tuple) and len(table) > 0 and not is_records(table)


def _library_of(table: Any) -> Form:
    if is_pandas(table):
        return "pandas"
    if isinstance(table, pl.DataFrame):
        return "polars"
    return "arrow" if type(table).__module__.startswith("pyarrow") else "other"


def is_records(table: Any) -> bool:
    return isinstance(table, list | tuple) and bool(table) and isinstance(table[0], Mapping)


def _form_of(table: Any, model: Any) -> Form:
    if is_frame(table):
        return _library_of(table)
    if is_records(table) and not _wants_frame(model):
        return "records"
    return "pandas" if _wants_frame(model) and find_spec("pandas") else "polars"


def _wants_frame(model: Any) -> bool:
    """Some pipelines take dicts, such as one that starts with a `DictVectorizer`."""
    return hasattr(model, "feature_names_in_") or hasattr(first_step(model), "transformers")


def _as_lightgbm_has(own: list[str], names: list[str]) -> list[str]:
    """LightGBM writes the spaces in its columns' names as underscores."""
    meant = {name.replace(" ", "_"): name for name in names}
    return [meant[name] for name in own] if own and set(own) <= set(meant) else names


def _levels_of(table: Any) -> dict[str, tuple[Level, ...]]:
    found = {
        name: tuple(cells.cat.categories.tolist())
        for name, cells in table.items()
        if cells.dtype.name == "category" and isinstance(name, str)
    }
    return {
        name: own
        for name, own in found.items()
        if all(isinstance(v, str | int | float) for v in own)
    }
