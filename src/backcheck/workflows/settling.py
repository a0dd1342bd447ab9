"""Last touches to suspect cells, which a scan and a check share."""

from collections.abc import Sequence

import polars as pl

from backcheck.checks.rows import damaged_file
from backcheck.table.schema.columns import Column


def without_shifts_of_damage(entries: pl.DataFrame) -> pl.DataFrame:
    """A line that lost or gained a cell has shifted the others, which is no second fault."""
    is_damaged = (pl.col("kind") == damaged_file.KIND) & pl.col("column").is_null()
    return entries.filter(~((pl.col("kind") == "shifted") & is_damaged.any().over("row")))


def in_notation(entries: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    """With a decimal comma in the proposals for columns that have one."""
    commas = [column.name for column in columns if column.decimal == ","]
    with_comma = pl.col("proposal").str.replace(r"^(-?\d+)\.(\d+)$", "${1},${2}")
    return entries.with_columns(
        proposal=pl.when(pl.col("column").is_in(commas)).then(with_comma).otherwise("proposal")
    )
