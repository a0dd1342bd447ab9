"""One batch's suspect cells, a line each, and which of them count.

A line is `due` if it is an error, comes from a table check, or its row is past the cut. The others
only say why a row ranks where it does. A due line is `listed` unless its cause is `accepted`. One
line `leads` each row and gives it its reason.
"""

from collections.abc import Collection

import numpy as np
import polars as pl

from backcheck.checks.suspects import blamed_column, cell_table
from backcheck.detect import conformal
from backcheck.detect.base import FittedDetector
from backcheck.table.parse.values import texts_of
from backcheck.table.sources.batches import Batch
from backcheck.workflows.accepted import as_listed
from backcheck.workflows.scan.ranking import Ranking

_IS_ERROR = pl.col("severity") == "error"


def lines_of(
    batch: Batch,
    ranking: Ranking,
    fitted: FittedDetector,
    id_column: str | None,
    accepted: Collection[str],
    flags_errors: bool,
) -> pl.DataFrame:
    """In order of row, and within a row the strongest first."""
    checked = ranking.checked.with_columns(due=True)
    found = [
        checked.filter(_IS_ERROR),
        _of_model(batch, ranking, fitted),
        checked.filter(~_IS_ERROR),
    ]
    lines = _within_rows(pl.concat(found), "due")
    lines = lines.filter(pl.struct("row", blamed_column()).is_first_distinct())
    lines = _within_rows(_with_accepted(lines, accepted), "listed")
    at = lines["row"].to_numpy() - ranking.first_row
    may_flag = pl.Series(ranking.past_cut[at] | flags_errors)
    p_values = conformal.p_values(ranking.scores[at], fitted.held_out)
    return lines.with_columns(
        pl.Series("rank", ranking.ranks[at]),
        pl.Series("score", ranking.scores[at]),
        *[pl.Series("p_value", p_values)] * bool(len(fitted.held_out)),
        leads=pl.col("row").is_first_distinct(),
        flagged=pl.col("listed").any().over("row") & may_flag,
        file=pl.lit(batch.file),
        line=batch.lines[at],
        id=texts_of(batch.written[id_column][at]) if id_column else pl.lit(None, pl.String),
        value=_as_written(batch, at, lines["column"], fitted),
    )


def table_lines(checked: pl.DataFrame, accepted: Collection[str]) -> pl.DataFrame:
    """What was found of the table as a whole, which has no row and so no score."""
    lines = checked.with_columns(due=True, value=pl.lit(None, pl.String))
    return _with_accepted(lines, accepted)


def _of_model(batch: Batch, ranking: Ranking, fitted: FittedDetector) -> pl.DataFrame:
    encoded = fitted.schema.encode(batch.table.filter(ranking.explained))
    cells = cell_table([one for row in fitted.scorer.explainer.suspects(encoded) for one in row])
    at = np.flatnonzero(ranking.explained)[cells["row"].to_numpy()]
    due = _IS_ERROR | pl.Series(ranking.past_cut[at])
    return cells.with_columns(row=pl.Series(ranking.first_row + at), due=due)


def _within_rows(lines: pl.DataFrame, first: str) -> pl.DataFrame:
    return lines.sort("row", first, descending=[False, True], maintain_order=True)


def _with_accepted(lines: pl.DataFrame, accepted: Collection[str]) -> pl.DataFrame:
    causes = [cause for cause in lines["cause"].unique() if as_listed(cause) in accepted]
    is_accepted = pl.col("cause").is_in(pl.Series(causes, dtype=pl.String).implode())
    return lines.with_columns(accepted=is_accepted, listed=pl.col("due") & ~is_accepted)


def _as_written(
    batch: Batch, at: np.ndarray, columns: pl.Series, fitted: FittedDetector
) -> pl.Series:
    """From the file itself, whose notation and names need not be the model's."""
    written, values = fitted.schema.with_names(batch.written), np.full(len(at), None)
    for name in set(columns.unique()).intersection(written.columns):
        own = (columns == name).fill_null(False).to_numpy()
        values[own] = texts_of(written[name][at[own]]).to_list()
    return pl.Series(values.tolist(), dtype=pl.String)
