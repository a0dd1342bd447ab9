"""All that a fitted guard of a regressor knows, apart from the models that it borrows."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from backcheck.guard import rule
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.budgets.requested import RequestedBudgets
from backcheck.guard.defaults.coordinates import Coordinates
from backcheck.guard.defaults.regressor import DefaultRegressor, cells_of
from backcheck.guard.regression.conformal import Shape, best_shape
from backcheck.guard.regression.extrapolation import Extrapolation
from backcheck.guard.state import FittedGuard
from backcheck.kernels.trees import Forest
from backcheck.parts import Floats, Mask, Part, require, require_array
from backcheck.table.schema.schema import Schema

_BLOCK_CELLS = 2**22


class Bounded(NamedTuple):
    prediction: Floats
    low: Floats
    high: Floats


class HeldOutNumbers(Part, tag="held_out_numbers", frozen=True):
    """Of the rows that the part on familiarity held out, in the same order."""

    predictions: Floats
    truth: Floats
    expected: Floats  # misses, down and up

    def __post_init__(self) -> None:
        require_array(self.predictions, np.float64, None)
        require_array(self.truth, np.float64, len(self.predictions))
        require_array(self.expected, np.float64, len(self.predictions), 2)
        for own in (self.predictions, self.truth, self.expected):
            require(np.isfinite(own).all(), "a number is not finite")
        require(np.all(self.expected >= 0), "a number is out of range")


class FittedRegressor(Part, tag="fitted_regressor", frozen=True):
    familiar: FittedGuard  # of one class
    regressor: Literal["default", "borrowed", "precomputed"]
    coordinates: Coordinates | None  # None, as is the next, where the rows have no cells
    extrapolation: Extrapolation | None
    default: DefaultRegressor | None
    spread: Forest  # on the cells and the prediction's place among the held-out ones
    span: tuple[float, float]  # the middle of those, and their spread
    floor: float | None  # that no number lies under
    held_out: HeldOutNumbers
    shape: Shape = Shape(1.0)
    max_width: float | None = None

    def __post_init__(self) -> None:
        own, beyond, held_out = self.coordinates, self.extrapolation, self.familiar.held_out
        require((self.regressor == "default") == bool(self.default), "a forest is amiss")
        require(held_out and len(held_out.top) == len(self.held_out.truth), "rows are miscounted")
        require(bool(own) == bool(beyond), "features disagree")
        width = 0
        if own and beyond:
            require(self.schema and own.suits(self.schema.features), "features disagree")
            sizes = beyond.ends.shape[1], len(beyond.leaps)
            require(sizes == (len(own.numbers), len(own.coded)), "features disagree")
            width = own.width + len(own.coded) + len(own.moments)
        require(self.spread.width == width + 1 and self.spread.leaves.shape[1] == 2, "a bad forest")
        require(np.all((self.spread.leaves >= 0) & (self.spread.leaves < np.inf)), "a bad leaf")
        require(math.isfinite(self.span[0]) and 0 < self.span[1] < np.inf, "a bad scale")
        if self.default:
            require(self.default.forest.width == width + bool(self.default.ridge), "a bad forest")

    @property
    def schema(self) -> Schema | None:
        return self.familiar.schema

    def meeting(self, coverage: float, max_width: Any, rate: Any) -> "FittedRegressor":
        held_out = self.held_out
        shape = best_shape(held_out.truth - held_out.predictions, held_out.expected, coverage)
        familiar = self.familiar.meeting(RequestedBudgets(rate, None, None, None, None), 1.0)
        width = None if max_width in (None, math.inf) else float(max_width)
        return replace(self, familiar=familiar, shape=shape, max_width=width)

    def bounded(self, rows: Rows, predictions: Floats | None) -> Bounded:
        """Without `predictions` they are the default regressor's."""
        size = max(_BLOCK_CELLS // self.spread.width, 1)
        if (count := len(rows)) <= size:
            return self._bounded(rows, count, predictions)
        blocks = [
            self._bounded(rows.take(at), len(at), None if predictions is None else predictions[at])
            for at in np.split(np.arange(count), range(size, count, size))
        ]
        return Bounded(*map(np.concatenate, zip(*blocks, strict=True)))

    def held_out_answers(self) -> tuple[Bounded, np.ndarray]:
        """With their statuses."""
        own, familiar = self.held_out, self.familiar.held_out
        assert familiar
        found = self._around(own.predictions, self.shape.reaches(own.expected))
        return found, self.status(found, self.is_unfamiliar(familiar.log_q))

    def is_unfamiliar(self, log_q: Floats) -> Mask:
        return np.exp(log_q[:, 0]) < (self.familiar.budget.unfamiliar_rate or 0.0)

    def status(self, found: Bounded, is_unfamiliar: Mask) -> np.ndarray:
        widest = np.inf if self.max_width is None else self.max_width
        return rule.named_status(found.high - found.low > widest, is_unfamiliar)

    def _bounded(self, rows: Rows, count: int, predictions: Floats | None) -> Bounded:
        cells = cells_of(self.coordinates, rows, count)
        if predictions is None:
            assert self.default
            predictions = self.default.predict(cells, rows)
        reaches = self.shape.reaches(self.spread.mean(beside(cells, predictions, self.span)))
        if self.extrapolation and self.coordinates:
            reaches.T[:] += self.extrapolation.margins(self.coordinates, rows.encoded)
        return self._around(predictions, reaches)

    def _around(self, predictions: Floats, reaches: Floats) -> Bounded:
        low = predictions - reaches[:, 0]
        if self.floor is not None:
            low = np.maximum(low, np.minimum(predictions, self.floor))
        return Bounded(predictions, low, predictions + reaches[:, 1])


def beside(cells: Floats, predictions: Floats, span: tuple[float, float]) -> Floats:
    """The spread's inputs. Predictions are scaled, since trees work in single precision."""
    return np.concatenate([cells, ((predictions - span[0]) / span[1])[:, None]], axis=1)
