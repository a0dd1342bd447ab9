"""Verdicts that merge spellings. Each gives a value to all the cells of a column that hold a text.

So the spelling that leads a group can be merged too, though none of its cells is suspect.
"""

from collections.abc import Sequence

import polars as pl

from backcheck import words
from backcheck.evidence.suspects import VARIANT, as_listed, listed_each
from backcheck.table.parse.values import texts_of
from backcheck.verdicts.file import Verdict
from backcheck.verdicts.rows import Rows

_MERGES = pl.Schema(
    {"text": pl.String(), "given": pl.String(), "said": pl.String(), "at": pl.Int64()}
)
_CELLS = pl.Schema({"row": pl.Int64(), "blamed": pl.String(), **_MERGES})


def is_merge(one: Verdict) -> bool:
    """A `was` with spaces around it means the padded cells, and never the leader's."""
    is_bare = bool(one.was) and one.was == as_listed(one.was or "")
    return is_bare and one.value is not None and f" {VARIANT} of " in (one.cause or "")


def merged_cells(on_causes: Sequence[Verdict], some: Rows) -> pl.DataFrame:
    """Each cell that changes, with the value `given`, what is `said`, and its verdict's place."""
    merges = [(at, one) for at, one in enumerate(on_causes) if is_merge(one)]
    found = [_CELLS.to_frame()]
    for cells in some.written if merges else ():
        start = as_listed(f"{cells.name} {VARIANT} of") + " "
        own = [
            (one.was, one.value, f"was merged into {words.text(one.value)}", at)
            for at, one in merges
            if (one.cause or "").startswith(start)
        ]
        if own:
            said = pl.DataFrame(own, _MERGES, orient="row").unique("text", keep="last")
            held = pl.DataFrame({"row": some.rows, "value": texts_of(cells)}).drop_nulls()
            held = held.with_columns(text=listed_each(held["value"]), blamed=pl.lit(cells.name))
            changed = held.join(said, "text").filter(pl.col("value") != pl.col("given"))
            found.append(changed[_CELLS.names()])
    return pl.concat(found)
