"""A whole scan of the 336,776 flights, beside a pandas and PyOD script."""

from pathlib import Path

from benchmarks.common.flights import race


def run(data: Path) -> None:
    race(data, years=1, repeats=3)
