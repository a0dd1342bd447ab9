"""Arguments and options that several commands have."""

from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, Literal

from backcheck.cli.declaring import Argument, Option
from backcheck.errors import InputError

Table = Annotated[
    str,
    Argument(
        metavar="TABLE",
        help="A file, folder, quoted glob, database or s3:// URL, or - for standard input.",
    ),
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

Id = Annotated[
    str | None, Option("--id", metavar="COLUMN", help="The column that identifies a row.")
]
Out = Annotated[
    Path | None,
    Option(
        "--out",
        metavar="FILE",
        help="Write every row with our columns: .csv, .tsv, .parquet, .jsonl, .xlsx or -.",
    ),
]
Cells = Annotated[
    Path | None,
    Option("--cells", metavar="FILE", help="Write the suspect cells, in any format of --out."),
]
Accepted = Annotated[
    Path | None,
    Option("--accepted", metavar="FILE", help="Causes to count and leave out, one a line."),
]
Verdicts = Annotated[
    Path | None,
    Option("--verdicts", metavar="FILE", help="Causes and cells that you found fine or wrong."),
]
Rules = Annotated[
    Path | None,
    Option("--rules", metavar="FILE", help="Apply the conditions and keys in this TOML file."),
]
By = Annotated[
    list[str] | None,
    Option("--by", metavar="COLUMN", help="A column that names a series. Repeatable."),
]
Time = Annotated[
    str | None,
    Option("--time", metavar="COLUMN", help="The column that orders a series, or none."),
]
Summaries = Annotated[
    Path | None,
    Option(
        "--summaries", metavar="FILE", help="Hold the table to these earlier batches' statistics."
    ),
]
Add = Annotated[bool, Option("--add", help="Add the table to the summaries, if it has no error.")]
AcceptBatch = Annotated[
    bool, Option("--accept-batch", help="Add it even if it has, since its change is meant.")
]
FailOn = Annotated[
    Literal["error", "odd"] | None,
    Option("--fail-on", help="Exit with status 1 for any error, or for any suspect cell."),
]
Method = Annotated[
    str, Option("--method", metavar="NAME", help="The detector: auto or encoding-ensemble.")
]
Contamination = Annotated[
    float | None, Option("--contamination", metavar="SHARE", help="Flag this share of the rows.")
]
UnfamiliarRate = Annotated[
    float | None,
    Option(
        "--unfamiliar-rate",
        metavar="SHARE",
        help="The share of ordinary new rows that may be flagged.",
    ),
]


def _reading(name: str, kind: Any, flag: str, metavar: str | None, text: str) -> Parameter:
    annotation = Annotated[kind | None, Option(flag, metavar=metavar, help=text)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


READING = [
    _reading("from_table", str, "--table", "NAME", "The table to read from a database."),
    _reading("query", str, "--query", "SQL", "The SELECT to read from a database."),
    _reading("separator", str, "--separator", "CHAR", "Between fields: a character, tab or space."),
    _reading("encoding", str, "--encoding", "NAME", "The text encoding, such as cp1252."),
    _reading("header_line", int, "--header-line", "N", "The header's line, or 0 for no header."),
    _reading("sheet", str, "--sheet", "NAME", "The sheet of a workbook."),
    _reading("decimal", str, "--decimal", "MARK", "The decimal mark: a point or a comma."),
    _reading("day_first", bool, "--day-first/--month-first", None, "How to read 01/02/2026."),
]


def parse_kinds(pairs: list[str] | None) -> dict[str, str] | None:
    """
    >>> parse_kinds(["zip=category", "a=b=number"])
    {'zip': 'category', 'a=b': 'number'}
    """
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"--kind takes COLUMN=KIND, such as zip=category, not {pair!r}")
    return dict(pair.rsplit("=", 1) for pair in pairs) if pairs else None


def prints_table(json: bool, **outputs: Path | None) -> bool:
    """Whether a table goes to standard output, where nothing else may then be written."""
    wanting = [f"--{name} -" for name, path in outputs.items() if str(path) in ("-", "/dev/stdout")]
    if len(all_wanting := ["--json"] * json + wanting) > 1:
        raise InputError(
            f"{' and '.join(all_wanting[:2])} both want standard output; give only one"
        )
    return bool(wanting)


def refuse(why: str, **options: Any) -> None:
    """Raise for the first of these options that was given."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} {why}")
