"""Peak memory of a process that puts all of census through `EncodingEnsemble`."""

import resource
import sys
from pathlib import Path

from benchmarks.common.data import load
from benchmarks.common.encoding import fit_categories
from benchmarks.common.markdown import print_table


def run(data: Path) -> None:
    table, _ = load(data / "outliers" / "categorical" / "census.parquet")
    scores = fit_categories(table).scores_
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    print_table(["Rows scored", "Peak memory, GB"], [[f"{len(scores):,}", peak / 1e9]])
