"""Scoring suspect cells against the labels of real tables, by finding."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy import stats

from benchmarks.common.real import VISIBLE, Cell, Label, RealTable

Labels = dict[Cell, Label]


def labelled(one: RealTable, cells: pl.DataFrame, labels: Labels) -> pl.DataFrame:
    """`cells` have a row, a column, a kind, a cause, a severity and a probability."""
    own = [labels.get(cell) for cell in cells["row", "column"].rows()]
    return cells["kind", "cause", "severity", "probability"].with_columns(
        table=pl.lit(one.name),
        publisher=pl.lit(one.publisher),
        use=pl.lit(one.use),
        is_wrong=pl.Series([label and label.is_wrong for label in own], dtype=pl.Boolean),
    )


def findings(cells: pl.DataFrame, *by: str) -> pl.DataFrame:
    """One cause in one table. It is right if most of its labelled cells are wrong."""
    return cells.group_by("use", "publisher", "table", "kind", "cause", *by).agg(
        pl.col("probability").mean(), is_right=pl.col("is_wrong").mean() > 0.5
    )


PRECISION = ["Right", "False", "No label", "Right, %", "95% interval", "With publishers redrawn"]


def precision(found: pl.DataFrame) -> list:
    """Wilson's interval takes findings to be independent, and a publisher's are not."""
    known = found.drop_nulls("is_right")
    right, count = int(known["is_right"].sum()), len(known)
    if not count:
        return [0, 0, len(found), "", "", ""]
    each = known.group_by("publisher").agg(pl.col("is_right").sum(), pl.len()).sort("publisher")
    drawn = each["is_right", "len"].to_numpy()[
        np.random.default_rng(0).integers(len(each), size=(2000, len(each)))
    ]
    intervals = (
        stats.binomtest(right, count).proportion_ci(method="wilson"),
        np.quantile(np.divide(*drawn.sum(axis=1).T), [0.025, 0.975]),
    )
    shown = (f"{100 * low:.0f} to {100 * high:.0f}" for low, high in intervals)
    return [right, count - right, len(found) - count, 100 * right / count, *shown]


def recall(tables: Iterable[tuple[pl.DataFrame, Labels]]) -> list:
    """Of the visible corrections, on average over tables: called errors, and listed, in %."""
    shares = []
    for cells, labels in tables:
        if visible := [cell for cell, label in labels.items() if label.basis == VISIBLE]:
            said = {
                (row, column): own for row, column, own in cells["row", "column", "severity"].rows()
            }
            shares.append(np.mean([(said.get(c) == "error", c in said) for c in visible], axis=0))
    return [len(shares), *100 * np.mean(shares, axis=0)]
