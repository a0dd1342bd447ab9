"""What a scan found, as Python sees it."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import polars as pl

from backcheck.checks.teaching.questions import to_review
from backcheck.detect.base import FittedDetector, TableDetector
from backcheck.detect.cuts import Cut
from backcheck.errors import InputError
from backcheck.report.review import Offered
from backcheck.report.scan import FINDING_COLUMNS, ScanSummary
from backcheck.report.wording import shortened
from backcheck.table.frames import PathLike, like
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import Source
from backcheck.workflows.accepted import as_listed
from backcheck.workflows.scan.listing import Listed
from backcheck.workflows.scan.ranking import Ranked
from backcheck.workflows.scan.review import Pool
from backcheck.workflows.scan.teaching import Taught

CLEARED = "(cells that verdicts show to be fine)"


def summarise(
    source: Source,
    fitted: FittedDetector,
    ranked: Ranked,
    listed: Listed,
    taught: Taught,
    accepted: Sequence[str],
    basis: tuple[Cut, str | None],
) -> ScanSummary:
    digest = listed.digest
    counts = {as_listed(cause): count for cause, count in digest.accepted.rows()}
    left_out = [(cause, counts.get(cause, 0)) for cause in accepted]
    left_out += (
        [(CLEARED, others)]
        if (others := sum(counts.values()) - sum(n for _, n in left_out))
        else []
    )
    for cause in taught.causes.keys() - set(map(as_listed, digest.findings["cause"])):
        source.notify([f"{taught.causes[cause].place}, does not apply: no cell has that cause"])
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
        basis=_basis(*basis),
        offer=partial(_offered, listed.pool, taught, fitted.schema),
        values=partial(_values, fitted.schema),
    )


def _basis(cut: Cut, against: str | None) -> str:
    judged = "the table itself" if against is None else shortened(against)
    given = [f"{name.replace('_', ' ')} {getattr(cut, name):g}" for name in cut.given]
    flagged = f"by the cut {given[0]}" if given else "if they stand out or hold an error"
    return f"Rows were judged against {judged}, and are flagged {flagged}."


def _offered(pool: Pool | None, taught: Taught, schema: Schema, count: int) -> Offered:
    """Only a job that keeps a pool asks for this."""
    assert pool
    ignored = {column.name for column in schema.columns if column.kind == "ignored"}
    columns = set(pool.some.written.columns) - ignored
    rows = to_review(pool.some, taught.lessons, taught.verdicts, columns, count)
    at = pool.some.rows.search_sorted(pl.Series(rows, dtype=pl.Int64))
    return Offered(pool.places[at], pool.some.written[at])


def _values(schema: Schema, written: pl.DataFrame) -> dict[str, list[float]]:
    """The numbers that cells stand for, by column."""
    table = schema.encode(written)
    own = zip(table.features, table.values.T.tolist(), strict=True)
    return {feature.column: cells for feature, cells in own if feature.role in ("number", "moment")}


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

    def to_review(self, n: int = 20) -> list[int]:
        """The positions of the `n` rows whose verdicts would teach most, the most telling first.

        Rows that already have a verdict are left out.
        """
        if not isinstance(n, Integral) or n < 0:
            raise InputError(f"n must be a number of rows, not {n!r}")
        return self._summary.offer(n).places["row"].to_list()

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
