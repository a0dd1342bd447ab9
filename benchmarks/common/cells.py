"""Tables with a dirty and a clean copy, and how a set of flagged cells is scored against them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

Cell = tuple[int, str]

GROUPS = ("typos", "numbers", "dependencies")
CLASSIC = ("hospital", "beers", "flights")
# The tables of these publishers were never looked at while the checks were made.
HELD_OUT = ("field-listings", "ksd244", "national-obesity", "odot", "poverty-rate")

_BLANKS = {"", "n/a", "na", "nan", "null", "?"}


def folders(data: Path) -> Iterator[tuple[str, Path]]:
    """Each table's folder, with the group that it counts towards."""
    for group in GROUPS:
        yield from ((group, folder) for folder in sorted((data / "errors" / group).iterdir()))
    yield from ((name, data / "errors" / "classic" / name) for name in CLASSIC)


def read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema=False)


def is_same(one: str | None, other: str | None) -> bool:
    one, other = (one or "").strip(), (other or "").strip()
    if one == other or {one.lower(), other.lower()} <= _BLANKS:
        return True
    try:
        return float(one) == float(other)
    except ValueError:
        return False


def wrong_cells(folder: Path) -> dict[Cell, str | None]:
    """With the right value of each."""
    columns = zip(read(folder / "dirty.csv"), read(folder / "clean.csv"), strict=True)
    return {
        (row, dirty.name): right
        for dirty, clean in columns
        for row, (text, right) in enumerate(zip(dirty, clean, strict=True))
        if not is_same(text, right)
    }


def figures(flagged: set[Cell], wrong: dict[Cell, str | None]) -> np.ndarray:
    """Precision, recall and F1."""
    hits = len(flagged & wrong.keys())
    sizes = max(len(flagged), 1), len(wrong), (len(flagged) + len(wrong)) / 2
    return hits / np.array(sizes)
