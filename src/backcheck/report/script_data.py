"""What the script of a scan's page is given, as JSON. `templates/review/table.js` reads it."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from backcheck.evidence.suspects import VERDICT
from backcheck.report.docket import Docket, Record, Rest, Value, in_page, size_in_page
from backcheck.report.review import Review
from backcheck.report.wording import shortened
from backcheck.table import fingerprints
from backcheck.verdicts.file import Verdict

# Their shares of a page of 5 MB.
ROW_BYTES, VERDICT_BYTES, GROUP_BYTES = 500_000, 700_000, 400_000
_LONGEST_CELL = 2000  # characters, of one that is not suspect


class Group(NamedTuple):
    """The ways in which a column spells one thing."""

    cause: str
    spellings: list[tuple[str, int]]  # each with its count, the leader first


def script_data(
    about: Record,
    docket: Docket,
    review: Review,
    findings: Sequence[Record],
    groups: Sequence[Group],
    types: Mapping[str, pl.DataType],
    verdicts: Sequence[Verdict],
    lost: Sequence[Verdict],
) -> str:
    values = [value for own in docket.values.values() for value in own]
    names = dict.fromkeys([*review.columns, *(one.column for one in values if one.column)])
    columns = {name: at for at, name in enumerate(names)}
    places: dict[int, list[Any]] = {row: rest for one in values for row, *rest in one.cells}
    rows = [*sorted(review.rows, key=lambda row: not row["offered"]), *review.further]
    for row in rows:
        places[row["row"]] = [row["line"], row["file"], row["fingerprint"]]
    files = {name: at for at, name in enumerate(dict.fromkeys(x[1] for x in places.values()))}
    given = _verdicts(verdicts, lost)
    held = _fitting(given, VERDICT_BYTES)
    causes = {one.cause for one in values}
    data = about | {
        "files": [shortened(Path(name or "").name, 60) for name in files],
        "columns": [
            [name, fingerprints.of_column(name), _holds(types.get(name))] for name in names
        ],
        "places": [
            [row, line, files[file], fingerprints.row_part(mark)]
            for row, (line, file, mark) in places.items()
        ],
        "rows": _fitting(map(_row, rows), ROW_BYTES),
        "findings": [_finding(one, docket, columns) for one in findings],
        "groups": _fitting((list(one) for one in groups if one.cause in causes), GROUP_BYTES),
        "rest": docket.omitted.get(None, Rest()),
        "verdicts": held,
        "unheld": sum(len(one[-1]) for one in given) - sum(len(one[-1]) for one in held),
        "round": blake2b(in_page(given), digest_size=8).hexdigest() if given else "",
    }
    return in_page(data).decode()


def _holds(dtype: pl.DataType | None) -> str:
    """What a typed column takes, so that the page can refuse a value that `fix` would."""
    if dtype is None:
        return "text"
    kinds = {
        "whole numbers": dtype.is_integer(),
        "numbers": dtype.is_numeric(),
        "true or false": dtype == pl.Boolean,
        "dates": dtype == pl.Date,
    }
    return next((name for name, fits in kinds.items() if fits), "text")


def _row(row: Record) -> list[Any]:
    """A text that was cut short stands in a list of its own."""
    texts = (text or "" for text in row["cells"].values())
    return [row["row"], [one if len(one) <= _LONGEST_CELL else [one[:200]] for one in texts]]


def _finding(finding: Record, docket: Docket, columns: Mapping[str, int]) -> Record:
    family, topic = finding["family"], finding["topic"]
    values = docket.values[topic]
    # Stray text with a digit has the bare family as its cause, which would also accept any word.
    is_by_value = finding["kind"] == "stray" or finding["cause"] != family
    return {
        "cause": family,
        "isByValue": is_by_value or any(one.cause != family for one in values),
        "isTaught": finding["taught"],
        "isOfTable": finding["row"] is None,
        "isOfVerdicts": finding["kind"] == VERDICT
        and finding["confirmed"]
        and not finding["taught"],
        "drops": finding["kind"] == "repeated_row",
        "values": [_value(one, family, columns) for one in values],
        "rest": docket.omitted.get(topic, Rest()),
    }


def _value(one: Value, family: str, columns: Mapping[str, int]) -> list[Any]:
    offers = one.fix, one.suggestion, one.expected
    rows = [cell[0] for cell in one.cells]
    column = None if one.column is None else columns[one.column]
    ending = one.cause.removeprefix(family)
    return [column, one.text, *offers, one.reason, rows, one.more, one.is_shared, ending]


def _verdicts(verdicts: Sequence[Verdict], lost: Sequence[Verdict]) -> list[list[Any]]:
    """Runs of verdicts that differ only in the rows that they name."""
    every = [*((True, one) for one in lost), *((False, one) for one in verdicts)]
    runs = groupby(
        every, lambda x: [x[0], x[1].cause, x[1].column, x[1].was, x[1].is_wrong, x[1].value]
    )
    return [[*said, [(one.row, one.fingerprint) for _, one in own]] for said, own in runs]


def _fitting(parts: Iterable[list[Any]], spare: int) -> list[list[Any]]:
    held = []
    for one in parts:
        if (size := size_in_page(one)) <= spare:
            held.append(one)
            spare -= size
    return held
