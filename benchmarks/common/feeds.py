"""Real feeds, cut into the batches in which they might have come."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.common.related import rows_of

_OWN = [
    ("weather", "related/nyc/weather.csv", "time_hour", "%Y-%m-%dT%H:%M:%SZ", "1w"),
    ("flights", "raw/flights.csv.gz", "time_hour", "%Y-%m-%dT%H:%M:%SZ", "1d"),
    ("taxis", "raw/taxis.csv", "pickup", "%Y-%m-%d %H:%M:%S", "1d"),
    ("housing", "real/txhousing.csv", "year month", "%Y %m", "1mo"),
]
_STUMP = 0.7  # of the median rows, in batches at either end that the extract cut short
_FEWEST_ROWS = 30


class Feed(NamedTuple):
    name: str
    use: str
    time: list[str]
    batches: list[pl.DataFrame]  # as text


def feeds(data: Path, uses: str = "tuning held_out") -> Iterator[Feed]:
    named = [(name, "tuning", *rest) for name, *rest in _OWN]
    for one in rows_of("feeds.csv"):
        how = (one[key] for key in ("time_column", "time_format", "period"))
        named.append((one["feed"], one["use"], f"feeds/{one['feed']}.csv", *how))
    for name, use, path, time, layout, period in named:
        if use in uses:
            table = pl.read_csv(data / path, infer_schema=False, encoding="utf8-lossy")
            columns = [time] if time in table.columns else time.split()
            when = pl.concat_str(columns, separator=" ").str.to_datetime(layout, strict=False)
            if name == "flights":  # by the airports' own days
                when = when.dt.offset_by("-5h")
            table = table.with_columns(when.dt.truncate(period).alias(" ")).drop_nulls(" ")
            batches = table.sort(" ", maintain_order=True).partition_by(" ", include_key=False)
            least = max(_STUMP * pl.Series(list(map(len, batches))).median(), _FEWEST_ROWS)
            whole = [at for at, batch in enumerate(batches) if len(batch) >= least]
            yield Feed(name, use, columns, batches[whole[0] : whole[-1] + 1])
