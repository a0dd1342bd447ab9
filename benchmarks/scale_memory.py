"""The peak memory of a scan of ten million rows of 20 columns."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common.ledger import write_ledger
from benchmarks.common.markdown import print_table
from benchmarks.common.processes import scan

ROWS = 10_000_000


def run(data: Path, accounts: int = 0) -> None:
    with TemporaryDirectory() as folder:
        table, out = Path(folder, "table.csv"), Path(folder, "rows.csv")
        scan(write_ledger(table, 1000), out)  # warms the cache of kernels
        size = write_ledger(table, ROWS, accounts=accounts).stat().st_size / 1e9
        cost = scan(table, out)
    print_table(
        ["rows", "levels of the largest category", "file GB", "seconds", "CPU seconds", "peak GB"],
        [[f"{ROWS:,}", f"{accounts:,}" if accounts else "at most 50", size, *cost]],
        title="Memory",
    )
