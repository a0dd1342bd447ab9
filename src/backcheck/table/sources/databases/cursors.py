"""A cursor's rows, or a stream of Arrow batches, as frames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from backcheck.errors import InputError
from backcheck.table.frames import as_frame
from backcheck.table.limits import check_width
from backcheck.table.names import distinct_names
from backcheck.table.objects import series_of

_FETCHED_CELLS = 250_000  # as Python objects, about 20 MB
_ARROW_ROWS = 32_768  # enough that the work on each column outweighs the call


def of_cursor(cursor: Any) -> Iterator[pl.DataFrame]:
    if cursor.description is None:
        raise InputError("it has no rows to give; execute a SELECT on it first")
    if hasattr(cursor, "to_arrow_reader"):  # DuckDB
        return of_arrow(cursor.to_arrow_reader(_ARROW_ROWS))
    if hasattr(cursor, "fetch_record_batch"):  # ADBC
        return of_arrow(cursor.fetch_record_batch())
    return of_rows(cursor, [column[0] for column in cursor.description])


def of_relation(relation: Any) -> Iterator[pl.DataFrame]:
    return of_arrow(relation.to_arrow_reader(_ARROW_ROWS))


def of_arrow(batches: Iterable[Any]) -> Iterator[pl.DataFrame]:
    for batch in batches:
        if batch.num_rows:
            yield as_frame(batch.rename_columns(column_names(batch.schema.names)))


def of_rows(cursor: Any, names: Sequence[str]) -> Iterator[pl.DataFrame]:
    names = column_names(names)
    while rows := cursor.fetchmany(_FETCHED_CELLS // len(names) + 1):
        if isinstance(rows[0], Mapping):
            rows = [row.values() for row in rows]
        columns = zip(*rows, strict=True)
        yield pl.DataFrame([series_of(*pair) for pair in zip(names, columns, strict=True)])


def column_names(names: Sequence[str]) -> list[str]:
    """A join may give one name twice."""
    if not names:
        raise InputError("it has no columns")
    check_width(len(names), "it")
    return distinct_names(names)
