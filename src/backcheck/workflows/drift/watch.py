"""What is said of a guard's answers in a batch, and which of their shares have moved."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import stats

from backcheck.guard import rule
from backcheck.workflows.drift.change import FALSE_ALARMS, sampling_scale

ANSWERS = pl.Schema(
    {"kind": pl.String, "value": pl.String, "drifted": pl.Boolean}
    | dict.fromkeys(["expected_share", "batch_share"], pl.Float64)
)
BUDGETS = pl.Schema(
    {"class": pl.String, "max_error": pl.Float64, "estimated_error": pl.Float64}
    | {"lapsed": pl.Boolean, "rows": pl.Int64}
)

_LEAST_GAP = 0.01  # a share that doubles must also move by this much


class Watch(NamedTuple):
    answers: pl.DataFrame
    estimated_error: float | None
    budgets: pl.DataFrame
    assumes: str

    @classmethod
    def without(cls, why: str = "") -> "Watch":
        return cls(pl.DataFrame(schema=ANSWERS), None, pl.DataFrame(schema=BUDGETS), why)


def answer_shares(
    name: str, answers: Sequence[Any], usual: np.ndarray, counts: np.ndarray, tolerance: float
) -> pl.DataFrame:
    """A share has moved if it did so past chance, and by the tolerance or by a factor of two.

    The second is for rare answers. Fewer rejections than before are no alarm. `usual` and
    `counts` are rows by answer and status.
    """
    sizes, lines = (usual.sum(), counts.sum()), list[tuple]()
    bar = stats.norm.isf(FALSE_ALARMS / 2 / sum(usual.shape)) * sampling_scale(*sizes)
    for kind, values, axis in ((name, answers, 1), ("status", rule.STATUSES, 0)):
        was, now = usual.sum(axis) / sizes[0], counts.sum(axis) / sizes[1]
        gap = np.abs(now - was)
        # On Anscombe's scale a share's noise does not depend on the share.
        then, here = ((own.sum(axis) + 3 / 8) / (own.sum() + 3 / 4) for own in (usual, counts))
        moved = 2 * np.abs(np.arcsin(then**0.5) - np.arcsin(here**0.5)) > bar
        doubled = (np.maximum(was, now) > 2 * np.minimum(was, now)) & (gap > _LEAST_GAP)
        moved &= (gap > tolerance) | doubled
        if kind == "status":  # the unfamiliar rate has a limit of its own
            moved &= np.array([now[0] < was[0], now[1] > was[1], False])
        lines += zip([kind] * len(was), map(str, values), moved.tolist(), was, now, strict=True)
    return pl.DataFrame(lines, ANSWERS, orient="row")


def status_codes(status: np.ndarray) -> np.ndarray:
    return (status == rule.AMBIGUOUS) + 2 * (status == rule.UNFAMILIAR)
