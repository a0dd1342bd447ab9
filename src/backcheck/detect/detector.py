"""The default detector."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from backcheck.detect import conformal
from backcheck.detect.base import FittedDetector, TableDetector
from backcheck.detect.committee import Committee, Refit
from backcheck.detect.cuts import Cut, checked_share
from backcheck.detect.sampling import shuffled
from backcheck.errors import InputError
from backcheck.parts import Floats, Ints
from backcheck.table.schema.encoded import EncodedTable

_HELD_OUT_SHARE = 0.25  # leaves most rows to learn from, and a 1% rate then needs about 400


def _is_trusting(detector: "Detector") -> bool:
    if not detector.novelty:
        raise AttributeError(
            "p-values need trusted reference rows: fit Detector(novelty=True) on rows that you "
            "trust. A table scored against itself has ranks, and no such promise."
        )
    return True


class Detector(TableDetector):
    """Rank the odd rows of a table of numbers, categories, dates and blanks, and say why.

    Parameters
    ----------
    novelty : bool
        False if the fitted table may itself hold odd rows, True if its rows are trusted.
    contamination : "auto" or float
        Without `novelty`, the share of the table to flag. "auto" flags what stands out from the
        other rows' scores, which may be nothing.
    unfamiliar_rate : float
        With `novelty`, the share of ordinary new rows that may be flagged. A quarter of the
        trusted rows are held out to keep this promise.
    ignore : sequence of str
        Columns to leave out.
    kinds : mapping of str to str
        Columns to read as "number", "category", "date", "identifier" or "text".
    random_state : int, RandomState or None
        Seeds the choice of samples.

    Examples
    --------
    >>> table = [{"item": "coffee", "price": 4}, {"item": "rent", "price": 900}] * 200
    >>> detector = Detector().fit(table)
    >>> detector.predict([{"item": "coffee", "price": 4}, {"item": "coffee", "price": 900}])
    array([ 1, -1])
    """

    fitted_: FittedDetector[Committee]

    def __init__(
        self,
        *,
        novelty: bool = False,
        contamination: float | str = "auto",
        unfamiliar_rate: float = 0.01,
        ignore: Sequence[str] = (),
        kinds: Mapping[str, str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.novelty = novelty
        self.contamination = contamination
        self.unfamiliar_rate = unfamiliar_rate
        self.ignore = ignore
        self.kinds = kinds
        self.random_state = random_state

    def _learn(self, encoded: EncodedTable, seed: int) -> tuple[Committee, dict[str, Floats], Ints]:
        order, held_out = (
            shuffled(encoded, seed),
            int(_HELD_OUT_SHARE * len(encoded)) * bool(self.novelty),
        )
        committee = Committee.fit(encoded, order, held_out)
        committee = committee if self.novelty else committee.refitted(encoded, order, Refit())
        found = committee.explainer.check(encoded)
        return committee, committee.member_scores(encoded, found), order[:held_out]

    def _cut(self) -> Cut:
        rate = checked_share("unfamiliar_rate", self.unfamiliar_rate)
        if self.contamination == "auto":
            return Cut(unfamiliar_rate=rate if self.novelty else None)
        cut = super()._cut()
        if self.novelty:
            raise InputError(
                "contamination is the share of a dirty table to flag. Trusted rows (novelty=True) "
                "take unfamiliar_rate."
            )
        return cut

    @available_if(_is_trusting)
    def p_values(self, X: Any) -> Floats:
        """For each row, the chance that a row like the trusted ones is at least as odd."""
        return conformal.p_values(-self.score_samples(X), self.fitted_.held_out)

    @available_if(lambda detector: not detector.novelty)
    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """-1 for the table's flagged rows and 1 for the others."""
        fitted = self.fit(X).fitted_
        return np.where(fitted.scores > fitted.threshold, -1, 1)
