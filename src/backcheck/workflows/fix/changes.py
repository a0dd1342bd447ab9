"""From the changes that were chosen to those that can be made, each with its old text and line."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.engines.base import Engine
from backcheck.errors import warn
from backcheck.table.copies.edits import Edit, Left, RowEdit
from backcheck.table.copies.values import typed, with_texts
from backcheck.table.names import workable
from backcheck.table.parse.values import texts_of
from backcheck.table.sources.batches import Batch, with_first_rows
from backcheck.table.text import quoted

LOG = pl.Schema({"row": pl.Int64()} | dict.fromkeys(["column", "old", "new", "why"], pl.String()))
DROPPED = "its row was dropped"

# A row that `drops` has a line with no column, and then one for each of its cells.
_PLAN = pl.Schema(
    {**LOG, "file": pl.String(), "line": pl.Int64(), "place": pl.Int64()}
    | {"drops": pl.Boolean(), "left": pl.String()}  # why it cannot be made
)
_NAMED = 5  # reasons for leaving cells, which each take a notice


class Plan(NamedTuple):
    lines: pl.DataFrame  # in order of row

    @classmethod
    def of(cls, engine: Engine, changes: pl.DataFrame, has_types: bool) -> "Plan":
        """Unless the table `has_types` of its own, a column of whole numbers takes a fraction."""
        if not len(changes):
            return cls(pl.DataFrame(schema=_PLAN))
        changes = changes.unique(["row", "column"], keep="first", maintain_order=True)
        common = engine.hold(changes.cast({"row": pl.Int64})), engine.hold(has_types)
        shares = engine.fetch(engine.each("Mending", _look_up, *common, own=[engine.first_rows()]))
        padding: Counter[str] = Counter()
        for _, own in shares:
            padding.update(own)
        lines = pl.concat(one for one, _ in shares)
        lines = _padded(lines, [name for name, votes in padding.items() if votes > 0])
        is_change = pl.col("drops") | pl.col("old").ne_missing(pl.col("new"))
        order = "row", ~pl.col("drops"), "place"
        return cls(lines.filter(is_change).sort(order, maintain_order=True))

    def edits(self, by_row: bool = False) -> list[RowEdit]:
        """At their lines or, `by_row`, at their places in the whole table from 1."""
        rows: dict[int, RowEdit] = {}
        pending = self.lines.filter(pl.col("left").is_null())
        for line, place, old, new, drops in pending.select(
            _line(by_row), "place", "old", "new", "drops"
        ).iter_rows():
            row = rows.setdefault(line, RowEdit(line))
            if not drops:
                row.cells.append(Edit(place, old, new))
            elif row.dropped is None:
                row.dropped = []
            else:
                row.dropped.append(old)
        return list(rows.values())

    def without(self, left: Left, by_row: bool = False) -> "Plan":
        if not left:
            return self
        keys = self.lines.select(_line(by_row), pl.when(~pl.col("drops")).then("place"))
        reasons = pl.Series([left.get(key) for key in keys.iter_rows()], dtype=pl.String)
        return Plan(self.lines.with_columns(left=pl.coalesce("left", reasons)))

    @property
    def made(self) -> pl.DataFrame:
        return self._applicable.filter(pl.col("left").is_null())

    @property
    def left(self) -> pl.DataFrame:
        is_one = ~pl.col("drops") | pl.col("column").is_null()
        return self._applicable.filter(pl.col("left").is_not_null(), is_one)

    @property
    def _applicable(self) -> pl.DataFrame:
        """The cells of a row that goes are not mended as well."""
        is_gone = (pl.col("drops") & pl.col("left").is_null()).any().over("row")
        return self.lines.filter(pl.col("drops") | ~is_gone)

    def tell_what_is_left(self, unit: str) -> None:
        firsts = self.left.group_by("column", "left", maintain_order=True).agg(
            pl.len(), pl.first("line", "new")
        )
        for column, why, count, line, new in firsts.head(_NAMED).rows():
            where = f"{unit} {line}" + f" and {count - 1:,} more" * (count > 1)
            if column is None:
                warn(f"{where}: a repeated row was not dropped, since {why}")
            else:
                value = "a blank" if new is None else quoted(new)
                warn(f"{where}, column {quoted(column)}: {value} cannot go in it, since {why}")
        if rest := firsts["len"][_NAMED:].sum():
            warn(f"{rest:,} more changes cannot be made, for such reasons")


def mended(written: pl.DataFrame, first_row: int, made: pl.DataFrame) -> pl.DataFrame:
    """Some rows with a plan's changes. Every other cell stays as it is."""
    own = made.filter(pl.col("row").is_between(first_row, first_row + len(written) - 1))
    if not len(own):
        return written
    columns = {cells.name: cells for cells in written}
    for (name,), changes in own.filter(~pl.col("drops")).group_by("column"):
        new = dict(zip(changes["row"] - first_row, changes["new"], strict=True))
        columns[name] = with_texts(
            columns[name], new, _widened(columns[name].dtype, changes["new"])
        )
    dropped = own.filter("drops")["row"].to_numpy()
    return pl.DataFrame(columns).filter(~np.isin(np.arange(len(written)) + first_row, dropped))


def _line(by_row: bool) -> pl.Expr:
    return pl.col("row") + 1 if by_row else pl.col("line")


def _look_up(
    batches: Iterable[Batch], changes: pl.DataFrame, has_types: bool, start: int
) -> tuple[pl.DataFrame, Counter[str]]:
    """A plan's lines, and for each changed column how many more cells are padded than not."""
    found, padding = [pl.DataFrame(schema=_PLAN)], Counter[str]()
    names = changes["column"].drop_nulls().unique().to_list()
    for first_row, batch in with_first_rows(batches, start):
        for name in names:
            if (cells := workable(batch.written.get_column(name))).dtype == pl.String:
                is_padded = cells.str.starts_with(" ") | cells.str.ends_with(" ")
                padding[name] += 2 * int(is_padded.sum()) - cells.count()
        own = changes.filter(pl.col("row").is_between(first_row, first_row + len(batch) - 1))
        for (name,), some in own.group_by("column", maintain_order=True):
            at = some["row"] - first_row
            some = some.with_columns(line=batch.lines[at], file=pl.lit(batch.file))
            if name is None:
                lines = _dropping(some, batch.written[at])
            else:
                place, cells = batch.written.get_column_index(name), batch.written.get_column(name)
                lines = [_changing(some, workable(cells)[at], has_types).with_columns(place=place)]
            found += [one.select(_PLAN.names()).cast(_PLAN) for one in lines]
    return pl.concat(found), padding


def _dropping(rows: pl.DataFrame, written: pl.DataFrame) -> list[pl.DataFrame]:
    rows = rows.with_columns(old=None, new=None, place=None, drops=True, left=None)
    return [rows] + [
        rows.with_columns(
            column=pl.lit(cells.name), old=texts_of(cells), place=place, why=pl.lit(DROPPED)
        )
        for place, cells in enumerate(written)
    ]


def _changing(changes: pl.DataFrame, cells: pl.Series, has_types: bool) -> pl.DataFrame:
    """The new text is that of the value as its column holds it."""
    given = changes["new"].replace("", None)
    dtype = cells.dtype if has_types else _widened(cells.dtype, given)
    new = texts_of(typed(given.to_list(), dtype))
    fits = given.is_null() | (texts_of(typed(new.to_list(), dtype)) == new).fill_null(False)
    return changes.with_columns(
        old=texts_of(cells),
        new=new.zip_with(fits, given),
        drops=False,
        left=pl.when(~fits).then(pl.lit(f"the column holds {cells.dtype.base_type()}")),
    )


def _widened(dtype: pl.DataType, texts: pl.Series) -> pl.DataType:
    has_fractions = dtype.is_integer() and (texts.cast(pl.Float64, strict=False) % 1 > 0).any()
    return pl.Float64() if has_fractions else dtype


def _padded(lines: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """Where spaces around cells are a column's layout, a cell keeps its own."""
    old, new = pl.col("old"), pl.col("new")
    is_bare = (new == new.str.strip_chars(" ")) & (old.str.strip_chars(" ") != new)
    before, after = old.str.extract(r"^( *)"), old.str.extract(r"[^ ]( *)$").fill_null("")
    keeps = pl.col("column").is_in(columns) & is_bare
    return lines.with_columns(new=pl.when(keeps).then(before + new + after).otherwise(new))
