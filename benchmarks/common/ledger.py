"""A generated table of any size, for the benchmarks of scale."""

from pathlib import Path

import numpy as np
import polars as pl

_ROWS_AT_ONCE = 100_000
_SEGMENTS = 8


def ledger(rows: int, columns: int, seed: int, accounts: int = 0) -> pl.DataFrame:
    """Three numbers to two categories, all tied to a hidden segment, and one slip in 2,000 rows.

    With `accounts`, the last column is a category of that many levels.
    """
    random, layout = np.random.default_rng(seed), np.random.default_rng(0)
    segment = random.integers(_SEGMENTS, size=rows)
    table = {}
    for place in range(columns):
        if place % 5 < 3:
            amounts = layout.uniform(5, 500, _SEGMENTS)[segment] * random.lognormal(0, 0.2, rows)
            amounts[random.random(rows) < 1 / (1200 * columns)] *= 100
            table[f"amount_{place}"] = pl.Series(amounts.round(2))
        else:
            levels = int(layout.choice([4, 12, 50]))
            codes = layout.integers(levels, size=_SEGMENTS)[segment] + random.integers(3, size=rows)
            table[f"class_{place}"] = "c" + pl.Series(codes % levels).cast(pl.String)
    if accounts:
        table.popitem()
        table["account"] = "acct" + pl.Series(random.integers(accounts, size=rows)).cast(pl.String)
    return pl.DataFrame(table)


def write_ledger(path: Path, rows: int, columns: int = 20, accounts: int = 0) -> Path:
    with path.open("wb") as file:
        for start in range(0, rows, _ROWS_AT_ONCE):
            part = ledger(min(_ROWS_AT_ONCE, rows - start), columns, start + 1, accounts)
            part.write_csv(file, include_header=not start)
    return path
