"""Where the fields of a delimited record stand in its text."""

import re

from backcheck.table.formats.records import Dialect

_ESCAPED = re.compile(r'"(?:[^"\\]|\\.)*+"', re.S)  # as Spark and MySQL quote


def spans_of(
    text: str, fields: list[str], dialect: Dialect, any_end: bool = False
) -> list[tuple[int, int]] | None:
    """With their quotes, and without the layout around them. None if the quotes are broken."""
    separator, spans = dialect.separator, []
    end = len(text.rstrip() if separator == " " else text.rstrip("\r\n"))
    at = len(text) - len(text.lstrip()) if separator == " " else 0
    for field in fields:
        while not dialect.is_plain and text.startswith(" ", at):
            at += 1
        stops = (_stop_of(form, text, at, any_end) for form in _forms(field, text, at))
        stop = next((s for s in stops if s == end or (s >= 0 and text[s : s + 1] == separator)), -1)
        if stop < 0:
            return None
        spans.append((at, stop))
        at = stop + 1
    return spans or [(0, 0)]


def _forms(field: str, text: str, at: int) -> list[str]:
    if not text.startswith('"', at):
        return [field]
    escaped = _ESCAPED.match(text, at)
    return [in_quotes(field), field, f'"{field}"', *([escaped[0]] if escaped else [])]


def _stop_of(form: str, text: str, at: int, any_end: bool) -> int:
    """Where it stops if it is written there, and otherwise -1."""
    if any_end and "\n" in form:
        pattern = r"(?:\r\n?|\n)".join(map(re.escape, form.split("\n")))
        return found.end() if (found := re.compile(pattern).match(text, at)) else -1
    return at + len(form) if text.startswith(form, at) else -1


def in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
