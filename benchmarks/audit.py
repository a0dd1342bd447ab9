"""The blind audit: whole scans of tables that played no part in the checks or their weights."""

import warnings
from pathlib import Path

import polars as pl

import backcheck as bc
from benchmarks.common import cells
from benchmarks.common.findings import PRECISION, findings, labelled, precision
from benchmarks.common.markdown import print_table
from benchmarks.common.real import AUDIT, LABELS, real_tables

FIRST_ODD = 10


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    worth = {
        line[:3]: line[3] == "yes" for line in cells.read(LABELS / "looks.csv").fill_null("").rows()
    }
    judged, first_odd = [], []
    for one in (one for one in real_tables(data) if one.use == AUDIT):
        found = bc.scan(one.path, header_line=1)
        columns = found.columns["column"].to_list()
        judged.append(labelled(one, found.cells, one.labels(columns)))
        odd = found.findings.filter(severity="odd").head(FIRST_ODD)
        for row, column, kind in odd["row", "column", "kind"].rows():
            place = str(columns.index(column)) if column else "", "" if row is None else str(row)
            first_odd.append((one.publisher, kind, worth.get((one.name, *place))))
    errors = findings(pl.concat(judged).filter(severity="error"))
    odd = pl.DataFrame(first_odd, ["publisher", "kind", "is_right"], orient="row")
    for header, own in {"Error findings": errors, "First odd findings, worth a look": odd}.items():
        kinds = own["kind"].value_counts().sort("count", "kind", descending=True)["kind"]
        lines = [[kind, *precision(own.filter(kind=kind))] for kind in kinds]
        print_table([header, *PRECISION], [["all", *precision(own)], *lines])
