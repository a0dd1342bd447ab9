"""Codes and addresses that have rules of their own."""

import math
import re
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import islice
from typing import Any, NamedTuple

from backcheck.knowledge.countries import is_country_code, is_currency_code
from backcheck.knowledge.headers import names_currency, names_postal_code

FAILS_CHECK = "fails its check digit"

_LISTING = re.compile(r"\s*[,;|]\s*|\s+(?:and|or|/)\s+|\s+")
_HOST = r"(?:[\w-]+\.)+[^\W\d_][\w-]+"
_PROBED_TEXTS = 60


class Format(NamedTuple):
    called: str  # as in "which is not an ISSN"
    layout: re.Pattern[str]
    sign: re.Pattern[str]  # a text with this was meant to be one, and is no remark
    proof: Callable[[str], bool] | None = None  # of a text that has the layout
    disproof: str = FAILS_CHECK
    least_share: float = 0.7  # of a column's texts, for it to be a column of these
    least_texts: int = 6
    # Of the header and some texts, where the layout alone could be anything.
    condition: Callable[[str, Sequence[str]], bool] = lambda column, texts: True
    tail: re.Pattern[str] | None = None  # what gets pasted along with one

    def items(self, text: str) -> list[str] | None:
        """One, or a list of them. None if the text is not laid out as either."""
        if self.layout.fullmatch(text):
            return [text]
        items = _LISTING.split(text)
        return items if all(map(self.layout.fullmatch, items)) else None

    def is_valid(self, text: str) -> bool:
        items = self.items(text)
        has_tail = self.tail and self.tail.search(text)
        return items is not None and not has_tail and all(map(self.proof or bool, items))


def _checked_by(module: str) -> Callable[[str], bool]:
    return lambda text: import_module(f"stdnum.{module}").is_valid(text)


def _format(called: str, layout: str, sign: str, **rest: Any) -> Format:
    return Format(called, re.compile(layout, re.I), re.compile(sign, re.I), **rest)


def _about(digits: int) -> str:
    """Within one of so many digits, with marks among them and hardly a letter."""
    return rf"^\W{{0,2}}(?:[\dx]\W{{0,2}}){{{digits - 1},{digits + 1}}}$"


_EMAIL = rf"[^@\s,;<>]+@{_HOST}"
# The keys are saved with models. The first that fits a column is its format.
FORMATS = {
    "email": _format("an email address", rf"{_EMAIL}|[^@<>]*<{_EMAIL}>", r"@|^[\w.]+\.[a-z]+$"),
    "doi": _format(
        "a DOI",
        r"10\.\d{4,9}(?:\.\d+)*/\S*[^\s.,;]",
        r"10\.\d|^[\d.]+/",
        tail=re.compile(r"(?:/(?:full|abstract|e?pdf|meta|html)|\.pdf|\.R\d|\?\w+=.*)$"),
    ),
    "url": _format(
        "a web address",
        rf"(?:[a-z][a-z\d+]*://(?!https?:)[^\s/?#,;]+|www\.{_HOST}\.?(?::\d+)?)(?:[/?#].*)?",
        r"^\W*h?t+ps?\W|www|://",
    ),
    "issn": _format("an ISSN", r"\d{4}-?\d{3}[\dx]", _about(8), proof=_checked_by("issn")),
    "isbn": _format(
        "an ISBN",
        r"(?:97[89][- ]?)?(?:\d[- ]?){9}[\dx]",
        f"{_about(10)}|{_about(13)}",
        proof=_checked_by("isbn"),
    ),
    # Eight digits may be either of two short codes, whose check digits differ.
    "gtin": _format("a barcode", r"\d{12,14}", _about(13), proof=_checked_by("ean")),
    "cas": _format(
        "a CAS number", r"\d{2,7}-\d\d-\d", r"^[\d\W]{5,13}$", proof=_checked_by("casrn")
    ),
    "orcid": _format(
        "an ORCID", r"(?:\d{4}[- ]){3}\d{3}[\dx]", _about(16), proof=_checked_by("isni")
    ),
    "isin": _format(
        "an ISIN", r"[a-z]{2}[a-z\d]{9}\d", r"^[a-z]{2}\w{8,10}\d\W*$", proof=_checked_by("isin")
    ),
    "iban": _format(
        "an IBAN",
        r"[a-z]{2}\d\d(?: ?[a-z\d]){11,30}",
        r"^[a-z]{2}\d\d.{9}",
        proof=_checked_by("iban"),
    ),
    "uuid": _format("a UUID", r"\{?[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\}?", r"-[\da-f]{4}-"),
    "colour": _format(
        "a colour",
        r"#(?:[\da-f]{3,4}|[\da-f]{6}|[\da-f]{8})",
        r"^#|^[\da-f]{6}$",
        condition=lambda _, texts: 3 * sum(not text[1:].isdigit() for text in texts) > len(texts),
    ),
    # Any other layout may be another country's.
    "postal": _format(
        "a postal code",
        r"\d{5}(?:-\d{4})?",
        r"^\W*\d{5}(?:-\d{0,3}|\W*)$",
        least_share=0.9,
        condition=lambda column, _: names_postal_code(column),
    ),
    "currency": _format(
        "a currency's code",
        "(?-i:[A-Z]{3})",
        r"^\W*[a-z]{3}\W*$",
        proof=is_currency_code,
        disproof="is no currency's code today",
        least_share=0.6,
        least_texts=2,
        condition=lambda column, _: names_currency(column),
    ),
    # The codes of sport and of older standards agree with these for up to four countries in five.
    "country": _format(
        "a country's code",
        "(?-i:[A-Z]{2,3})",
        r"^\W*[a-z]{2,3}\W*$",
        proof=is_country_code,
        disproof="is no country's code",
        least_share=0.95,
        least_texts=18,  # a few codes of two letters are often all countries by chance
    ),
}


def format_of(column: str, texts: Sequence[str]) -> str | None:
    """Of a column with these different texts.

    >>> format_of("link", [f"10.1000/{name}" for name in "abcdefgh"])
    'doi'
    """
    some = texts[:: len(texts) // _PROBED_TEXTS + 1]
    for name, one in FORMATS.items():
        if not one.condition(column, some):
            continue
        least = max(one.least_share * len(some), one.least_texts)
        misfits = (text for text in some if not one.items(text))
        spare = math.floor(len(some) - least)
        if (
            spare >= 0
            and next(islice(misfits, spare, None), None) is None
            and sum(map(one.is_valid, some)) >= least
        ):
            return name
    return None
