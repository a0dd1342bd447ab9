"""Asking PostgreSQL or DuckDB for each column in a form that arrives unchanged.

Through Arrow, money comes in cents, 24:00 as a blank and `infinity` as some far year. So only the
types named here travel as they are, and any other as the text that the database writes for it.
"""

from collections.abc import Sequence

import polars as pl

from backcheck.table.parse.values import texts_of
from backcheck.table.sources.databases.cursors import column_names

_AS_THEY_ARE = {
    *["boolean", "tinyint", "smallint", "integer", "bigint", "double", "double precision"],
    *["utinyint", "usmallint", "uinteger", "ubigint", "decimal", "bytea", "blob"],
}
_CASTS = {
    **dict.fromkeys(["real", "float"], "{}::text::float8"),  # 1.1, and not 1.100000023841858
    "money": "{}::numeric::text",
    "interval": "extract(epoch from {})::float8",
}
_DIGITS = {"numeric", "money", "hugeint", "uhugeint"}
_IS_ORDINARY = {  # what Python's own dates and times can hold
    **dict.fromkeys(
        ["date", "timestamp", "timestamp without time zone", "timestamp_s", "timestamp_ms"],
        "{0} >= date '0001-01-01' and {0} < date '10000-01-01'",
    ),
    "timestamp with time zone": "{0} >= date '0001-01-02' and {0} < date '9999-12-31'",  # anywhere
    "timestamp_ns": "isfinite({0})",
    **dict.fromkeys(["time", "time without time zone"], "{0} < time '24:00:00'"),
}
_DECIMAL_DIGITS = 38  # the most that polars holds


class Casts:
    """`types` are the database's own names for the types of a query's columns."""

    def __init__(self, names: Sequence[str], types: Sequence[str]) -> None:
        self._columns = list(zip(aliases(len(names)), column_names(names), types, strict=True))

    def around(self, query: str) -> str:
        selected = []
        for alias, _, kind in self._columns:
            if kind in _IS_ORDINARY:
                test = _IS_ORDINARY[kind].format(alias)
                selected.append(f"case when {test} then {alias} end as {alias}")
                selected.append(f"case when not ({test}) then {alias}::text end as {alias}_text")
            else:
                cast = "{}" if kind in _AS_THEY_ARE else _CASTS.get(kind, "{}::text")
                selected.append(f"{cast.format(alias)} as {alias}")
        return f"select {', '.join(selected)} from {aliased(query, len(self._columns))}"

    def restored(self, frame: pl.DataFrame, zone: str | None = None) -> pl.DataFrame:
        """Under the query's own names, with instants in the session's time `zone`."""
        columns = []
        for alias, name, kind in self._columns:
            cells = frame[alias]
            if zone and getattr(cells.dtype, "time_zone", None):
                cells = cells.dt.convert_time_zone(zone)
            if kind in _IS_ORDINARY and (others := frame[f"{alias}_text"]).count():
                cells = texts_of(cells).zip_with(others.is_null(), others)
            columns.append((_decimals(cells) if kind in _DIGITS else cells).alias(name))
        return pl.DataFrame(columns)


def aliases(count: int) -> list[str]:
    return [f"c{place}" for place in range(count)]


def aliased(query: str, count: int) -> str:
    """The query as a table whose columns go by their places, whatever their names."""
    return f"({query}) as given({', '.join(aliases(count))})"


def _decimals(texts: pl.Series) -> pl.Series:
    """As decimals if one scale writes every cell just as it is, and otherwise still as text."""
    if not texts.count():
        return texts.cast(pl.Null)
    scale = len(texts.drop_nulls()[0].partition(".")[2])
    if scale > _DECIMAL_DIGITS:
        return texts
    numbers = texts.cast(pl.Decimal(_DECIMAL_DIGITS, scale), strict=False)
    return numbers if numbers.cast(pl.String).equals(texts) else texts
