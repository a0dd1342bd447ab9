"""A file that is one JSON value: an array of records, or an object that holds such an array."""

import json
import re
from typing import Any

from backcheck.errors import InputError
from backcheck.table.formats.base import ALL_DIGITS, InMemory
from backcheck.table.formats.json_lines import frame_of
from backcheck.table.formats.json_numbers import decoders_for
from backcheck.table.formats.streams import PlainText, decoded_lines, open_utf8, read_lines
from backcheck.table.limits import check_held
from backcheck.table.text import listed, quoted

_NO_TABLE = "it is JSON, but no array of records; save it as one, or as JSON Lines"


def is_document(text: PlainText, suffix: str) -> bool:
    """As opposed to JSON Lines, whose first line is a whole object."""
    with open_utf8(text.path) as file:
        head = file.read(2**16).lstrip()
        if head.startswith(b"["):
            return True
        if suffix in (".jsonl", ".ndjson") or not head.startswith(b"{"):
            return False
        if b"\n" not in head.rstrip():
            head += b"" if head.endswith(b"\n") else file.readline()
            return suffix == ".json" and not read_lines(file, 2**16).strip()
    return not re.match(rb"[^\n]*\}\s*\n", head)


def read_document(text: PlainText) -> InMemory:
    check_held(text.path.stat().st_size, "a JSON document", "JSON Lines")
    with open_utf8(text.path) as file:
        written = "".join(decoded_lines(file.read(), 1))
    try:
        records, notices = _records(decoders_for([written])[0].decode(written))
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        is_cut = error.pos >= len(written.rstrip()) or error.msg.startswith("Unterminated")
        what = f"it is cut short, at {where}" if is_cut else f"it is not JSON at {where}"
        raise InputError(what) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("it holds a number with thousands of digits") from None
    except RecursionError:
        raise InputError("it is JSON that is nested too deeply") from None
    if not (cells := frame_of(records)).width:
        raise InputError("it is empty")
    table = InMemory(cells)
    table.notices, table.digits = [*text.notices, *notices], ALL_DIGITS
    return table


def _records(value: Any) -> tuple[list[dict[str, Any]], list[str]]:
    if isinstance(value, list):
        for row, record in enumerate(value, 1):
            if not isinstance(record, dict):
                raise InputError(f"item {row:,} of its array is not a JSON object")
        return value, []
    tables = [key for key, own in value.items() if _are_records(own)]
    if len(tables) > 1:
        raise InputError(f"it holds several tables, {listed(tables)}; save one by itself")
    if tables:
        notices = [f"only the records under {quoted(tables[0])} were read"]
        return value[tables[0]], notices * (len(value) > 1)
    if value and all(isinstance(own, list | dict) for own in value.values()):
        raise InputError(_NO_TABLE)
    return [value], []


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(one, dict) for one in value)
