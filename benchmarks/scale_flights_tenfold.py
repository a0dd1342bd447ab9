"""A whole scan of ten times the flights, beside a pandas and PyOD script."""

from pathlib import Path

from benchmarks.common.flights import race


def run(data: Path) -> None:
    race(data, years=10, repeats=1)
