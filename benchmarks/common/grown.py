"""Real tables made long. Each copy lies later in time and has numbers of its own."""

import gzip
from pathlib import Path

import numpy as np
import polars as pl


def write_taxis(data: Path, path: Path, copies: int) -> Path:
    table = pl.read_csv(data / "raw" / "taxis.csv", try_parse_dates=True)
    random, rows = np.random.default_rng(0), len(table)
    with path.open("wb") as file:
        for copy in range(copies):
            longer, dearer = random.lognormal(0, 0.05, rows), random.integers(3, size=rows) / 2
            varied = table.with_columns(
                pl.col("pickup", "dropoff") + pl.duration(days=7 * copy, seconds=copy),
                (pl.col("distance") * longer).round(2),
                (pl.col("fare", "total") + dearer).round(2),
            )
            varied.write_csv(file, include_header=not copy, datetime_format="%F %T")
    return path


def write_flights(data: Path, path: Path, years: int) -> Path:
    table = pl.read_csv(data / "raw" / "flights.csv.gz", null_values="NA")
    random, rows = np.random.default_rng(0), len(table)
    with gzip.open(path, "wb", compresslevel=1) as file:
        for later in range(years):
            varied = table.with_columns(
                pl.col("year") + later,
                pl.col("time_hour").str.replace("^2013", str(2013 + later)),
                *(
                    pl.col(name) + random.integers(-3, 4, rows)
                    for name in ("dep_delay", "arr_delay", "air_time")
                ),
            )
            file.write(varied.write_csv(include_header=not later, null_value="NA").encode())
    return path
