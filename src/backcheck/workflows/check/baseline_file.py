"""The file of a baseline: sorted lines of CSV that hold names and hashes, and no cell's text."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import msgspec

from backcheck.errors import InputError
from backcheck.links.reference import Copy, Sum
from backcheck.table.sources.addresses import shown
from backcheck.table.sources.places import naming
from backcheck.table.write.atomic import replacing

HEADER = ["table", "entry", "kind", "column", "fingerprint", "detail"]

# What a spreadsheet would run, what would break a line, and the sign that escapes those.
_UNSAFE = re.compile(r"^[-=+@'\s]|[%\x00-\x1f]|\s$")
_MARKS = re.compile(r"[0-9a-f]{8}( [0-9a-f]{8})*")


class OldCell(NamedTuple):
    kind: str
    column: str  # empty for a whole row
    fingerprint: str
    detail: str  # a hash of its text, and then of up to two cells that tell its row


class OldReference(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    columns: tuple[str, ...]
    tables: tuple[str, ...]
    to: tuple[str, ...]
    copies: tuple[Copy, ...] = ()
    sums: tuple[Sum, ...] = ()


@dataclass
class OldTable:
    columns: list[str] = field(default_factory=list)
    cells: list[OldCell] = field(default_factory=list)
    firm: set[tuple[str, str]] = field(default_factory=set)  # the kind and column of what held
    references: list[OldReference] = field(default_factory=list)
    rows: Counter[str] = field(default_factory=Counter)  # by the start of their fingerprints


def read_baseline(path: Path, is_replaced: bool) -> dict[str, OldTable]:
    """One that is about to be replaced may be missing, or be torn by a merge."""
    if not path.exists():
        if is_replaced:
            return {}
        raise InputError(f"there is no baseline {shown(path)}; --write-baseline makes one")
    with naming(str(path)):
        text = path.read_text("utf-8-sig", "replace")
    if is_replaced and not text.strip():
        return {}
    head, *lines = text.split("\n")
    if next(csv.reader([head[:200]])) != HEADER:
        raise InputError(f"{shown(path)} is not a baseline{', and is left as it is' * is_replaced}")
    tables: dict[str, OldTable] = {}
    for number, line in enumerate(lines, 2):
        try:
            if line:
                _take(tables, *map(unquote, next(csv.reader([line]))))
        except (TypeError, ValueError, csv.Error, msgspec.DecodeError):
            if not is_replaced:
                cause = (
                    "is left from a merge" if line[:4] in ("<<<<", "====", ">>>>") else "is damaged"
                )
                advice = "mend it, or write the baseline again"
                raise InputError(f"{shown(path)}, line {number} {cause}; {advice}") from None
    return tables


def write_baseline(path: Path, tables: Mapping[str, OldTable]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(HEADER)
    for name, table in sorted(tables.items()):
        writer.writerows(map(_safe, (name, *line)) for line in _lines(table))
    with replacing(path) as draft:
        draft.write_bytes(text.getvalue().encode())


def _take(
    tables: dict[str, OldTable],
    name: str,
    entry: str,
    kind: str,
    column: str,
    fingerprint: str,
    detail: str,
) -> None:
    table = tables.get(name, OldTable())
    if entry == "columns":
        table.columns = msgspec.json.decode(detail, type=list[str])
    elif entry == "refers":
        table.references.append(msgspec.json.decode(detail, type=OldReference))
    elif entry == "holds":
        table.firm.add((kind, column))
    elif entry == "cell" and fingerprint and detail:
        table.cells.append(OldCell(kind, column, fingerprint, detail))
    elif entry == "rows" and _MARKS.fullmatch(marks := detail.removeprefix("r ")):
        table.rows.update(marks.split())
    else:
        raise ValueError(entry)
    tables[name] = table


def _lines(table: OldTable) -> Iterator[tuple[str, ...]]:
    yield "columns", "", "", "", _json(table.columns)
    yield from (("refers", "", "", "", _json(one)) for one in sorted(table.references))
    yield from (("holds", *one, "", "") for one in sorted(table.firm))
    yield from (("cell", *one) for one in sorted(table.cells))
    # A line ends where a mark says so, and so a row that comes or goes changes one line.
    line = ["r"]
    for mark in sorted(table.rows.elements()):
        line.append(mark)
        if mark.endswith("0"):
            yield "rows", "", "", "", " ".join(line)
            line = ["r"]
    yield from [("rows", "", "", "", " ".join(line))] * bool(line[1:])


def _json(value: object) -> str:
    return json.dumps(msgspec.to_builtins(value), ensure_ascii=False)


def _safe(text: str) -> str:
    return _UNSAFE.sub(lambda found: "%2D" if found[0] == "-" else quote(found[0]), text)
