"""Applying verdicts to a batch's suspect cells.

A verdict changes what it names and nothing else. What it teaches about other cells becomes a
finding of its own, whose suggestions wait for a further verdict.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from backcheck import words
from backcheck.evidence.decision import severity
from backcheck.evidence.suspects import (
    RULE,
    VERDICT,
    as_listed,
    blamed_column,
    is_spelling,
    listed_each,
)
from backcheck.evidence.weights import trained
from backcheck.parts import lazy
from backcheck.verdicts.file import Verdict
from backcheck.verdicts.lessons import Lessons
from backcheck.verdicts.merges import is_merge, merged_cells
from backcheck.verdicts.rows import Rows

_CELL = ["row", "blamed"]
_SAID = pl.Schema({"wrong": pl.Boolean(), "given": pl.String()})
_ON_CELLS = pl.Schema({"row": pl.Int64(), "blamed": pl.String(), **_SAID})
_ON_CAUSES = pl.Schema({"named": pl.String(), "text": pl.String(), "at": pl.Int64(), **_SAID})


@dataclass(frozen=True)
class Judgement:
    on_rows: Sequence[Verdict] = ()  # and on cells, each at the row that it names now
    on_causes: Sequence[Verdict] = ()
    lessons: Lessons = field(default_factory=lambda: Lessons({}, {}))

    def __bool__(self) -> bool:
        return bool(self.on_rows or self.on_causes)

    @lazy
    def reaches_any_row(self) -> bool:
        """Even one in which nothing was found."""
        return bool(self.on_rows) or any(map(is_merge, self.on_causes))

    def applied(
        self, entries: pl.DataFrame, some: Rows, accepted: frozenset[str]
    ) -> tuple[pl.DataFrame, set[int]]:
        """The entries, one for each cell, and the places in `on_causes` of those that met a cell.

        A verdict on the cell comes before one on its row, its text, and last its cause.
        """
        merged = merged_cells(self.on_causes, some).with_columns(wrong=True)
        own = self._on_cells(some).with_columns(said=pl.lit("was marked wrong"))
        own = pl.concat([own, merged[own.columns]]).unique(_CELL, keep="first", maintain_order=True)
        learned = self.lessons.revisions(some).rename({"column": "blamed"})
        learned = learned.join(own, _CELL, "anti", maintain_order="left")
        entries = entries.with_columns(blamed_column().alias("blamed"), is_lesson=False)
        notable, order = entries.filter("notable"), entries.schema
        marked = own.filter("wrong").join(notable, _CELL, "anti", nulls_equal=True)
        added = pl.concat(
            [_marked(marked, some), _alike(learned, notable, some, accepted)],
            how="diagonal_relaxed",
        )
        # An entry that is not notable only says why its row ranks where it does.
        hidden = entries.filter(~pl.col("notable")).join(added, _CELL, "anti", nulls_equal=True)
        entries = pl.concat([order.to_frame(), added, notable, hidden], how="diagonal_relaxed")
        entries = self._with_verdicts(entries, own.drop("said"))
        met = set(entries["met"].explode(empty_as_null=False).drop_nulls()) | set(merged["at"])
        entries = _with_lessons(_lesson_or_check(_as_judged(entries)), learned).with_columns(
            severity()
        )
        kept = [name for name in order if name not in ("blamed", "is_lesson")]
        return entries.sort("row", ~pl.col("notable"), "severity", maintain_order=True)[kept], met

    def _on_cells(self, some: Rows) -> pl.DataFrame:
        said = self._of_rows.filter(pl.col("row").is_between(some.rows[0], some.rows[-1]))
        fine_rows = said.filter(pl.col("blamed").is_null(), ~pl.col("wrong")).drop("blamed")
        names = pl.DataFrame({"blamed": some.written.columns})
        cells = pl.concat([said, fine_rows.join(names, how="cross")[said.columns]])
        return cells.unique(_CELL, keep="first", maintain_order=True)

    def _with_verdicts(self, entries: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
        """With `wrong`, which is null where no verdict speaks, and the value that was `given`."""
        causes = self._of_causes
        names = {
            name: pl.when("notable").then(listed_each(entries[name]))
            for name in ("cause", "family")
        }
        entries = entries.with_columns(
            named=names["cause"],
            broad=names["family"],
            text=listed_each(entries["value"].fill_null("")),
        )
        texts, whole = (
            causes.drop_nulls("text"),
            causes.filter(pl.col("text").is_null()).drop("text"),
        )
        layers = {
            "_cell": (own, _CELL),
            "_text": (texts, ["named", "text"]),
            "_broad_text": (texts.rename({"named": "broad"}), ["broad", "text"]),
            "_cause": (whole, ["named"]),
            "_family": (whole.rename({"named": "broad"}), ["broad"]),
        }
        for ending, (said, on) in layers.items():
            said = said.rename({name: name + ending for name in said.columns if name not in on})
            entries = entries.join(said, on, "left", nulls_equal=True, maintain_order="left")
        # A cause that was accepted stays so, but for the cells and texts that are named.
        entries = entries.with_columns(
            pl.when(~pl.col("accepted")).then(name).alias(name)
            for name in ("wrong_cause", "wrong_family")
        )
        given = pl.lit(None, pl.String)
        for ending in reversed(layers):
            speaks = pl.col(f"wrong{ending}").is_not_null()
            given = pl.when(speaks).then(f"given{ending}").otherwise(given)
        return entries.with_columns(
            wrong=pl.coalesce(f"wrong{ending}" for ending in layers),
            given=given,
            met=pl.concat_list(f"at{ending}" for ending in layers if ending != "_cell"),
        )

    @lazy
    def _of_rows(self) -> pl.DataFrame:
        lines = [(one.row, one.column, one.is_wrong, one.value) for one in self.on_rows]
        return pl.DataFrame(lines, _ON_CELLS, orient="row")

    @lazy
    def _of_causes(self) -> pl.DataFrame:
        lines = [
            (one.cause, one.was and as_listed(one.was), at, one.is_wrong, one.value)
            for at, one in enumerate(self.on_causes)
        ]
        said = pl.DataFrame(lines, _ON_CAUSES, orient="row")
        return said.unique(["named", "text"], keep="last", maintain_order=True)


def _marked(cells: pl.DataFrame, some: Rows) -> pl.DataFrame:
    """Entries for the cells and rows that only their own verdict speaks against."""
    cells = cells.select(*_CELL, "said", probability=pl.lit(1.0))
    return _new_entries(cells, some).with_columns(accepted=False, listed=True, is_lesson=False)


def _alike(
    learned: pl.DataFrame, notable: pl.DataFrame, some: Rows, accepted: frozenset[str]
) -> pl.DataFrame:
    """Entries for the cells that a lesson alone suspects, or for which it has a better value."""
    # A commoner spelling is no rival to a correction, since it may need the same one.
    known = pl.when(~is_spelling()).then("suggestion")
    checked = notable.select(*_CELL, "listed", "fix", "probability", known=known, own="suggestion")
    cells = learned.filter("wrong").join(checked, _CELL, "left", maintain_order="left")
    is_better = pl.col("known").is_null() | pl.col("is_backed")
    is_better &= pl.col("suggestion").is_not_null() & pl.col("suggestion").ne_missing(pl.col("own"))
    cells = cells.filter(
        pl.col("listed").is_null() | (pl.col("listed") & is_better & pl.col("fix").is_null())
    )
    entries = _new_entries(cells.select(*_CELL, "said", "suggestion", _backed()), some)
    is_accepted = listed_each(entries["cause"]).is_in(list(accepted))
    return entries.with_columns(
        accepted=is_accepted, listed=~is_accepted, expected="suggestion", is_lesson=True
    )


def _backed() -> pl.Expr:
    """A lesson that verdicts bear out makes an error, and says no more of how likely it is."""
    least = pl.when("is_backed").then(trained().error_from)
    return pl.max_horizontal("probability", least).alias("probability")


def _new_entries(cells: pl.DataFrame, some: Rows) -> pl.DataFrame:
    """`said` of each cell ends its cause and its reason."""
    cells = cells.with_columns(column="blamed")
    values = some.values(cells)
    shown = pl.Series(list(map(words.text, values)), dtype=pl.String)
    of_row = pl.format("the row {}", "said")
    return (
        cells.with_columns(
            values,
            cause=pl.coalesce(pl.format("{} {}", "column", "said"), of_row),
            reason=pl.coalesce(pl.format("{} is {}, and {}", "column", shown, "said"), of_row),
            kind=pl.lit(VERDICT),
            notable=True,
        )
        .drop("said")
        .with_columns(family="cause")
    )


def _as_judged(entries: pl.DataFrame) -> pl.DataFrame:
    """A wrong cell takes the value that was given, or else the one that was offered for it."""
    is_wrong = pl.col("wrong").eq_missing(True) & pl.col("notable")
    is_fine = pl.col("wrong").eq_missing(False)
    right = pl.coalesce("given", "fix", "suggestion")
    differs = pl.col("blamed").is_not_null() & (right != pl.col("value").fill_null(""))
    return entries.with_columns(
        confirmed=is_wrong,
        accepted=(pl.col("accepted") | is_fine) & ~is_wrong,
        listed=(pl.col("listed") & ~is_fine) | is_wrong,
        probability=pl.when(is_wrong).then(1.0).otherwise("probability"),
        fix=pl.when(is_wrong).then(pl.when(differs).then(right)).otherwise("fix"),
        suggestion=pl.when(~is_wrong).then("suggestion"),
    )


def _lesson_or_check(entries: pl.DataFrame) -> pl.DataFrame:
    """A lesson speaks in a check's place, unless a verdict settled the check's entry or its own."""
    is_settled = pl.col("fix").is_not_null() | pl.col("accepted")
    of_lesson = pl.when("confirmed").then(3).when("accepted").then(-1).otherwise(1)
    strength = pl.when("is_lesson").then(of_lesson).otherwise(2 * is_settled.cast(pl.Int32))
    is_strongest = strength == strength.max().over(_CELL)
    return entries.filter(pl.col("blamed").is_null() | is_strongest)


def _with_lessons(entries: pl.DataFrame, learned: pl.DataFrame) -> pl.DataFrame:
    """Lessons also weigh what the checks found. That changes no cell, and hides none."""
    learned = learned.select(*_CELL, seems_wrong="wrong", is_backed="is_backed")
    entries = entries.join(learned, _CELL, "left", maintain_order="left")
    is_open = pl.col("listed") & pl.col("wrong").is_null() & pl.col("fix").is_null()
    is_open &= ~pl.col("kind").is_in([RULE, VERDICT])
    seems_fine = is_open & ~pl.col("seems_wrong")
    return entries.with_columns(
        probability=pl.when(seems_fine)
        .then(pl.col("probability").clip(upper_bound=trained().odd_from))
        .when(is_open & pl.col("seems_wrong"))
        .then(_backed())
        .otherwise("probability"),
        reason=pl.when(seems_fine)
        .then(pl.col("reason") + "; but cells like it were marked fine")
        .otherwise("reason"),
    )
