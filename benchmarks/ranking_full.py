"""How well detectors rank known outliers: whole tables, one seed, and the peers that scale."""

from pathlib import Path

from benchmarks.common.protocols import tasks
from benchmarks.common.ranking import DETECTOR, OURS, compare
from benchmarks.peers.detectors import LINEAR_PEERS, PEERS


def run(data: Path) -> None:
    methods = {DETECTOR: OURS[DETECTOR]} | {name: PEERS[name] for name in LINEAR_PEERS}
    compare(methods, tasks(data, range(1), max_rows=None))
