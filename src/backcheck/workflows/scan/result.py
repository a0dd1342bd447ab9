"""What a scan found, as Python sees it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from backcheck.detect.base import FittedDetector, TableDetector
from backcheck.report.scan import FINDING_COLUMNS, ScanSummary
from backcheck.table.frames import PathLike, like
from backcheck.table.sources.source import Source
from backcheck.workflows.accepted import as_listed
from backcheck.workflows.scan.digest import Digest
from backcheck.workflows.scan.ranking import Ranked


def summarise(
    source: Source, fitted: FittedDetector, ranked: Ranked, digest: Digest, accepted: Sequence[str]
) -> ScanSummary:
    counts = {as_listed(cause): count for cause, count in digest.accepted.rows()}
    left_out = [(cause, counts.get(cause, 0)) for cause in accepted]
    return ScanSummary(
        name=source.name,
        unit=source.unit,
        files=len(source.files),
        rows=ranked.overview.rows,
        flagged=digest.flagged,
        errors=digest.errors,
        threshold=ranked.overview.threshold,
        scores=ranked.overview.scores,
        entries=digest.entries,
        written=digest.written,
        findings=digest.findings,
        accepted=pl.DataFrame(left_out, {"cause": pl.String, "count": pl.Int64}, orient="row"),
        columns=fitted.schema.describe(),
        notices=list(dict.fromkeys(source.notices)),
    )


class ScanResult:
    """The result of `scan`. Its tables are in the library that the scanned table came in.

    Attributes
    ----------
    detector : Detector or EncodingEnsemble
        The fitted detector, to save or to score more rows with.
    notices : list of str
        Caveats about the file and the cut. Each was also raised as a warning.
    """

    def __init__(
        self,
        summary: ScanSummary,
        detector: TableDetector,
        rows: Callable[[], Any] | None,
        cells: pl.DataFrame,
        library: Any,
    ) -> None:
        self.detector, self.notices = detector, summary.notices
        self._summary, self._rows, self._cells, self._library = summary, rows, cells, library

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
        """Each suspect cell: row, column, value, severity, kind, cause, reason, expected, fix."""
        return self._handed_back(self._cells)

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

    def to_html(self, path: PathLike) -> None:
        """Write a page that stands alone. It holds the oddest rows' cells."""
        self._summary.to_html(path)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values, as `--json` prints it."""
        return self._summary.to_dict()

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
