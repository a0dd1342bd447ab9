"""A whole scan: fit a detector, then take the table through it."""

from collections.abc import Mapping, Sequence
from typing import Any

from backcheck.errors import InputError
from backcheck.table.options import ReadOptions
from backcheck.workflows import progress
from backcheck.workflows.accepted import Accepted, read_accepted
from backcheck.workflows.learning import learn, new_detector, set_threshold
from backcheck.workflows.outputs import PathLike, check_outputs
from backcheck.workflows.passes import connected, is_dask, open_passes
from backcheck.workflows.scan.judging import judge
from backcheck.workflows.scan.result import ScanResult
from backcheck.workflows.scan.verdicts import Cut


def scan(
    table: Any,
    *,
    top: int | None = None,
    contamination: float | None = None,
    reference: Any = None,
    unfamiliar_rate: float | None = None,
    fdr: float | None = None,
    accepted: Accepted | None = None,
    method: str = "auto",
    ignore: Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
    id: str | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    verbatim: bool = False,
    report: PathLike | None = None,
    scheduler: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> ScanResult:
    """Rank a table's odd rows, flag those that stand out, and say why.

    Parameters
    ----------
    table : path, folder, glob, array, or pandas, polars, Arrow or Dask table
    top, contamination : int, float
        Flag this many rows, or this share. By default, what stands out, which may be nothing.
    reference : a table of trusted rows
        Judge the table against these rows, and give p-values.
    unfamiliar_rate, fdr : float
        With a reference: the share of ordinary rows that may be flagged (0.01 by default), or
        the share of the flagged rows that may be ordinary.
    accepted : path, or list of str
        Causes of findings to count and leave out.
    method : "auto" or "encoding-ensemble"
    ignore, kinds : list of str, mapping of str to str
        Columns to leave out, and columns to read as number, category, date, identifier or text.
    id : str
        The column that identifies a row. It is shown, and not judged.
    seed : int
    out, verbatim : path, bool
        Write every row with our columns. `verbatim` leaves formula-like text in CSV unescaped.
    report : path
        Write an HTML page.
    scheduler : str
        The address of a Dask scheduler to run on, or "local" to start a cluster on this machine.
    separator, encoding, header_line, sheet, decimal, day_first
        How to read a file, where the file leaves that in doubt.

    Examples
    --------
    >>> table = [{"item": "coffee", "price": 4}, {"item": "rent", "price": 900}] * 200
    >>> scan([*table, {"item": "coffee", "price": 900}]).findings["row"].to_list()
    [400]
    """
    return run_scan(**locals(), keeps_rows=True)


def run_scan(
    table: Any,
    *,
    top: int | None,
    contamination: float | None,
    reference: Any,
    unfamiliar_rate: float | None,
    fdr: float | None,
    accepted: Accepted | None,
    method: str,
    ignore: Sequence[str],
    kinds: Mapping[str, str] | None,
    id: str | None,
    seed: int,
    out: PathLike | None,
    verbatim: bool,
    report: PathLike | None,
    scheduler: str | None,
    keeps_rows: bool,
    **reading: Any,
) -> ScanResult:
    trusting = reference is not None
    budget = {"contamination": contamination, "unfamiliar_rate": unfamiliar_rate}
    _check_cut(trusting, top=top, fdr=fdr, **budget)
    detector = new_detector(
        method, novelty=trusting, seed=seed, ignore=ignore, kinds=kinds, **budget
    )
    cut, options = Cut.of(detector, top, fdr), ReadOptions(**reading)
    causes = read_accepted(accepted)
    on_cluster = scheduler is not None or is_dask(table)
    check_outputs([report], [table, reference, accepted], rows=out, on_cluster=on_cluster)

    with connected(scheduler) as cluster:
        passes = open_passes(reference if trusting else table, options, cluster)
        if id is not None and (id in passes.source.names or not trusting):
            detector.kinds = {id: "identifier", **(kinds or {})}
        learn(passes, detector)
        notices = passes.source.notices
        if trusting:
            passes = open_passes(table, options, cluster, detector.fitted_.schema)
        found = judge(
            passes,
            detector,
            cut,
            is_fitted_table=not trusting,
            id_column=id,
            accepted=causes,
            out=out,
            verbatim=verbatim,
            keeps_rows=keeps_rows,
            library=table._meta if is_dask(table) else table,
        )
    found.notices = list(dict.fromkeys(notices + found.notices))
    set_threshold(detector, found._overview.threshold)
    if report is not None:
        progress.begin("Drawing the report")
        found.to_html(report)
    return found


def _check_cut(trusting: bool, **cuts: float | None) -> None:
    given = [name for name, value in cuts.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each set the cut; give only one")
    if not trusting and given in (["fdr"], ["unfamiliar_rate"]):
        raise InputError(
            f"{given[0]} needs a reference of trusted rows; "
            "to cut a table that is scanned against itself, use top or contamination"
        )
    if trusting and given == ["contamination"]:
        raise InputError("with a reference, set the cut by unfamiliar_rate, fdr or top")
