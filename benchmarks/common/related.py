"""Sets of related tables, with the keys that their publishers declare and that we are not told."""

import csv
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import polars as pl

LABELS = Path(__file__).parents[1] / "labels"


class Key(NamedTuple):
    table: str
    columns: tuple[str, ...]
    target: str
    target_columns: tuple[str, ...]

    @property
    def plain(self) -> tuple:
        return (
            self.table,
            self.target,
            frozenset(zip(self.columns, self.target_columns, strict=True)),
        )


class Related(NamedTuple):
    name: str
    use: str
    tables: dict[str, pl.DataFrame]  # as text
    keys: list[Key]


def related_sets(data: Path) -> Iterator[Related]:
    with closing(
        sqlite3.connect(f"{(data / 'related/chinook.db').absolute().as_uri()}?mode=ro", uri=True)
    ) as db:
        names = [
            name for (name,) in db.execute("select name from sqlite_master where type = 'table'")
        ]
        chinook = {
            name: pl.read_database(f'select * from "{name}"', db, infer_schema_length=None).cast(
                pl.String
            )
            for name in names
        }
    yield Related("chinook", "tuning", chinook, _keys("chinook"))
    nyc = _read(*(data / "related/nyc").glob("*.csv"), data / "raw/flights.csv.gz")
    yield Related("nyc", "tuning", nyc, _keys("nyc"))
    yield Related(
        "pokedex", "tuning", _read(*(data / "related/pokedex").glob("*.csv")), _keys("pokedex")
    )
    for one in rows_of("linked_sets.csv"):
        if files := list((data / "linked" / one["set"]).glob("*.csv")):
            yield Related(one["set"], one["use"], _read(*files), _keys(one["set"]))


def rows_of(name: str) -> list[dict[str, str]]:
    with (LABELS / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _keys(name: str) -> list[Key]:
    return [
        Key(
            one["table"],
            tuple(one["columns"].split("+")),
            one["target"],
            tuple(one["target_columns"].split("+")),
        )
        for one in rows_of("references.csv")
        if one["set"] == name
    ]


def _read(*files: Path) -> dict[str, pl.DataFrame]:
    return {
        file.name.removesuffix(".gz").removesuffix(".csv"): pl.read_csv(
            file, infer_schema=False, encoding="utf8-lossy", truncate_ragged_lines=True
        )
        for file in sorted(files)
    }
