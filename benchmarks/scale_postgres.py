"""The peak memory of a scan of five million rows from PostgreSQL. Run it under .ci/with-servers."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from adbc_driver_postgresql import dbapi

from benchmarks.common.ledger import ledger
from benchmarks.common.markdown import print_table
from benchmarks.common.processes import run_python

ROWS, COLUMNS = 5_000_000, 20
_ROWS_AT_ONCE = 100_000


def run(data: Path) -> None:
    url = os.environ["BACKCHECK_TEST_POSTGRES"]
    with TemporaryDirectory() as folder:
        out = Path(folder, "rows.csv")
        scan = "-m", "backcheck", "scan", url, "--table", "ledger", "--out", out
        _load(url, 1000)
        run_python(*scan)  # warms the cache of kernels
        size = _load(url, ROWS)
        lines = []
        for history, options in {"off": ["--time", "none"], "on": []}.items():
            cost = run_python(*scan, *options)
            written = pl.scan_csv(out).select(pl.len()).collect().item()
            lines.append([history, f"{written:,}", size / 1e9, *cost])
    print_table(
        ["history", "rows written", "table GB", "seconds", "CPU seconds", "peak GB"],
        lines,
        title="From PostgreSQL",
    )


def _load(url: str, rows: int) -> int:
    """The ledger with exact amounts, a primary key and a time. It gives the table's bytes."""
    kinds = ledger(1, COLUMNS, 0).schema
    amounts = [f"{n}::numeric(12, 2)" if kind.is_float() else n for n, kind in kinds.items()]
    with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
        cursor.execute("drop table if exists ledger")
        for start in range(0, rows, _ROWS_AT_ONCE):
            part = ledger(min(_ROWS_AT_ONCE, rows - start), COLUMNS, start + 1)
            part = part.with_row_index("entry", start).cast({"entry": pl.Int64})
            cursor.adbc_ingest("loaded", part.to_arrow(), "create_append", temporary=True)
        cursor.execute(
            "create table ledger as "
            "select entry, timestamptz '2026-01-01' + entry * interval '5 s' as entered, "
            f"{', '.join(amounts)} from loaded"
        )
        cursor.execute("alter table ledger add primary key (entry)")
        cursor.execute("select pg_table_size('ledger')")
        return cursor.fetchone()[0]
