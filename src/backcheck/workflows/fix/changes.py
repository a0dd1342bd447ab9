"""Applying changes to some rows. A column keeps its type, and every other cell stays as it is."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import warn
from backcheck.table.names import workable
from backcheck.table.parse.values import ANSWERS, texts_of
from backcheck.table.text import quoted

LOG = pl.Schema({"row": pl.Int64()} | dict.fromkeys(["column", "old", "new", "why"], pl.String()))
DROPPED = "its row was dropped"


def mended(
    written: pl.DataFrame, first_row: int, changes: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows and their log. A change has a row, column, new and why. With no column, it drops."""
    changes = changes.filter(pl.col("row").is_between(first_row, first_row + len(written) - 1))
    dropped = changes.filter(pl.col("column").is_null()).unique(
        "row", keep="first", maintain_order=True
    )
    columns = {cells.name: workable(cells) for cells in written}
    logs = [
        dropped.with_columns(old=None, new=None),
        *_cells_of(dropped["row"], first_row, columns),
    ]
    kept = changes.drop_nulls("column").join(dropped, "row", "anti", maintain_order="left")
    for (name,), own in kept.group_by("column", maintain_order=True):
        columns[name], log = _changed(columns[name], first_row, own)
        logs.append(log)
    is_kept = ~np.isin(np.arange(len(written)) + first_row, dropped["row"].to_numpy())
    log = pl.concat(one.select(LOG.names()).cast(LOG) for one in logs)
    return pl.DataFrame(columns).filter(is_kept), log.sort("row", maintain_order=True)


def _cells_of(
    rows: pl.Series, first_row: int, columns: Mapping[str, pl.Series]
) -> list[pl.DataFrame]:
    return [
        pl.DataFrame(
            {
                "row": rows,
                "column": name,
                "old": texts_of(cells[rows - first_row]),
                "new": None,
                "why": DROPPED,
            }
        )
        for name, cells in columns.items()
        if len(rows)
    ]


def _changed(cells: pl.Series, first_row: int, own: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
    is_text = cells.dtype in (pl.String, pl.Categorical, pl.Null)
    dtype = pl.String() if is_text else cells.dtype
    texts = own["new"].replace("", None)
    values = pl.Series([_typed(text, dtype) for text in texts], dtype=dtype)
    if (unfit := values.is_null() & texts.is_not_null()).any():
        warn(
            f"column {quoted(cells.name)} holds {cells.dtype.base_type()}, so a value such as "
            f"{quoted(texts.filter(unfit)[0])} cannot go in it; those cells are left as they are"
        )
    own = own.with_columns(old=texts_of(cells[own["row"] - first_row]), new=texts_of(values))
    differs = ~unfit & own["old"].ne_missing(own["new"])
    changed = (
        cells.cast(dtype)
        .clone()
        .scatter(own["row"].filter(differs) - first_row, values.filter(differs))
    )
    return changed.cast(pl.Categorical) if cells.dtype == pl.Categorical else changed, own.filter(
        differs
    )


def _typed(text: str | None, dtype: pl.DataType) -> Any:
    """None where the type cannot hold it exactly."""
    if text is None or dtype == pl.String:
        return text
    if dtype == pl.Boolean:
        return ANSWERS.get(text.strip().lower())
    cell = pl.Series([text.strip()])
    try:
        if dtype in (pl.Date, pl.Datetime, pl.Time):
            return cell.str.strptime(dtype).item()  # type: ignore[arg-type]
        return cell.str.replace(r"^(-?\d+)\.0*$", "${1}").cast(dtype).item()
    except pl.exceptions.PolarsError:
        return None
