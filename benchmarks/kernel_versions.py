"""Each kernel's NumPy version against the compiled one, in a long scan and for one served row."""

import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

import backcheck as bc
from backcheck.kernels.runtime import Kernel, is_without_compiler, without_compiler
from benchmarks.common.markdown import print_table

ROWS = 100_000
SERVED = 100  # times, of which the mean is taken


def seconds_by_kernel(work: Callable[[], object]) -> dict[str, np.ndarray]:
    """The CPU seconds of both versions, NumPy's first. A kernel's time includes those it calls."""
    calls = []

    def both(kernel: Kernel, *arguments: object) -> object:
        if not kernel.has_uncompiled or is_without_compiler():
            return as_usual(kernel, *arguments)
        copies = [one.copy("K") if isinstance(one, np.ndarray) else one for one in arguments]
        start = time.thread_time()
        with without_compiler():
            as_usual(kernel, *copies)
        between = time.thread_time()
        result = as_usual(kernel, *arguments)
        calls.append((kernel.source.__name__, between - start, time.thread_time() - between))
        return result

    as_usual = Kernel.__call__
    with patch.object(Kernel, "__call__", both):
        work()
    totals = defaultdict(lambda: np.zeros(2))
    for name, *seconds in calls:
        totals[name] += seconds
    return totals


def run(data: Path, rows: int = ROWS) -> None:
    warnings.simplefilter("ignore", bc.BackcheckWarning)
    table = pl.read_csv(data / "raw" / "flights.csv.gz", infer_schema=False).sample(rows, seed=0)
    row = table.row(0, named=True)
    seconds_by_kernel(lambda: bc.Detector().fit(table.head(3000)))  # loads both versions
    start = time.process_time()
    detector = bc.scan(table).detector
    whole = time.process_time() - start
    in_scan = seconds_by_kernel(lambda: bc.scan(table))
    served = seconds_by_kernel(lambda: [detector.score_samples(row) for _ in range(SERVED)])
    print_table(
        ["Kernel", "Scan: NumPy, s", "Compiled, s", "One row: NumPy, µs", "Compiled, µs"],
        [
            [name, *seconds, *(round(one * 1e6 / SERVED) for one in served[name])]
            for name, seconds in sorted(in_scan.items(), key=lambda item: -item[1][0])
        ],
        title=f"{rows:,} flights, whose scan takes {whole:.1f} s of CPU",
        digits=3,
    )
