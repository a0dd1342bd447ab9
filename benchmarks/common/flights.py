"""`backcheck scan --out` beside a pandas and PyOD script, as whole processes."""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common.markdown import print_table
from benchmarks.common.processes import run_python, scan

PEER = Path(__file__).parents[1] / "peers" / "pandas_pyod.py"


def race(data: Path, years: int, repeats: int) -> None:
    flights = data / "raw" / "flights.csv.gz"
    with TemporaryDirectory() as folder:
        out = Path(folder, "rows.csv")
        table = flights if years == 1 else _repeated(flights, years, Path(folder, "years.csv.gz"))
        scan(flights, out)  # warms the cache of kernels
        ours, peer = scan(table, out, repeats), run_python(PEER, table, out, repeats=repeats)
    print_table(
        ["process", "seconds", "CPU seconds", "peak GB", "time against the script"],
        [
            ["backcheck scan --out", *ours, ours.seconds / peer.seconds],
            ["pandas and PyOD's IForest", *peer, 1.0],
        ],
        title=f"{years} x flights",
    )


def _repeated(flights: Path, years: int, path: Path) -> Path:
    """The same flights in each of several years, so that no row is a copy of another."""
    table = pl.read_csv(flights, infer_schema=False)
    with gzip.open(path, "wb", compresslevel=1) as file:
        for later in range(years):
            moved = pl.col("year", "time_hour").str.replace("^2013", str(2013 + later))
            file.write(table.with_columns(moved).write_csv(include_header=not later).encode())
    return path
