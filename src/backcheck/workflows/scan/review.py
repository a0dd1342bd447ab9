"""The rows that verdicts are learned from, and that rows for review are chosen from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.table.sources.batches import Batch
from backcheck.verdicts.rows import Rows

# In rows and in cells. A kind of cell that one row in a thousand has is then still seen.
TO_CHOOSE_FROM = 5000, 200_000
_OF_EACH_CAUSE = 2  # rows in a batch, besides the even sample


class Pool(NamedTuple):
    """An even sample of the rows, with a few of each finding."""

    some: Rows
    places: pl.DataFrame  # row, line, file

    @classmethod
    def of(cls, batch: Batch, some: Rows, stride: int, also: Sequence[int] = ()) -> "Pool":
        rows = some.rows.to_numpy()
        examples = some.suspects.group_by("cause").head(_OF_EACH_CAUSE)["row"].to_numpy()
        # Scattered, so that a table with a rhythm of its own is not met in step.
        is_drawn = rows * 0.6180339887498949 % 1 < 1 / stride
        wanted = is_drawn | np.isin(rows, examples) | np.isin(rows, also)
        places = pl.DataFrame({"row": some.rows, "line": batch.lines, "file": batch.file})
        return cls(some.only(wanted), places.filter(wanted))

    @classmethod
    def merged(cls, parts: Sequence["Pool"]) -> "Pool":
        return cls(Rows.joined(one.some for one in parts), pl.concat(one.places for one in parts))


def stride_for(rows: int, columns: int, room: tuple[int, int]) -> int:
    return math.ceil(rows / max(min(room[0], room[1] // columns), 1))
