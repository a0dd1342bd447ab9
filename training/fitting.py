"""The weights under which the decision is likeliest to give the labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress, starmap
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from backcheck.evidence import decision
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.table import EvidenceTable
from backcheck.evidence.weights import BASE, DIRT, Weights, is_fact, untrained_base
from training.examples import Example

# With publishers held out of the weights, this gives about 19 right errors in 20.
ERROR_FROM, ODD_FROM = 0.8, 0.3

# These were chosen on the benchmark of real tables. More planted cells cost real precision.
_MOST_FINDINGS = 30  # a real table counts by its findings, up to this many of one sort
# The faintest findings were never read. Left out, they would make their sorts seem too sure.
_UNREAD_ARE_WRONG, _AN_UNREAD = 0.05, 0.3
# Any other counts by its cells: by group, the most that those of one sort count for together.
_MOST_CELLS = {"flights": 1200, "hospital": 40, "typos": 25, "dependencies": 25, "numbers": 10}
_MOST_MADE_CELLS, _A_MADE_CELL = 2, 0.1  # of curated tables, and of our own slips in them
# Those slips are far commoner than real ones. This takes up the difference, and is not kept.
_PLANTED = "planted"
# In nats: where a weight is expected to lie before any label, and how far from there.
_OF_DIRT, _OF_A_FACT = 0.5, 0.6
_SPREAD, _SPREADS = 1.2, {BASE: 4.0, DIRT: 1.0, _PLANTED: 1.5}
_SPREAD_IF_CLEAR = 0.7
# Planted cells would have more. On real tables, two checks often see the same rare, true value.
_MOST_SUPPORT = 0.35
_FOLDS = 5
_ROUNDS = 6  # dirt, and which reports others explain, follow from the weights in turn

Name = tuple[str, str]  # a sort of report, and its measurement


class Lines(NamedTuple):
    """Of the evidence on labelled cells."""

    measures: sparse.csr_array  # lines by names
    cells: np.ndarray
    is_wrong: np.ndarray
    counts_for: np.ndarray


class Fit:
    """The weights from all the examples, and from all but some publishers' tables."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = [one for one in examples if one.reports]
        reports = (one for example in examples for one in example.reports)
        self._names = sorted(
            {
                (one.weighed_as, name)
                for one in reports
                for name in (BASE, DIRT, _PLANTED, *one.measures)
            }
        )
        labelled = [_Labelled(one, self._names) for one in self._examples]
        self._values, weights = _centres(self._names), None
        for _ in range(_ROUNDS):
            self._parts = [one.lines(weights) for one in labelled]
            self._values = _likeliest(_joined(self._parts), self._names, self._values)
            weights = _weights(self._names, self._values)
        self._excess = self._held_out_excess()
        self.weights = _weights(self._names, self._values, self._excess)

    def without(self, publishers: set[str]) -> Weights:
        """The other tables keep the dirt that all the weights gave them, and the excess stays."""
        values = _likeliest(
            self._lines(lambda own: own not in publishers), self._names, self._values
        )
        return _weights(self._names, values, self._excess)

    def _lines(self, is_wanted: Callable[[str | None], bool]) -> Lines:
        pairs = zip(self._examples, self._parts, strict=True)
        return _joined([part for example, part in pairs if is_wanted(example.publisher)])

    def _held_out_excess(self) -> float:
        """Of the cells that would be listed. A fit is surer of its own tables than of others."""
        publishers, judged = sorted({one.publisher for one in self._examples if one.publisher}), []
        for fold in range(_FOLDS * (len(publishers) >= _FOLDS)):
            out = set(publishers[fold::_FOLDS])
            rest = self._lines(lambda own, out=out: own not in out)
            values, own = _likeliest(rest, self._names, self._values), self._lines(out.__contains__)
            leaders, _, joint = decision.by_cell(own.cells, own.measures @ values[:-1], values[-1])
            judged.append([joint, own.is_wrong[leaders], own.counts_for[leaders]])
        if not judged:
            return 0.0
        joint, is_wrong, counts_for = np.hstack(judged)
        counts_for = counts_for * (special.expit(joint) >= ODD_FROM)
        return optimize.brentq(
            lambda own: counts_for @ (special.expit(joint - own) - is_wrong), -5, 5
        )


class _Labelled:
    """An example's evidence, with a label and a share in the loss for each line."""

    def __init__(self, example: Example, names: list[Name]) -> None:
        self._example, self._evidence = example, EvidenceTable.of(example.reports)
        rows, owners = self._evidence.rows.tolist(), self._evidence.owners.tolist()
        lines = [(row, example.reports[at]) for row, at in zip(rows, owners, strict=True)]
        self._labels = _labels(example, lines)
        if example.publisher:
            self._labels, self._counts_for = _by_finding(example, lines, self._labels)
        else:
            self._counts_for = _by_cell(example, lines, ~np.isnan(self._labels))
        places = {name: at for at, name in enumerate(names)}
        is_planted = example.name.startswith(("planted/", "reference/"))
        entries = [
            (value, at, places[one.weighed_as, name])
            for at, one in enumerate(example.reports)
            for name, value in {BASE: 1, _PLANTED: is_planted, **one.measures}.items()
        ]
        values, *where = zip(*entries, strict=True)
        self._shape = len(example.reports), len(names)
        self._measures = sparse.csr_array((np.array(values, np.float64), where), self._shape)
        self._dirt_places = [places[one.weighed_as, DIRT] for one in example.reports]

    def lines(self, weights: Weights | None) -> Lines:
        """With no weights yet, every table counts as clean."""
        example, evidence, is_known = self._example, self._evidence, ~np.isnan(self._labels)
        dirt = example.dirt(weights) if weights else {}
        if weights:
            odds = decision.log_odds(evidence, dirt, weights)
            is_known &= ~decision.is_explained(evidence, odds, weights)
        own = [dirt.get(one.column, 0.0) for one in example.reports]
        of_dirt = sparse.csr_array((own, (range(len(own)), self._dirt_places)), self._shape)
        return Lines(
            (self._measures + of_dirt)[evidence.owners[is_known]],
            np.unique(evidence.cells[is_known], return_inverse=True)[1],
            self._labels[is_known],
            self._counts_for[is_known],
        )


def _labels(example: Example, lines: list[tuple[int, Suspects]]) -> np.ndarray:
    """By line: 1 for wrong, 0 for true, and NaN where nobody knows.

    A check that sees a broken sum or order, and blames another of its cells, is neither, unless
    it would change that cell.
    """
    named = {(row, one.column, one.kind) for row, one in lines}

    def label(row: int, one: Suspects) -> bool | None:
        own = example.labels.get((row, one.column), example.others)
        others = () if one.proposal else one.relies_on
        unnamed = (column for column in others if (row, column, one.kind) not in named)
        is_beside = not own and any(example.labels.get((row, column)) for column in unnamed)
        return None if is_beside else own

    return np.array([label(*line) for line in lines], np.float64)


def _by_finding(
    example: Example, lines: list[tuple[int, Suspects]], labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The lines' labels, and what each counts for.

    The cells that were read stand for their finding, and one that was corrected for itself.
    """
    findings = [(one.weighed_as, one.cause, one.instance) for _, one in lines]
    is_corrected = [(row, one.column) in example.corrected for row, one in lines]
    was_read = ~np.isnan(labels) & ~np.array(is_corrected)
    sizes, read = Counter(findings), Counter(compress(findings, was_read))
    of_sort = Counter((own[0], own in read) for own in sizes)
    labels, counts_for = labels.copy(), np.zeros(len(lines))
    for at, own in enumerate(findings):
        share = min(_MOST_FINDINGS / of_sort[own[0], own in read], 1)
        counts_for[at] = share / (read if was_read[at] else sizes)[own]
        if own not in read and np.isnan(labels[at]):
            labels[at], counts_for[at] = _UNREAD_ARE_WRONG, _AN_UNREAD * counts_for[at]
    return labels, counts_for


def _by_cell(
    example: Example, lines: list[tuple[int, Suspects]], is_known: np.ndarray
) -> np.ndarray:
    sorts, group = [one.weighed_as for _, one in lines], example.name.partition("/")[0]
    counts = Counter(sort for sort, known in zip(sorts, is_known, strict=True) if known)
    most, each = (
        (_MOST_CELLS[group], 1) if group in _MOST_CELLS else (_MOST_MADE_CELLS, _A_MADE_CELL)
    )
    return each * np.array([min(most / max(counts[sort], 1), 1) for sort in sorts])


def _joined(parts: Sequence[Lines]) -> Lines:
    measures, cells, is_wrong, counts_for = zip(*parts, strict=True)
    starts = np.cumsum([0, *map(len, cells)])
    apart = np.concatenate([own + start for own, start in zip(cells, starts, strict=False)])
    return Lines(
        sparse.vstack(measures).tocsr(), apart, np.concatenate(is_wrong), np.concatenate(counts_for)
    )


def _centres(names: list[Name]) -> np.ndarray:
    """What is expected of each weight before any label. The last value is the support."""

    def centre(sort: str, name: str) -> float:
        return {BASE: untrained_base(sort), DIRT: _OF_DIRT}.get(name, _OF_A_FACT * is_fact(name))

    return np.array([*starmap(centre, names), 0.0])


def _spreads(names: list[Name]) -> np.ndarray:
    def spread(sort: str, name: str) -> float:
        return _SPREAD_IF_CLEAR if untrained_base(sort) else _SPREADS.get(name, _SPREAD)

    return np.array([*starmap(spread, names), _SPREAD])


def _weights(names: list[Name], values: np.ndarray, excess: float = 0.0) -> Weights:
    checks: dict[str, dict[str, float]] = {}
    for (sort, name), value in zip(names, values.tolist(), strict=False):
        if name != _PLANTED:
            checks.setdefault(sort, {})[name] = round(value, 2) + 0.0
    return Weights(ERROR_FROM, ODD_FROM, round(float(values[-1]), 2), checks, round(excess, 2))


def _likeliest(lines: Lines, names: list[Name], start: np.ndarray) -> np.ndarray:
    centres, spreads = _centres(names), _spreads(names)
    _, firsts, of_line = np.unique(lines.cells, return_index=True, return_inverse=True)
    is_wrong, counts_for = lines.is_wrong[firsts], np.zeros(len(firsts))
    np.maximum.at(counts_for, of_line, lines.counts_for)
    # Most cells have one line, which needs no sorting.
    is_shared = np.bincount(of_line)[of_line] > 1
    shared, cells = np.flatnonzero(is_shared), np.unique(of_line[is_shared])

    def cost(values: np.ndarray) -> tuple[float, np.ndarray]:
        odds, support = lines.measures @ values[:-1], values[-1]
        joint, leaders = odds[firsts], firsts.copy()
        own, _, joint[cells] = decision.by_cell(of_line[shared], odds[shared], support)
        leaders[cells] = shared[own]
        slopes = counts_for * (special.expit(joint) - is_wrong)
        strength = np.maximum(odds - decision.FAINT, 0)
        shares = support * (strength > 0)
        shares[leaders], strength[leaders] = 1, 0
        slope = np.append(lines.measures.T @ (slopes[of_line] * shares), slopes[of_line] @ strength)
        away = (values - centres) / spreads
        loss = counts_for @ (np.logaddexp(0, joint) - is_wrong * joint) + away @ away / 2
        return loss, slope + away / spreads

    bounds = [*((None if name == BASE else 0, None) for _, name in names), (0, _MOST_SUPPORT)]
    options = {"maxiter": 1000, "ftol": 1e-7, "maxcor": 30}
    return optimize.minimize(
        cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
