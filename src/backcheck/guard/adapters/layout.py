"""The form in which a caller's model was fitted, into which later rows are put for it."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, Literal

import polars as pl

from backcheck.guard.adapters.texts import first_step, is_texts, takes_texts, texts_in
from backcheck.parts import Part
from backcheck.table.frames import as_frame, is_frame, is_pandas, is_row, to_pandas
from backcheck.table.names import respelled_names
from backcheck.table.parse.dates import DAY
from backcheck.table.parse.values import text_of
from backcheck.table.schema.schema import Schema

Form = Literal["pandas", "polars", "arrow", "records", "array", "texts", "other"]
Level = str | bool | int | float

_FRAMES = ("pandas", "polars", "arrow")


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
            return cls("array", ())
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
        if self.form == "records" and not is_records(table):
            return [table] if is_row(table) else as_frame(table).to_dicts()
        is_cells = isinstance(table, Mapping) and not hasattr(table, "toarray")
        if self.form == "array" and (is_cells or is_records(table)):
            return schema.with_names(as_frame(table))[:, schema.names].to_numpy()
        if is_cells or (is_records(table) and self.form in _FRAMES):
            table = as_frame(table)
        if not is_frame(table) or not self.columns:
            return table
        table = self._in_order(table)
        if self.form in _FRAMES and _library_of(table) != self.form and not is_pandas(table):
            table = as_frame(table)
        if self.form in _FRAMES and isinstance(table, pl.DataFrame):
            table = pl.DataFrame(
                {cells.name: cells for cells in table} | self._retyped(table, schema)
            )
            if self.form != "polars":
                table = to_pandas(table) if self.form == "pandas" else table.to_arrow()
        return self._as_fitted(table, schema) if self.form == "pandas" else table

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
        typed = {*self.numbers, *self.dates}
        untyped = {c.name: c for c in table if c.name in typed and c.dtype in (pl.String, pl.Null)}
        if not untyped:
            return {}
        found = {
            n: c.cast(pl.Float64, strict=False) for n, c in untyped.items() if n in self.numbers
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
        loose = [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]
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
        for name in self.levels.keys() & set(table.columns):
            if table[name].dtype.name != "category":
                changed[name] = _categorical(table[name], self.levels[name])
        return table.assign(**changed) if changed else table


def _are_truths(cells: Any) -> bool:
    return all(isinstance(cell, bool) for cell in cells.dropna())


def _categorical(cells: Any, levels: tuple[Level, ...]) -> Any:
    """The fitted levels keep their codes, and new ones come after them."""
    import pandas as pd

    known = {text_of(level): level for level in levels}
    own = [None if (text := text_of(c)) is None else known.setdefault(text, c) for c in cells]
    return pd.Categorical(own, list(known.values()))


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
