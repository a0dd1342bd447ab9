"""The one decision: from all the evidence on a cell to its probability, severity and replacement.

No weight is negative, so more evidence against a cell never lowers its probability.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import polars as pl

from backcheck.evidence.form import keeps_meaning
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.table import EvidenceTable
from backcheck.evidence.weights import Weights, trained
from backcheck.parts import Floats, Ints, Mask

Severity = Literal["error", "odd"]
Dirt = Mapping[str, float]  # by column, in nats: how far from clean it and its table are

FAINT = -3.0  # log odds, about 5%; evidence that is weaker supports no other

_CLEAN_RATE = 0.005  # different wrong values for each row, in a table that counts as clean
_HOPELESS = -2.0  # log odds in a clean table; what only dirt makes suspect is no sign of dirt
_DIRTY_COLUMNS = 0.7  # the quantile of its columns' rates that stands for a table
_FREE_VALUES = 2  # so that one or two slips, which may be false alarms, raise no suspicion
SOME_DIRT, _DIRT_RAMP = 0.3, 0.35  # a value counts from a probability of 0.3, fully from 0.65
# Dirt makes errors of weaker signs, and those are dirt too, so it is measured until it settles.
_MOST_ROUNDS, _SETTLED = 8, 0.05


def decide(
    reports: Sequence[Suspects], dirt: Dirt, weights: Weights | None = None
) -> list[Suspects]:
    """Each cell that is worth a look, under its strongest report. The likeliest come first."""
    weights, decided = weights or trained(), [one for one in reports if one.is_stated]
    if len(decided) < len(reports):
        evidence = EvidenceTable.of([one for one in reports if not one.is_stated])
        odds = log_odds(evidence, dirt, weights)
        stands = ~is_explained(evidence, odds, weights)
        evidence, odds = evidence.only(stands), odds[stands]
        leaders, cell_of_line, joint = by_cell(evidence.cells, odds, weights.support)
        ceilings = np.array([one.ceiling for one in evidence.reports])[evidence.owners[leaders]]
        probability = np.minimum(_probability(joint - weights.excess), ceilings).round(3)

        def has_any(wanted: Sequence[bool]) -> Mask:
            return np.bincount(cell_of_line, np.array(wanted, np.bool_)[evidence.owners]) > 0

        of_table = has_any([one.compares_rows for one in evidence.reports])
        shown = of_table | has_any([one.is_notable for one in evidence.reports])
        shown |= probability >= weights.odd_from
        decided += _grouped(evidence, leaders[shown], probability[shown], of_table[shown])
    return sorted(decided, key=lambda one: (-(one.probability or 0), one.column or ""))


def with_severity(cells: pl.DataFrame) -> pl.DataFrame:
    """With `severity`, and with the `proposal` for each `value` as a `fix` or a `suggestion`."""
    is_error = severity() == "error"
    pairs = cells.filter(is_error)["value", "proposal"].drop_nulls().unique()
    is_form = pl.Series([keeps_meaning(*pair) for pair in pairs.rows()], dtype=pl.Boolean)
    cells = cells.join(
        pairs.with_columns(is_form=is_form), pairs.columns, "left", maintain_order="left"
    )
    is_fix = pl.col("is_form").fill_null(False) & is_error & ~pl.col("is_choice")
    proposal = pl.when(pl.col("proposal").ne_missing(pl.col("value"))).then("proposal")
    offers = {"fix": pl.when(is_fix).then(proposal), "suggestion": pl.when(~is_fix).then(proposal)}
    return cells.with_columns(severity(), **offers).drop("proposal", "is_choice", "is_form")


def severity() -> pl.Expr:
    """What only the detector names has no probability, and is odd."""
    is_error = pl.col("probability") >= trained().error_from
    return pl.when(is_error).then(pl.lit("error")).otherwise(pl.lit("odd")).alias("severity")


def is_error(one: Suspects) -> bool:
    return (one.probability or 0) >= trained().error_from


def dirt_in(
    reports: Sequence[Suspects], columns: Sequence[str], rows: int, weights: Weights | None = None
) -> dict[str, float]:
    """A weak sign counts among many wrong values, and is passed over in a clean table."""
    if not reports:
        return {}
    evidence, places = EvidenceTable.of(reports), {name: at for at, name in enumerate(columns)}
    clean = log_odds(evidence, {}, weights := weights or trained())
    slopes = np.array([weights.of_dirt(one.weighed_as) for one in reports])[evidence.owners]
    column_of = np.array([places.get(one.column or "", -1) for one in reports])
    is_slip = np.array([not one.is_of_form for one in reports])
    is_slip[evidence.owners[clean < _HOPELESS]] = False
    dirt = np.zeros(len(columns) + 1)  # the last is for whole rows, which have none
    for _ in range(_MOST_ROUNDS):
        odds = clean + slopes * dirt[column_of[evidence.owners]]
        stands = np.flatnonzero(~is_explained(evidence, odds, weights))
        leaders, _, joint = by_cell(evidence.cells[stands], odds[stands], weights.support)
        # A report is on one value, however many cells hold it.
        wrong, shares = np.zeros(len(reports)), (_probability(joint) - SOME_DIRT) / _DIRT_RAMP
        np.maximum.at(wrong, evidence.owners[stands[leaders]], shares.clip(0, 1))
        counts = np.bincount(column_of % len(dirt), wrong * is_slip, len(dirt))[:-1]
        rates, earlier = np.maximum(counts - _FREE_VALUES, 0) / rows, dirt
        dirt = np.append(_dirt_at(rates), 0)
        if np.all(dirt - earlier < _SETTLED):
            break
    return dict(zip(columns, dirt.tolist(), strict=False)) if dirt.any() else {}


def _dirt_at(rates: Floats) -> Floats:
    """The false alarms of one or two columns must not vouch for each other.

    So a table is no dirtier than its third worst column, and no column counts for over twice that.
    """
    third = np.sort(np.append(rates, [0, 0]))[-3]
    of_table = min(np.quantile(rates, _DIRTY_COLUMNS), third)
    return np.log1p((np.minimum(rates, 2 * of_table) + of_table) / _CLEAN_RATE)


def log_odds(evidence: EvidenceTable, dirt: Dirt, weights: Weights) -> Floats:
    """By line."""
    own = [
        weights.log_odds(one.weighed_as, one.measures, dirt.get(one.column or "", 0))
        for one in evidence.reports
    ]
    return np.array(own)[evidence.owners]


def by_cell(cells: Ints, odds: Floats, support: float) -> tuple[Ints, Ints, Floats]:
    """Each cell's strongest line, each line's cell, and each cell's joint log odds."""
    order = np.lexsort((-odds, cells))
    _, firsts, cell_of_line = np.unique(cells[order], return_index=True, return_inverse=True)
    leaders, own, strength = order[firsts], np.empty_like(order), np.maximum(odds - FAINT, 0)
    own[order] = cell_of_line
    others = np.bincount(own, strength, len(leaders)) - strength[leaders]
    return leaders, own, odds[leaders] + support * others


def is_explained(evidence: EvidenceTable, odds: Floats, weights: Weights) -> Mask:
    """By line: whether a sure fault explains it.

    That may be of its whole row, of a cell that it relies on, or its own cell's named cause.
    Where two reports rely on each other's cells, the stronger stands.
    """
    explained, reports = np.zeros(len(odds), np.bool_), evidence.reports
    relied_on = {column for one in reports for column in one.relies_on}
    if not relied_on and not any(one.covers_row or one.names_cause for one in reports):
        return explained

    def lines(wanted: Sequence[bool]) -> Mask:
        return np.array(wanted)[evidence.owners]

    sure, covers = (
        odds - weights.excess >= logit(weights.error_from),
        lines([one.covers_row for one in reports]),
    )
    of_cell = lines([one.column is not None for one in reports])
    explained |= of_cell & np.isin(evidence.rows, evidence.rows[sure & covers])
    names = lines([one.names_cause for one in reports])
    explained |= ~names & np.isin(evidence.cells, evidence.cells[sure & names])
    strength = np.where(lines([bool(one.relies_on) for one in reports]), odds, np.inf)
    for column in relied_on:
        faults = sure & lines([one.column == column for one in reports])
        strongest = np.full(evidence.rows.max() + 2, -np.inf)
        np.maximum.at(strongest, evidence.rows[faults], strength[faults])
        explained |= lines([column in one.relies_on for one in reports]) & (
            strongest[evidence.rows] > odds
        )
    return explained


def _grouped(
    evidence: EvidenceTable, lines: Ints, probability: Floats, of_table: Mask
) -> list[Suspects]:
    keys = np.array([of_table, probability, evidence.owners[lines]])
    order = np.lexsort((evidence.rows[lines], *keys))
    starts = np.flatnonzero(np.diff(keys[:, order], prepend=-1).any(axis=0))
    rows, firsts, found = evidence.rows[lines[order]], order[starts], []
    columns = evidence.owners[lines[firsts]], probability[firsts], of_table[firsts], starts
    ends = [*starts.tolist()[1:], len(rows)]
    for owner, own, compares, start, end in zip(*(c.tolist() for c in columns), ends, strict=False):
        one = evidence.reports[owner]
        found.append(one := one.of_rows(None if one.rows is None else rows[start:end]))
        one.probability, one.compares_rows = own, compares
    return found


def _probability(odds: Floats) -> Floats:
    return 0.5 + np.tanh(odds / 2) / 2


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))
