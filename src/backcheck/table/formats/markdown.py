"""Tables that were copied out of a chat, a README or a database's prompt."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np
import polars as pl

from backcheck.table.formats.base import InMemory
from backcheck.table.formats.damage import Damage, Fault, fitted
from backcheck.table.formats.foot import FOOT_ROWS, find_foot
from backcheck.table.formats.header import HEAD_ROWS
from backcheck.table.formats.streams import PlainText, decoded_lines, open_utf8, read_lines
from backcheck.table.limits import MAX_HELD_BYTES, check_held, check_width
from backcheck.table.names import unique_names

_HEAD_BYTES = 2**14  # of words above the table
_FENCE = re.compile(rb"(?m)^ {0,3}(`{3,}|~{3,})[\w +.-]*\r?$")
# The line under the names, as Markdown, psql and mysql draw it.
_RULE = re.compile(r"\s*(?=.*[|+])(?=.*(--|:|\| - ))[|+]?( *:?-+:? *[|+])*( *:?-+:? *[|+]?)\s*")
_BAR = re.compile(r"(?<!\\)\|")


def leave_fence(text: PlainText) -> None:
    """Make the text that of its first fenced block. Each line keeps its number."""
    head = _head(text.path)
    opening = _FENCE.search(head)
    if not opening or head.count(b'"', 0, opening.start()) % 2:  # or it is inside a quoted cell
        return
    size = text.path.stat().st_size
    if size > MAX_HELD_BYTES:
        return
    with open_utf8(text.path) as file:
        whole = file.read()
    closing = re.compile(rb"(?m)^ {0,3}" + opening[1] + rb"+ *\r?$").search(whole, opening.end())
    if not closing and whole[: opening.start()].strip():
        return
    stop, first = closing.start() if closing else len(whole), whole.count(b"\n", 0, opening.end())
    text.replace_with(b"\n" * first + whole[opening.end() : stop].removeprefix(b"\r"))
    if closing and (whole[: opening.start()] + whole[closing.end() :]).strip():
        last = whole.count(b"\n", 0, stop)
        text.notices.append(f"only lines {first + 2} to {last}, inside the first fence, were read")


def find_rule(path: Path) -> int | None:
    """The place of the line that is drawn under a pipe table's names, if the file is one."""
    lines, quotes = _head(path).decode(errors="replace").split("\n")[:HEAD_ROWS], 0
    for at, (names, rule) in enumerate(pairwise(lines), 1):
        quotes += names.count('"')
        is_ruled = "|" in names and len(rule) < _HEAD_BYTES // 4 and _RULE.fullmatch(rule)
        if is_ruled and quotes % 2 == 0 and not any("|" in line for line in lines[: at - 1]):
            return at
    return None


def read_pipe_table(text: PlainText, rule: int) -> InMemory:
    check_held(text.path.stat().st_size, "a Markdown table", "CSV")
    with open_utf8(text.path) as file:
        lines = decoded_lines(file.read(), 1)
    has_edges = lines[rule - 1].lstrip().startswith("|")
    names = unique_names(_cells(lines[rule - 1], has_edges))
    check_width(width := len(names), "it")
    own = [*takewhile(lambda line: "|" in line or _RULE.fullmatch(line), lines[rule + 1 :])]
    rows = {
        line: _cells(written, has_edges)
        for line, written in enumerate(own, rule + 2)
        if re.search(r"[^\s|]", written) and not (written[0] == "+" and _RULE.fullmatch(written))
    }
    damage, filled = [], []
    for line, cells in rows.items():
        fields, fault = fitted(cells, width, "|")
        filled.append([field or None for field in fields])
        if fault or len(cells) > width:
            damage.append(Damage(line, fault or Fault.SPARE, names[-1], len(cells), width))
    frame = pl.DataFrame(filled, dict.fromkeys(names, pl.String), orient="row")
    texts, start = [*rows.values()], max(len(rows) - FOOT_ROWS, 0)

    def above(row: int) -> Iterator[pl.DataFrame]:
        yield frame[: start + row]

    foot = find_foot(texts[start:], texts[:HEAD_ROWS], width, above)
    kept = [*rows][: start + foot.start]
    damage = [one for one in damage if kept and one.line <= kept[-1]]
    table = InMemory(frame[: len(kept)], np.array(kept, np.int64), damage)
    table.unit = "line"
    table.notices = [*text.notices, *foot.notices([*rows][start:])]
    table.notices += _of_the_rest(lines[: rule - 1], lines[rule + 1 + len(own) :], rule, len(own))
    return table


def _of_the_rest(before: Sequence[str], after: Sequence[str], rule: int, rows: int) -> list[str]:
    if not any(line.strip() and not _RULE.fullmatch(line) for line in [*before, *after]):
        return []
    return [f"only the table in lines {rule} to {rule + 1 + rows} was read"]


def _cells(line: str, has_edges: bool) -> list[str]:
    r"""
    >>> _cells(r"| a \| b |  | 3 |", has_edges=True)
    ['a | b', '', '3']
    """
    line = line.strip()
    if has_edges:
        line = re.sub(r"^\||(?<!\\)\|$", "", line)
    return [cell.strip().replace("\\|", "|") for cell in _BAR.split(line)]


def _head(path: Path) -> bytes:
    with open_utf8(path) as file:
        return read_lines(file, _HEAD_BYTES)
