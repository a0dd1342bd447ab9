"""Real tables made long. Each copy lies later in time and has numbers of its own."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

Copies = Iterator[pl.DataFrame]


def taxis(data: Path) -> Copies:
    """Times, amounts and zones."""
    table = pl.read_csv(data / "raw" / "taxis.csv", try_parse_dates=True)
    random, rows = np.random.default_rng(0), len(table)
    for copy in count():
        longer, dearer = random.lognormal(0, 0.05, rows), random.integers(3, size=rows) / 2
        yield table.with_columns(
            pl.col("pickup", "dropoff") + pl.duration(days=7 * copy, seconds=copy),
            (pl.col("distance") * longer).round(2),
            (pl.col("fare", "total") + dearer).round(2),
        )


def flights(data: Path) -> Copies:
    """Whole numbers and codes."""
    table = pl.read_csv(data / "raw" / "flights.csv.gz", null_values="NA")
    random, rows = np.random.default_rng(0), len(table)
    for later in count():
        varied = table.with_columns(
            pl.col("year") + later,
            pl.col("time_hour").str.replace("^2013", str(2013 + later)),
            *(
                pl.col(name) + random.integers(-3, 4, rows)
                for name in ("dep_delay", "arr_delay", "air_time")
            ),
        )
        yield varied.cast(pl.String).fill_null("NA")


def products(data: Path) -> Copies:
    """Mostly text. A name joins one product's maker to another's drink, so that most are new."""
    table = pl.read_csv(data / "real" / "liquor.csv", infer_schema=False)
    notes = pl.read_parquet(data / "text" / "clinc.parquet")["text"]
    halves = table["PRODUCT_LONG_NAME"].str.splitn(" - ", 2).struct.unnest()
    makers, drinks = halves["field_0"], halves["field_1"].drop_nulls()
    random, rows = np.random.default_rng(0), len(table)
    for copy in count():
        yield table.select(
            pl.nth(range(5)),
            sku=pl.int_range(rows) + 100_000 + copy * rows,
            name=makers + " - " + drinks.gather(random.integers(len(drinks), size=rows)),
            note=notes.gather(random.integers(len(notes), size=rows)),
            price="CURRENT_DISPLAY_PRICE",
        )


def write_grown(table: Callable[[Path], Copies], data: Path, path: Path, rows: int) -> Path:
    copies, left = table(data), rows
    with path.open("wb") as file:
        while left:
            own = next(copies).head(left)
            own.write_csv(file, include_header=left == rows, datetime_format="%F %T")
            left -= len(own)
    return path
