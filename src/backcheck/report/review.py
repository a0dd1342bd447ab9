"""The rows that a scan's page holds: some of each finding, the next oddest, and those to review."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import polars as pl

from backcheck.evidence.suspects import blamed_column
from backcheck.table import fingerprints
from backcheck.table.parse.values import texts_of

# With the template's limits on the length of each text, these keep nearly any page under 5 MB.
MOST_ROWS = 500
MOST_COLUMNS = 40
MOST_CELLS = 7000
MOST_REASONS = 900

FEW_COLUMNS = 12  # fit on a screen in the table's own order
_FURTHER_ROWS = 1500  # about what their share of the page holds
OFFERED = 10  # a few minutes' work
_SPARE_ROWS, _LEAST_ROWS = 10, 25  # that are not flagged, so that the cut can be judged

Record = dict[str, Any]


class Offered(NamedTuple):
    """Rows whose verdicts would teach most."""

    places: pl.DataFrame  # row, line, file
    written: pl.DataFrame


class Review(NamedTuple):
    columns: list[str]
    rows: list[Record]  # by rank, and then those that are only offered
    further: list[Record]  # not in the page's table, but for the script to show beside a cell

    @classmethod
    def of(
        cls,
        entries: pl.DataFrame,
        written: pl.DataFrame,
        findings: Sequence[Record],
        offer: Callable[[int], Offered] | None,
        values: Callable[[pl.DataFrame], dict[str, list[float]]],
        ignored: Collection[str],
        share: float = 1,
    ) -> "Review":
        columns = _columns(entries, [name for name in written.columns if name not in ignored])
        most_rows = math.ceil(share * min(MOST_ROWS, MOST_CELLS // max(len(columns), 1)))
        places = {one["topic"]: at for at, one in enumerate(findings)}
        chosen = _chosen(entries.with_row_index("at"), most_rows).with_columns(
            blamed=blamed_column()
        )
        groups = [own.to_dicts() for own in chosen.partition_by("row")]
        rows = [
            own[0] | {"entries": [one | {"finding": places.get(one["topic"])} for one in own]}
            for own in groups
        ]
        _add_cells(
            rows,
            written[pl.Series([own[0]["at"] for own in groups], dtype=pl.Int64), :],
            columns,
            values,
        )
        if offer and len(written.columns):
            offered = offer(OFFERED)
            blank: Record = {"rank": None, "score": None, "flagged": False, "entries": []}
            marked = offered.places.with_columns(fingerprints.of_rows(offered.written))
            more = [blank | place for place in marked.to_dicts()]
            _add_cells(more, offered.written, columns, values)
            by_row = {row["row"]: row for row in [*more, *rows]}
            rows += [row for row in more if by_row[row["row"]] is row]
            for row in more:
                by_row[row["row"]]["offered"] = True
        others = _further(entries, rows).head(int(share * _FURTHER_ROWS) if offer else 0)
        further = others["row", "line", "file", "fingerprint"].to_dicts()
        _add_cells(further, written[others["at"], :], columns, lambda _: {})
        return cls(columns, rows, further)


def turns_by_value(entries: pl.DataFrame) -> pl.Series:
    """Each entry's place in its finding, were every value to have a row before any has a second."""
    place = pl.int_range(pl.len())
    rounds = entries.select("family", round=place.over("family", "value"))
    return rounds.select(pl.col("round").rank("ordinal").over("family") - 1).to_series()


def _columns(entries: pl.DataFrame, shown: Sequence[str]) -> list[str]:
    """In the table's order, unless it is wide: then those that reasons name come first."""
    names = dict.fromkeys(shown)
    if len(names) <= FEW_COLUMNS:
        return list(names)
    blamed = [name for name in entries["column"] if name in names]
    wheres = " ".join(entries["where"].drop_nulls().unique(maintain_order=True)[:MOST_REASONS])
    named = [name for name in names if name in wheres]
    return list(dict.fromkeys([*blamed, *named, *names]))[:MOST_COLUMNS]


def _chosen(entries: pl.DataFrame, most_rows: int) -> pl.DataFrame:
    """The findings take turns, so that a large one does not crowd out the others."""
    listed = entries.filter("listed")
    listed = listed.with_columns(turn=turns_by_value(listed))
    rows = listed.sort("confirmed", "turn", maintain_order=True)["row"].unique(maintain_order=True)
    others = entries.filter("leads", ~pl.col("row").is_in(rows.implode())).sort("rank", "row")[
        "row"
    ]
    spare = others.head(max(_SPARE_ROWS, _LEAST_ROWS - len(rows)))
    rows = pl.concat([rows, spare]).head(most_rows)
    own = entries.filter(pl.col("listed") | pl.col("leads"), pl.col("row").is_in(rows.implode()))
    if len(own) > MOST_REASONS:
        sizes = rows.to_frame().join(own.group_by("row").len(), "row", maintain_order="left")
        kept = sizes.filter(pl.col("len").cum_sum() <= MOST_REASONS)["row"]
        own = own.filter(pl.col("row").is_in(kept.implode()))
    return own.sort("rank", "row", "leads", descending=[False, False, True], maintain_order=True)


def _further(entries: pl.DataFrame, rows: list[Record]) -> pl.DataFrame:
    """An entry for each other row that has a cell to judge."""
    held = pl.Series([row["row"] for row in rows], dtype=pl.Int64).implode()
    others = entries.with_row_index("at").filter("notable", ~pl.col("row").is_in(held))
    others = others.unique("row", keep="first", maintain_order=True)
    return others.sort(turns_by_value(others), maintain_order=True)


def _add_cells(
    rows: list[Record],
    written: pl.DataFrame,
    columns: list[str],
    values: Callable[[pl.DataFrame], dict[str, list[float]]],
) -> None:
    numbers = values(written) if rows else {}
    texts = {name: texts_of(written.get_column(name)).to_list() for name in columns}
    for at, row in enumerate(rows):
        row["offered"] = False
        row["cells"] = {name: texts[name][at] for name in columns}
        keys = ((name, numbers[name][at]) for name in columns if name in numbers)
        row["sort_keys"] = {name: key for name, key in keys if math.isfinite(key)}
