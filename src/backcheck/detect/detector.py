"""The default detector."""

from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from backcheck.detect import conformal
from backcheck.detect.base import TableDetector
from backcheck.detect.committee import Committee
from backcheck.detect.default import DefaultLearner
from backcheck.detect.fitted import FittedDetector
from backcheck.detect.learner import Learner
from backcheck.parts import Floats, Ints


def _is_trusting(detector: "Detector") -> bool:
    if not detector.novelty:
        raise AttributeError(
            "p-values need trusted reference rows: fit Detector(novelty=True) on rows that you "
            "trust. A table scored against itself has ranks, and no such promise."
        )
    return True


class Detector(TableDetector, DefaultLearner):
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

    @available_if(_is_trusting)
    def p_values(self, X: Any) -> Floats:
        """For each row, the chance that a row like the trusted ones is at least as odd."""
        return conformal.p_values(-self.score_samples(X), self.fitted_.held_out)

    @available_if(lambda detector: not detector.novelty)
    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """-1 for the table's flagged rows and 1 for the others."""
        fitted = self.fit(X).fitted_
        return np.where(fitted.scores > fitted.threshold, -1, 1)


def as_estimator(learner: Learner) -> TableDetector:
    """A job's detector as its user gets it, with the same settings and whatever it has learned."""
    if isinstance(learner, TableDetector):
        return learner
    detector = Detector()
    detector.__dict__ = dict(vars(learner))
    return detector
