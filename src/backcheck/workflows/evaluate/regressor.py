"""Cross-validating a regressor's guard: whether its intervals hold, and where they do not."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import stats

from backcheck.engines.base import Engine
from backcheck.guard.rule import ACCEPTED, AMBIGUOUS, UNFAMILIAR
from backcheck.workflows.evaluate.folds import Folds, joined
from backcheck.workflows.evaluate.regressor_result import RegressorEvaluation
from backcheck.workflows.fifths import Fifths
from backcheck.workflows.labelled import Labelled

LEAST_GROUP = 20  # rows; with fewer a coverage is mostly chance
_FALSE_ALARMS = 0.05  # that any range or group is called short by chance
_SHORTFALL = 0.05  # of coverage, that matters
_ANSWERED = (0.5, 0.8, 0.9, 0.95)  # shares for which a max_width is worked out
_WHOLE = ("coverage", "width", "error", "accepted")

_is_accepted = pl.col("status") == ACCEPTED
_FIGURES = {
    "rows": pl.len().cast(pl.Int64),
    "coverage": pl.col("inside").mean(),
    "width": pl.col("width").mean(),
    "error": pl.col("error").mean(),
    "accepted": _is_accepted.mean(),
}


def evaluate_regressor(
    engine: Engine, guard: Any, table: Labelled, count: int
) -> RegressorEvaluation:
    y = table.y.to_numpy()
    folds = Folds(engine, guard, table, np.zeros(len(y), np.int64), count)
    pieces = [own._judge(folds.take(test)) for own, test in folds.each(partial(folds.fit, y=y))]
    order = np.argsort(np.concatenate(folds.tests))
    found = {name: own[order] for name, own in joined(pieces).items()}
    rows = pl.DataFrame(
        {
            "status": found["status"].tolist(),
            "inside": (found["low"] <= y) & (y <= found["high"]),
            "width": found["high"] - found["low"],
            "error": np.abs(found["prediction"] - y),
        }
    )
    accepted, fifths = rows.filter(_is_accepted), Fifths(found["prediction"])
    ranges = _by(rows, pl.Series("range", fifths.of(found["prediction"]))).sort("range")
    ranges = ranges.with_columns(range=pl.Series(fifths.names).gather(ranges["range"]))
    groups = pl.concat([_no_groups(ranges), *_groups(rows, table)], how="vertical_relaxed")
    short = partial(_with_short, promised=guard.coverage, tests=len(ranges) + len(groups))
    return RegressorEvaluation(
        table=engine.source.name,
        target=table.y.name,
        rows=len(y),
        folds=len(pieces),
        promised=float(guard.coverage),
        **rows.select(**{name: _FIGURES[name] for name in _WHOLE}).row(0, named=True),
        ambiguous=float(np.mean(found["status"] == AMBIGUOUS)),
        unfamiliar=float(np.mean(found["status"] == UNFAMILIAR)),
        accepted_coverage=accepted.select(_FIGURES["coverage"]).item(),
        constant_width=2 * float(np.quantile(rows["error"].to_numpy(), guard.coverage)),
        ranges=short(ranges),
        groups=short(groups).sort(
            "short", "coverage", "column", "level", descending=[True, *[False] * 3]
        ),
        widths=_widths(rows),
    )


def _by(rows: pl.DataFrame, key: pl.Series) -> pl.DataFrame:
    return rows.with_columns(key).group_by(key.name).agg(**_FIGURES)


def _no_groups(ranges: pl.DataFrame) -> pl.DataFrame:
    return ranges.clear().select(
        pl.col("range").alias("column"), pl.col("range").alias("level"), *_FIGURES
    )


def _groups(rows: pl.DataFrame, table: Labelled) -> Iterator[pl.DataFrame]:
    encoded = table.schema.encode(table.rows) if table.schema.features else None
    for at, feature in enumerate(encoded.features if encoded else ()):
        if encoded and feature.role == "category":
            codes = pl.Series("level", encoded.values[:, at].astype(np.int64))
            own = _by(rows, codes).filter(pl.col("rows") >= LEAST_GROUP, pl.col("level") >= 0)
            levels = pl.Series(feature.levels, dtype=pl.String).gather(own["level"])
            yield own.select(
                pl.lit(feature.column).alias("column"), levels.alias("level"), *_FIGURES
            )


def _with_short(parts: pl.DataFrame, promised: float, tests: int) -> pl.DataFrame:
    rows, coverage = parts["rows"].to_numpy(), parts["coverage"].to_numpy()
    is_sure = stats.binom.cdf(np.rint(coverage * rows), rows, promised) < _FALSE_ALARMS / tests
    return parts.with_columns(short=pl.Series(is_sure & (coverage < promised - _SHORTFALL)))


def _widths(rows: pl.DataFrame) -> pl.DataFrame:
    """What each of some round values of `max_width` would do."""
    limits = {float(f"{own:.2g}") for own in np.quantile(rows["width"].to_numpy(), _ANSWERED)}
    familiar = rows.filter(pl.col("status") != UNFAMILIAR)
    lines = [
        (limit, len(own) / len(rows), own["inside"].mean(), own["error"].mean())
        for limit in sorted(limits - {0.0})
        if len(own := familiar.filter(pl.col("width") <= limit))
    ]
    names = ["max_width", "accepted", "coverage", "error"]
    return pl.DataFrame(lines, dict.fromkeys(names, pl.Float64), orient="row")
