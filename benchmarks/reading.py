"""Reading a long file whole, beside the release before readers looked for damage and footers."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common import first_release
from benchmarks.common.grown import taxis, write_grown
from benchmarks.common.markdown import print_table

COMMIT = "1a29a75"
# Imports are left out of the time, since they would hide a slower reader.
_READ = """
import sys, time
from backcheck.table.sources.source import open_table
start = time.perf_counter()
rows = sum(map(len, open_table(sys.argv[1]).batches(131_072)))
print(rows, time.perf_counter() - start)
"""


def run(data: Path, size: int = 2_500_000, repeats: int = 5) -> None:
    lines = []
    with TemporaryDirectory() as folder:
        old = first_release.unpacked(Path(folder), COMMIT)
        csv = write_grown(taxis, data, Path(folder, "taxis.csv"), size)
        table = pl.scan_csv(csv, try_parse_dates=True)
        table.sink_parquet(parquet := csv.with_suffix(".parquet"))
        rows, _ = _read(parquet, {})
        table.head(rows // 10).sink_ndjson(json_lines := csv.with_suffix(".jsonl"))
        for name, path in [("CSV", csv), ("Parquet", parquet), ("JSON Lines", json_lines)]:
            # In turns, as the machine's speed drifts.
            pairs = [(_read(path, {}), _read(path, old)) for _ in range(repeats)]
            (rows, ours), (their_rows, theirs) = map(min, zip(*pairs, strict=True))
            if rows != their_rows:
                raise RuntimeError(f"{name}: {rows} rows were read, and {their_rows} before")
            lines.append([name, f"{rows:,}", ours, theirs, ours / theirs])
    print_table(["Format", "Rows", "Ours, s", f"{COMMIT}, s", "Ratio"], lines)


def _read(path: Path, environment: dict[str, str]) -> tuple[int, float]:
    command = [sys.executable, "-c", _READ, str(path)]
    rows, seconds = subprocess.check_output(command, env=os.environ | environment).split()
    return int(rows), float(seconds)
