"""The tables of one run, as the checks across tables see them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.evidence.suspects import Suspects
from backcheck.links.codes import BLANK, are_whole, coded, combined
from backcheck.links.profile import Profile
from backcheck.parts import Floats, Ints, lazy
from backcheck.table.parse.numbers import parse_number, parse_numbers
from backcheck.table.parse.values import each_distinct, texts_of

# Nothing is trained for findings across tables. This only marks those that are errors.
_OF_AN_ERROR = 0.9

Stack = Sequence[str]  # tables of one header, whose rows are counted on from one to the next


class Placed(NamedTuple):
    table: str
    suspects: Suspects


@dataclass(frozen=True)
class Tables:
    profiles: Mapping[str, Profile]
    cells: Callable[[str, Sequence[str]], pl.DataFrame]  # a table's columns; it may be read again

    @lazy
    def siblings(self) -> dict[str, list[str]]:
        """For each table, all that have its header, itself among them."""
        groups: dict[frozenset[str], list[str]] = {}
        for name, profile in self.profiles.items():
            groups.setdefault(frozenset(profile.columns), []).append(name)
        return {name: names for names in groups.values() for name in names}

    def texts(self, stack: Stack, columns: Sequence[str]) -> list[pl.Series]:
        frames = [self.cells(name, columns) for name in stack if self.profiles[name].rows]
        none = pl.Series(dtype=pl.String)
        return [
            pl.concat([none, *(texts_of(own.get_column(column)) for own in frames)])
            for column in columns
        ]

    def codes(self, stack: Stack, columns: Sequence[str]) -> list[Ints]:
        parts = [[np.empty(0, np.int64)] * len(columns)]
        for profile in (self.profiles[name] for name in stack):
            if profile.codes:
                parts.append([profile.codes[name] for name in columns])
            elif profile.rows:
                are_dates = [profile.columns[name].column.kind == "date" for name in columns]
                parts.append(coded(self.cells(profile.name, columns).get_columns(), are_dates))
        return [np.concatenate(own) for own in zip(*parts, strict=True)]

    def key(self, stack: Stack, columns: Sequence[str]) -> Ints:
        return combined(self.codes(stack, columns))

    def numbers(self, stack: Stack, columns: Sequence[str]) -> list[Floats]:
        """A cell that is no number is NaN."""
        parts = [self._numbers(self.profiles[name], columns) for name in stack]
        return [np.concatenate(own) for own in zip(*parts, strict=True)]

    def damaged(self, stack: Stack) -> Ints:
        """The rows whose cells may not stand in their columns."""
        profiles = [self.profiles[name] for name in stack]
        starts = np.cumsum([0, *(one.rows for one in profiles)])
        return np.array(
            [row + at for one, at in zip(profiles, starts, strict=False) for row in one.damaged],
            np.int64,
        )

    def place(self, stack: Stack, row: int) -> str:
        """As in "line 7 of march.csv"."""
        ((name, own),) = self._split(stack, np.array([row]))
        return f"{self.profiles[name].place(int(own[0]))} of {name}"

    def placed(self, stack: Stack, one: Suspects) -> Iterator[Placed]:
        for name, rows in self._split(stack, np.asarray(one.rows)):
            yield Placed(name, replace(one, rows=rows))

    def _numbers(self, profile: Profile, columns: Sequence[str]) -> list[Floats]:
        """Whole numbers are their own codes, so a short table may not have to be read again."""
        marks, found = {name: profile.columns[name].column.decimal for name in columns}, {}
        for name in columns if profile.codes else ():
            if marks[name] == "." and np.all(
                are_whole(own := profile.codes[name]) | (own == BLANK)
            ):
                found[name] = np.where(own == BLANK, np.nan, own)
        if others := [name for name in columns if name not in found]:
            for name, texts in zip(others, self.texts([profile.name], others), strict=True):
                found[name] = numbers_in(texts, marks[name])
        return [found[name] for name in columns]

    def _split(self, stack: Stack, rows: Ints) -> Iterator[tuple[str, Ints]]:
        for name in stack:
            if len(own := rows[(rows >= 0) & (rows < self.profiles[name].rows)]):
                yield name, own
            rows = rows - self.profiles[name].rows


def judged(one: Suspects, kind: str, is_error: bool, is_declared: bool = False) -> Suspects:
    """With its severity settled, so that the decision passes it through."""
    probability = 1.0 if is_declared else _OF_AN_ERROR if is_error else None
    return replace(one, kind=kind, compares_rows=True, is_stated=True, probability=probability)


def by_code(codes: Ints, rows: Ints) -> list[Ints]:
    """These rows, grouped by their code."""
    rows = rows[np.argsort(codes[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1) if len(rows) else []


def numbers_in(texts: pl.Series, decimal: str) -> Floats:
    def read(text: str) -> float:
        return np.nan if (number := parse_number(text, decimal)) is None else number

    numbers = parse_numbers(texts, decimal)
    if numbers.null_count() == texts.null_count():
        return numbers.to_numpy()
    return each_distinct(texts.fill_null(""), read)
