"""What a scan found, as Python sees it."""

from collections.abc import Callable
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import polars as pl

from backcheck.detect.learner import Learner, require_learnable
from backcheck.errors import InputError
from backcheck.evidence.suspects import public_cells
from backcheck.report.scan import FINDING_COLUMNS, ScanSummary
from backcheck.table.frames import PathLike, like
from backcheck.workflows.inputs import Inputs

if TYPE_CHECKING:
    from backcheck.detect.base import TableDetector


class ScanResult:
    """The result of `scan`. Its tables are in the library that the scanned table came in.

    Attributes
    ----------
    notices : list of str
        Caveats about the file and the cut. Each was also raised as a warning.
    """

    def __init__(
        self,
        summary: ScanSummary,
        detector: Learner,
        rows: Callable[[], Any] | None,
        library: Any,
        again: "Callable[[Any], ScanResult] | None",
        inputs: Inputs,
    ) -> None:
        self._learner, self.notices = detector, summary.notices
        self._summary, self._rows, self._library = summary, rows, library
        self._again, self._inputs = again, inputs

    @cached_property
    def detector(self) -> "TableDetector":
        """The fitted `Detector` or `EncodingEnsemble`, to save or to score more rows with."""
        from backcheck.detect.detector import as_estimator  # with scikit-learn, which is slow

        fitted = self._learner.fitted_
        require_learnable(fitted.schema, fitted.schema.rows)
        return as_estimator(self._learner)

    @cached_property
    def rows(self) -> Any:
        """Every row in input order: score, rank, flagged, column, reason, expected and cause.

        With a reference there is a p_value too. Rows with a suspect cell have a reason, as do the
        hundred next oddest.
        """
        assert self._rows, "a command does not keep its rows"
        return self._rows()

    @cached_property
    def cells(self) -> Any:
        """Each suspect cell, with its reason, and a `fix` or a `suggestion` where it has one."""
        return self._handed_back(public_cells(self._summary.cells))

    @cached_property
    def findings(self) -> Any:
        """The cells by cause, errors first. `row` is the position of a cause's oddest row."""
        return self._handed_back(self._summary.findings.select(FINDING_COLUMNS))

    @cached_property
    def columns(self) -> Any:
        """How each column was read, or why it was set aside."""
        return self._handed_back(self._summary.columns)

    @cached_property
    def accepted(self) -> Any:
        """Each cause that was listed as accepted, with the count of cells left out for it."""
        return self._handed_back(self._summary.accepted)

    def to_review(self, n: int = 20) -> list[int]:
        """The positions of the `n` rows whose verdicts would teach most, the most telling first.

        Rows that already have a verdict are left out.
        """
        if not isinstance(n, Integral) or n < 0:
            raise InputError(f"n must be a number of rows, not {n!r}")
        return self._summary.offer(n).places["row"].to_list()

    def with_verdicts(self, verdicts: Any) -> "ScanResult":
        """What this scan finds with these verdicts in place of its own, with no new fit.

        It writes no file.
        """
        if not self._again:
            raise InputError(
                "a result that was pickled, or came from a scheduler, no longer has its table; "
                "scan again with verdicts="
            )
        return self._again(verdicts)

    def to_html(self, path: PathLike) -> None:
        """Write a page that stands alone. It holds the oddest rows' cells."""
        self._inputs.protect(path)
        self._summary.to_html(path)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values, as `--json` prints it."""
        return self._summary.to_dict()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_again": None}

    def __repr__(self) -> str:
        return f"<ScanResult: {self._summary.headline}>"

    def _repr_html_(self) -> str:
        return self._summary._repr_html_()

    def _handed_back(self, table: pl.DataFrame) -> Any:
        result = like(table, self._library)
        if not hasattr(result, "reset_index"):
            return result
        has_gaps = "row" in table.columns and table["row"].has_nulls()  # or pandas makes floats
        return result.reset_index(drop=True).astype({"row": "Int64"} if has_gaps else {})
