"""Texts that Python goes through while they are few, and polars searches when they are many."""

import re
from collections.abc import Sequence
from itertools import compress

import polars as pl

from backcheck.parts import lazy
from backcheck.table.threads import has_threads

_MANY = 300  # from here polars searches them sooner than Python does


class Strings:
    """They are there as a list, `texts`, and as a `series`. Each is made when it is needed."""

    def __init__(self, texts: list[str] | pl.Series) -> None:
        self.size, self._is_listed = len(texts), isinstance(texts, list)
        self.are_many = self.size >= _MANY and has_threads()
        setattr(self, "texts" if self._is_listed else "series", texts)

    @lazy
    def texts(self) -> list[str]:
        return self.series.to_list()

    @lazy
    def series(self) -> pl.Series:
        return pl.Series(self.texts, dtype=pl.String)

    def at(self, places: Sequence[int]) -> list[str]:
        if self._is_listed or not self.are_many or not len(places):
            return [self.texts[at] for at in places]
        return self.series.gather(list(places)).to_list()

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        """The places of the texts that hold it. Polars must find it wherever Python does."""
        if self.size == 1:  # a row that is served
            return [0] if pattern.search(self.texts[0]) else []
        if not self.are_many:
            return list(compress(range(self.size), map(pattern.search, self.texts)))
        near = self.series.str.contains(pattern.pattern).arg_true().to_list()
        return list(compress(near, map(pattern.search, self.at(near))))

    def holding(self, part: str) -> list[int]:
        if not self.are_many:
            return [at for at, text in enumerate(self.texts) if part in text]
        return self.series.str.contains(part, literal=True).arg_true().to_list()
