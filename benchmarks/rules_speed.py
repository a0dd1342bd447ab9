"""The time that a scan spends on its rules, on a long CSV file, against an earlier commit."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common.first_release import unpacked
from benchmarks.common.markdown import print_table

EARLIER = "1a29a75"  # the last commit whose rules worked in floats and whole seconds
ROWS, REPEATS = 1_000_000, 3

# Both commits find the same rows by these, so they have the same sentences to write.
STATED = """
[rules]
"net in range" = "net BETWEEN 0 AND 5000"
"weight in range" = "weight BETWEEN 0 AND 100"
"adds up" = "abs(gross - (net + tax)) < 0.005"
"tax is a fifth" = "abs(tax / net - 0.2) < 0.01"
"whole boxes" = "items % 2 = 0"
"channel is known" = "channel IN ('web', 'shop', 'phone')"
"order has its shape" = "order_id ~ '^A[0-9]{8}$'"
"sent after ordered" = "sent >= ordered"
"sent soon" = "sent - ordered < INTERVAL '30 days'"
"this decade" = "ordered >= '2020-01-01'"
[unique]
"one row an order" = ["order_id"]
[filled]
"needed" = ["order_id", "net", "channel"]
"""

# Run by each commit: drafts the rules if there are none, and times them within a scan.
TIMED = """
import json, os, sys, time
from pathlib import Path
import backcheck as bc
from backcheck.rules.check import Rules
from backcheck.workflows.rules import draft_rules

table, rules = sys.argv[1:]
if not os.path.exists(rules):
    draft_rules(table, Path(rules))
spent = []

def timed(method, finish):
    def call(*arguments):
        start = time.perf_counter()
        result = finish(method(*arguments))
        spent.append(time.perf_counter() - start)
        return result
    return call

Rules.summarise, Rules.conclude = timed(Rules.summarise, list), timed(Rules.conclude, list)
start = time.perf_counter()
breaches = len(bc.scan(table, rules=rules).cells.filter(kind="rule"))
print(json.dumps([sum(spent), time.perf_counter() - start, breaches]))
"""


def orders(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    net = random.integers(100, 400_000, rows)
    tax = net // 5
    gross = net + tax + (random.random(rows) < 1e-4)
    ordered = np.datetime64("2024-01-01", "ms") + 1000 * random.integers(0, 6 * 10**7, rows)
    columns = {
        "order_id": [f"A{row:08}" for row in range(rows)],
        **{"net": net / 100, "tax": tax / 100, "gross": gross / 100},
        "weight": 50 * random.random(rows),  # with all the digits of a float
        "items": 2 * random.integers(1, 20, rows),
        "channel": random.choice(["web", "shop", "phone"], rows),
        "ordered": ordered,
        "sent": ordered + 1000 * random.integers(0, 10**6, rows),
    }
    return pl.DataFrame(columns)


def timed(table: Path, rules: Path, environment: dict[str, str]) -> list[float]:
    command = [sys.executable, "-W", "ignore", "-c", TIMED, table, rules]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def run(data: Path | None = None, rows: int = ROWS, repeats: int = REPEATS) -> None:
    lines = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        orders(rows).write_csv(table := folder / "orders.csv", datetime_format="%Y-%m-%d %H:%M:%S")
        (folder / "stated.toml").write_text(STATED)
        commits = unpacked(folder, EARLIER), {}
        for title, files in {
            "Written by hand": ["stated.toml"] * 2,
            f"Drafted by {EARLIER}": ["earlier.toml"] * 2,
            "Drafted by each": ["earlier.toml", "now.toml"],
        }.items():
            pairs = list(zip(files, commits, strict=True))
            runs = [[timed(table, folder / f, own) for f, own in pairs] for _ in range(repeats)]
            then, now = np.min(runs, axis=0)
            seconds = f"{then[0]:.3f}", f"{now[0]:.3f}"
            ratios = (f"{now[at] / then[at]:.2f}" for at in (0, 1))
            lines.append([title, *seconds, *ratios, f"{then[2]:.0f}, {now[2]:.0f}"])
    heads = [f"Seconds at {EARLIER}", "Seconds now", "Ratio", "Ratio of whole scans", "Breaches"]
    print_table([f"Rules on {rows:,} rows", *heads], lines)
