"""The pass that writes a scanned table as a marked workbook."""

from collections.abc import Iterable

import polars as pl

from backcheck.engines import progress
from backcheck.engines.base import Engine
from backcheck.report.scan import ScanSummary
from backcheck.report.workbook import write_workbook
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.batches import Batch
from backcheck.table.write.atomic import replacing
from backcheck.table.write.sheets import check_sheet_size
from backcheck.workflows.outputs import Outputs


def check_fits_a_sheet(outputs: Outputs, rows: int, columns: int) -> None:
    if outputs.is_workbook:
        check_sheet_size(rows, columns + 2, "write the report as .html, and the cells as .csv")


def write_marked(
    engine: Engine, schema: Schema, cells: pl.DataFrame, found: ScanSummary, outputs: Outputs
) -> None:
    assert outputs.report
    frames = [frame for share in engine.fetch(engine.each("Reading", _written)) for frame in share]
    progress.begin("Writing the workbook")
    columns = {column.name: column for column in schema.columns}
    with replacing(outputs.report) as draft, draft.open("wb") as file:
        write_workbook(file, map(schema.with_names, frames), columns, cells, found)


def _written(batches: Iterable[Batch]) -> list[pl.DataFrame]:
    """As the schema reads them, so that a file in another notation gets the right numbers."""
    return [batch.table for batch in batches]
