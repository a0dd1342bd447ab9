"""Later rows spelt as a caller's model knows them, so that it and the guard see the same row."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from backcheck.guard.adapters.cells import Cells, has_cells
from backcheck.guard.adapters.encoders import Encoders
from backcheck.guard.adapters.layout import FRAMES, Layout
from backcheck.guard.adapters.speller import UNKNOWN, Meanings, Speller, WordSpeller, key_of, plain
from backcheck.guard.adapters.texts import texts_in
from backcheck.table.frames import is_pandas
from backcheck.table.parse.values import text_of
from backcheck.table.schema.columns import Feature
from backcheck.table.schema.schema import Schema
from backcheck.table.text import quoted

Examples = Mapping[str, Sequence[Any]]  # fitted cells, by column


class Spelt(NamedTuple):
    rows: Any
    doubts: dict[int, str]  # by position, why a row must not be accepted


def examples_in(given: Any, schema: Schema, layout: Layout) -> dict[str, list[Any]]:
    """Of each way in which these rows spell a level or a blank, or write a number or a date."""
    if layout.form == "texts" or not has_cells(given):
        return {}
    cells = Cells(given, schema)
    return {
        name: meanings.examples(cells[name])
        for name, meanings in _meanings(schema, layout)
        if name in cells
    }


class Spellings:
    """`model` is the one that gets the rows. One that `is_served` elsewhere already had them."""

    def __init__(
        self, schema: Schema, layout: Layout, examples: Examples, model: Any, is_served: bool
    ) -> None:
        self.model, self._schema, self._layout, self._is_served = model, schema, layout, is_served
        encoders = Encoders(model, list(layout.columns or schema.names))
        self._knows_none = encoders.knows_none
        self._spellers: dict[str, Any] = {
            name: WordSpeller(words) for name, words in encoders.words.items()
        }
        for name, meanings in _meanings(schema, layout):
            own = list(map(plain, examples.get(name, ())))
            fitted_type = _type_of(layout, meanings, own)
            if fitted_type in (int, float, bool):  # a categorical's levels were once kept as text
                own = [cell for cell in own if not isinstance(cell, str)]
            encoded = encoders.levels.get(name, [])
            self._spellers[name] = Speller(meanings, fitted_type, own, encoded)

    def of(self, given: Any) -> Spelt:
        if self._layout.form == "texts":
            doubts: dict[int, str] = {}
            for name in self._spellers.keys() & self._schema.names:
                self._column(name, texts_in(given, self._schema).to_series().to_list(), doubts)
            return Spelt(given, doubts)
        if not self._needs(given):
            return Spelt(given, {})
        cells, changed, doubts = Cells(given, self._schema), {}, {}
        for name in filter(cells.__contains__, self._spellers):
            if (spelt := self._column(name, cells[name], doubts)) is not None:
                changed[name] = spelt
        return Spelt(cells.replaced(changed), doubts)

    def with_blanks(self, table: Any) -> Any:
        """With NaN for None in a pandas frame's columns of text, as scikit-learn's steps expect."""
        if self._knows_none or not self._spellers or not is_pandas(table):
            return table
        changed = {}
        for name, dtype in table.dtypes.items():
            is_text = getattr(self._spellers.get(name), "type", None) is str
            if is_text and dtype in (object, np.float32, np.float64) and table[name].hasnans:
                changed[name] = table[name].astype(object).where(table[name].notna(), np.nan)
        return table.assign(**changed) if changed else table

    def _needs(self, given: Any) -> bool:
        if not self._spellers or hasattr(given, "toarray"):
            return False
        return has_cells(given) or any(one.type is str for one in self._spellers.values())

    def _column(self, name: str, cells: list[Any], doubts: dict[int, str]) -> list[Any] | None:
        """None if no cell changes."""
        if (speller := self._spellers[name]).knows_all(cells):
            return None
        keys = list(map(key_of, cells))
        distinct = dict(zip(keys, cells, strict=True))
        spelt = {key: self._spelt(speller, cell) for key, cell in distinct.items()}
        spelt = {key: cell for key, cell in spelt.items() if cell is not distinct[key]}
        for row in (row for row, key in enumerate(keys) if spelt.get(key) is UNKNOWN):
            cell = quoted(text) if (text := text_of(cells[row])) else "blank"
            doubts.setdefault(row, f"{name} is {cell}, and the model's rows were not written so")
        # Text among numbers would turn the whole column into text, for the other rows too.
        is_typed = speller.type not in (str, None) and self._layout.form != "records"
        spelt = {
            key: None if cell is UNKNOWN else cell
            for key, cell in spelt.items()
            if cell is not UNKNOWN or (is_typed and not self._is_served)
        }
        return list(map(spelt.get, keys, cells)) if spelt else None

    def _spelt(self, speller: Any, cell: Any) -> Any:
        if self._is_served:
            return UNKNOWN if speller.differs(cell) else cell
        spelt = speller.spell(cell)
        # Nothing tells whether the fitted dicts had None for a blank, or left the key out.
        is_unclear = spelt is None and cell is not None and self._layout.form == "records"
        return UNKNOWN if is_unclear and plain(cell) is not None else spelt


def _meanings(schema: Schema, layout: Layout) -> Iterator[tuple[str, Meanings]]:
    """But for a frame's typed numbers and dates, which the layout types again a column at once."""
    features: dict[str, list[Feature]] = {}
    for feature in schema.features:
        features.setdefault(feature.column, []).append(feature)
    retyped = {*layout.numbers, *layout.dates} if layout.form in FRAMES else set()
    for column in schema.columns:
        is_given = not layout.columns or column.name in layout.columns
        if (
            is_given
            and column.is_used
            and (column.kind == "category" or column.name not in retyped)
        ):
            yield column.name, Meanings(column, features[column.name])


def _type_of(layout: Layout, meanings: Meanings, examples: list[Any]) -> type | None:
    name = meanings.column.name
    if name in layout.dates or name in layout.truths:
        return dt.datetime if name in layout.dates else bool
    filled = [cell for cell in layout.levels.get(name) or examples if cell is not None]
    types = {type(cell) if isinstance(cell, bool | int | float) else str for cell in filled}
    if name in layout.numbers or (types and types <= {int, float}):
        return int if types == {int} else float
    if types:
        return types.pop() if len(types) == 1 else None
    return str if layout.form in (*FRAMES, "records") else None
