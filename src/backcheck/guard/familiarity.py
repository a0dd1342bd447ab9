"""How familiar a batch of rows is to a guard of either kind, and why some are not."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from backcheck.errors import InputError
from backcheck.guard import rule
from backcheck.guard.adapters.detectors import oddness_by_check, theirs_of
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.bias import LOWEST_LOG_Q
from backcheck.guard.defaults.detector import furthest
from backcheck.guard.density import log_densities
from backcheck.guard.reasons import why_unfamiliar
from backcheck.guard.state import FittedGuard
from backcheck.parts import Floats, Ints, lazy

_REMEMBERED = 1000  # series of one row, of about a kilobyte each


class Familiarity:
    """Subclasses give each row its `status`, and say why one is ambiguous."""

    status: Any
    unfamiliar: Any

    def __init__(self, guard: Any, table: Any) -> None:
        self.fitted: FittedGuard = guard._familiar
        theirs = guard.detector_
        self.detector = self.fitted.detector or (theirs if isinstance(theirs, list) else [theirs])
        check_whole(detector=self.detector == [None])
        self.rows = Rows(table, self.fitted.schema, self.fitted.layout)
        model = theirs_of(guard._model, theirs)
        self.rows.spellings = self.fitted.spellings(model, guard._is_served)
        self._check_width()
        if self.fitted.profile is None:
            self.rows.check_texts()

    def _check_width(self) -> None:
        """The schema does that for a table."""
        shape: tuple[int, ...] = getattr(self.rows.given, "shape", ())
        width = self.fitted.width
        if self.fitted.schema is None and width and len(shape) == 2 and shape[1] != width:
            raise InputError(
                f"X has {shape[1]} features, but backcheck is expecting {width} features as input"
            )

    @lazy
    def views(self) -> dict[str, Floats]:
        """The default detector's distances from each class."""
        detector = self.fitted.default_detector
        return detector.views(self.rows) if detector else {}

    @lazy
    def log_q(self) -> Floats:
        oddness = furthest(self.views) if self.views else oddness_by_check(self.detector, self.rows)
        log_q = log_densities(self.fitted.densities, oddness)
        if doubts := self.rows.spelt.doubts:
            log_q[list(doubts)] = np.minimum(log_q[list(doubts)], LOWEST_LOG_Q)
        return log_q

    def _why_ambiguous(self, at: Ints) -> list[str]:
        raise NotImplementedError

    def _reason_column(self) -> pl.Series:
        reasons = self._reasons()
        return self._once(
            ("reason", *reasons[:1]), partial(pl.Series, "reason", reasons, pl.String)
        )

    def _alike(self, name: str, values: np.ndarray) -> pl.Series:
        return self._once((name, *values[:1]), partial(series_of, name, values))

    def _once(self, key: tuple[Any, ...], build: Callable[[], pl.Series]) -> pl.Series:
        """Building a series takes longer than judging a single row, and few of them differ."""
        if len(self.status) != 1:
            return build()
        known = self.fitted.served_columns
        if len(known) > _REMEMBERED:
            known.clear()
        if (series := known.get(key)) is None:
            series = known[key] = build()
        return series

    def _reasons(self) -> list[str | None]:
        """None for an accepted row."""
        if not np.count_nonzero(self.status != rule.ACCEPTED):
            return [None] * len(self.status)
        sentences = np.full(len(self.status), None)
        if len(at := np.flatnonzero(self.status == rule.AMBIGUOUS)):
            sentences[at] = self._why_ambiguous(at)
        if len(at := np.flatnonzero(self.status == rule.UNFAMILIAR)):
            views = {name: view[at] for name, view in self.views.items()}
            sentences[at] = why_unfamiliar(self.fitted, self.rows.take(at), views)
        for row, doubt in self.rows.spelt.doubts.items():
            sentences[row] = doubt
        return sentences.tolist()


def check_whole(**lacks: bool) -> None:
    for name in filter(lacks.__getitem__, lacks):
        raise InputError(f"This guard lacks the {name} that it was fitted with.")


def series_of(name: str, values: np.ndarray) -> pl.Series:
    # For a single number too, a list is polars' quicker way in.
    if values.dtype.kind in "OU" or (len(values) == 1 and values.dtype == np.float64):
        items = values.tolist()
        return pl.Series(name, items, None if items else pl.String)
    return pl.Series(name, values)
