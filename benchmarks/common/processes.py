"""Whole processes: their time and their peak memory."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# A child's peak starts from its parent's size, so the parent has to be a small one.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
ended = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL)
may_find = "check" in sys.argv or "validate" in sys.argv
assert ended.returncode in (0, may_find), ended
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime)
print(used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float


def run_python(*arguments: object, repeats: int = 1, **environment: str) -> Cost:
    """The quickest of some runs."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    costs = []
    for _ in range(repeats):
        seconds, cpu, peak = subprocess.check_output(command, env=os.environ | environment).split()
        costs.append(Cost(float(seconds), float(cpu), int(peak) / 1e9))
    return min(costs)


def scan(table: Path, out: Path, repeats: int = 1, **environment: str) -> Cost:
    return run_python(
        "-m", "backcheck", "scan", table, "--out", out, repeats=repeats, **environment
    )


def scan_with_pyod(table: Path, out: Path, repeats: int = 1) -> Cost:
    script = Path(__file__).parents[1] / "peers" / "pandas_pyod.py"
    return run_python(script, table, out, repeats=repeats)
