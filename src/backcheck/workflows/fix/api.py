"""`bc.fix`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

from backcheck.table.copies.frames import editor_of
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import PathLike, is_pandas, like
from backcheck.workflows.accepted import Accepted
from backcheck.workflows.fix.job import Mending, run_fix
from backcheck.workflows.options import ModelOptions, RunOptions
from backcheck.workflows.series import SeriesOptions


class Fixed(NamedTuple):
    table: Any
    log: Any


def fix(
    table: Any,
    *,
    verdicts: Any = None,
    suggested: bool = False,
    out: PathLike | None = None,
    log: PathLike | None = None,
    verbatim: bool = False,
    reference: Any = None,
    accepted: Accepted | None = None,
    rules: PathLike | None = None,
    by: str | Sequence[str] = (),
    time: str | None = None,
    ignore: Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
    seed: int = 0,
    **reading: Any,
) -> Fixed:
    """Mend a table with the fixes that are safe, and those that `verdicts` confirm.

    It gives the mended `table`, and a `log` of each change: row, column, old, new and why. The
    table that it is given never changes, and a frame comes back with its types and metadata. `out`
    and `log` also write the two to files, both or neither. In a file's own format, `out` differs
    from it only where the log says so. The other keywords are as in `scan`.

    Examples
    --------
    >>> table = [{"item": "coffee", "price": 4}, {"item": "rent", "price": 900}] * 200
    >>> fix([*table, {"item": "Coffee", "price": 4}]).log["row", "old", "new"].rows()
    [(400, 'Coffee', 'coffee')]
    """
    series = SeriesOptions.of(by, time)
    run = RunOptions(
        ReadOptions(**reading), accepted=accepted, rules=rules, series=series, verdicts=verdicts
    )
    done = run_fix(
        table,
        reference,
        ModelOptions("auto", ignore, kinds, seed),
        run,
        Mending(out, log, verbatim, in_memory=True, suggested=suggested),
    )
    if is_pandas(done.table):
        return Fixed(done.table, like(done.log, done.table).reset_index(drop=True))
    if editor_of(table):
        return Fixed(done.table, like(done.log, done.table))
    return Fixed(_like_a_stream(done.table, done.library), like(done.log, done.library))


def _like_a_stream(table: pl.DataFrame, library: Any) -> Any:
    """An Arrow reader is used up by the scan, but its schema is still at hand."""
    result = like(table, library)
    if result is not table and hasattr(library, "schema"):
        with suppress(ValueError, TypeError, NotImplementedError):
            return result.cast(library.schema)
    return result
