"""What a scan found."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from backcheck.detect.base import TableDetector
from backcheck.table.frames import like
from backcheck.table.source import Source
from backcheck.table.writing import replacing
from backcheck.workflows.accepted import as_listed
from backcheck.workflows.outputs import PathLike
from backcheck.workflows.scan.digest import Digest
from backcheck.workflows.scan.verdicts import NEXT_ODDEST, Overview

if TYPE_CHECKING:
    from backcheck.report.scan import ScanView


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
        source: Source,
        detector: TableDetector,
        overview: Overview,
        digest: Digest,
        listed: pl.DataFrame,
        id_column: str | None,
        rows: Callable[[], Any] | None,
        library: Any,
    ) -> None:
        self.detector, self.notices = detector, list(source.notices)
        self._name, self._unit, self._files = source.name, source.unit, len(source.files)
        self._overview, self._digest, self._listed = overview, digest, listed
        self._id_column, self._rows, self._library = id_column, rows, library

    @cached_property
    def rows(self) -> Any:
        """Every row in input order: score, rank, flagged, column, reason, expected.

        With a reference there is a p_value too. Flagged rows and the next hundred have a reason.
        """
        assert self._rows, "a command does not keep its rows"
        return self._rows()

    @cached_property
    def findings(self) -> Any:
        """Flagged rows by cause, worst first. `row` is the position of a cause's oddest row."""
        return self._handed_back(self._digest.findings)

    @cached_property
    def columns(self) -> Any:
        """How each column was read, or why it was set aside."""
        return self._handed_back(self._columns)

    @cached_property
    def accepted(self) -> Any:
        """Each cause that was listed as accepted, with the count of rows left out for it."""
        return self._handed_back(self._accepted)

    def to_html(self, path: PathLike) -> None:
        """Write a page that stands alone. It holds the oddest rows' cells."""
        page = self._view().page()
        with replacing(path) as temporary:
            temporary.write_text(page, encoding="utf-8")

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values, as `--json` prints it."""
        oddest = self._digest.oddest
        places = oddest.select("row", "file", "line", "id", "expected")
        result = {
            "table": self._name,
            "rows": self._overview.rows,
            "flagged": self._flagged,
            "threshold": self._overview.threshold,
            "columns": self._columns,
            "findings": self._digest.findings.join(places, "row", "left", maintain_order="left"),
            "accepted": self._accepted,
            "oddest": oddest.head(NEXT_ODDEST),
            "notices": self.notices,
        }
        return msgspec.json.decode(msgspec.json.encode(result, enc_hook=pl.DataFrame.to_dicts))

    def __repr__(self) -> str:
        return f"<ScanResult: {self._headline}>"

    def _repr_html_(self) -> str:
        return self._view().fragment()

    @property
    def _headline(self) -> str:
        rows, count = _counted(self._overview.rows, "row"), len(self._digest.findings)
        if self._flagged:
            return f"{self._flagged:,} of {rows} flagged, in {_counted(count, 'finding')}"
        return f"nothing {'new ' * bool(self._left_out)}stands out in {rows}"

    @property
    def _flagged(self) -> int:
        return int(self._digest.findings["count"].sum())

    @property
    def _left_out(self) -> int:
        return int(self._digest.accepted["count"].sum())

    @property
    def _columns(self) -> pl.DataFrame:
        return self.detector.fitted_.schema.describe()

    @property
    def _accepted(self) -> pl.DataFrame:
        counts = {as_listed(cause): count for cause, count in self._digest.accepted.rows()}
        found = [counts.get(cause, 0) for cause in self._listed["cause"]]
        return self._listed.with_columns(count=pl.Series(found, dtype=pl.Int64))

    def _handed_back(self, table: pl.DataFrame) -> Any:
        result = like(table, self._library)
        return result.reset_index(drop=True) if hasattr(result, "reset_index") else result

    def _view(self) -> "ScanView":
        from backcheck.report.scan import ScanView

        hidden = ["file"] * (self._files < 2) + ["line"] * (self._unit != "line")
        return ScanView(
            name=self._name,
            rows=self._overview.rows,
            flagged=self._flagged,
            threshold=self._overview.threshold,
            scores=self._overview.scores,
            oddest=self._digest.oddest.drop(hidden),
            cells=self._digest.cells,
            findings=self._digest.findings,
            columns=self._columns,
            notices=self.notices,
            accepted=self._left_out,
        )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
