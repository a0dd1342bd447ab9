"""A night's whole command, with summaries of 30 batches and of 1,000."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from backcheck.feeds.relations import find_relations
from backcheck.feeds.summaries import Summaries
from backcheck.store.summaries import write_summaries
from backcheck.table.schema.schema import Schema
from benchmarks.common.feeds import feeds
from benchmarks.common.markdown import print_table
from benchmarks.common.processes import run_python

COUNTS = (30, 1000)


def run(data: Path) -> None:
    days = next(one for one in feeds(data, "tuning") if one.name == "flights").batches[:364]

    def night(at: int) -> pl.DataFrame:
        """The year comes round again."""
        when = pl.col("time_hour").str.to_datetime("%Y-%m-%dT%H:%M:%SZ")
        return days[at % len(days)].with_columns(
            when.dt.offset_by(f"{at // len(days) * len(days)}d").cast(pl.String)
        )

    past = Summaries(Schema.infer(night(0)).columns, "time_hour")
    past = replace(past, relations=find_relations(past.read(night(0))))
    with TemporaryDirectory() as name:
        folder = Path(name)
        for at in range(max(COUNTS) + 1):
            if at in COUNTS:
                write_summaries(folder / str(at), past)
                night(at).write_csv(folder / f"{at}.csv")
            past = past.with_batch(past.summary(past.read(night(at)), str(at), len(night(at))))

        def seconds(count: int) -> float:
            kept = shutil.copy(folder / str(count), folder / "kept")
            words = "scan", folder / f"{count}.csv", "--summaries", kept, "--accept-batch"
            return run_python("-m", "backcheck", *words).seconds

        few, many = map(min, zip(*[list(map(seconds, COUNTS)) for _ in range(6)], strict=True))
        sizes = [(folder / str(count)).stat().st_size // 1000 for count in COUNTS]
    print_table(
        ["After 30, s", "After 1,000, s", "Ratio", "Files, kB"], [(few, many, many / few, sizes)]
    )
