"""One batch's suspect cells, an entry each, and which of them count.

An entry is `due` if it is an error, comes from a table check, or its row is past the cut. The
others only say why a row ranks where it does. A due entry is `listed` unless its cause is
`accepted`, or a verdict clears it. One entry `leads` each row and gives it its reason.
"""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from backcheck.checks.suspects import RULE, VERDICT, blamed_column, cell_table
from backcheck.detect import conformal
from backcheck.detect.fitted import FittedDetector
from backcheck.table.names import workable
from backcheck.table.parse.values import texts_of
from backcheck.table.sources.batches import Batch
from backcheck.workflows.accepted import as_listed
from backcheck.workflows.scan.ranking import Ranking

_IS_ERROR = pl.col("severity") == "error"


def found_in(batch: Batch, ranking: Ranking, fitted: FittedDetector) -> pl.DataFrame:
    """What the checks and the model say, the strongest first."""
    known = {} if ranking.entries is None else ranking.entries
    if ranking.first_row not in known:
        checked = ranking.checked.with_columns(due=True)
        of_model, has_error = _of_model(batch, ranking, fitted), _IS_ERROR.any().over("row")
        errors = [checked.filter(_IS_ERROR), of_model.filter(has_error)]
        others = [checked.filter(~_IS_ERROR), of_model.filter(~has_error)]
        known[ranking.first_row] = pl.concat(errors + others)
    return known[ranking.first_row]


def entries_of(
    batch: Batch,
    ranking: Ranking,
    fitted: FittedDetector,
    found: pl.DataFrame,
    id_columns: Sequence[str],
    accepted: Collection[str],
    flags_errors: bool,
) -> pl.DataFrame:
    """In order of row, and within a row the strongest first."""
    entries = _with_accepted(found, accepted)
    if accepted:  # a cell stays accepted when a check comes to speak for it in the model's place
        unchecked = _with_accepted(_of_model(batch, ranking, fitted, checks=False), accepted)
        earlier = unchecked.filter("accepted").join(entries, ["row", "column"], "semi")
        entries = pl.concat([entries, earlier])
    entries = _one_for_each_cell(entries)
    at = entries["row"].to_numpy() - ranking.first_row
    flagged = pl.col("listed").any().over("row") & pl.Series(ranking.past_cut[at] | flags_errors)
    # A row that is not flagged keeps the reason that the model gives it.
    has_other = pl.col("accepted").any().over("row") & pl.col("listed").any().over("row")
    may_lead = pl.col("listed") | ~(flagged | has_other)
    ids = [pl.lit(texts_of(batch.written[name][at]).alias("id")) for name in id_columns]
    p_values = conformal.p_values(ranking.scores[at], fitted.held_out)
    return entries.with_columns(
        pl.Series("rank", ranking.ranks[at]),
        pl.Series("score", ranking.scores[at]),
        *[pl.Series("p_value", p_values)] * bool(len(fitted.held_out)),
        leads=may_lead & pl.struct("row", may_lead.alias("may_lead")).is_first_distinct(),
        flagged=flagged,
        file=pl.lit(batch.file),
        line=batch.lines[at],
        id=pl.concat_str(ids, separator=", ") if ids else pl.lit(None, pl.String),
        value=_as_written(batch, at, entries["column"], fitted),
    )


def table_entries(checked: pl.DataFrame, accepted: Collection[str]) -> pl.DataFrame:
    """What was found of the table as a whole, which has no row and so no score."""
    entries = checked.with_columns(due=True, value=pl.lit(None, pl.String))
    return _with_accepted(entries, accepted)


def _of_model(
    batch: Batch, ranking: Ranking, fitted: FittedDetector, checks: bool = True
) -> pl.DataFrame:
    encoded = fitted.schema.encode(batch.table.filter(ranking.explained))
    cells = cell_table(
        [one for row in fitted.scorer.explainer.suspects(encoded, checks=checks) for one in row]
    )
    at = np.flatnonzero(ranking.explained)[cells["row"].to_numpy()]
    due = _IS_ERROR | pl.Series(ranking.past_cut[at])
    return cells.with_columns(row=pl.Series(ranking.first_row + at), due=due)


def _one_for_each_cell(entries: pl.DataFrame) -> pl.DataFrame:
    """Any accepted cause removes its cell, unless a rule or a verdict still speaks against it.

    What is said of a whole row is a matter of its own.
    """
    cell = pl.struct("row", blamed_column(), pl.when(blamed_column().is_null()).then("cause"))
    entries = entries.with_row_index("order").with_columns(pl.col("due").any().over(cell))
    is_breach = pl.col("kind").is_in([RULE, VERDICT]) & pl.col("listed")
    stands = is_breach.any().over(cell) & pl.col("listed")
    strongest = entries.sort(stands, "accepted", "listed", descending=True, maintain_order=True)
    return strongest.filter(cell.is_first_distinct()).sort("row", "order").drop("order")


def _with_accepted(entries: pl.DataFrame, accepted: Collection[str]) -> pl.DataFrame:
    causes = [cause for cause in entries["cause"].unique() if as_listed(cause) in accepted]
    is_accepted = pl.col("cause").is_in(pl.Series(causes, dtype=pl.String).implode())
    is_accepted |= pl.col("cleared") if "cleared" in entries.columns else False
    listed = pl.col("due") & ~is_accepted
    return entries.with_columns(accepted=is_accepted, listed=listed).drop("cleared", strict=False)


def _as_written(
    batch: Batch, at: np.ndarray, columns: pl.Series, fitted: FittedDetector
) -> pl.Series:
    """From the file itself, whose notation and names need not be the model's."""
    written, values = fitted.schema.with_names(batch.written), np.full(len(at), None)
    for name in set(columns.unique()).intersection(written.columns):
        own = (columns == name).fill_null(False).to_numpy()
        values[own] = texts_of(workable(written[name])[at[own]]).to_list()
    return pl.Series(values.tolist(), dtype=pl.String)
