"""Rows as points, so that a difference in any column counts about the same."""

from collections import Counter

import numpy as np

from backcheck.detect.profile import Profile, profiled
from backcheck.detect.scaling import standard_scale
from backcheck.parts import Floats
from backcheck.table.schema.encoded import BLANK_CODE, NEW_CODE, EncodedTable, State
from backcheck.table.schema.schema import Schema

MOST_LEVELS = 30  # for each column, which bounds the points' width
FARTHEST = 1e4  # standard deviations
MISMATCH = 1.5  # two levels lie about as far apart as numbers two standard deviations apart


def level_names(encoded: EncodedTable, at: int) -> list[str]:
    """The level in each row. New levels keep their own names, and a blank is empty."""
    feature = encoded.features[at]

    def new_name(row: int) -> str:
        written = encoded.written(row, feature.column)
        return "a new day" if feature.role == "weekday" else written or ""

    codes = enumerate(encoded.values[:, at].astype(int))
    return [new_name(row) if code == NEW_CODE else feature.levels[code] for row, code in codes]


def as_points(profile: Profile, *tables: EncodedTable) -> list[Floats]:
    """The tables in one space. A date's moment is left out, as it is from drift."""
    features = tables[0].features
    values = np.vstack([encoded.values for encoded in tables])
    blocks = [np.zeros((len(values), 1))]
    for quantiles, at in zip(profile.quantiles, profiled(features), strict=True):
        blocks += _number(values[:, at], quantiles)
    for at in (at for at, feature in enumerate(features) if feature.is_coded):
        blocks.append(_levels([level_names(encoded, at) for encoded in tables]))
    ends = np.cumsum([len(encoded) for encoded in tables])
    return np.split(np.column_stack(blocks), ends[:-1])


def stand_ins(schema: Schema, profile: Profile, rows: int) -> EncodedTable:
    """Rows drawn column by column from the model, for a batch that has no familiar ones."""
    random = np.random.default_rng(0)
    values = np.full((rows, len(schema.features)), float(BLANK_CODE))
    for quantiles, at in zip(profile.quantiles, profiled(schema.features), strict=True):
        ranks = np.linspace(0, 1, len(quantiles))
        values[:, at] = np.interp(random.random(rows), ranks, quantiles)
    for at, feature in enumerate(schema.features):
        if total := sum(feature.counts):
            values[:, at] = random.choice(
                len(feature.counts), rows, p=np.divide(feature.counts, total)
            )
    states = np.full(values.shape, State.PLAIN, np.uint8)
    return EncodedTable(
        schema.columns, schema.features, schema.rows, values, states, lambda _: None
    )


def _number(values: Floats, quantiles: Floats) -> list[Floats]:
    missing = np.isnan(values)
    middle, spread = standard_scale(quantiles)
    if quantiles[0] == quantiles[-1]:  # the fitted rows give no spread, so the batch must
        spread = standard_scale(values)[1]
    with np.errstate(over="ignore"):
        scaled = (values - middle) / spread
    scaled = np.nan_to_num(np.clip(scaled, -FARTHEST, FARTHEST))
    return [scaled, MISMATCH * missing] if missing.any() else [scaled]


def _levels(tables: list[list[str]]) -> Floats:
    """One-hot for each table's commonest levels."""
    kept = sorted({name for names in tables for name, _ in Counter(names).most_common(MOST_LEVELS)})
    slots = {name: slot for slot, name in enumerate(kept)}
    codes = [slots.get(name, len(kept)) for names in tables for name in names]
    return MISMATCH * np.eye(len(kept) + 1, len(kept))[codes]
