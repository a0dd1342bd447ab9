"""Which of a scan's suspect cells a fix changes, and which still wait for a person."""

from typing import NamedTuple

import polars as pl

from backcheck.workflows.scan.result import ScanResult


class Choice(NamedTuple):
    changes: pl.DataFrame  # row, column, new, why. With no column, the row is dropped
    suggestions: int  # cells that have one, and are left as they are
    of_errors: int  # those of them that `suggested` would change
    other_errors: int  # cells, rows and faults of the table that have no replacement


def choose_changes(found: ScanResult, names: list[str], suggested: bool) -> Choice:
    """`names` are the table's own, which the changes use too.

    A row is dropped only if it repeats another, and a verdict says that this is wrong.
    """
    is_error = pl.col("severity") == "error"
    cells = found._summary.cells.with_columns(
        new=pl.coalesce("fix", pl.when(is_error & pl.lit(suggested)).then("suggestion"))
    )
    is_dropped = (pl.col("kind") == "repeated_row") & pl.col("confirmed")
    is_changed = is_dropped | pl.col("new").is_not_null()
    left = cells.filter(~is_changed, ~is_dropped.any().over("row"))
    # Not the detector's, so that the count is the same whether or not one was fitted.
    offered = left.drop_nulls("suggestion").filter(pl.col("kind") != "clash")
    renames = found._learner.fitted_.schema.renames(names)
    column = pl.col("column").replace({meant: name for name, meant in renames.items()})
    return Choice(
        cells.filter(is_changed).select("row", column, "new", why="reason"),
        len(offered),
        len(offered.filter(is_error)),
        len(left.filter(is_error, pl.col("suggestion").is_null())),
    )
