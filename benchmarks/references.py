"""References found with the keys hidden, and planted orphans beside frictionless."""

import json
import os
import random
import tempfile
from pathlib import Path

import polars as pl

import backcheck as bc
from benchmarks.common.markdown import print_table
from benchmarks.common.related import Key, Related, related_sets

PLANTED = 40  # in a set, one for each of as many references


def run(data: Path) -> None:
    rows = []
    for one in related_sets(data):
        if one.use in os.environ.get("USES", "tuning held_out"):
            found = {key.plain for key in found_keys(bc.check(one.tables))}
            right = len(found & {key.plain for key in one.keys})
            shares = right / len(one.keys), right / max(len(found), 1)
            rows.append(
                (
                    one.name,
                    one.use,
                    len(one.tables),
                    len(one.keys),
                    len(found),
                    right,
                    *shares,
                    *_caught(one),
                )
            )
    header = ["Set", "Use", "Tables", "Declared", "Found", "Right", "Recall", "Precision"]
    print_table(
        [*header, "Planted", "Errors, keys hidden", "Listed", "Errors, keys given", "frictionless"],
        rows,
    )


def found_keys(checked: bc.CheckResult) -> list[Key]:
    return [
        Key(table, tuple(columns.split(", ")), target, tuple(theirs.split(", ")))
        for table, columns, target, theirs, *_ in checked.references.rows()
    ]


def planted(one: Related) -> tuple[dict[str, pl.DataFrame], set[tuple[str, int]]]:
    """A slip of one character, to a value that the target lacks."""
    chance, tables, cells = random.Random(0), dict(one.tables), set()
    for key in chance.sample(one.keys, min(PLANTED, len(one.keys))):
        own, known = (
            tables[key.table][key.columns[0]],
            set(one.tables[key.target][key.target_columns[0]]),
        )
        rows = [row for row, text in enumerate(own) if text and text != "NA" and text in known]
        row = chance.choice(rows) if rows else None
        if row is None or (key.table, row) in cells:
            continue
        text = own[row]
        while text in known:
            text += chance.choice("0123456789" if text[-1].isdigit() else "abcxyz")
        tables[key.table] = tables[key.table].with_columns(own.clone().scatter(row, text))
        cells.add((key.table, row))
    return tables, cells


def _caught(one: Related) -> tuple[int, ...]:
    tables, cells = planted(one)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for table, frame in tables.items():
            frame.write_csv(folder / f"{table}.csv")
        hidden = bc.check(folder).cells
        package = _package(one)
        (folder / "datapackage.json").write_text(json.dumps(package))
        given = bc.check(folder).cells
        theirs = _of_frictionless(folder, package)

    def count(found: pl.DataFrame) -> int:
        return len(cells & {(Path(table).stem, row) for table, row in found["table", "row"].rows()})

    errors = [own.filter(severity="error") for own in (hidden, given)]
    return len(cells), count(errors[0]), count(hidden), count(errors[1]), len(cells & theirs)


def _package(one: Related) -> dict:
    names = {table: f"t{at}" for at, table in enumerate(one.tables)}

    def resource(table: str) -> dict:
        keys = [
            {
                "fields": list(key.columns),
                "reference": {
                    "resource": "" if key.target == table else names[key.target],
                    "fields": list(key.target_columns),
                },
            }
            for key in one.keys
            if key.table == table
        ]
        fields = [{"name": name, "type": "string"} for name in one.tables[table].columns]
        schema = {"fields": fields, "foreignKeys": keys, "missingValues": ["", "NA"]}
        return {
            "name": names[table],
            "path": f"{table}.csv",
            "schema": schema,
            "encoding": "utf-8",
            "dialect": {"csv": {"delimiter": ","}},
        }

    return {"resources": list(map(resource, one.tables))}


def _of_frictionless(folder: Path, package: dict) -> set[tuple[str, int]]:
    from frictionless import Package

    report = Package(package, basepath=str(folder)).validate(limit_errors=10**7)
    return {
        (Path(task.place).stem, error.row_number - 2)
        for task in report.tasks
        for error in task.errors
        if error.type == "foreign-key"
    }
