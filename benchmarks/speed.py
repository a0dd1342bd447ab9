"""Whole commands with their default checks, each beside what it should cost little more than."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.common import grown
from benchmarks.common.markdown import print_table
from benchmarks.common.processes import Cost, run_python, scan, scan_with_pyod

TABLES = [grown.taxis, grown.flights, grown.products]
TURNS, SHORT_TURNS = 3, 9

_COPY = "import sys, polars; polars.read_csv(sys.argv[1], null_values='NA').write_csv(sys.argv[2])"
_EDITED = ["types.csv", "moves.csv", "pokemon_stats.csv", "location_names.csv", "items.csv"]


class Commands:
    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder, self.out = data, folder, folder / "out.csv"

    def table(self, sort: Callable, rows: int) -> Path:
        return grown.write_grown(sort, self.data, self.folder / "table.csv", rows)

    def check(self, table: Path, cache: str | None = None) -> Cost:
        """With no `cache` it starts from an empty one, and from no compiled kernel."""
        empty = mkdtemp(dir=self.folder)
        caches = {"BACKCHECK_CACHE_DIR": cache or empty, "NUMBA_CACHE_DIR": empty}
        return run_python("-m", "backcheck", "check", table, **caches)

    def scan(self, table: Path) -> Cost:
        return scan(table, self.out)

    def fix(self, table: Path) -> Cost:
        return run_python("-m", "backcheck", "fix", table, "--out", self.out)

    def copy(self, table: Path) -> Cost:
        return run_python("-c", _COPY, table, self.out)

    def validate(self, table: Path) -> Cost:
        """It is told what a blank is, and reads every row, as `check` does."""
        options = "--trusted", "--field-missing-values", ",NA", "--limit-errors", 10**9
        return run_python("-m", "frictionless", "validate", table, *options)


def run(data: Path) -> None:
    with TemporaryDirectory() as folder:
        commands = Commands(data, Path(folder))
        commands.scan(commands.table(grown.flights, 100_000))  # compiles the kernels
        for part in (_small, _again, _long, _longest):
            part(commands)


def _in_turns(turns: int, *works: Callable[[], Cost]) -> list[float]:
    """The best time of each, as the machine's speed drifts."""
    costs = [[work().seconds for work in works] for _ in range(turns)]
    return [min(own) for own in zip(*costs, strict=True)]


def _print(title: str, header: list[str], lines: list[list], ratios: int) -> None:
    """The last columns are ratios."""
    columns = list(zip(*lines, strict=True))[-ratios:]
    blanks = [""] * (len(header) - ratios - 1)
    summary = [[name, *blanks, *map(of, columns)] for name, of in [("Mean", mean), ("Worst", max)]]
    print_table(header, [*lines, *summary], title=title)


def _small(commands: Commands) -> None:
    lines = []
    for sort in TABLES:
        check = partial(commands.check, commands.table(sort, 1000))
        ours, start = _in_turns(SHORT_TURNS, check, partial(run_python, "-c", "import polars"))
        lines.append([sort.__name__, ours, start, ours / (2 * start + 0.3)])
    header = ["Table", "check, s", "import polars, s", "Over twice that and 0.3 s"]
    _print("1,000 rows, first run", header, lines, 1)


def _again(commands: Commands) -> None:
    tables, lines = commands.folder / "pokedex", []
    shutil.copytree(commands.data / "related/pokedex", tables, copy_function=shutil.copyfile)
    for name in _EDITED:
        first = commands.check(tables, cache := mkdtemp(dir=commands.folder)).seconds
        seconds = []
        for _ in range(TURNS):
            *kept, _ = (tables / name).read_bytes().splitlines(keepends=True)
            (tables / name).write_bytes(b"".join(kept))
            seconds.append(commands.check(tables, cache).seconds)
        lines.append([name, first, min(seconds), min(seconds) / first])
    _print(
        "160 files, of which one lost a row", ["File", "First, s", "Again, s", "Ratio"], lines, 1
    )


def _long(commands: Commands) -> None:
    times, ratios = [], []
    for sort in TABLES:
        table = commands.table(sort, 2_000_000)
        works = commands.check, commands.scan, commands.fix, commands.copy
        check, scanned, fix, copy = _in_turns(TURNS, *(partial(work, table) for work in works))
        valid, forest = (
            commands.validate(table).seconds,
            scan_with_pyod(table, commands.out).seconds,
        )
        times.append([sort.__name__, check, scanned, fix, copy, valid, forest])
        own = check / copy, check / valid, scanned / forest, fix / (check + 2 * copy)
        ratios.append([sort.__name__, *own])
    header = ["Table", "check", "scan --out", "fix", "polars", "frictionless", "pandas and IForest"]
    print_table(header, times, title="2,000,000 rows, in seconds")
    header = [
        "check / polars",
        "check / frictionless",
        "scan / IForest",
        "fix / (check + 2 polars)",
    ]
    _print("2,000,000 rows", ["Table", *header], ratios, 4)


def _longest(commands: Commands) -> None:
    lines, works = [], [commands.check, commands.scan, commands.fix]
    for sort in TABLES:
        short, long = (
            [w(t) for t in [commands.table(sort, n)] for w in works] for n in (10**6, 10**7)
        )
        for work, before, after in zip(works, short, long, strict=True):
            own = before.seconds, after.seconds, after.seconds / before.seconds, after.peak_gb
            lines.append([f"{work.__name__}, {sort.__name__}", *own])
    _print("Ten million rows", ["Work", "1,000,000, s", "10,000,000, s", "Ratio", "GB"], lines, 2)
