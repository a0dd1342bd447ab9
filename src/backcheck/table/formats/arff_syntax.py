"""The words of an ARFF line, and the attributes that its header declares."""

import datetime as dt
import re
from typing import NamedTuple

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_WORD = re.compile(rf"""{_QUOTED}|%.*|[{{}},]|[^\s,{{}}%]+""")
_SPECIAL = re.compile(r"""['"%{}]""")
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}

# Java's SimpleDateFormat, in which a letter's count chooses between digits and a name.
_DATE_FIELD = re.compile(r"'[^']*'|([A-Za-z])\1*|%")
_DATE_CODES = {
    **{"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A", "''": "'", "%": "%%"},
    **{"y": "%Y", "M": "%m", "d": "%d", "D": "%j", "E": "%a", "a": "%p", "H": "%H", "h": "%I"},
    **{"m": "%M", "s": "%S", "S": "%f", "z": "%z", "Z": "%z", "X": "%z"},
}


class Attribute(NamedTuple):
    name: str
    is_nominal: bool
    omitted: str  # its value where a sparse row leaves it out
    date_layout: str | None  # for strptime


def words_of(line: str) -> list[str]:
    """Values, braces and commas, with their quotes still on and without any comment."""
    return [word for word in _WORD.findall(line) if word[0] != "%"]


def attribute_of(words: list[str]) -> Attribute:
    """From the words that follow @attribute."""
    name, kind, detail = [*words, "", "", ""][:3]
    is_number = kind.lower() in ("numeric", "real", "integer")
    omitted = unquoted(detail) if kind == "{" else "0" if is_number else ""
    layout = _date_layout(unquoted(detail)) if kind.lower() == "date" else None
    return Attribute(unquoted(name), kind == "{", omitted, layout)


def values_in(line: str, attributes: tuple[Attribute, ...]) -> tuple[list[str], bool]:
    """A row's values, of which there may be too few or too many, and whether it has a weight."""
    if not _SPECIAL.search(line) and line.count(",") == len(attributes) - 1 > 0:
        return [field.strip() for field in line.split(",")], False
    words = words_of(line)
    if is_weighted := len(words) > 3 and words[-3] == "{" and words[-1] == "}":
        words = words[: -4 if words[-4] == "," else -3]
    if words[:1] == ["{"]:
        return _sparse(words, attributes), is_weighted
    values = [unquoted(word) for word in words if word != ","]
    # Weka parts values at spaces too. People also leave a space or a blank between two commas.
    if len(values) != len(attributes) and words.count(",") == len(attributes) - 1 > 0:
        values = [""]
        for word in words:
            more = f"{values[-1]} {unquoted(word)}" if values[-1] else unquoted(word)
            values[-1:] = [values[-1], ""] if word == "," else [more]
    return values, is_weighted


def unquoted(word: str) -> str:
    if len(word) < 2 or word[0] not in "'\"" or word[-1] != word[0]:
        return word
    return _ESCAPE.sub(_unescaped, word[1:-1])


def in_iso(text: str, layout: str) -> str:
    """A date in the form that needs no declaration. One that does not fit stays as it is.

    >>> in_iso("03.02.26 17h", _date_layout("dd.MM.yy HH'h'"))
    '2026-02-03 17:00:00'
    """
    try:
        moment = dt.datetime.strptime(re.sub(r"UTC$|GMT$", "Z", text), layout)
    except (ValueError, re.error):
        return text
    if not re.search("%[yYmbBdj]", layout):
        return str(moment.timetz())
    return str(moment if re.search("%[HI]", layout) else moment.date())


def _sparse(words: list[str], attributes: tuple[Attribute, ...]) -> list[str]:
    values = [attribute.omitted for attribute in attributes]
    pairs = [word for word in words if word not in ("{", "}", ",")]
    for place, value in zip(pairs[::2], pairs[1::2], strict=True):
        if not place.isdecimal() or int(place) >= len(values):
            raise ValueError(place)
        values[int(place)] = unquoted(value)
    return values


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1], 8)) if len(found[1]) == 3 else _ESCAPED.get(found[1], found[1])


def _date_layout(pattern: str) -> str | None:
    """None for the default, which is ISO 8601 already."""

    def code(field: re.Match[str]) -> str:
        own = _DATE_CODES.get(field[0]) or _DATE_CODES.get(field[0][0])
        return own or field[0].strip("'").replace("%", "%%")

    return _DATE_FIELD.sub(code, pattern) or None
