"""What ten times the rows, and ten times the columns, cost a whole scan."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common.ledger import write_ledger
from benchmarks.common.markdown import print_table
from benchmarks.common.processes import Cost, scan

ROWS, COLUMNS = 200_000, 20


def run(data: Path) -> None:
    start_up = _scan(1000, COLUMNS, repeats=2).seconds
    base = _scan(ROWS, COLUMNS, repeats=2).seconds
    lines = [[f"{ROWS:,}", COLUMNS, base, 1.0, 1.0]]
    for rows, columns in [(10 * ROWS, COLUMNS), (ROWS, 10 * COLUMNS)]:
        seconds = _scan(rows, columns).seconds
        net = (seconds - start_up) / (base - start_up)
        lines.append([f"{rows:,}", columns, seconds, seconds / base, net])
    headers = [
        "rows",
        "columns",
        "seconds",
        "times the first",
        f"less {start_up:.1f} s of start-up",
    ]
    print_table(headers, lines, title="Growth")


def _scan(rows: int, columns: int, repeats: int = 1) -> Cost:
    with TemporaryDirectory() as folder:
        table = write_ledger(Path(folder, "table.csv"), rows, columns)
        return scan(table, Path(folder, "rows.csv"), repeats)
