"""What `evaluate` returns for a number."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from backcheck.report.page import as_json
from backcheck.report.wording import counted, listed, number, percent, shortened
from backcheck.workflows.evaluate.result import Evaluation


@dataclass(frozen=True, eq=False, repr=False)
class RegressorEvaluation(Evaluation):
    """Every figure is from rows that the guard had not seen. `width` and `error` are means."""

    table: str
    target: str
    rows: int
    folds: int
    promised: float
    coverage: float  # the share of rows whose number lies in their interval
    width: float
    error: float
    accepted: float
    ambiguous: float
    unfamiliar: float
    accepted_coverage: float | None
    constant_width: float  # that one interval for all rows would need
    ranges: pl.DataFrame
    groups: pl.DataFrame  # those that fall short come first
    widths: pl.DataFrame

    _template = "regressor.html"

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        return {"task": "regression"} | as_json(self)

    def __repr__(self) -> str:
        return f"{self._headline}. {self._summary}"

    @property
    def _headline(self) -> str:
        held, asked = percent(self.coverage), percent(self.promised)
        return f"Intervals hold {shortened(self.target)} in {held} of rows, where {asked} is asked"

    @property
    def _summary(self) -> str:
        widths = (
            f"They are {number(self.width)} wide on average, where one width for all rows would "
            f"be {number(self.constant_width)}."
        )
        answers = f"The guard accepts {percent(self.accepted)} of {counted(self.rows, 'row')}"
        if self.ambiguous and self.accepted:
            answers += f", and {percent(self.accepted_coverage)} of those are covered"
        return f"{widths} {answers}. {self._shortfalls}"

    @property
    def _shortfalls(self) -> str:
        ranges = self.ranges.filter("short")["range", "coverage"].rows()
        groups = self.groups.filter("short")["column", "level", "coverage"].rows()
        places = [f"for predictions {name} ({percent(share)})" for name, share in ranges] + [
            f"where {shortened(name, 40)} is {shortened(level, 40) or 'blank'} ({percent(share)})"
            for name, level, share in groups
        ]
        if not places:
            return "No range or group clearly falls short."
        return f"Coverage falls short {listed(places)}."
