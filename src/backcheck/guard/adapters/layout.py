"""The form in which a caller's model was fitted, into which later rows are put for it."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np
import polars as pl

from backcheck.parts import Part
from backcheck.table.frames import as_frame, is_frame, is_pandas, is_row, to_pandas
from backcheck.table.names import check_known
from backcheck.table.parse.values import text_of
from backcheck.table.schema.schema import Schema

Form = Literal["pandas", "polars", "records", "array", "texts", "other"]
Level = str | bool | int | float


class Layout(Part, tag="layout", frozen=True):
    form: Form
    columns: tuple[str, ...]  # in order; none for rows that are not matched by name
    numbers: tuple[str, ...] = ()  # these columns were typed, and may come again as text
    dates: tuple[str, ...] = ()
    levels: dict[str, tuple[Level, ...]] = {}  # of pandas's categoricals  # noqa: RUF012

    @classmethod
    def of(cls, table: Any, schema: Schema | None, model: Any) -> "Layout":
        """A `model` that is fitted already knows its own order of columns."""
        if schema is None:
            return cls("other", ())
        if is_texts(table):
            return cls("texts", tuple(schema.names))
        if not schema.named:
            return cls("array" if isinstance(table, np.ndarray) else "other", ())
        types = as_frame(table).schema
        own = [str(name) for name in getattr(model, "feature_names_in_", ())]
        columns = own if own and set(own) <= set(types) else _as_lightgbm_has(own, list(types))
        levels = _levels_of(table) if is_pandas(table) else {}
        return cls(
            _form_of(table, model),
            tuple(columns),
            tuple(name for name in columns if types[name].is_numeric()),
            tuple(name for name in columns if types[name] == pl.Datetime),
            levels,
        )

    def arranged(self, table: Any, schema: Schema) -> Any:
        """Rows that are in this form already come back as they are."""
        if self.form == "texts":
            return (
                table
                if is_texts(table)
                else texts_in(table, schema).to_series().fill_null("").to_list()
            )
        if self.form == "records" and not is_records(table):
            return [table] if is_row(table) else as_frame(table).to_dicts()
        is_cells = isinstance(table, Mapping) and not hasattr(table, "toarray")
        if self.form == "array" and (is_cells or is_records(table)):
            return schema.with_names(as_frame(table))[:, schema.names].to_numpy()
        if is_cells or (is_records(table) and self.form in ("pandas", "polars")):
            table = as_frame(table)
        if not is_frame(table) or not self.columns:
            return table
        table = self._in_order(table)
        if self.form in ("pandas", "polars") and isinstance(table, pl.DataFrame):
            table = self._typed(table, schema)
            table = to_pandas(table) if self.form == "pandas" else table
        return self._with_levels(table) if self.levels and is_pandas(table) else table

    def _in_order(self, table: Any) -> Any:
        names = {str(name): name for name in getattr(table, "column_names", table.columns)}
        wanted = [names[name] for name in self.columns if name in names]
        if not wanted or wanted == list(names.values()):
            return table
        if isinstance(table, pl.DataFrame):  # `select` needs the threads that a forked child lacks
            return pl.DataFrame([table.get_column(name) for name in wanted])
        return table[wanted] if is_pandas(table) else table.select(wanted)

    def _typed(self, table: pl.DataFrame, schema: Schema) -> pl.DataFrame:
        """Numbers and dates that came as text, as from a file, or as nothing but blanks."""
        columns = {cells.name: cells for cells in table}
        untyped = {name for name, cells in columns.items() if cells.dtype in (pl.String, pl.Null)}
        for name in untyped.intersection(self.numbers):
            columns[name] = columns[name].cast(pl.Float64, strict=False)
        if not untyped.intersection([*self.numbers, *self.dates]):
            return table
        values = schema.encode(table).values
        for at, feature in enumerate(schema.features):
            name, cells = feature.column, pl.Series(values[:, at], nan_to_null=True)
            if name in untyped and name in self.numbers and feature.role == "number":
                columns[name] = cells
            elif name in untyped and name in self.dates and feature.role == "moment":
                columns[name] = (cells * 86_400_000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        return pl.DataFrame(columns)

    def _with_levels(self, table: Any) -> Any:
        """The fitted levels keep their codes, and new ones come after them."""
        import pandas as pd

        changed = {}
        for name in self.levels.keys() & set(table.columns):
            if table[name].dtype.name != "category":
                known = {text_of(level): level for level in self.levels[name]}
                cells = [
                    None if (t := text_of(cell)) is None else known.setdefault(t, cell)
                    for cell in table[name]
                ]
                changed[name] = pd.Categorical(cells, list(known.values()))
        return table.assign(**changed) if changed else table


def is_texts(table: Any) -> bool:
    """Whether this is one text for each row, in a list, an array or a series."""
    if not isinstance(table, list | tuple) and len(getattr(table, "shape", ())) != 1:
        return False
    filled = (cell for cell in table if not isinstance(cell, float | None))
    return isinstance(next(filled, None), str)


def is_records(table: Any) -> bool:
    return isinstance(table, list | tuple) and bool(table) and isinstance(table[0], Mapping)


def texts_frame(texts: Any, name: str) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(name, [text_of(text) for text in texts], pl.String)])


def texts_in(table: Any, schema: Schema) -> pl.DataFrame:
    """For a guard that was fitted on texts: those, or a table's column of that name or only one."""
    (name,) = schema.names
    if is_texts(table) or (isinstance(table, list | tuple) and not any(table)):
        return texts_frame(table, name)
    frame = as_frame(table)
    check_known([name] * (frame.width > 1), frame.columns)
    return texts_frame(frame[name] if frame.width > 1 else frame.to_series(), name)


def _form_of(table: Any, model: Any) -> Form:
    if is_pandas(table):
        return "pandas"
    if is_records(table) and not _wants_frame(model):
        return "records"
    if isinstance(table, pl.DataFrame):
        return "polars"
    if is_frame(table):
        return "other"
    return "pandas" if _wants_frame(model) and find_spec("pandas") else "polars"


def _wants_frame(model: Any) -> bool:
    """Some pipelines take dicts, such as one that starts with a `DictVectorizer`."""
    first = model.steps[0][1] if hasattr(model, "steps") else model
    return hasattr(model, "feature_names_in_") or hasattr(first, "transformers")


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
