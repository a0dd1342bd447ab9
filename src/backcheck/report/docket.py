"""What a scan's page puts up for a verdict: each topic's cells, gathered by what they hold."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import msgspec
import polars as pl

from backcheck.evidence.suspects import VERDICT, as_listed, blamed_column, public_cells
from backcheck.report.wording import shortened
from backcheck.verdicts.file import Verdict

# These are the docket's share of a page of 5 MB.
MOST_VALUES, MOST_BYTES = 4000, 900_000
MOST_CELLS = 10_000  # each by its row and fingerprint
_EXAMPLES = 2  # of a value whose cells are past that
_MOST_BESIDE = 30_000  # further cells in rows that the page holds, which cost only a number each

_ALIKE = ["topic", "cause", "column", "value", "fix", "suggestion", "expected"]
_PLACE = ["row", "line", "file", "fingerprint"]

Record = dict[str, Any]


class Value(NamedTuple):
    """Cells of one finding that hold the same text, and are offered the same in its place."""

    cause: str  # in full
    column: str | None  # None for whole rows
    text: str
    fix: str | None  # as it would be with no verdict
    suggestion: str | None
    expected: str | None
    reason: str
    cells: list[tuple[int, int, str, str]]  # row, line, file, fingerprint
    more: int  # cells that do not fit on the page
    is_shared: bool  # whether a verdict on its cause and text would reach other cells too


class Rest(NamedTuple):
    """Cells of values that do not fit on the page."""

    cells: int = 0
    fixes: int = 0
    suggestions: int = 0


class Docket(NamedTuple):
    values: dict[str, list[Value]]  # by topic, the commonest first
    omitted: dict[str | None, Rest]  # None has those of all the findings that are not shown

    @classmethod
    def of(
        cls,
        cells: pl.DataFrame,
        cleared: pl.DataFrame,
        topics: Sequence[str],
        verdicts: Sequence[Verdict],
        rows: Sequence[int],
        share: float,
    ) -> "Docket":
        """`rows` are those that the page holds whole. `share` scales the limits."""
        cells = _with_cleared(cells.drop_nulls("row"), cleared, verdicts)
        is_shown = pl.col("topic").is_in(pl.Series(topics, dtype=pl.String).implode())
        groups = _in_turn(cells.filter(is_shown))
        held = _within_size(groups.head(int(share * MOST_VALUES)).to_dicts(), share * MOST_BYTES)
        kept = pl.col("group").is_in(
            pl.Series([one["group"] for one in held], dtype=pl.UInt32).implode()
        )
        counts = _shares([one["count"] for one in held], int(share * MOST_CELLS))
        beside = _in_judged_rows(cells.filter(kept), rows, int(share * _MOST_BESIDE))
        values: dict[str, list[Value]] = {topic: [] for topic in topics}
        for group, count in zip(held, counts, strict=True):
            own = sorted({*group["at"][:count], *beside.get(group["group"], ())})
            values[group["topic"]].append(_value(group, cells[own]))
        left = cells.filter(~kept, ~pl.col("is_named"))
        omitted = left.group_by(pl.when(is_shown).then("topic")).agg(
            pl.len(), pl.col("fix", "suggestion").count()
        )
        return cls(values, {topic: Rest(*counts) for topic, *counts in omitted.rows()})


def cleared_by(verdicts: Sequence[Verdict], entries: pl.DataFrame) -> pl.Series:
    """Whether it was a verdict that cleared each entry, and not a list of accepted causes."""
    fine = {_subject(one) for one in verdicts if not one.is_wrong}
    cells = entries.select("row", blamed_column(), "cause", "family", pl.col("value").fill_null(""))
    is_cleared = [
        not fine.isdisjoint(
            [(row, column), (row, None), *product(map(as_listed, names), (None, as_listed(text)))]
        )
        for row, column, *names, text in cells.rows()
    ]
    return entries["accepted"] & pl.Series(is_cleared, dtype=pl.Boolean)


def _subject(one: Verdict) -> tuple[Any, Any]:
    return (one.cause, one.was and as_listed(one.was)) if one.cause else (one.row, one.column)


def _with_cleared(
    cells: pl.DataFrame, cleared: pl.DataFrame, verdicts: Sequence[Verdict]
) -> pl.DataFrame:
    """`is_named` cells have a verdict to themselves, which tells the page what becomes of them."""
    cleared = public_cells(cleared).hstack(cleared["file", "line", "topic", "confirmed"])
    both = [cells.with_columns(is_settled="confirmed"), cleared.with_columns(is_settled=True)]
    types = {"row": pl.Int64, "column": pl.String}
    named = pl.DataFrame([_subject(one) for one in verdicts if not one.cause], types, orient="row")
    named = named.unique().with_columns(is_named=True)
    # No two whole rows are alike, so each is a value of its own.
    alike = [
        *_ALIKE,
        "own_fix",
        "own_suggestion",
        pl.when(pl.col("column").is_null()).then("row").alias("whole"),
    ]
    return (
        pl.concat(both, how="diagonal_relaxed")
        .join(named, list(types), "left", nulls_equal=True, maintain_order="left")
        .with_row_index("at")
        .with_columns(pl.col("is_named").fill_null(False), group=pl.first("at").over(alike))
    )


def _in_turn(cells: pl.DataFrame) -> pl.DataFrame:
    """The findings take turns, and values that wait for a verdict go before the others."""
    groups = cells.group_by("group", maintain_order=True).agg(
        pl.first(*_ALIKE, "kind", "reason", "own_fix", "own_suggestion"),
        pl.col("is_settled", "confirmed").all(),
        pl.col("at").head(MOST_CELLS),
        count=pl.len(),
        unnamed=(~pl.col("is_named")).sum(),
    )
    trimmed = pl.col("value").fill_null("").str.strip_chars().str.replace_all("\xa0", " ")
    groups = groups.with_columns(is_shared=pl.len().over("cause", trimmed) > 1)
    groups = groups.sort("is_settled", "count", descending=[False, True], maintain_order=True)
    turn = pl.int_range(pl.len()).over("topic")
    # A verdict on a cause or a text does not say how many cells it changes, so its value must.
    can_wait = pl.col("is_settled") & ~(pl.col("confirmed") & (pl.col("unnamed") > 0))
    return groups.sort(can_wait & (turn > 0), turn, maintain_order=True)


def _in_judged_rows(cells: pl.DataFrame, rows: Sequence[int], most: int) -> dict[int, list[int]]:
    """By group, the cells that a verdict given from their row would reach."""
    is_held = pl.col("row").is_in(pl.Series(rows, dtype=pl.Int64).implode())
    own = cells.filter(is_held | pl.col("column").is_null().any().over("row")).head(most)
    return dict(own.group_by("group").agg("at").rows())


def _within_size(groups: list[Record], most: float) -> list[Record]:
    """A text is held whole or not at all, since a verdict must give it exactly."""
    held, spare = [], most
    for one in groups:
        one["reason"] = shortened(one["reason"], 400)
        size = size_in_page([one[name] for name in (*_ALIKE[3:], "cause", "reason")]) + 100
        if size <= min(spare, most / 20):
            held.append(one)
            spare -= size
    return held


def _shares(counts: Sequence[int], spare: int) -> list[int]:
    """How many cells of each value are held: all of the smaller ones, and examples of the rest."""
    shares = [min(count, _EXAMPLES) for count in counts]
    spare -= sum(shares)
    for at in sorted(range(len(counts)), key=counts.__getitem__):
        if (further := counts[at] - shares[at]) <= spare:
            shares[at], spare = counts[at], spare - further
    return shares


def _value(group: Record, held: pl.DataFrame) -> Value:
    text, fix, suggestion = group["value"] or "", group["fix"], group["suggestion"]
    if group["confirmed"]:
        # A verdict has put its value in `fix`. What a lesson offers is no cell's own.
        taught = fix if group["kind"] == VERDICT else None
        fix, suggestion = group["own_fix"], group["own_suggestion"] or taught
    return Value(
        group["cause"],
        group["column"],
        text,
        fix,
        suggestion,
        group["expected"],
        group["reason"],
        held[_PLACE].rows(),
        group["unnamed"] - int((~held["is_named"]).sum()),
        group["is_shared"],
    )


def in_page(data: Any) -> bytes:
    """As JSON that cannot end the element that holds it."""
    return msgspec.json.encode(data).replace(b"<", rb"\u003c")


def size_in_page(data: Any) -> int:
    return len(in_page(data))
