"""Refusing, before any fitting or scoring, a table that is too large for an output."""

from collections.abc import Iterable
from pathlib import Path

from backcheck.engines.base import Engine
from backcheck.table.frames import PathLike
from backcheck.table.sources.batches import Batch
from backcheck.table.write.sheets import check_cell_lengths, check_sheet_size
from backcheck.workflows.fix.formats import check_copy
from backcheck.workflows.outputs import Outputs
from backcheck.workflows.scan.marking import check_fits_a_sheet


def check_output_limits(engine: Engine, outputs: Outputs) -> None:
    """Only a workbook has a limit, and writing one takes far longer than this count."""
    if outputs.mended is not None:
        check_copy(engine, outputs.mended)
    width = len(engine.source.names)
    copies = _is_workbook(outputs.rows) or _is_workbook(outputs.mended)
    if copies or outputs.is_workbook:
        counts = engine.each("Reading", _count, *map(engine.hold, (outputs, copies, width)))
        check_fits_a_sheet(outputs, sum(engine.fetch(counts)), width)


def _is_workbook(path: PathLike | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ".xlsx"


def _count(batches: Iterable[Batch], outputs: Outputs, copies: bool, width: int) -> int:
    """On a cluster, each share's rows get a workbook of their own."""
    rows = 0
    for batch in batches:
        rows += len(batch)
        check_fits_a_sheet(outputs, rows, width)
        check_cell_lengths(batch.written)
        if copies:
            check_sheet_size(rows, width, "write .csv or .parquet")
    return rows
