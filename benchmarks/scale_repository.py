"""`check` as a whole command beside polars reading the same files, and its memory."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common.markdown import print_table
from benchmarks.common.processes import Cost, run_python

_READ = "import glob, sys, polars as pl\nfor f in glob.glob(sys.argv[1] + '/*.csv'):\n"
_READ += "    pl.read_csv(f, infer_schema_length=None)"
_SMALL = ["languages", "regions", "generations", "types", "versions", "version_groups"]


def run(data: Path) -> None:
    with TemporaryDirectory() as name:
        six, pokedex = Path(name, "six"), data / "related/pokedex"
        six.mkdir()
        for table in _SMALL:
            (six / f"{table}.csv").write_bytes((pokedex / f"{table}.csv").read_bytes())
        rows = []
        for title, folder in {"Six small files": six, "pokedex": pokedex}.items():
            pairs = [(_check(folder), run_python("-c", _READ, folder)) for _ in range(3)]
            ours, theirs = (min(own).seconds for own in zip(*pairs, strict=True))
            rows.append((title, ours, theirs, ours / theirs))
        print_table(["Tables", "check, s", "polars, s", "Ratio"], rows)
        flights, rows = pl.read_csv(data / "raw/flights.csv.gz", infer_schema=False), []
        for count in (1, 4):
            (folder := Path(name, str(count))).mkdir()
            for copy in range(count):
                flights.rename({"year": f"year_{copy}"}).write_csv(folder / f"flights_{copy}.csv")
            rows.append((count, _check(folder).peak_gb))
        print_table(["Tables of 336,776 flights", "Peak, GB"], rows)


def _check(folder: Path) -> Cost:
    return run_python("-m", "backcheck", "check", folder, "--no-cache")
