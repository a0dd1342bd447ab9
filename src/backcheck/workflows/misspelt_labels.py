"""Rare labels that are another class written otherwise, as the checks of a column see it."""

import polars as pl

from backcheck.errors import overheard, warn
from backcheck.report.wording import counted
from backcheck.table.text import quoted

_RARE = 0.1  # of the commonest class's rows; the checks ask for more
_NAMED = 5


def misspelt_labels(y: pl.Series) -> dict[str, str]:
    """Each with the class that it is likely meant for. The user is told of them."""
    if y.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return {}
    labels = y.cast(pl.String).alias("label")
    rows = dict(labels.value_counts().rows())
    if min(rows.values()) > _RARE * max(rows.values()):
        return {}
    from backcheck.workflows.check.api import check

    with overheard():  # of a table that the user never made
        cells = check({"labels": labels.sort().to_frame()}).cells
    pairs = cells.select(labels.sort().gather(cells["row"]), pl.coalesce("fix", "suggestion"))
    found = {
        label: meant
        for label, meant in pairs.drop_nulls().unique(maintain_order=True).rows()
        if rows.get(meant, 0) > rows[label]
    }
    for label, meant in list(found.items())[:_NAMED]:
        warn(
            f"the label {quoted(label)}, in {counted(rows[label], 'row')}, is likely a misspelling "
            f"of {quoted(meant)}; until it is mended it is a class of its own"
        )
    if len(found) > _NAMED:
        warn(f"{counted(len(found) - _NAMED, 'more label')} may be misspelt")
    return found
