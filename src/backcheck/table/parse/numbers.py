"""Numbers as people write them. `parse_number` is the rule; `parse_numbers` is its fast version."""

import re
from collections.abc import Iterable

import polars as pl

from backcheck.table.text import in_ascii

_PLAIN = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity)", re.I | re.A)
_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿¢]|USD|EUR|GBP|CHF|JPY|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|BRL"
    r"|kr\.?|zł|Kč)"
)
_DRESSED = re.compile(
    rf"(?P<before>[-+(]?) ?(?:{_CURRENCY} ?)?(?P<inside>[-+(]?)"
    r"(?P<digits>[\d.,](?:[\d.,' ]*[\d.,])?)(?P<power>[eE][+-]?\d+)?"
    rf"(?P<close>\)?) ?(?:{_CURRENCY}|%)?(?P<after>[-)]?)",
    re.A,
)
_SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}
_TYPOGRAPHY = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '")
_BY_MARK = {
    mark: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<gap>[{other}' ])(?:\d{{3}}(?P=gap))*\d{{3}}"
        rf"|[1-9]\d?,(?:\d\d,)+\d{{3}})(?:[{mark}](?P<part>\d*))?"
    )
    for mark, other in (".,", ",.")
}
_UNIT = re.compile(f"{_CURRENCY}|%")
_BOUND = re.compile(r"^ *(?:[<>]=?|[≤≥]) *")
_SURELY_POINT = re.compile(r"-?[0-9]*\.(?:[0-9]{1,2}|[0-9]{4,20})")
_LONGEST = 400  # the largest float, written out in full, is shorter


def parse_number(text: str, decimal: str = ".") -> float | None:
    """The number in a cell. The decimal mark matters only where both would fit, as in 1,234.

    >>> [parse_number(text) for text in ["$1,234.50", "1.234,5 €", "(12)", "7%", "1,234", "1,2,3"]]
    [1234.5, 1234.5, -12.0, 7.0, 1234.0, None]
    """
    if len(text) > _LONGEST:
        return None
    if (decimal == "." or "." not in text) and _PLAIN.fullmatch(text):
        return float(text)
    text = in_ascii(text).translate(_TYPOGRAPHY).strip()
    found = _DRESSED.fullmatch(text)
    if not found:
        return float(text) if _PLAIN.fullmatch(text) else None
    sign = _SIGNS.get("".join(found.group("before", "inside", "close", "after")))
    other = "," if decimal == "." else "."
    digits = _BY_MARK[decimal].fullmatch(found["digits"]) or _BY_MARK[other].fullmatch(
        found["digits"]
    )
    if sign is None or not digits or not (digits["whole"] or digits["part"]):
        return None
    whole = re.sub(r"\D", "", digits["whole"])
    return sign * float(f"{whole}.{digits['part'] or 0}{found['power'] or ''}")


def unit_of(text: str) -> str | None:
    """A number's currency or percent sign, which may be empty. None if it is no number.

    >>> unit_of("($1,200)"), unit_of("7 %"), unit_of("1e3"), unit_of("soon")
    ('$', '%', '', None)
    """
    if parse_number(text) is None:
        return None
    found = _UNIT.search(in_ascii(text))
    return found[0] if found else ""


def without_bound(text: str) -> str:
    """A laboratory writes <0.3 for a result below what it can measure.

    >>> without_bound("<0.3"), without_bound(">= 90"), without_bound("<<3")
    ('0.3', '90', '<3')
    """
    return _BOUND.sub("", text, count=1)


def parse_numbers(texts: pl.Series, decimal: str = ".") -> pl.Series:
    """The numbers that need no more than a cast. The rest are null, and left to `parse_number`."""
    if decimal == ",":
        texts = texts.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    return texts.cast(pl.Float64, strict=False)


def decimal_votes(texts: Iterable[str]) -> dict[str | None, list[str]]:
    """The cells that prove each decimal mark, and under None those that fit both."""
    votes: dict[str | None, list[str]] = {".": [], ",": [], None: []}
    for text in map(in_ascii, texts):
        if _SURELY_POINT.fullmatch(text):
            votes["."].append(text)
        elif ("." in text or "," in text) and (number := parse_number(text)) is not None:
            if number != parse_number(text, ","):
                votes[None].append(text)
                continue
            last = re.findall("[.,]", text.replace("kr.", ""))
            if last:
                grouping = last.count(last[-1]) > 1
                votes["." if (last[-1] == ".") != grouping else ","].append(text)
    return votes
