"""The cells of some rows that a model's pages may show."""

from collections.abc import Sequence

import polars as pl

from backcheck.table.names import respelled_names
from backcheck.table.schema.columns import ignored_names
from backcheck.table.schema.schema import Schema


def without_ignored(rows: pl.DataFrame, schema: Schema, ignore: Sequence[str] = ()) -> pl.DataFrame:
    """Under any spelling of their names. A column of groups is not in the schema, only `ignore`."""
    ignored = ignored_names(schema.columns)
    ignored |= {ignore} if isinstance(ignore, str) else set(ignore)
    used = set(schema.names) - ignored

    def is_ignored(name: str) -> bool:
        return name in ignored or any(respelled_names([one], [name]) for one in ignored)

    return rows[:, [name in used or not is_ignored(name) for name in rows.columns]]
