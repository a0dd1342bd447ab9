"""`bc.check`."""

from collections.abc import Iterable, Mapping
from typing import Any

from backcheck.engines.base import library_of
from backcheck.errors import warn
from backcheck.table.frames import PathLike
from backcheck.workflows.check.job import CheckOptions, run_check
from backcheck.workflows.check.own_checks import OwnCheck
from backcheck.workflows.check.result import CheckResult


def check(
    tables: Any = None,
    *,
    baseline: PathLike | None = None,
    write_baseline: bool = False,
    checks: Iterable[OwnCheck] = (),
    config: PathLike | None = None,
    schema: str | None = None,
    cells: PathLike | None = None,
    report: PathLike | None = None,
    cache: bool = False,
) -> CheckResult:
    """Find the mistakes in any number of tables, and between them.

    Parameters
    ----------
    tables : path, folder, glob, database, a list of those, or a dict of frames by name
        By default those that the settings name, or else all below the current folder.
    baseline : path
        What is recorded there is left out. By default that of the settings, or else
        backcheck-baseline.csv if there is one.
    write_baseline : bool
        Record what is there now, in place of what was.
    checks : list of functions
        Each takes a table, and its name if it has a second parameter. It yields
        `(row, column, reason)` for each error, and may add a suggestion as a fourth.
    config : path
        The settings. For paths, the nearest backcheck.toml or pyproject.toml by default.
    schema : str
        Of a database, read only this schema.
    cells, report : path
        Write the suspect cells, or one page for all the tables.
    cache : bool
        Keep what is found of each file, and pass over those that have not changed, as the
        command does.

    Examples
    --------
    >>> teams = [{"id": number, "name": name} for number, name in enumerate("ABCDE", 1)]
    >>> games = [{"team_id": number} for number in [1, 2, 3, 4, 5, 1, 2, 9]]
    >>> check({"teams": teams, "games": games}).cells["table", "row", "kind"].rows()
    [('games', 7, 'orphan')]
    """
    options = CheckOptions(config, baseline, write_baseline, checks, schema, cells, report, cache)
    summary, inputs = run_check(tables, options)
    for message in summary.unreadable.values():
        warn(message)
    first = next(iter(tables.values()), None) if isinstance(tables, Mapping) else tables
    return CheckResult(summary, library_of(first), inputs)
