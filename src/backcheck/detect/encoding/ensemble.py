"""The estimator: its options, their checks, and the cut."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from backcheck.checks.learned import Checks
from backcheck.detect.base import TableDetector
from backcheck.detect.encoding.scorer import MEMBERS, EncodingScorer, kept_rows
from backcheck.detect.fitted import FittedDetector
from backcheck.detect.learner import MIN_ROWS
from backcheck.errors import InputError, warn
from backcheck.parts import Floats
from backcheck.table.schema.encoded import EncodedTable


class EncodingEnsemble(TableDetector):
    """The categorical outlier ensemble of Thomas and Judith (2020).

    Two encodings times five detectors give ten scores, named
    `{onehot,binary}_{knn,lof,envelope,forest,svm}`. Each is scaled to [0, 1] over the fitted rows,
    and a row's score is their weighted mean.

    Parameters
    ----------
    contamination : the share of the fitted rows to flag, from 0 to 0.5.
    n_neighbors : the kNN members score the distance to this neighbour.
    lof_neighbors : the size of the LOF members' neighbourhoods.
    weights : ten weights in the order above, or a dict by name in which the rest weigh 1.
    drop_blank_rows : leave rows with a blank out, as the paper does. They score 0 and their
        member scores are NaN. By default a blank is one more level.
    ignore : names of columns to leave out.
    kinds : column kinds by name, where the ones inferred are wrong.
    random_state : seeds the forests and any sampling.

    Examples
    --------
    >>> sizes, colours = ["S", "M", "L"] * 20, ["red", "blue"] * 30
    >>> rows = [{"size": size, "colour": colour} for size, colour in zip(sizes, colours)]
    >>> rows.append({"size": "XXL", "colour": "mauve"})
    >>> int(EncodingEnsemble(contamination=0.02).fit(rows).scores_.argmax())
    60
    """

    fitted_: FittedDetector[EncodingScorer]

    def __init__(
        self,
        contamination: float = 0.05,
        *,
        n_neighbors: int = 5,
        lof_neighbors: int = 20,
        weights: Mapping[str, float] | Sequence[float] | None = None,
        drop_blank_rows: bool = False,
        ignore: Sequence[str] = (),
        kinds: Mapping[str, str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.contamination = contamination
        self.n_neighbors = n_neighbors
        self.lof_neighbors = lof_neighbors
        self.weights = weights
        self.drop_blank_rows = drop_blank_rows
        self.ignore = ignore
        self.kinds = kinds
        self.random_state = random_state

    def _learn(
        self, encoded: EncodedTable, checks: Checks, seed: int
    ) -> tuple[EncodingScorer, dict[str, Floats]]:
        ranks = _rank("n_neighbors", self.n_neighbors), _rank("lof_neighbors", self.lof_neighbors)
        weights, drop = _shares(self.weights), bool(self.drop_blank_rows)
        _check_kept(int(kept_rows(encoded, drop).sum()), len(encoded))
        return EncodingScorer.fit(encoded, checks, ranks, weights, drop, seed)


def _rank(name: str, rank: Any) -> int:
    if not isinstance(rank, Integral) or int(rank) < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {rank!r}.")
    return int(rank)


def _shares(weights: Any) -> Floats:
    """The members' weights, scaled to sum to 1."""
    if weights is None:
        weights = {}
    if isinstance(weights, Mapping):
        if unknown := [name for name in weights if name not in MEMBERS]:
            raise InputError(f"weights names {unknown[0]!r}; the members are {', '.join(MEMBERS)}.")
        weights = [weights.get(name, 1) for name in MEMBERS]
    if not np.iterable(weights) or len(weights := list(weights)) != len(MEMBERS):
        raise InputError("weights must be ten numbers, or a dict from member names to numbers.")
    usable = all(isinstance(weight, Real) and 0 <= float(weight) < np.inf for weight in weights)
    if not usable or not any(weights):
        raise InputError("weights must be finite numbers of 0 or more, and not all 0.")
    return np.array(weights, np.float64) / float(sum(weights))


def _check_kept(kept: int, rows: int) -> None:
    if kept < MIN_ROWS:
        raise InputError(
            f"Only {kept} of {rows:,} rows have no blank, and at least {MIN_ROWS} are needed; "
            "ignore the columns with blanks, or set drop_blank_rows=False."
        )
    if kept < rows:
        warn(f"{rows - kept:,} of {rows:,} rows have a blank. They score 0 and are never flagged.")
