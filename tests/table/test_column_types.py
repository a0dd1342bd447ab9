"""Every type of column, in through each door and out through each format."""

import csv
import io
import json
import random
import runpy
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import backcheck as bc
from backcheck.table.copies.edits import RowEdit
from backcheck.table.copies.original import Original
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import open_table
from backcheck.table.write.tables import TableWriter

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.errors.BackcheckWarning")

_MADE = runpy.run_path(str(Path(__file__).with_name("column_types.py")))
TYPES, NANOS = _MADE["TYPES"], _MADE["NANOS"]
ROWS = 24


def pyarrow_error(array):
    """pyarrow makes and reads the files here. Parquet lacks some types, and an old pyarrow more."""
    try:
        pq.write_table(pa.table({"a": array}), file := io.BytesIO())
        pq.read_table(file)
    except (pa.ArrowException, OSError) as error:
        return error
    return None


def drawn(seed, door):
    columns = {name: draw(random.Random(f"{seed} {name}"), ROWS) for name, draw in TYPES.items()}
    errors = {name: pyarrow_error(one.array) for name, one in columns.items()}
    unfit = [name for name, error in errors.items() if error and door == "parquet"]
    unfit += [name for name, error in errors.items() if "Expected all lists" in str(error)]
    assert len(unfit) < len(columns) / 4
    return {name: one for name, one in columns.items() if name not in unfit}


def as_table(columns):
    return pa.table({"key": range(ROWS), **{name: one.array for name, one in columns.items()}})


def from_delimited(path):
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t"))
    return {name: [row[name] or None for row in rows] for name in rows[0]}


def from_json_lines(path):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    rows = [json.loads(line, parse_constant=refuse) for line in path.read_bytes().splitlines()]
    return {name: [row[name] for row in rows] for name in rows[0]}


def from_workbook(path):
    names, *rows = openpyxl.load_workbook(path).active.values
    cells = ([openpyxl.utils.escape.unescape(c) if type(c) is str else c for c in r] for r in rows)
    return dict(zip(names, zip(*cells, strict=True), strict=True))


def from_parquet(path):
    """Dates and times are spelt by NumPy, since Python's own cannot hold them all."""

    def spelt(cell):
        kind = cell.type
        if not cell.is_valid:
            return None
        if pa.types.is_large_list(kind):
            return [spelt(item) for item in cell.values]
        if pa.types.is_duration(kind):
            return f"{cell.value * NANOS[kind.unit]}e-9"
        if pa.types.is_time(kind):
            return str(np.datetime64(cell.value, kind.unit))[11:]
        if pa.types.is_temporal(kind):
            return str(np.datetime64(cell.value, getattr(kind, "unit", "D")))
        return cell.as_py()

    table = pq.read_table(path)
    return {name: list(map(spelt, table[name])) for name in table.column_names}


READERS = {
    "csv": from_delimited,
    "tsv": from_delimited,
    "jsonl": from_json_lines,
    "parquet": from_parquet,
    "xlsx": from_workbook,
}


def changed_columns(columns, path):
    back = READERS[path.suffix[1:]](path)
    found = {
        name: [None if cell is None else one.meaning(cell) for cell in back[name]]
        for name, one in columns.items()
    }
    pairs = ((name, zip(one.meant, found[name], strict=True)) for name, one in columns.items())
    return {name: odd for name, own in pairs if (odd := [(a, b) for a, b in own if a != b])}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("door", ["arrow", "parquet"])
def test_every_type_comes_back_from_every_format(door, seed, tmp_path):
    """Column by column, since one column's type decides which library reads a Parquet file."""
    columns, batches = drawn(seed, door), []
    for name, one in columns.items():
        table = pa.table({name: one.array})
        if door == "parquet":
            pq.write_table(table, table := tmp_path / "in.parquet")
        batches.append(open_table(table).whole()[name])
    frame = pl.DataFrame({"key": range(ROWS)}).hstack(batches)
    for suffix in READERS:
        with TableWriter(path := tmp_path / f"out.{suffix}", verbatim=True) as writer:
            for batch in frame.iter_slices(10):
                writer.write(batch)
        assert changed_columns(columns, path) == {}, suffix


def test_every_type_stays_in_a_copy_that_loses_a_row(tmp_path):
    pq.write_table(as_table(drawn(1, "parquet")), path := tmp_path / "t.parquet")
    with (out := tmp_path / "copy.parquet").open("wb") as file:
        Original.of(open_table(path), out).copy([RowEdit(1, dropped=[])], file, out)
    assert pq.read_schema(out).equals(pq.read_schema(path), check_metadata=True)
    assert open_table(out).whole().equals(open_table(path).whole()[1:])


def test_every_type_is_read_alike_in_a_batch_and_row_by_row():
    table = as_table(drawn(0, "arrow"))
    schema = Schema.infer(table)
    whole = schema.encode(table)
    for start in range(0, ROWS, 8):
        few = schema.encode(table.slice(start, 8))
        np.testing.assert_allclose(few.values, whole.values[start : start + 8], rtol=1e-15)
        np.testing.assert_array_equal(few.states, whole.states[start : start + 8])


def test_a_scan_judges_every_type_or_sets_it_aside_by_name(tmp_path, capfd):
    columns = drawn(0, "arrow")
    found = bc.scan(
        as_table(columns), top=ROWS, out=tmp_path / "o.jsonl", report=tmp_path / "r.html"
    )
    assert changed_columns(columns, tmp_path / "o.jsonl") == {}
    aside = {one["column"] for one in found.columns.to_pylist() if one["kind"] == "ignored"}
    words = ["list", "struct", "map", "binary", "interval", "tensor", "geometry"]
    assert aside == {name for name in columns if any(word in name for word in words)}
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["rows"] == ROWS
    assert capfd.readouterr().err == ""


def test_every_command_takes_every_type(run, tmp_path, capfd):
    table = as_table(columns := drawn(0, "parquet"))
    pq.write_table(pa.concat_tables([table] * 3).append_column("y", [["a", "b"] * 36]), "t.parquet")
    pq.write_table(table, "few.parquet")
    run("scan", "few.parquet", "--report", "marked.xlsx", "--cells", "cells.csv")
    padded = "--ignore", "unmarked text", "--ignore", "dictionary"  # which a fix would trim
    run("fix", "few.parquet", "--out", "fixed.parquet", *padded)
    assert (tmp_path / "fixed.parquet").read_bytes() == (tmp_path / "few.parquet").read_bytes()
    run("rules", "t.parquet", "--out", "rules.toml")
    run("scan", "t.parquet", "--rules", "rules.toml", "--json")
    run("fit", "t.parquet", "--target", "y", "--out", "guard.bck")
    run("predict", "guard.bck", "few.parquet", "--out", "rows.csv", "--verbatim")
    assert changed_columns(columns, tmp_path / "rows.csv") == {}
    run("drift", "guard.bck", "t.parquet")
    assert capfd.readouterr().err == ""
