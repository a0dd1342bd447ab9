"""One cell of a sheet: the value that a new text stands for there, and the XML that holds it."""

import datetime as dt
import re
from contextlib import suppress
from typing import Any
from xml.sax.saxutils import escape

from backcheck.table.copies.edits import Unfit
from backcheck.table.copies.values import number_in
from backcheck.table.copies.xml_text import with_attributes
from backcheck.table.parse.values import text_of

_CLOCKS = (dt.datetime, dt.date, dt.time, dt.timedelta)
_DAY = dt.timedelta(days=1)
_LONGEST = 32_767  # UTF-16 units in a cell
_MOST_DIGITS = 1e15
# XML cannot hold the first, and readers disagree on the escape that a sheet has for them.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")


def kind_of(value: Any) -> str:
    if isinstance(value, _CLOCKS):
        return "moment" if isinstance(value, dt.date) else type(value).__name__
    return "text" if isinstance(value, str) else "answer" if isinstance(value, bool) else "number"


def value_for(text: str | None, old: Any, usual: str) -> Any:
    """Of the old value's kind, if it can be. A blank or a stray text takes its column's kind."""
    if text is None:
        return ""
    is_stray = isinstance(old, str) and read_as(old, usual) is None
    value = read_as(text, usual if is_stray else kind_of(old))
    if value is not None:
        return value
    if _UNWRITABLE.search(text) or len(text.encode("utf-16-le")) > 2 * _LONGEST:
        raise Unfit("a sheet cannot hold the new text")
    return text


def is_value(found: Any, expected: Any) -> bool:
    """A sheet does not tell a date from its midnight, nor always a short duration from a time."""
    return _comparable(found) == _comparable(expected)


def cell_xml(tag: bytes, prefix: bytes, value: Any, is_iso: bool, from_1904: bool) -> bytes:
    """A whole cell from its opening tag. Text is inline, so no shared string changes for others."""
    kind, inner = None, ""
    if isinstance(value, str) and value:
        text = escape(value, {"\r": "&#13;"})
        kind, inner = "inlineStr", f'<:is><:t xml:space="preserve">{text}</:t></:is>'
    elif isinstance(value, bool):
        kind, inner = "b", f"<:v>{value:d}</:v>"
    elif isinstance(value, _CLOCKS) and is_iso and not isinstance(value, dt.timedelta):
        kind, inner = "d", f"<:v>{value.isoformat()}</:v>"
    elif value != "":
        number = _serial(value, from_1904) if isinstance(value, _CLOCKS) else value
        inner = f"<:v>{text_of(number)}</:v>"
    opening = with_attributes(tag, t=kind, vm=None, cm=None).removesuffix(b">").removesuffix(b"/")
    rest = re.sub(rb"(</?):", lambda found: found[1] + prefix, f"{inner}</:c>".encode())
    return opening + b">" + rest if inner else opening + b"/>"


def read_as(text: str, kind: str) -> Any:
    with suppress(ValueError, OverflowError):
        number = number_in(text)
        if kind == "number" and number is not None and abs(number) < _MOST_DIGITS:
            return number if text_of(number) == text else None
        if kind == "answer":
            return {"true": True, "false": False}.get(text)
        if kind in ("time", "timedelta") and number is not None:
            return dt.timedelta(seconds=number)
        if kind == "time" and text_of(time := dt.time.fromisoformat(text)) == text:
            return None if time.tzinfo else time
        if kind == "moment" and not (moment := dt.datetime.fromisoformat(text)).tzinfo:
            return moment if text in (text_of(moment), text_of(moment.date())) else None
    return None


def _comparable(value: Any) -> Any:
    if isinstance(value, dt.time):
        return dt.datetime.combine(dt.date.min, value) - dt.datetime.min
    if type(value) is dt.date:
        return dt.datetime.combine(value, dt.time())
    return str(value).encode() if isinstance(value, bool) else value  # or True would be 1


def _serial(value: Any, from_1904: bool) -> float:
    if isinstance(value, dt.datetime):
        start = dt.datetime(1904, 1, 1) if from_1904 else dt.datetime(1899, 12, 30)
        days = (value - start) / _DAY
        return days - (not from_1904 and days < 61)  # a sheet has a 29 February 1900
    return _comparable(value) / _DAY
