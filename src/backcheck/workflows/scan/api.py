"""`bc.scan`, whose keywords become the records that the job takes."""

from collections.abc import Mapping, Sequence
from typing import Any

from backcheck.detect.cuts import Cut
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import PathLike
from backcheck.workflows.accepted import Accepted
from backcheck.workflows.feed.options import FeedOptions
from backcheck.workflows.options import ModelOptions, RunOptions
from backcheck.workflows.outputs import Outputs
from backcheck.workflows.scan.job import run_scan
from backcheck.workflows.scan.result import ScanResult
from backcheck.workflows.series import SeriesOptions


def scan(
    table: Any,
    *,
    top: int | None = None,
    contamination: float | None = None,
    reference: Any = None,
    unfamiliar_rate: float | None = None,
    fdr: float | None = None,
    every: str | None = None,
    summaries: PathLike | None = None,
    add: bool = False,
    accept_batch: bool = False,
    accepted: Accepted | None = None,
    verdicts: Any = None,
    rules: PathLike | None = None,
    by: str | Sequence[str] = (),
    time: str | None = None,
    method: str = "auto",
    ignore: Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
    id: str | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    cells: PathLike | None = None,
    verbatim: bool = False,
    report: PathLike | None = None,
    scheduler: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    from_table: str | None = None,
    query: str | None = None,
) -> ScanResult:
    """Find a table's wrong cells and odd rows, and say why.

    Parameters
    ----------
    table : path, folder, glob, array, or pandas, polars, Arrow or Dask table
        Or the address of a database or an object, a connection, a cursor or an Arrow reader.
    top, contamination : int, float
        Flag this many rows, or this share. By default, those that stand out or hold an error.
    reference : a table of trusted rows
        Judge the table against these rows, and give p-values. If they are earlier batches, as
        files or by a column of times, the table is also held to how those varied.
    unfamiliar_rate, fdr : float
        With a reference: the share of ordinary rows that may be flagged (0.01 by default), or
        the share of the flagged rows that may be ordinary.
    every : "hour", "day", "week" or "month"
        Cut the reference into batches of this length. By default they are as long as the table.
    summaries : path
        A file of earlier batches' statistics, to hold the table to.
    add, accept_batch : bool
        Add the table to that file if it has no error, or even if it has, as its change is meant.
    accepted : path, or list of str
        Causes whose cells are counted and left out.
    verdicts : path or table
        Causes and cells that are fine or wrong, as the page downloads them. What they teach
        about other cells comes back as findings with suggestions.
    rules : path
        A TOML file of conditions and keys, such as `backcheck rules` drafts.
    by, time : str or list of str, str
        The columns that name a series, and the one that orders it. A plain panel is found without
        them, unless `time` is "none".
    method : "auto" or "encoding-ensemble"
    ignore, kinds : list of str, mapping of str to str
        Columns to leave out, and columns to read as number, category, date, identifier or text.
    id : str
        The column that identifies a row. It is shown, and not judged.
    seed : int
    out, verbatim : path, bool
        Write every row with our columns. `verbatim` leaves formula-like text in CSV unescaped.
    cells : path
        Write the suspect cells, as `ScanResult.cells` has them.
    report : path
        Write an HTML page or, as .xlsx, the table with its suspect cells marked.
    scheduler : str
        The address of a Dask scheduler to run on, or "local" to start a cluster on this machine.
    separator, encoding, header_line, sheet, decimal, day_first
        How to read a file, where the file leaves that in doubt.
    from_table, query : str
        The table or the SELECT to read from a database, be it `table`, `reference` or both.

    Examples
    --------
    >>> table = [{"item": "coffee", "price": 4}, {"item": "rent", "price": 900}] * 200
    >>> scan([*table, {"item": "coffee", "price": 900}]).findings["row"].to_list()
    [400]
    """
    reading = ReadOptions(
        separator=separator,
        encoding=encoding,
        header_line=header_line,
        sheet=sheet,
        decimal=decimal,
        day_first=day_first,
        from_table=from_table,
        query=query,
    )
    outputs = Outputs(out, cells, report, verbatim, in_memory=True)
    series = SeriesOptions.of(by, time)
    return run_scan(
        table,
        reference,
        ModelOptions(method, ignore, kinds, seed),
        Cut(top, fdr, None if contamination == "auto" else contamination, unfamiliar_rate),
        RunOptions(
            reading,
            outputs,
            scheduler,
            id,
            accepted,
            rules,
            series,
            verdicts,
            FeedOptions(summaries, add, accept_batch, every),
        ),
    )
