"""What ten times the rows cost each check. It learns from a sample, so only its judging grows."""

import time
from pathlib import Path
from runpy import run_path
from typing import Any

import numpy as np
import polars as pl

from backcheck.checks.catalogue import CHECKS
from backcheck.checks.learned import Checks
from backcheck.evidence.protocols import Places, RowCheck
from backcheck.parts import tag_of
from backcheck.table.schema.schema import Schema
from benchmarks.common.markdown import print_table

ROWS, REPEATS = 20_000, 3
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
        season=at // 1000 % 30 + 1990,
        born=pl.from_epoch(at % 9000 + 36_525 * is_slip.cast(pl.Int64), "d"),
        yes=pl.Series(yes),
        no=pl.Series(100 - yes) + 9 * is_slip.cast(pl.Int64),
        lat=pl.Series(random.uniform(30, 31, rows).round(4)),
        lon=pl.Series(random.uniform(-98, -97, rows).round(4)) * (1 - 2 * is_slip.cast(pl.Int64)),
    ).cast(pl.String)


def running_sum(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    total = (
        random.integers(1, 90, rows).cumsum() + 10**8 + 0.5 - 500 * (random.random(rows) < 0.001)
    )
    return pl.DataFrame({"cumulative": total}).cast(pl.String)


def _seconds(check: Any, table: pl.DataFrame, schema: Schema) -> float:
    starts = range(0, len(table), ROWS)
    batches = [schema.encode(table[at : at + ROWS]) for at in starts]
    places = [Places(at, range(len(table)), "line {}") for at in starts]
    before = time.perf_counter()
    if isinstance(check, RowCheck):
        [list(check.find(batch)) for batch in batches]
    else:
        list(check.conclude(check.merge(list(map(check.summarise, batches, places)))))
    return time.perf_counter() - before


def _pair(check: Any, table: pl.DataFrame, schema: Schema) -> tuple[float, float]:
    """In turns, and with as much work on each side, as the machine's speed drifts."""
    small, large = [], []
    for _ in range(REPEATS):
        small.append(np.mean([_seconds(check, table[:ROWS], schema) for _ in range(10)]))
        large.append(_seconds(check, table, schema))
    return min(small), min(large)


def run(data: Path) -> None:
    seconds: dict[str, tuple[float, float]] = {}
    for make in (run_path(str(TESTS / "ledger.py"))["spoilt"], running_sum, mixed_log):
        table = make(10 * ROWS)
        schema = Schema.infer(table[:ROWS])
        checks = Checks.learn(schema.encode(table[:ROWS]))
        for check in (*checks.of_rows, *checks.of_table):
            if tag_of(check) not in seconds:
                seconds[tag_of(check)] = _pair(check, table, schema)
    lines = [
        [kind, *seconds[kind], seconds[kind][1] / seconds[kind][0]] for kind in map(tag_of, CHECKS)
    ]
    headers = ["Check", f"Seconds for {ROWS:,} rows", "For ten times as many", "Ratio"]
    print_table(headers, lines, digits=3)
