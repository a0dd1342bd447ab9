"""Settling a detector's history: as the user asked, or as it was found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl
from msgspec import structs

from backcheck.checks.history.check import History
from backcheck.detect.fitted import FittedDetector
from backcheck.detect.learner import Learner
from backcheck.engines.base import Engine
from backcheck.errors import InputError
from backcheck.table.names import check_known
from backcheck.table.sources.sampling import FIT_ROWS

OFF = "none"


@dataclass(frozen=True)
class SeriesOptions:
    by: Sequence[str] = ()
    time: str | None = None

    @classmethod
    def of(cls, by: str | Sequence[str] | None, time: str | None) -> "SeriesOptions":
        return cls((by,) if isinstance(by, str) else tuple(by or ()), time)

    def __post_init__(self) -> None:
        if self.by and self.time == OFF:
            raise InputError("the time option 'none' turns history off, so by cannot go with it")

    @property
    def columns(self) -> list[str]:
        return [*self.by, *([] if self.time in (None, OFF) else [str(self.time)])]

    def settle(self, detector: Learner, engine: Engine, sample: pl.DataFrame) -> None:
        """For a detector that was just fitted on this `sample`."""
        if self.columns:
            _give(detector, self._asked(detector.fitted_, sample, detector.fitted_.schema.rows))
        elif self.time == OFF:
            _give(detector, None)
        history = _history_of(detector.fitted_)
        if history and {*history.by, *history.clock.columns} != set(self.columns):
            advice = "the by and time options change that, and the time 'none' turns it off"
            engine.source.notify([f"the table is read as {history.described}; {advice}"])

    def override(self, detector: Learner, engine: Engine) -> None:
        """For a saved detector, whose own history stays if it is the one that is asked for."""
        own = _history_of(detector.fitted_)
        is_same = (
            own and self.time in (None, *own.clock.columns) and set(self.by) in (set(), set(own.by))
        )
        if self.time == OFF:
            _give(detector, None)
        elif self.columns and not is_same:
            _give(detector, self._asked(detector.fitted_, *engine.sample(FIT_ROWS, 0)))

    def _asked(self, fitted: FittedDetector, sample: pl.DataFrame, rows: int) -> History:
        check_known(self.columns, fitted.schema.with_names(sample).columns)
        table = replace(fitted.schema.encode(sample), fitted_rows=rows)
        return History.as_asked(table, self.time, self.by)


def _history_of(fitted: FittedDetector) -> History | None:
    return next(iter(fitted.checks.of_kind(History)), None)


def _give(detector: Learner, history: History | None) -> None:
    checks = detector.fitted_.checks
    others = [check for check in checks.of_table if not isinstance(check, History)]
    checks = structs.replace(checks, of_table=(*others, history) if history else tuple(others))
    detector.fitted_ = structs.replace(detector.fitted_, checks=checks)
