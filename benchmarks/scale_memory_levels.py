"""The same ten million rows as in scale_memory, with a column of a million levels."""

from pathlib import Path

from benchmarks import scale_memory


def run(data: Path) -> None:
    scale_memory.run(data, accounts=1_000_000)
