"""Reading a table by a fitted schema."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.kernels.threads import in_threads
from backcheck.table.distinct import MANY_ROWS, Factored, FactoredColumns
from backcheck.table.names import check_known, distinct_names, respelled_names, workable
from backcheck.table.parse.typed import values_of
from backcheck.table.parse.values import texts_of
from backcheck.table.schema.column_readers import Encoded, reader_for
from backcheck.table.schema.columns import Column, Feature
from backcheck.table.schema.encoded import EncodedTable, suits_polars


class Encoder:
    def __init__(self, columns: Sequence[Column], features: tuple[Feature, ...], rows: int) -> None:
        self._features, self._table = features, partial(EncodedTable, columns, features, rows)
        self._places = {column.name: place for place, column in enumerate(columns)}
        self._judged = {column.name for column in columns if column.kind != "ignored"}
        grouped: dict[str, list[Feature]] = {}
        self._first_feature: dict[str, int] = {}
        for place, feature in enumerate(features):
            self._first_feature.setdefault(feature.column, place)
            grouped.setdefault(feature.column, []).append(feature)
        self._readers = {
            name: reader_for(columns[self._places[name]], group) for name, group in grouped.items()
        }
        self._order = np.array([self._places[name] for name in grouped])
        self.all_numbers = all(feature.role == "number" for feature in features)

    def row(self, row: Mapping[str, Any]) -> EncodedTable:
        try:
            pairs = self._pairs(row)
        except KeyError:
            names = distinct_names(row)
            renames = respelled_names(self._readers, names)
            row = {renames.get(n, n): cell for n, cell in zip(names, row.values(), strict=True)}
            check_known(self._readers, list(row))
            pairs = self._pairs(row)
        values, states = zip(*pairs, strict=True)
        return self._table(
            np.array([values], np.float64),
            np.array([states], np.uint8),
            lambda column: [row.get(column)],
        )

    def numbers(self, array: np.ndarray) -> EncodedTable:
        self.check_width(array.shape[1])
        values = np.ascontiguousarray(array.take(self._order, axis=1), np.float64)
        return self._table(
            values, np.isnan(values).view(np.uint8), lambda column: array[:, self._places[column]]
        )

    def frame(self, known: FactoredColumns) -> EncodedTable:
        frame = known.frame
        check_known(self._readers, frame.columns)
        columns = {
            cells.name: texts_of(cells) if self._is_text_in_bytes(cells) else workable(cells)
            for cells in frame.get_columns()
        }
        shape = len(frame), len(self._features)

        def factored(name: str) -> Factored | None:
            is_text = name in columns and frame.get_column(name).dtype == pl.String
            return known[name] if is_text else None

        if not suits_polars(len(frame)):
            rows = zip(*(values_of(columns[name]) for name in self._readers), strict=True)
            pairs = [self._pairs(dict(zip(self._readers, row, strict=True))) for row in rows]
            values, states = np.array(pairs, np.float64).reshape(*shape, 2).T
        else:
            values, states = self._by_column(lambda n: factored(n) or Factored(columns[n]), *shape)
        return self._table(
            values.T, states.T.astype(np.uint8, copy=False), columns.get, None, factored
        )

    def check_width(self, width: int) -> None:
        if width != len(self._places):
            raise InputError(
                f"X has {width} features, but backcheck is expecting {len(self._places)} features "
                "as input; columns without names are matched by position"
            )

    def _is_text_in_bytes(self, cells: pl.Series) -> bool:
        return cells.dtype == pl.Binary and cells.name in self._judged

    def _by_column(self, column: Callable[[str], Factored], rows: int, width: int) -> Encoded:
        values, states = np.empty((width, rows)), np.empty((width, rows), np.uint8)

        def fill(name: str) -> None:
            own = column(name)
            encoded = self._readers[name].many(own.cells, None if own.codes is None else own.counts)
            for place, pair in enumerate(encoded, self._first_feature[name]):
                values[place], states[place] = map(own.by_row, pair)

        if rows >= MANY_ROWS:
            in_threads(fill, self._readers)
        else:
            for name in self._readers:
                fill(name)
        return values, states

    def _pairs(self, row: Mapping[str, Any]) -> list[tuple[float, int]]:
        return [pair for name, reader in self._readers.items() for pair in reader.one(row[name])]
