"""What ten times the rows cost each check. It learns from a sample, so only its judging grows."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from runpy import run_path

import numpy as np
import polars as pl

from backcheck.checks.catalogue import CHECKS
from backcheck.checks.learned import Checks
from backcheck.evidence.protocols import Places, RowCheck
from backcheck.parts import tag_of
from backcheck.table.schema.schema import Schema
from benchmarks.common.markdown import print_table

ROWS, BATCH_ROWS, REPEATS = 30_000, 30_000, 2
LEAST_SECONDS = 0.002  # a shorter time is mostly noise
TESTS = Path(__file__).parents[1] / "tests" / "checks"
WORDS = ["Amber", "Birch", "Cedar", "Delta", "Ember", "Fjord", "Grove", "Haven", "Inlet", "Jetty"]


def mixed_log(rows: int) -> pl.DataFrame:
    """Hourly readings with names, periods, shares and totals, so that every check has work."""
    random, at = np.random.default_rng(0), pl.int_range(rows, eager=True)
    amounts = random.integers(10, 900, (rows // 4, 4))
    amounts[:, 3] = amounts[:, :3].sum(axis=1)
    names = [pl.Series(WORDS).gather(at // 10**place % 10) for place in range(6)]
    yes, is_slip = random.integers(20, 80, rows), pl.Series(random.random(rows) < 0.001)
    start = pl.from_epoch(at // 4 * 7919 % 9000 + at % 4 * 700, "d")
    return pl.select(
        utc_time=(time := pl.from_epoch(at * 3600, "s")),
        weekday=time.dt.strftime("%a"),
        name=pl.concat_str(*map(pl.lit, names), separator=" "),
        holder=at // 4,
        start=start,
        end=start + pl.duration(days=700 + 9 * is_slip.cast(pl.Int64)),
        part=pl.Series(["North", "South", "Coast", "Total"]).gather(at % 4),
        amount=pl.Series(amounts.ravel()) + is_slip,
        cumulative=pl.Series(random.integers(1, 90, rows).cumsum() + 10**8 + 0.5),
        season=at // 1000 % 30 + 1990,
        born=pl.from_epoch(at % 9000 + 36_525 * is_slip.cast(pl.Int64), "d"),
        yes=pl.Series(yes),
        no=pl.Series(100 - yes) + 9 * is_slip.cast(pl.Int64),
        lat=pl.Series(random.uniform(30, 31, rows).round(4)),
        lon=pl.Series(random.uniform(-98, -97, rows).round(4)) * (1 - 2 * is_slip.cast(pl.Int64)),
    ).cast(pl.String)


def _seconds(table: pl.DataFrame, schema: Schema, checks: Checks) -> Iterator[tuple[str, float]]:
    starts = range(0, len(table), BATCH_ROWS)
    for check in (*checks.of_rows, *checks.of_table):
        times = []
        for _ in range(REPEATS):
            batches = [(schema.encode(table[at : at + BATCH_ROWS]), at) for at in starts]
            before = time.perf_counter()
            if isinstance(check, RowCheck):
                [list(check.find(batch)) for batch, _ in batches]
            else:
                places = (Places(at, range(len(table)), "line {}") for _, at in batches)
                pairs = zip(batches, places, strict=True)
                list(
                    check.conclude(check.merge([check.summarise(b, own) for (b, _), own in pairs]))
                )
            times.append(time.perf_counter() - before)
        yield tag_of(check), min(times)


def run(data: Path) -> None:
    makers: list[Callable[[int], pl.DataFrame]] = [
        mixed_log,
        run_path(TESTS / "ledger.py")["spoilt"],
    ]
    seconds: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for make in makers:
        table = make(10 * ROWS)
        schema = Schema.infer(table[:ROWS])
        checks = Checks.learn(schema.encode(table[:ROWS]))
        small, large = (dict(_seconds(own, schema, checks)) for own in (table[:ROWS], table))
        for kind in small:
            seconds[kind].append((small[kind], large[kind]))
    lines = []
    for kind in map(tag_of, CHECKS):
        small, large = max(seconds[kind], key=lambda pair: pair[1], default=(None, None))
        lines.append([kind, small, large, small and large / max(small, LEAST_SECONDS)])
    print_table(
        ["Check", f"Seconds for {ROWS:,} rows", "For ten times as many", "Ratio"], lines, digits=3
    )
