"""Rows that share a cause, as one finding with a count."""

import polars as pl


def group(rows: pl.DataFrame) -> pl.DataFrame:
    """Group a table of reasons that has `row` and `score`. The oddest row speaks for each cause."""
    return (
        rows.sort("score", "row", descending=[True, False])
        .group_by("cause", maintain_order=True)
        .agg(
            pl.first("column", "kind"),
            pl.len().cast(pl.Int64).alias("count"),
            pl.first("score", "row", "reason"),
        )
    )
