"""How well detectors rank known outliers: tables cut to 3,000 rows, three seeds."""

from pathlib import Path

from benchmarks.common.protocols import tasks
from benchmarks.common.ranking import OURS, compare
from benchmarks.peers.detectors import PEERS


def run(data: Path) -> None:
    compare(OURS | PEERS, tasks(data, range(3), max_rows=3000))
