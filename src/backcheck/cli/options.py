"""Arguments and options that several commands have."""

from inspect import Parameter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from backcheck.errors import InputError

Table = Annotated[
    str,
    Argument(metavar="TABLE", help="A file, a folder, a quoted glob, or - for standard input."),
]
Model = Annotated[Path, Argument(metavar="MODEL", help="A model file from `backcheck fit`.")]
Ignore = Annotated[
    list[str] | None, Option("--ignore", metavar="COLUMN", help="Leave a column out. Repeatable.")
]
Kinds = Annotated[
    list[str] | None,
    Option(
        "--kind",
        metavar="COLUMN=KIND",
        help="Read a column as number, category, date, identifier or text. Repeatable.",
    ),
]
Seed = Annotated[int, Option("--seed", metavar="N", help="Seed for sampling and fitting.")]
Report = Annotated[Path | None, Option("--report", metavar="FILE", help="Write an HTML page.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Verbatim = Annotated[
    bool, Option("--verbatim", help="In CSV output, do not escape text that a spreadsheet runs.")
]
Scheduler = Annotated[
    str | None,
    Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on this Dask cluster. `local` starts one on this machine.",
    ),
]

READING: list[Parameter] = []


def parse_kinds(pairs: list[str] | None) -> dict[str, str] | None:
    """
    >>> parse_kinds(["zip=category", "a=b=number"])
    {'zip': 'category', 'a=b': 'number'}
    """
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"--kind takes COLUMN=KIND, such as zip=category, not {pair!r}")
    return dict(pair.rsplit("=", 1) for pair in pairs) if pairs else None
