"""What a check found, as Python sees it."""

from functools import cached_property
from typing import Any

import polars as pl

from backcheck.report.check import CheckSummary
from backcheck.table.frames import PathLike, like
from backcheck.workflows.inputs import Inputs


class CheckResult:
    """The result of `check`. Its tables are polars', or in the library of the frames it was given.

    Attributes
    ----------
    passed : bool
        Whether every table was read, and none has an error that is not in the baseline.
    unreadable : dict of str to str
        Each table that could not be read, and why.
    notices : list of str
        What was guessed or left out in reading the others.
    """

    def __init__(self, summary: CheckSummary, library: Any, inputs: Inputs) -> None:
        self.passed, self.unreadable = summary.passed, summary.unreadable
        self.notices = summary.notices
        self._summary, self._library, self._inputs = summary, library, inputs

    @cached_property
    def cells(self) -> Any:
        """As `ScanResult.cells`, with each one's `table` and `line`, less those of the baseline."""
        return self._handed_back(self._summary.public_cells)

    @cached_property
    def findings(self) -> Any:
        """The cells by table and cause, errors first. `row` and `line` are of the first."""
        return self._handed_back(self._summary.findings)

    @cached_property
    def references(self) -> Any:
        """Which columns refer to which, with the count of `rows` and `orphans`, and `why`."""
        return self._handed_back(self._summary.references)

    @cached_property
    def tables(self) -> Any:
        """Each table that was read: its size, new errors, odd cells, and `known` errors."""
        return self._handed_back(self._summary.tables)

    def to_html(self, path: PathLike) -> None:
        """Write one page for all the tables. It quotes their suspect cells."""
        self._inputs.protect(path)
        self._summary.to_html(path)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values, as `--format json` prints it."""
        return self._summary.to_dict()

    def __repr__(self) -> str:
        return f"<CheckResult: {self._summary.headline}>"

    def _repr_html_(self) -> str:
        return self._summary._repr_html_()

    def _handed_back(self, table: pl.DataFrame) -> Any:
        result = like(table, self._library)
        if not hasattr(result, "reset_index"):
            return result
        gapped = [
            name for name in ("row", "line") if name in table.columns and table[name].has_nulls()
        ]
        return result.reset_index(drop=True).astype(dict.fromkeys(gapped, "Int64"))
