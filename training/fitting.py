"""The weights under which the decision is likeliest to give the labels."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from backcheck.evidence import decision
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.table import EvidenceTable
from backcheck.evidence.weights import BASE, DIRT, Weights, untrained
from training.examples import Example

ERROR_FROM, ODD_FROM = 0.65, 0.3
# By sort of table, the most of one check's cells that a table counts for. These were raised until
# the benchmark of cells held; flights is the only table of its sort.
_MOST_CELLS, _MOST_CELLS_OF_OTHERS = {"flights": 2400, "typos": 60, "dependencies": 40}, 10
_SPREAD = 2.0  # in nats: how far a weight is expected to lie from its untrained value
# A base should move only for want of a measurement. Dirt stays near 1, since it is the log of how
# much commoner wrong cells are.
_SPREADS = {BASE: 1.0, DIRT: 0.25}
_ROUNDS = 8  # dirt, and which reports others explain, follow from the weights in turn

Name = tuple[str, str]  # a check's kind, and its measurement


class Lines(NamedTuple):
    """Of the evidence on labelled cells."""

    measures: sparse.csr_array  # lines by names
    cells: np.ndarray
    is_wrong: np.ndarray
    counts_for: np.ndarray


def fitted(examples: Sequence[Example]) -> Weights:
    reports = [one for example in examples for one in example.reports]
    names = sorted({(one.kind, name) for one in reports for name in (BASE, DIRT, *one.measures)})
    tables = [EvidenceTable.of(example.reports) for example in examples]
    labels = [_labels(*pair) for pair in zip(examples, tables, strict=True)]
    values, weights = np.array([*(untrained(name) for _, name in names), 0.0]), None
    for _ in range(_ROUNDS):
        parts = [
            _lines(*own, names, weights)
            for own in zip(examples, tables, labels, strict=True)
            if own[0].reports
        ]
        values = _likeliest(_joined(parts), names, values)
        checks: dict[str, dict[str, float]] = {}
        for (kind, name), value in zip(names, values.tolist(), strict=False):
            checks.setdefault(kind, {})[name] = round(value, 2) + 0.0
        weights = Weights(ERROR_FROM, ODD_FROM, round(float(values[-1]), 2), checks)
    assert weights
    return weights


def _labels(example: Example, evidence: EvidenceTable) -> np.ndarray:
    """By line: 1 for wrong, 0 for true, and NaN where nobody knows.

    A check that sees a broken sum or order, and blames another of its cells, is neither, unless
    it would change that cell.
    """
    lines = [
        (row, evidence.reports[at])
        for row, at in zip(evidence.rows.tolist(), evidence.owners.tolist(), strict=True)
    ]
    named = {(row, one.column, one.kind) for row, one in lines}

    def label(row: int, one: Suspects) -> bool | None:
        own = example.labels.get((row, one.column), example.others)
        others = () if one.proposal else one.relies_on
        unnamed = (column for column in others if (row, column, one.kind) not in named)
        return (
            None
            if not own and any(example.labels.get((row, column)) for column in unnamed)
            else own
        )

    return np.array([label(*line) for line in lines], np.float64)


def _lines(
    example: Example,
    evidence: EvidenceTable,
    labels: np.ndarray,
    names: list[Name],
    weights: Weights | None,
) -> Lines:
    """With no weights yet, every table counts as clean."""
    is_known, dirt = ~np.isnan(labels), {}
    if weights:
        of_rows = [one for one in example.reports if not one.compares_rows]
        dirt = decision.dirt_in(of_rows, example.columns, example.rows, weights)
        odds = decision.log_odds(evidence, dirt, weights)
        is_known &= ~decision.is_explained(evidence, odds, weights)
    evidence, places = evidence.only(is_known), {name: at for at, name in enumerate(names)}
    measures = np.zeros((len(evidence.reports), len(names)))
    for at, one in enumerate(evidence.reports):
        for name, value in {BASE: 1, DIRT: dirt.get(one.column, 0), **one.measures}.items():
            measures[at, places[one.kind, name]] = value
    kinds = [evidence.reports[at].kind for at in evidence.owners.tolist()]
    counts = Counter(kinds)
    most = _MOST_CELLS.get(example.name.partition("/")[0], _MOST_CELLS_OF_OTHERS)
    counts_for = np.array([min(most / counts[kind], 1) for kind in kinds])
    cells = np.unique(evidence.cells, return_inverse=True)[1]
    return Lines(sparse.csr_array(measures)[evidence.owners], cells, labels[is_known], counts_for)


def _joined(parts: Sequence[Lines]) -> Lines:
    measures, cells, is_wrong, counts_for = zip(*parts, strict=True)
    starts = np.cumsum([0, *map(len, cells)])
    apart = np.concatenate([own + start for own, start in zip(cells, starts, strict=False)])
    return Lines(
        sparse.vstack(measures).tocsr(), apart, np.concatenate(is_wrong), np.concatenate(counts_for)
    )


def _likeliest(lines: Lines, names: list[Name], start: np.ndarray) -> np.ndarray:
    """The last value is the support."""
    centres = np.array([*(1.0 if name == DIRT else untrained(name) for _, name in names), 0.0])
    spreads = np.array([*(_SPREADS.get(name, _SPREAD) for _, name in names), _SPREAD])
    _, firsts, of_line = np.unique(lines.cells, return_index=True, return_inverse=True)
    is_wrong, counts_for = lines.is_wrong[firsts], np.zeros(len(firsts))
    np.maximum.at(counts_for, of_line, lines.counts_for)

    def cost(values: np.ndarray) -> tuple[float, np.ndarray]:
        odds, support = lines.measures @ values[:-1], values[-1]
        leaders, _, joint = decision.by_cell(lines.cells, odds, support)
        slopes = counts_for * (special.expit(joint) - is_wrong)
        strength = np.maximum(odds - decision.FAINT, 0)
        shares = support * (strength > 0)
        shares[leaders], strength[leaders] = 1, 0
        slope = np.append(lines.measures.T @ (slopes[of_line] * shares), slopes[of_line] @ strength)
        away = (values - centres) / spreads
        loss = counts_for @ (np.logaddexp(0, joint) - is_wrong * joint) + away @ away / 2
        return loss, slope + away / spreads

    bounds = [*((None if name == BASE else 0, None) for _, name in names), (0, 1)]
    return optimize.minimize(
        cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 2000}
    ).x
