"""Whether rules drafted from half of a table pass the other half, and fail planted errors."""

import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc
from backcheck.workflows.rules import draft_rules
from benchmarks.common.markdown import print_table

KINDS = ["Wrong sign", "Unknown level", "Thousandfold", "Repeated key"]
Planted = tuple[str, int, str, str]  # kind, row, column, text


def halves(table: pl.DataFrame, split: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A random half keeps the order of its rows."""
    order = np.arange(len(table))
    first = (order if split == "In order" else np.random.default_rng(0).permutation(order)) < len(
        table
    ) // 2
    return table.filter(first), table.filter(~first)


def planted(
    table: pl.DataFrame, half: pl.DataFrame, random: np.random.Generator
) -> Iterator[Planted]:
    """One error for each column that the whole table shows open to it, each in its own row."""
    free = np.ones(len(half), np.bool_)

    def place(allowed: pl.Series) -> int | None:
        rows = np.flatnonzero(allowed.fill_null(False).to_numpy() & free)[1:]
        row = int(random.choice(rows)) if len(rows) else None
        free[[] if row is None else row] = False
        return row

    for name in table.columns:
        whole, cells = table[name].replace("NA", None).drop_nulls(), half[name].replace("NA", None)
        numbers, own = (one.cast(pl.Float64, strict=False) for one in (whole, cells))
        is_number, counts = not numbers.has_nulls(), whole.value_counts(name="rows ")["rows "]
        if len(whole) < len(table) / 2:
            continue
        if len(counts) == len(table) and (not is_number or (numbers % 1 == 0).all()):
            is_code = (whole.str.contains(r"^\S*\d\S*$")).all()
            if is_code and (not is_number or numbers.max() - numbers.min() < 10 * len(table)):
                if (row := place(cells.is_not_null())) is not None:
                    yield "Repeated key", row, name, cells[0]
                continue
        if is_number and len(counts) > 1:
            if numbers.min() >= 0 and (row := place(own > 0)) is not None:
                yield "Wrong sign", row, name, f"{-own[row]:.15g}"
            if (row := place(own != 0)) is not None:
                yield "Thousandfold", row, name, f"{1000 * own[row]:.15g}"
        is_closed = not is_number and 2 <= len(counts) <= 12 and counts.min() >= 10
        if is_closed and (row := place(cells.is_not_null())) is not None:
            yield "Unknown level", row, name, "bitcoin"


def errors(table: pl.DataFrame, rules: Path) -> pl.DataFrame:
    return bc.scan(table, rules=rules).cells.filter(severity="error")


def trial(path: Path, split: str, rules: Path) -> tuple[pl.DataFrame, list[tuple[Planted, bool]]]:
    """The errors in the other half, and whether a rule or a check finds each planted one."""
    table = pl.read_csv(path, infer_schema=False)
    known, new = halves(table, split)
    draft_rules(known, rules)
    spoilt, plants = new.clone(), list(planted(table, new, np.random.default_rng(0)))
    for _, row, name, text in plants:
        spoilt[row, name] = text
    found = set(errors(spoilt, rules)["row"])
    return errors(new, rules), [(one, one[1] in found) for one in plants]


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    paths, lines = sorted((data / "untouched").glob("*.csv")), []
    with tempfile.TemporaryDirectory() as folder:
        for split in ("At random", "In order"):
            trials = [trial(path, split, Path(folder, "rules.toml")) for path in paths]
            caught = defaultdict(list)
            for (kind, *_), is_found in (pair for _, pairs in trials for pair in pairs):
                caught[kind].append(is_found)
            passed = sum(found.is_empty() for found, _ in trials)
            by_rules = sum(found.filter(kind="rule").is_empty() for found, _ in trials)
            shares = (f"{np.mean(caught[k]):.0%} of {len(caught[k])}" for k in KINDS)
            lines.append([split, len(trials), passed, by_rules, *shares])
    print_table(["Halves", "Tables", "Pass the gate", "Break no rule", *KINDS], lines)
