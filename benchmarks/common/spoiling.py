"""Faults that befall a whole batch. Each goes to a column drawn from all that are open to it."""

import random
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from benchmarks.common.feeds import Feed

_NO_MEASURE = re.compile(
    r"(?i)(^|[_ ])(id|code|num|no|year|month|day|hour|week|date|time|zip)|rownames|flight$"
)
_OF_CALENDAR = re.compile(r"(?i)^(year|month|day|weekday|date|week)$")
_WARMTH = re.compile(r"(?i)temp|dewp")


class Spoilt(NamedTuple):
    kind: str
    columns: tuple[str, ...]  # any of which is right to name; none for the batch as a whole
    rows: pl.DataFrame


class _Columns:
    def __init__(self, rows: pl.DataFrame, feed: Feed) -> None:
        self.rows = rows
        cells = {c.name: c.filter(~c.is_in(["", "NA"])) for c in rows if c.name not in feed.time}
        self.filled = {
            n: c
            for n, c in cells.items()
            if len(c) >= 0.8 * len(rows) and not _OF_CALENDAR.match(n)
        }
        self.varied = {
            n: c for n, c in self.filled.items() if c.unique_counts().max() <= 0.8 * len(c)
        }
        numbers = {n: c.cast(pl.Float64, strict=False) for n, c in self.varied.items()}
        self.numbers = {n: c for n, c in numbers.items() if not c.has_nulls()}
        self.amounts = [
            n for n, c in self.numbers.items() if c.n_unique() >= 12 and not _NO_MEASURE.search(n)
        ]
        words = (n for n, c in self.varied.items() if c.str.contains("[A-Za-z]{2}").mean() > 0.9)
        self.words = list(words)
        self.levels = [n for n in self.words if self.varied[n].n_unique() <= 20]

    def mapped(self, name: str, change: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
        """Rounded as the column is, or to two places."""
        decimals = max(self.filled[name].str.extract(r"\.(\d*)$").str.len_chars().max() or 0, 2)
        numbers = change(pl.col(name).cast(pl.Float64, strict=False)).round(min(decimals, 6))
        return self.rows.with_columns(pl.coalesce(numbers.cast(pl.String), name))


def spoilt(rows: pl.DataFrame, feed: Feed, seed: int) -> Iterator[Spoilt]:
    chance, of = random.Random(seed), _Columns(rows, feed)
    some = pl.Series([chance.random() < 0.3 for _ in range(len(rows))])

    def one(
        kind: str, names: list, change: Callable[[str], pl.DataFrame | pl.Expr]
    ) -> Iterator[Spoilt]:
        if names:
            name = chance.choice(list(names))
            changed = change(name)
            yield Spoilt(
                kind,
                (name,),
                changed
                if isinstance(changed, pl.DataFrame)
                else rows.with_columns(changed.alias(name)),
            )

    def level_of(name: str) -> str:
        counts = of.varied[name].value_counts(name=" ").sort(name)
        return chance.choice(
            counts.filter(pl.col(" ") >= min(0.15 * len(rows), counts[" "].max()))[name]
        )

    yield from one(
        "Kilometres for miles", of.amounts, lambda n: of.mapped(n, lambda x: x * 1.609344)
    )
    yield from one("Times ten", of.amounts, lambda n: of.mapped(n, lambda x: x * 10))
    warm = list(filter(_WARMTH.search, of.amounts))
    yield from one("°C for °F", warm, lambda n: of.mapped(n, lambda x: (x - 32) / 1.8))
    yield from one(
        "Cents in 30% of rows",
        of.amounts,
        lambda n: of.mapped(n, lambda x: x * (1 + 99 * pl.lit(some))),
    )
    fine = [n for n in of.amounts if (of.numbers[n] % 1 != 0).mean() > 0.5]
    yield from one("Decimals lost", fine, lambda n: of.mapped(n, lambda x: x.floor()))
    yield from one("30% blank", list(of.filled), lambda n: pl.when(~some).then(pl.col(n)))
    yield from one(
        "Stuck at a default",
        list(of.varied),
        lambda n: pl.lit("0" if n in of.numbers else of.varied[n].mode().min()),
    )
    yield from one(
        "A level renamed",
        of.levels,
        lambda n: pl.col(n).replace(level := level_of(n), f"new {level}"),
    )
    cased = [n for n in of.words if (of.varied[n] != of.varied[n].str.to_uppercase()).mean() > 0.9]
    yield from one("Upper case", cased, lambda n: pl.col(n).str.to_uppercase())
    long = [n for n in of.words if of.varied[n].str.len_chars().median() >= 12]
    yield from one("Text cut at 8 letters", long, lambda n: pl.col(n).str.slice(0, 8))
    yield from one("A join out of step", _related(of), lambda n: pl.col(n).shuffle(seed))
    if of.levels:
        name = chance.choice(of.levels)
        yield Spoilt(
            "A level's rows lost", (name,), rows.filter(pl.col(name).ne_missing(level_of(name)))
        )
    if pairs := [pair for pair in pairwise(rows.columns) if set(pair) <= of.varied.keys()]:
        first, second = chance.choice(pairs)
        yield Spoilt(
            "Two columns swapped",
            (first, second),
            rows.with_columns(rows[first].alias(second), rows[second].alias(first)),
        )
    yield Spoilt(
        "Half of the rows lost",
        (),
        rows.filter(pl.Series([chance.random() < 0.5 for _ in range(len(rows))])),
    )
    yield Spoilt("30% of rows sent twice", (), pl.concat([rows, rows.filter(some)]))


def _related(of: _Columns) -> list[str]:
    """Shuffling any other column changes nothing that could be seen."""
    amounts = pl.DataFrame({n: of.rows[n].cast(pl.Float64, strict=False) for n in of.amounts})
    return [
        name
        for name in of.amounts
        if any(
            abs(amounts.select(pl.corr(name, other, method="spearman")).item() or 0) >= 0.7
            for other in of.amounts
            if other != name
        )
    ] + [
        name
        for name in of.words
        if any(
            own.n_unique() <= len(own) / 2
            and of.rows.select(key, name).n_unique() == of.rows[key].n_unique()
            for key, own in of.varied.items()
            if key != name
        )
    ]
