"""Keeping a user's text inert where we show it."""

import re
import unicodedata

# Control codes, line separators, the marks that reverse text, and halves of surrogate pairs.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# The digits of every script, and the full-width signs of Chinese, Japanese and Korean keyboards.
_WIDE = re.compile(r"[^\D0-9]|[\u3000\uff01-\uff5e\uffe0-\uffe6]")


def printable(text: str) -> str:
    r"""Spell out the characters that a terminal would act on.

    >>> print(printable("\x1b[2Jtwo\nlines"))
    \x1b[2Jtwo\nlines
    """
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def in_ascii(text: str) -> str:
    r"""
    >>> in_ascii("\uff0d\uff11\uff0e\uff15 \u0663 m\u00b2")
    '-1.5 3 m²'
    """
    return text if text.isascii() else _WIDE.sub(_narrowed, text)


def _narrowed(found: re.Match[str]) -> str:
    sign = found[0]
    return str(int(sign)) if sign.isdecimal() else unicodedata.normalize("NFKC", sign)


def encodable(text: str) -> str:
    """Spell out half of a surrogate pair, which UTF-8, and so a column or a file, cannot hold."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def quoted(text: str, width: int = 60) -> str:
    """A name or a cell, cut short and quoted for a one-line message."""
    return f"'{printable(text if len(text) <= width else text[: width - 1] + '…')}'"


def listed(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(quoted(name) for name in names[:most]) + more
