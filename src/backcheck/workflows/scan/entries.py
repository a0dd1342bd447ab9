"""One batch's suspect cells, an entry each, and which of them count.

An entry is `notable` if it comes from a check, or its row is past the cut. The
others only say why a row ranks where it does. A notable entry is `listed` unless its cause is
`accepted`, or a verdict clears it, and `confirmed` if a verdict says that it is wrong. One
entry `leads` each row and gives it its reason.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.catalogue import ROW_KINDS
from backcheck.detect import conformal
from backcheck.detect.fitted import FittedDetector
from backcheck.evidence.decision import decide, severity, with_severity
from backcheck.evidence.suspects import (
    RULE,
    Suspects,
    blamed_column,
    cell_table,
    listed_each,
)
from backcheck.evidence.table import EvidenceTable
from backcheck.feeds.usual_errors import as_usual
from backcheck.table import fingerprints
from backcheck.table.parse.values import texts_of
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch
from backcheck.verdicts.applying import Judgement
from backcheck.verdicts.rows import Rows
from backcheck.workflows.scan.named_causes import NamedCauses
from backcheck.workflows.scan.ranking import Ranking
from backcheck.workflows.settling import in_notation, without_shifts_of_damage
from backcheck.workflows.shown_cells import without_ignored

_IS_ERROR = pl.col("severity") == "error"


class SuspectCells(NamedTuple):
    entries: pl.DataFrame  # in order of row, and within a row the strongest first
    some: Rows  # all of the batch
    met: set[int]  # the places of the verdicts on causes that met a cell


def judged_cells(written: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """Under the model's names, and with ignored columns blank, so that nothing can show them."""
    named, blank = schema.with_names(written), pl.Series(dtype=pl.String).clear(len(written))
    ignored = set(named.columns) - set(without_ignored(named, schema).columns)
    return pl.DataFrame([blank.alias(one.name) if one.name in ignored else one for one in named])


def found_rows(batch: Batch, ranking: Ranking, fitted: FittedDetector) -> Rows:
    written = judged_cells(batch.written, fitted.schema)
    found = _found_in(batch, ranking, fitted, partial(_reports, batch, ranking, fitted))
    return Rows.of(written, ranking.first_row, found)


def suspect_cells(
    batch: Batch,
    ranking: Ranking,
    fitted: FittedDetector,
    judgement: Judgement,
    accepted: frozenset[str],
) -> SuspectCells:
    reports = cache(partial(_reports, batch, ranking, fitted))
    found = _found_in(batch, ranking, fitted, reports)
    some = Rows.of(judged_cells(batch.written, fitted.schema), ranking.first_row, found)
    if named := NamedCauses(accepted, judgement.on_causes):
        found = named.applied(found, reports(), _of_model(batch, ranking, fitted, []), some)
    entries = _one_for_each_cell(_with_accepted(found, accepted))
    entries = with_severity(
        in_notation(entries, fitted.schema.columns).with_columns(
            some.values(entries), confirmed=False
        )
    )
    # For the page, where a verdict that replaces these two may be taken back.
    entries = entries.with_columns(own_fix="fix", own_suggestion="suggestion")
    entries, met = judgement.applied(entries, some, accepted) if judgement else (entries, set())
    return SuspectCells(entries, some, met)


def placed(
    suspects: SuspectCells,
    batch: Batch,
    ranking: Ranking,
    fitted: FittedDetector,
    id_columns: Sequence[str],
    flags_errors: bool,
) -> pl.DataFrame:
    """The entries with where their rows stand, in the file and in the ranking."""
    entries = suspects.entries
    at = entries["row"].to_numpy() - ranking.first_row
    # What a row check only doubts is in the row's score already, so there the cut decides.
    is_scored = entries["kind"].is_in(ROW_KINDS) & (entries["severity"] == "odd")
    may_flag = ranking.past_cut[at] | (flags_errors & ~is_scored.to_numpy())
    entries = entries.with_columns(flagged=entries["listed"] & pl.Series(may_flag))
    flagged = pl.col("flagged").any().over("row")
    # A row that is not flagged keeps the reason that the model gives it.
    has_other = pl.col("accepted").any().over("row") & pl.col("listed").any().over("row")
    may_lead = pl.col("listed") | ~(flagged | has_other)
    ids = [pl.lit(texts_of(batch.written[name][at]).alias("id")) for name in id_columns]
    p_values = conformal.p_values(ranking.scores[at], fitted.held_out)
    blamed = entries.select(blamed_column()).to_series()
    return entries.with_columns(
        pl.Series("rank", ranking.ranks[at]),
        pl.Series("score", ranking.scores[at]),
        *[pl.Series("p_value", p_values)] * bool(len(fitted.held_out)),
        fingerprints.of_cells(suspects.some.written, pl.Series(at), blamed),
        leads=may_lead & pl.struct("row", may_lead.alias("may_lead")).is_first_distinct(),
        flagged=flagged,
        file=pl.lit(batch.file),
        line=batch.lines[at],
        id=pl.concat_str(ids, separator=", ") if ids else pl.lit(None, pl.String),
    )


def table_entries(checked: pl.DataFrame, accepted: Collection[str]) -> pl.DataFrame:
    """What was found of the table as a whole, which has no row and so no score."""
    names = ["value", "fix", "suggestion", "own_fix", "own_suggestion", "fingerprint"]
    lacking = dict.fromkeys(names, pl.lit(None, pl.String))
    checked = checked.unique("cause", keep="first", maintain_order=True)  # two may see one gap
    entries = checked.drop("proposal", "is_choice").with_columns(
        severity(), **lacking, notable=True, confirmed=False
    )
    return _with_accepted(entries, accepted)


def _found_in(
    batch: Batch, ranking: Ranking, fitted: FittedDetector, reports: Callable[[], list[Suspects]]
) -> pl.DataFrame:
    """What the checks and the model say, the strongest first."""
    known = {} if ranking.entries is None else ranking.entries
    if ranking.first_row not in known:
        found = as_usual(decide(reports(), ranking.dirt), ranking.usual)
        checked = cell_table([one for one in found if one.compares_rows])
        checked = checked.with_columns(pl.col("row") + ranking.first_row, severity(), notable=True)
        of_model = _of_model(
            batch, ranking, fitted, [one for one in found if not one.compares_rows]
        )
        has_error = _IS_ERROR.any().over("row")
        errors = [checked.filter(_IS_ERROR), of_model.filter(has_error)]
        others = [checked.filter(~_IS_ERROR), of_model.filter(~has_error)]
        known[ranking.first_row] = without_shifts_of_damage(pl.concat(errors + others))
    return known[ranking.first_row]


def _reports(batch: Batch, ranking: Ranking, fitted: FittedDetector) -> list[Suspects]:
    """All the evidence on the rows that may be shown. Rows count from the batch's first."""
    rows = np.union1d(np.flatnonzero(ranking.explained), ranking.reported.rows - ranking.first_row)
    reports = fitted.checks.in_rows(fitted.schema.encode(batch.table[rows])) if len(rows) else []
    found = [*ranking.reported.among(rows + ranking.first_row), *reports]
    return [one.of_rows(rows[one.rows]) for one in found]


def _of_model(
    batch: Batch, ranking: Ranking, fitted: FittedDetector, found: Sequence[Suspects]
) -> pl.DataFrame:
    """What row checks `found` in the rows that get a reason, with what the detector adds."""
    rows = np.flatnonzero(ranking.explained)
    found = EvidenceTable.of(found).among(rows)
    if explainer := fitted.scorer.explainer:
        by_row = explainer.suspects(
            fitted.schema.encode(batch.table.filter(ranking.explained)), found
        )
        found = [one for cells in by_row for one in cells]
    cells = cell_table(found).with_columns(severity())
    at = rows[cells["row"].to_numpy()]
    notable = pl.col("probability").is_not_null() | pl.Series(ranking.past_cut[at])
    return cells.with_columns(row=pl.Series(ranking.first_row + at), notable=notable)


def _one_for_each_cell(entries: pl.DataFrame) -> pl.DataFrame:
    """Any accepted cause removes its cell, unless a rule still speaks against it.

    What is said of a whole row is a matter of its own.
    """
    cell = pl.struct("row", blamed_column(), pl.when(blamed_column().is_null()).then("cause"))
    entries = entries.with_row_index("order").with_columns(pl.col("notable").any().over(cell))
    is_breach = (pl.col("kind") == RULE) & pl.col("listed")
    stands = is_breach.any().over(cell) & pl.col("listed")
    # A rule knows that a cell is wrong, and a check may know what it should be.
    offered = pl.col("proposal").drop_nulls().first().over(cell)
    entries = entries.with_columns(
        proposal=pl.coalesce("proposal", pl.when(is_breach).then(offered))
    )
    strongest = entries.sort(stands, "accepted", "listed", descending=True, maintain_order=True)
    return strongest.filter(cell.is_first_distinct()).sort("row", "order").drop("order")


def _with_accepted(entries: pl.DataFrame, accepted: Collection[str]) -> pl.DataFrame:
    """A cause may also be accepted without the instance that ends it."""
    is_own, is_family = (
        listed_each(entries[name]).is_in(list(accepted)) for name in ("cause", "family")
    )
    return entries.with_columns(
        cause=entries["family"].zip_with(is_family & ~is_own, entries["cause"]),
        accepted=is_own | is_family,
        listed=entries["notable"] & ~(is_own | is_family),
    )
