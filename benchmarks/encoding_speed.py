"""`EncodingEnsemble` timed beside the same ten members from scikit-learn."""

from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.common.encoding import ROWS, fit_categories, twin_tables
from benchmarks.common.markdown import print_table
from benchmarks.common.timing import best_seconds
from benchmarks.peers import encoding_twin as twin


def measure(table: pl.DataFrame) -> list[float]:
    """Our time is always the whole fit: typing the columns, ten members, and the reasons' model."""
    ours = best_seconds(partial(fit_categories, table))
    matrices = twin.encode(table)
    eight = best_seconds(partial(twin.quick_members, matrices), repeats=1)
    ten = eight + best_seconds(partial(twin.svm_members, matrices), repeats=1)
    return [ours, ten, eight, ten / ours, eight / ours]


def run(data: Path) -> None:
    print_table(
        ["Table", "Ours, s", "Twin, s", "Twin without SVMs, s", "Ratio", "Ratio without SVMs"],
        [[name, *measure(table)] for name, table in twin_tables(data)],
        title=f"Fit and score {ROWS:,} rows",
    )
