"""Whole scans of long tables, beside a pandas and PyOD script, and beside a plain copy."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common.grown import write_flights, write_taxis
from benchmarks.common.markdown import print_table
from benchmarks.common.processes import run_python, scan, scan_with_pyod

_COPY = "import sys, polars; polars.read_csv(sys.argv[1], null_values='NA').write_csv(sys.argv[2])"


def run(data: Path) -> None:
    lines = []
    with TemporaryDirectory() as folder:
        out = Path(folder, "rows.csv")
        tables = {
            "Flights, 336,776 rows": data / "raw" / "flights.csv.gz",
            "Taxis, 1,929,900": write_taxis(data, Path(folder, "taxis.csv"), 300),
            "Flights, 3,367,760": write_flights(data, Path(folder, "flights.csv.gz"), 10),
        }
        for name, table in tables.items():
            ours, peer = scan(table, out, repeats=2), scan_with_pyod(table, out)
            copy = run_python("-c", _COPY, table, out, repeats=2)
            ratios = ours.seconds / peer.seconds, ours.seconds / copy.seconds
            lines.append([name, ours.seconds, peer.seconds, *ratios, ours.peak_gb, peer.peak_gb])
    header = ["Table", "Ours, s", "Peer, s", "Ratio", "Times a copy by polars"]
    print_table([*header, "Ours, GB", "Peer, GB"], lines)
