"""People keep causes in files, and the check that speaks for a cell may change between releases.

So a cell goes under a cause that they name, if any report on it has that cause or once had it.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from backcheck import words
from backcheck.evidence.suspects import (
    RULE,
    Suspects,
    as_listed,
    blamed_column,
    cell_table,
    listed_each,
)
from backcheck.parts import lazy
from backcheck.verdicts.file import Verdict
from backcheck.verdicts.rows import Rows

_OF_CELL = ["row", "column", "probability", "severity", "notable"]  # whatever its cause


@dataclass(frozen=True)
class NamedCauses:
    accepted: Collection[str]
    verdicts: Sequence[Verdict]  # on causes

    def __bool__(self) -> bool:
        return bool(self.accepted or self.verdicts)

    def applied(
        self, entries: pl.DataFrame, reports: Sequence[Suspects], of_model: pl.DataFrame, some: Rows
    ) -> pl.DataFrame:
        """`reports` count rows from the first of `some`. `of_model` is what it says unaided."""
        wanted = [one for one in self._with_formers(reports, some) if self._may_name(one)]
        reported = cell_table(wanted).with_columns(pl.col("row") + some.rows[0])
        # Only its own cause accepts a breach, and what is said of a whole row stands by itself.
        is_free = blamed_column().is_not_null() & (pl.col("kind") != RULE)
        said = pl.concat([entries, reported, of_model], how="diagonal").filter(is_free)
        told = [name for name in entries.columns if name not in _OF_CELL]
        named = self._narrowest(said, some).select("row", "column", *told)
        entries = entries.with_row_index("at")
        moved = entries.filter(is_free).drop(told).join(named, ["row", "column"])
        both = pl.concat([entries.join(moved, "at", "anti"), moved], how="diagonal")
        return both.sort("at").drop("at")

    def _with_formers(self, reports: Sequence[Suspects], some: Rows) -> Iterator[Suspects]:
        for one in reports:
            yield one
            if one.former and one.column and one.rows is not None:
                text = some.written[int(np.asarray(one.rows)[0]), one.column]
                instance = words.text(str(text).strip())
                yield replace(one, cause=one.former, instance=instance)

    def _may_name(self, one: Suspects) -> bool:
        """Asked first, so that no other report has to be worded."""
        return not self._causes.isdisjoint(map(as_listed, (one.full_cause, one.family)))

    def _narrowest(self, said: pl.DataFrame, some: Rows) -> pl.DataFrame:
        """For each cell: a cause that is named with its text, or else accepted, or else judged."""
        texts = listed_each(some.values(said).fill_null(""))
        names = [pl.lit(listed_each(said[name])) for name in ("cause", "family")]
        with_texts = [
            f"{one.cause}\n{as_listed(one.was)}" for one in self.verdicts if one.was is not None
        ]
        whole = [one.cause for one in self.verdicts if one.was is None]
        turn = (
            pl.when(_is_any([name + "\n" + pl.lit(texts) for name in names], with_texts))
            .then(0)
            .when(_is_any(names, self.accepted))
            .then(1)
            .when(_is_any(names, whole))
            .then(2)
        )
        named = said.with_columns(turn=turn).drop_nulls("turn").sort("turn", maintain_order=True)
        return named.unique(["row", "column"], keep="first")

    @lazy
    def _causes(self) -> set[str | None]:
        return {*self.accepted, *(one.cause for one in self.verdicts)}


def _is_any(names: Sequence[pl.Expr], among: Collection[str | None]) -> pl.Expr:
    known = pl.Series(list(among), dtype=pl.String).implode()
    return pl.any_horizontal(name.is_in(known) for name in names)
