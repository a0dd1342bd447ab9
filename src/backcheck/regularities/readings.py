"""Any column as numbers, as moments or as hashes, whatever kind the schema took it for."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import polars as pl

from backcheck.parts import Floats
from backcheck.regularities.texts import column_texts
from backcheck.table.distinct import MIXER
from backcheck.table.names import workable
from backcheck.table.parse.dates import DAY
from backcheck.table.schema.column_readers import DateReader, NumberReader
from backcheck.table.schema.columns import Column, Feature
from backcheck.table.schema.encoded import EncodedTable

Reading = tuple[Floats, np.ndarray]  # values, NaN where there is none, and states


def cells_of(table: EncodedTable, column: str) -> pl.Series:
    """All blank, if the table lacks the column."""
    if (given := table.given(column)) is None:
        return workable(pl.Series(column, dtype=pl.String)).extend_constant(None, len(table))
    cells = workable(pl.Series(column, given))
    return cells if table.positions is None else cells.gather(table.positions)


def column_of(table: EncodedTable, name: str) -> Column:
    return next((one for one in table.columns if one.name == name), Column(name, "ignored"))


def numbers_in(table: EncodedTable, column: str) -> Reading:
    if (at := table.numbers.get(column)) is not None:
        return table.values[:, at].copy(), table.states[:, at]
    return NumberReader(column_of(table, column)).many(cells_of(table, column))[0]


def days_in(table: EncodedTable, column: str) -> Reading:
    """Since 1970. A time of day lies on that first day."""
    own = table.features_of.get(column)
    if own and table.features[own[-1]].role == "moment":
        return table.values[:, own[-1]].copy(), table.states[:, own[-1]]
    described = column_of(table, column)
    reader = DateReader(
        described, [Feature(column, "hour" if described.kind == "date" else "moment")]
    )
    seconds, states = reader.seconds(cells_of(table, column))
    return seconds / DAY, states


def lasting_hashes(table: EncodedTable, columns: Iterable[str]) -> np.ndarray:
    """Of what the cells mean. Unlike polars' hashes, they can be kept in a model file."""
    hashes = np.zeros(len(table), np.uint64)
    for column in columns:
        own = table.features_of.get(column)
        if own and not table.features[own[-1]].is_coded:
            values = table.values[:, own[-1]]
            bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
        else:
            texts = (text.encode(errors="replace") for text in column_texts(table, column).texts)
            digests = b"".join(blake2b(text, digest_size=8).digest() for text in texts)
            bits = np.frombuffer(digests, "<u8")[table.distinct(column).codes]
        hashes = (hashes ^ bits) * MIXER
        hashes ^= hashes >> np.uint64(29)
    return hashes


def date_columns(table: EncodedTable) -> list[str]:
    """Not those that hold a time of day alone."""
    return [feature.column for feature in table.features if feature.role == "moment"]


def last_place(values: Floats) -> float:
    """What the last digit of nearly all these numbers is worth, or next to nothing."""
    places = (n for n in range(7) if np.mean(np.abs(values.round(n) - values) < 1e-12) > 0.9)
    return 10.0 ** -next(places, 300)
