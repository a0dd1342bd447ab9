"""Slips of the sorts that the checks look for, put into a table that has none."""

import re
import string
from collections.abc import Callable
from datetime import date, timedelta

import numpy as np
import polars as pl

from backcheck.table.schema.schema import Schema
from benchmarks.common.real import Cell

Random = np.random.Generator
Slip = Callable[[str, Random], str]

_SLIPS_A_COLUMN = 2  # more would make the table dirty
_LEAST_ROWS = 50
_CONSONANTS = list("bcdfgklmnprst")


def made_columns(rows: int, random: Random) -> pl.DataFrame:
    """What curated tables seldom have: a key, a total, a constant, money, spans of time and units.

    The last seven hold true values that look like slips.
    """
    net, tax = random.integers(1000, 90_000, rows), random.integers(100, 9000, rows)
    weight = random.uniform(random.uniform(20, 60), 110, rows)
    start = [date(2024, 1, 1) + timedelta(int(day)) for day in random.integers(0, 700, rows)]
    shops, gaps = random.integers(20, size=rows), random.uniform(0.02, 0.3)
    towns, lands = random.integers(random.integers(4, 30), size=rows), random.integers(2, 9)
    groups = [
        {"key": [f"K-{row:06}" for row in range(rows)]},
        {"address": [f"name{row}@example.org" for row in range(rows)]},
        {"net": net / 100, "tax": tax / 100, "gross": (net + tax) / 100},
        {"before": weight.round(1), "after": (weight * random.normal(1, 0.02, rows)).round(1)},
        {"school": [f"{''.join(random.choice(_CONSONANTS, 7)).title()} Academy" for _ in start]},
        {"town": [f"T{at}" for at in towns], "land": [f"Land {at % lands}" for at in towns]},
        {"fee": [f"${fee:.2f}" for fee in random.uniform(5, 60, rows)]},
        {"constant": np.full(rows, random.uniform(10, 90)).round(random.integers(0, 5))},
        {
            "start": start,
            "end": _later(
                start, random.integers(1, 31, rows) * np.where(random.random(rows) < 0.002, 30, 1)
            ),
        },
        {
            "due": start[::-1],
            "came": _later(start[::-1], random.normal(9, random.uniform(2, 4.5), rows)),
        },
        {"unit": random.choice(["mW", "dB", "MW"], rows, p=[0.6, 0.395, 0.005])},
        {"state": random.choice(["UT", "NV", "VT", "NM"], rows, p=[0.7, 0.296, 0.002, 0.002])},
        {"grade": random.choice(["a", "b", "e", "f"], rows, p=[0.6, 0.396, 0.002, 0.002])},
        {
            "shop": [f"S{at}" for at in shops],
            "region": [f"Region {at % 7}" if random.random() > gaps else None for at in shops],
        },
        {"zone": random.choice(["Zone 1", "Zone 2", "Zone 3"], rows, p=[0.6, 0.397, 0.003])},
    ]
    made = {
        f"made {name}": cells
        for own in groups
        if random.random() < 0.4
        for name, cells in own.items()
    }
    return pl.DataFrame(made).cast(pl.String)


def planted(
    table: pl.DataFrame, random: Random, only: Slip | None = None, copied: float = 0.2
) -> tuple[pl.DataFrame, dict[Cell, bool]]:
    """With labels for every cell of the rows that it spoilt. Some take another row's value."""
    if len(table) < _LEAST_ROWS:
        return table, {}
    rows, labels = [list(row) for row in table.rows()], {}
    free = iter(random.permutation(np.arange(1, len(rows)))[: len(rows) // 5].tolist())

    def spoil(row: int, column: str | None) -> None:
        labels.update({(row, name): name == column for name in (None, *table.columns)})

    repeated, shifted = next(free), next(free)
    rows[shifted] = [*rows[shifted][:1], *rows[shifted][2:], None]
    labels[shifted, None], columns = True, Schema.infer(table).columns
    if any(column.kind == "identifier" for column in columns):  # or an equal row may belong
        rows[repeated], labels[repeated, None] = list(rows[0]), True
    places = random.permutation(np.repeat(np.arange(len(columns)), _SLIPS_A_COLUMN))
    for at, row in zip(places.tolist(), free, strict=False):
        column, text = columns[at], rows[row][at]
        slips = [only] if only else _SLIPS.get(column.kind, _OF_TEXT)
        try:
            is_copy = not only and random.random() < copied
            new = (
                table[int(random.integers(row)), at]
                if is_copy
                else slips[random.integers(len(slips))](text or "", random)
            )
        except ValueError:  # the cell is blank, or not of that sort
            continue
        if text and new and new != text and text != "NA" != new:
            rows[row][at] = new
            spoil(row, column.name)
    return pl.DataFrame(rows, table.schema, orient="row"), labels


def _later(days: list[date], spans: np.ndarray) -> list[date]:
    return [day + timedelta(round(span)) for day, span in zip(days, spans.tolist(), strict=True)]


def _one_of(*texts: str) -> Slip:
    return lambda _, random: str(random.choice(texts))


def _times(*factors: float) -> Slip:
    def slip(text: str, random: Random) -> str:
        if text.startswith("$"):
            return text.replace("$", "\u20ac")
        return f"{float(text) * random.choice(factors):.10g}" if float(text) else text

    return slip


def _mistyped(text: str, random: Random) -> str:
    at, letter = int(random.integers(len(text) - 1)), random.choice(list(string.ascii_lowercase))
    middles = [
        text[at + 1] + text[at],
        text[at + 1],
        letter + text[at + 1],
        text[at : at + 2] + letter,
    ]
    return text[:at] + random.choice(middles) + text[at + 2 :]


def _moved(*days: int) -> Slip:
    return lambda text, random: str(date.fromisoformat(text) + timedelta(int(random.choice(days))))


SPIKE = _times(3, 5, 0.3, 0.2)
_OF_TEXT: list[Slip] = [
    _mistyped,
    _mistyped,
    lambda text, _: text.swapcase() if text.isupper() else text.upper(),
    lambda text, _: f"{text} ",
    lambda text, _: re.sub("[@-]", "", text, count=1),
    lambda text, random: text + random.choice(["\u200b", "&amp;", "\xc2\xa0"]),
]
_SLIPS: dict[str, list[Slip]] = {
    "number": [
        _one_of("-99", "-999", "9999", "99999"),
        _one_of("two", "see note", "1O", "ca. 5"),
        _times(10, 100, 1000, 0.1, 0.01, 0.001),
        _times(-1, 2.2046),
        _times(3.1234567, 5, 0.2),
    ],
    "date": [
        _one_of("1900-01-01", "1970-01-01", "2205-06-01"),
        _moved(-40, -400, 900),
        lambda text, _: date.fromisoformat(text).strftime("%d %b %Y"),
    ],
}
