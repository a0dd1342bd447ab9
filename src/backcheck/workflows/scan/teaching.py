"""A person's verdicts in a scan: learning from the judged rows, and revising each batch's cells."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from backcheck.checks import words
from backcheck.checks.suspects import RULE, VERDICT, Suspects, blamed_column, cell_table
from backcheck.checks.teaching.lessons import Lessons, Rows
from backcheck.checks.teaching.verdicts import Verdict
from backcheck.table.names import closest, workable
from backcheck.table.parse.typed import value_rows
from backcheck.table.parse.values import text_of, texts_of
from backcheck.table.sources.sampling import detached
from backcheck.table.text import quoted
from backcheck.workflows.accepted import as_listed

_TOLD = 5  # verdicts that no longer apply; the others are counted
# These kinds expect a value that the table itself holds. The others estimate, or guess a spelling.
_KNOWN_VALUES = ["variant", "outvoted", "off_constant", "clash"]
_DECIDED = pl.Schema(
    {"row": pl.Int64(), "column": pl.String(), "wrong": pl.Boolean(), "fix": pl.String()}
)


def rows_of(written: pl.DataFrame, first_row: int, entries: pl.DataFrame) -> Rows:
    rows = pl.int_range(first_row, first_row + len(written), eager=True)
    suspects = entries.filter("due").select("row", blamed_column(), "severity", "cause")
    return Rows(rows, written, suspects)


def chosen(some: Rows, wanted: np.ndarray) -> Rows:
    rows = some.rows.filter(wanted)
    suspects = some.suspects.filter(pl.col("row").is_in(rows.implode()))
    return Rows(rows, detached(some.written.filter(wanted)), detached(suspects))


def joined(parts: Iterable[Rows]) -> Rows:
    rows, written, suspects = zip(*parts, strict=True)
    return Rows(pl.concat(rows), pl.concat(written, how="vertical_relaxed"), pl.concat(suspects))


@dataclass(frozen=True)
class Taught:
    verdicts: Sequence[Verdict] = ()  # on cells and rows: those that still apply
    causes: dict[str, Verdict] = field(default_factory=dict)  # that are wrong
    lessons: Lessons = field(default_factory=lambda: Lessons({}, {}))
    notices: Sequence[str] = ()  # of verdicts that no longer apply

    def revised(
        self,
        written: pl.DataFrame,
        first_row: int,
        entries: pl.DataFrame,
        accepted: Collection[str],
    ) -> pl.DataFrame:
        """With `cleared` for a suspect that is fine, and with entries for other wrong cells."""
        entries = entries.with_columns(cleared=False, told=False)
        if self.verdicts:
            some = rows_of(written, first_row, entries)
            decisions = self._decisions(some)
            entries = _with_decisions(_overruled(entries, decisions, accepted), decisions, some)
        return (self._with_causes(entries) if self.causes else entries).drop("told")

    def _decisions(self, some: Rows) -> pl.DataFrame:
        """A verdict on the cell itself comes before one on its row, and both before a lesson."""
        own = [one for one in self.verdicts if some.rows[0] <= (one.row or 0) <= some.rows[-1]]
        direct = [(one.row, one.column, one.is_wrong, one.value) for one in own]
        direct += [
            (one.row, name, False, None)
            for one in own
            if one.column is None and not one.is_wrong
            for name in some.written.columns
        ]
        told = pl.DataFrame(direct, _DECIDED, orient="row").with_columns(told=True)
        spread = (
            one.cast(_DECIDED).with_columns(told=False) for one in self.lessons.revisions(some)
        )
        decisions = pl.concat([told, *spread])
        fix = pl.col("fix").drop_nulls().first().over("row", "column")
        return decisions.with_columns(fix=pl.when("wrong").then(fix)).unique(
            ["row", "column"], keep="first", maintain_order=True
        )

    def _with_causes(self, entries: pl.DataFrame) -> pl.DataFrame:
        causes = [cause for cause in entries["cause"].unique() if as_listed(cause) in self.causes]
        values = pl.Series(
            [self.causes[as_listed(cause)].value for cause in causes], dtype=pl.String
        )
        given = pl.col("cause").replace_strict(
            pl.Series(causes, dtype=pl.String), values, default=None
        )
        is_wrong = (
            pl.col("cause").is_in(causes) & pl.col("due") & ~(pl.col("cleared") & pl.col("told"))
        )
        own = pl.when("told").then("fix")  # a value given for the cell itself
        fix = pl.when(blamed_column().is_not_null()).then(
            pl.coalesce(own, given, "fix", _known_value())
        )
        return entries.with_columns(
            cleared=pl.col("cleared") & ~is_wrong,
            severity=pl.when(is_wrong).then(pl.lit("error")).otherwise("severity"),
            fix=pl.when(is_wrong).then(fix).otherwise("fix"),
        )


def _known_value() -> pl.Expr:
    is_level = (pl.col("kind") != "clash") | pl.col("number").is_null()
    is_known = pl.col("kind").is_in(_KNOWN_VALUES) & is_level & (pl.col("expected") != "blank")
    return pl.when(is_known).then("expected")


def _overruled(
    entries: pl.DataFrame, decisions: pl.DataFrame, accepted: Collection[str]
) -> pl.DataFrame:
    """Without the accepted causes of cells that were themselves marked wrong."""
    causes = [cause for cause in entries["cause"].unique() if as_listed(cause) in accepted]
    marked = decisions.filter("wrong", "told").select("row", "column")
    marked = marked.join(pl.DataFrame({"cause": causes}, {"cause": pl.String}), how="cross")
    return entries.join(marked, ["row", "column", "cause"], "anti", maintain_order="left")


def _with_decisions(entries: pl.DataFrame, decisions: pl.DataFrame, some: Rows) -> pl.DataFrame:
    decisions, on = decisions.rename({"column": "blamed", "fix": "right"}), ["row", "blamed"]
    entries = entries.drop("told").with_columns(blamed_column().alias("blamed"))
    fresh = decisions.filter("wrong").join(
        entries.filter("due"), on, "anti", nulls_equal=True, maintain_order="left"
    )
    added = _new_entries(fresh, some).with_columns(due=True, cleared=False, blamed="column")
    entries = pl.concat([added, entries]).join(
        decisions, on, "left", nulls_equal=True, maintain_order="left"
    )
    wrong, told = pl.col("wrong").fill_null(False), pl.col("told").fill_null(False)
    is_fine = ~pl.col("wrong").fill_null(True) & (told | (pl.col("kind") != RULE))
    fix = pl.coalesce("right", "fix", pl.when(told).then(_known_value()))
    return entries.with_columns(
        cleared=is_fine,
        severity=pl.when(wrong & pl.col("due")).then(pl.lit("error")).otherwise("severity"),
        fix=pl.when(wrong).then(fix).otherwise("fix"),
        told=told & (is_fine | pl.col("right").is_not_null()),
    ).drop("blamed", "wrong", "right")


def _new_entries(fresh: pl.DataFrame, some: Rows) -> pl.DataFrame:
    found = []
    for (column, told), own in fresh.group_by("blamed", "told", maintain_order=True):
        said = "was marked wrong" if told else "is like cells that were marked wrong"
        if column is None:
            found.append(
                Suspects(
                    own["row"].to_numpy(), None, f"the row {said}", f"the row {said}", kind=VERDICT
                )
            )
            continue
        own = own.with_columns(
            value=texts_of(workable(some.written[column])[own["row"] - some.rows[0]])
        )
        for value, rows in own.group_by("value", maintain_order=True).agg("row").rows():
            reason = f"{column} is {words.text(value)}, which {said}"
            found.append(Suspects(rows, column, f"{column} {said}", reason, kind=VERDICT))
    return cell_table(found)


def still_applying(
    verdicts: Sequence[Verdict], some: Rows, rows: int
) -> tuple[list[Verdict], list[str]]:
    """And notices of the others."""
    places = {row: at for at, row in enumerate(some.rows)}
    kept, notices = [], []
    for one in verdicts:
        if one.row not in places:
            fault = f"the table has {words.rows(rows)}, counted from 0"
        elif one.column is None:
            holds = not one.was or any(
                map(one.fits, map(text_of, next(value_rows(some.written[places[one.row]]))))
            )
            fault = "" if holds else f"row {one.row} no longer holds {quoted(one.was)}"
        elif one.column not in some.written.columns:
            close = closest(one.column, some.written.columns)
            fault = f"the table has no column {quoted(one.column)}" + (
                f"; did you mean {quoted(close)}?" if close else ""
            )
        else:
            cell = texts_of(some.written[one.column].slice(places[one.row], 1))[0]
            now = f"{quoted(one.column)} in row {one.row} reads {quoted(cell or '')}"
            fault = "" if one.fits(cell) else f"{now}, not {quoted(one.was)}"
        if fault:
            notices.append(f"{one.place}, does not apply: {fault}")
        else:
            kept.append(one)
    more = [f"{len(notices) - _TOLD:,} more verdicts do not apply"] * (len(notices) > _TOLD)
    return kept, notices[:_TOLD] + more
