"""What ten times the rows, the columns or the different texts cost a whole command."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from backcheck.table.limits import MAX_COLUMNS
from benchmarks.common.ledger import ledger, write_ledger
from benchmarks.common.markdown import print_table
from benchmarks.common.processes import Cost, run_python, scan

WIDE_ROWS, WIDEST_ROWS = 5000, 500


def write_notes(path: Path, rows: int) -> Path:
    """Five columns of the ledger, and a note that is different in every row."""
    random = np.random.default_rng(0)
    words = pl.Series(["".join(random.choice(list("aeioulnrstdkm"), 7)) for _ in range(5000)])
    note = [words[random.zipf(1.3, rows) % len(words)] for _ in range(4)]
    note = pl.concat_str(*map(pl.lit, note), pl.int_range(rows), separator=" ")
    ledger(rows, 5, seed=1).with_columns(note=note).write_csv(path)
    return path


def fit_guard(table: Path, out: Path) -> Cost:
    model = out.with_suffix(".bck")
    return run_python("-m", "backcheck", "fit", table, "--target", "class_3", "--out", model)


def run(data: Path) -> None:
    wide = partial(write_ledger, rows=WIDE_ROWS)
    works = [
        ("Scan of 20 columns", scan, write_ledger, "rows", 200_000),
        (f"Scan of {WIDE_ROWS:,} rows", scan, wide, "columns", 200),
        (f"Guard on {WIDE_ROWS:,} rows", fit_guard, wide, "columns", 200),
        ("Scan of different notes", scan, write_notes, "rows", 100_000),
    ]
    with TemporaryDirectory() as folder:
        table, out, lines = Path(folder, "table.csv"), Path(folder, "rows.csv"), []
        for name, command, write, what, size in works:
            command(write(table, **{what: size}), out)  # warms the cache of kernels
            small = command(table, out).seconds
            large = command(write(table, **{what: 10 * size}), out).seconds
            lines.append([name, f"{size:,} {what}", small, large, large / small])
        print_table(["Work", "From", "Seconds", "With ten times as many", "Ratio"], lines)
        write_ledger(table, WIDEST_ROWS, MAX_COLUMNS)
        lines = [[command.__name__, *command(table, out)] for command in (scan, fit_guard)]
        title = f"{WIDEST_ROWS:,} rows of {MAX_COLUMNS:,} columns"
        print_table(["Command", "Seconds", "CPU seconds", "Peak GB"], lines, title=title)
