"""A scan of a small file beside a pandas and PyOD script, and the first run after an install."""

from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.common import first_release
from benchmarks.common.markdown import print_table
from benchmarks.common.processes import scan, scan_with_pyod


def run(data: Path) -> None:
    table = data / "raw" / "titanic.csv"
    with TemporaryDirectory() as folder:
        out, old = Path(folder, "rows.csv"), first_release.unpacked(Path(folder))

        def first_run(**environment: str) -> float:
            return scan(table, out, NUMBA_CACHE_DIR=mkdtemp(dir=folder), **environment).seconds

        # In turns, as the machine's speed drifts.
        warm = [(scan(table, out).seconds, scan_with_pyod(table, out).seconds) for _ in range(8)]
        cold = [(first_run(), first_run(**old)) for _ in range(2)]
    lines = []
    for run, peer, pairs in [("Later", "pandas and PyOD", warm), ("First", "First release", cold)]:
        ours, theirs = map(min, zip(*pairs, strict=True))
        lines.append([run, peer, ours, theirs, ours / theirs])
    print_table(["Run", "Peer", "Ours, s", "Peer, s", "Ratio"], lines)
