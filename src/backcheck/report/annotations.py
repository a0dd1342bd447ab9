"""A check's cells as editors, GitHub and code scanners take them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl

from backcheck.report.check import CheckSummary, Record
from backcheck.report.wording import clipped
from backcheck.table.text import printable

# In one table. More would bury the other mistakes.
LINES_A_CAUSE, LINES_A_REASON = 50, 10

_LONGEST_REASON = 600
_UNREADABLE = "unreadable"
_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"error": "error", "odd": "warning"}
# As GitHub's toolkit escapes a workflow command's message, and its properties.
_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {":": "%3A", ",": "%2C"}


def concise_lines(cells: pl.DataFrame) -> Iterator[str]:
    for cell in _folded(cells):
        name = cell["file"] if cell["is_in_text"] else cell["table"]
        line, character = cell["line"], cell["character"] or (1 if cell["is_in_text"] else None)
        place = [
            name,
            *([1, 1] if line is None and cell["is_in_text"] else [line, line and character]),
        ]
        where = ":".join(str(one) for one in place if one is not None)
        yield printable(f"{where}: {cell['severity']}[{cell['kind']}] {_message(cell)}")


def github_lines(summary: CheckSummary, cells: pl.DataFrame) -> Iterator[str]:
    for name, message in summary.unreadable.items():
        yield _command("error", {"file": name, "title": f"backcheck ({_UNREADABLE})"}, message)
    for cell in _folded(cells):
        properties = {"file": cell["file"], "title": f"backcheck ({cell['kind']})"}
        if cell["is_in_text"]:
            properties |= {"line": cell["line"], "col": cell["character"]}
        yield _command(_LEVELS[cell["severity"]], properties, _placed_message(cell))


def sarif(summary: CheckSummary, cells: pl.DataFrame, version: str) -> dict[str, Any]:
    kinds = sorted(cells["kind"].unique())
    rules = [{"id": kind, "shortDescription": {"text": kind.replace("_", " ")}} for kind in kinds]
    failures = [
        {"level": "error", "message": {"text": _sarif_text(message)}}
        for message in summary.unreadable.values()
    ]
    run = {
        "tool": {"driver": {"name": "backcheck", "version": version, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": failures}
        ],
        "columnKind": "unicodeCodePoints",
        "results": [_result(cell, kinds) for cell in cells.iter_rows(named=True)],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _folded(cells: pl.DataFrame) -> Iterator[Record]:
    """The last that is shown of a cause says how many `more` there are."""
    number, cause = pl.int_range(1, pl.len() + 1), ("table", "cause")
    shown = cells.with_columns(more=pl.len().over(cause))
    shown = shown.filter(number.over(*cause, "reason") <= LINES_A_REASON)
    shown = shown.filter(number.over(cause) <= LINES_A_CAUSE)
    more = pl.when(number == pl.len()).then(pl.col("more") - pl.len()).otherwise(0)
    return shown.with_columns(more.over(cause).alias("more")).iter_rows(named=True)


def _message(cell: Record) -> str:
    asides = [f"key {clipped(cell['id'])}"] * (cell["id"] is not None)
    for name in ("fix", "suggestion"):
        asides += [f"{name}: {clipped(cell[name]) or 'blank'}"] * (cell[name] is not None)
    asides += [f"and {cell.get('more', 0):,} more of this cause"] * bool(cell.get("more"))
    return clipped(cell["reason"], _LONGEST_REASON) + f" ({'; '.join(asides)})" * bool(asides)


def _placed_message(cell: Record) -> str:
    """Where no line can be pointed at, the words say where it is."""
    line = "" if cell["line"] is None else f", {cell['unit']} {cell['line']}"
    return f"{printable(cell['table'])}{line}: " * (not cell["is_in_text"]) + _message(cell)


def _command(level: str, properties: dict[str, Any], message: str) -> str:
    given = (
        f"{name}={printable(str(value)).translate(str.maketrans(_IN_PROPERTY))}"
        for name, value in properties.items()
        if value is not None
    )
    return (
        f"::{level} {','.join(given)}::{printable(message).translate(str.maketrans(_IN_MESSAGE))}"
    )


def _result(cell: Record, kinds: list[str]) -> dict[str, Any]:
    location: dict[str, Any] = {"logicalLocations": [{"name": cell["table"]}]}
    if cell["file"]:
        path = Path(cell["file"])
        uri = path.as_uri() if path.is_absolute() else quote(cell["file"], errors="surrogateescape")
        place = (cell["line"], cell["character"]) if cell["is_in_text"] else (1, 1)
        region = {"startLine": place[0] or 1, "startColumn": place[1] or 1}
        location = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
    return {
        "ruleId": cell["kind"],
        "ruleIndex": kinds.index(cell["kind"]),
        "level": _LEVELS[cell["severity"]],
        "message": {"text": _sarif_text(_placed_message(cell))},
        "locations": [location],
        "partialFingerprints": {"cell/v1": cell["fingerprint"] or cell["cause"]},
    }


def _sarif_text(text: str) -> str:
    """In a message, square brackets make a link and curly ones a placeholder."""
    return text.translate({**str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})})
