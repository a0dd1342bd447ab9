"""A regressor's answers in a batch against those on held-out rows."""

from typing import Any

import numpy as np

from backcheck.guard import rule
from backcheck.parts import Floats
from backcheck.workflows.drift.watch import Watch, answer_shares, status_codes
from backcheck.workflows.fifths import Fifths

ASSUMES = (
    "Whether the intervals still hold takes true numbers to tell. They do so while rows like the "
    "fitted ones have the numbers that they had."
)


class PredictionTally:
    def __init__(self, guard: Any) -> None:
        found, status = guard.fitted_.held_out_answers()
        self._fifths = Fifths(found.prediction)
        self._usual = self._counted(found.prediction, status)
        self._counts = 0 * self._usual

    def add(self, decisions: Any) -> None:
        self._counts += self._counted(decisions.predictions, decisions.status)

    def watch(self, tolerance: float) -> Watch:
        if not self._counts.any():
            return Watch.without("Comparing the answers needs the batch's predictions=.")
        names = [f"predictions {name}" for name in self._fifths.names]
        answers = answer_shares("range", names, self._usual, self._counts, tolerance)
        return Watch.without(ASSUMES)._replace(answers=answers)

    def _counted(self, predictions: Floats, status: np.ndarray) -> np.ndarray:
        counts = np.zeros((len(self._fifths.names), len(rule.STATUSES)), np.int64)
        np.add.at(counts, (self._fifths.of(predictions), status_codes(status)), 1)
        return counts
