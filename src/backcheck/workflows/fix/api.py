"""`bc.fix`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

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
    table that it is given never changes. `out` and `log` also write the two to files, and the other
    keywords are as in `scan`.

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
    assert done.table is not None
    if is_pandas(table):
        return Fixed(
            _in_pandas(table, done.table, done.log), like(done.log, table).reset_index(drop=True)
        )
    return Fixed(like(done.table, done.library), like(done.log, done.library))


def _in_pandas(original: Any, mended: Any, log: Any) -> Any:
    """With its index, and the very same values and types in the columns that did not change."""
    dropped = log.filter(log["column"].is_null())["row"]
    kept = sorted(set(range(len(original))) - set(dropped))
    result = original.iloc[kept].copy()
    changed = set(log.filter(~log["row"].is_in(dropped.implode()))["column"])
    for place, cells in enumerate(mended):
        if cells.name in changed:
            values = like(cells.to_frame(), original).iloc[:, 0].set_axis(result.index)
            result.isetitem(place, values)
    return result
