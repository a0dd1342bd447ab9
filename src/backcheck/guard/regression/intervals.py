"""A fitted guard's answers for one batch of rows whose number is to be predicted."""

from typing import Any

import numpy as np
import polars as pl

from backcheck.guard.adapters.regressors import predictions_of, served_predictions
from backcheck.guard.familiarity import Familiarity, check_whole, series_of
from backcheck.guard.regression.state import Bounded, FittedRegressor
from backcheck.parts import Floats, Ints, Mask, lazy


class Intervals(Familiarity):
    def __init__(self, guard: Any, table: Any) -> None:
        self.own: FittedRegressor = guard.fitted_
        self.regressor = guard.regressor_
        check_whole(regressor=self.own.regressor == "borrowed" and self.regressor is None)
        super().__init__(guard, table)
        if self.own.default and self.own.default.terms:
            self.rows.check_texts()

    def served(self, predictions: Any) -> "Intervals":
        self.rows.served = served_predictions(
            predictions, self.own.regressor == "precomputed", self.rows
        )
        return self

    @lazy
    def bounded(self) -> Bounded:
        return self.own.bounded(self.rows, self._theirs)

    @property
    def predictions(self) -> Floats:
        return self.bounded.prediction if self._theirs is None else self._theirs

    @lazy
    def unfamiliar(self) -> Mask:
        """As is a row that the model may misread, even where no distance makes one so."""
        found = self.own.is_unfamiliar(self.log_q)
        if doubts := self.rows.spelt.doubts:
            found[list(doubts)] = True
        return found

    @lazy
    def status(self) -> np.ndarray:
        return self.own.status(self.bounded, self.unfamiliar)

    def columns(self) -> dict[str, np.ndarray]:
        return self.bounded._asdict() | {"status": self.status}

    def table(self) -> pl.DataFrame:
        numbers = map(series_of, Bounded._fields, self.bounded)
        return pl.DataFrame([*numbers, self._alike("status", self.status), self._reason_column()])

    @lazy
    def _theirs(self) -> Floats | None:
        return (
            self.rows.served
            if self.regressor is None
            else predictions_of(self.regressor, self.rows)
        )

    def _why_ambiguous(self, at: Ints) -> list[str]:
        widest = self.own.max_width or 0.0
        return [
            f"the interval is {_over(width, widest)} wide, over the limit of {widest:,.12g}"
            for width in (self.bounded.high[at] - self.bounded.low[at]).tolist()
        ]


def _over(width: float, widest: float) -> str:
    """
    >>> _over(41234.56, 30), _over(30.004, 30)
    ('41,235', '30.004')
    """
    texts = (f"{width:.{digits}g}" for digits in range(max(3, len(f"{width:.0f}")), 17))
    return f"{next((float(text) for text in texts if float(text) > widest), width):,.15g}"
