"""Figures as people read them, shared by the pages and the terminal."""

import math
import unicodedata
from collections.abc import Sequence

from backcheck.table.text import printable


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "row"), counted(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float | None) -> str:
    """A share that is never rounded to none or all.

    >>> [percent(share) for share in (0, 1e-6, 0.0042, 0.01, 0.052, 0.5, 0.9996, 1)]
    ['0%', '<0.01%', '0.42%', '1%', '5.2%', '50%', '>99.9%', '100%']
    """
    if share is None or math.isnan(share):
        return "n/a"
    if 0 < share < 0.0001:
        return "<0.01%"
    if 0.999 < share < 1:
        return ">99.9%"
    digits = 2 if share < 0.01 else 1 if share < 0.1 or share > 0.9 else 0
    return f"{round(100 * share, digits):g}%"


def number(value: float | None, digits: int = 4) -> str:
    """
    >>> [number(value) for value in (0.123456, 2.5, 2013.0, 1234567.8, 3e20)]
    ['0.1235', '2.5', '2013', '1,234,568', '3e+20']
    """
    if value is None or math.isnan(value):
        return "n/a"
    if 10**digits - 1 <= abs(value) < 1e15:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def signed(value: float | None) -> str:
    """
    >>> signed(1), signed(-0.001), signed(-12345.6), signed(None)
    ('+1.00', '+0.00', '-1.23e+04', '')
    """
    return "" if value is None else f"{value:+z.2f}" if abs(value) < 1000 else f"{value:+.3g}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """
    >>> listed(["a"]), listed(["a", "b", "c"]), listed(list("abcde"))
    ('a', 'a, b and c', 'a, b, c and 2 more')
    """
    parts = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def clipped(value: object, most: int = 60) -> str:
    """A user's text, cut short, with its control characters made visible."""
    text = "" if value is None else printable(str(value)[: most + 1])
    return text if len(text) <= most else text[: most - 1] + "…"


def shortened(value: object, most: int = 80) -> str:
    """A name or a path without its middle, since long ones differ at the end.

    >>> shortened("/a/very/long/way/to/orders.csv", 18)
    '/a/ver…/orders.csv'
    """
    text = printable(str(value))
    return text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 + 1 - most :]}"


def parted(text: str, other: str, context: int = 24) -> tuple[str, str, str]:
    """What comes before the part of `text` that differs from `other`, that part, and what follows.

    >>> parted("the long way to Pariss, by night", "the long way to Paris, by night", 8)
    ('…to Paris', 's', ', by nig…')
    """
    start = _shared_start(text, other)
    end = len(text) - _shared_start(text[start:][::-1], other[start:][::-1])
    before, own, after = text[:start], text[start:end], text[end:]
    return (
        printable("…" + before[-context:] if len(before) > context + 1 else before),
        own if len(own) <= 2 * context else f"{own[:context]}…{own[-context:]}",
        printable(after[:context] + "…" if len(after) > context + 1 else after),
    )


def _shared_start(text: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(text, other, strict=False)) if a != b)
    return next(differing, min(len(text), len(other)))


def visible(text: str) -> str:
    r"""With a sign for each character that leaves no ink.

    >>> print(visible("a b\u200b\n"))
    a␣b\u200b\n
    """
    signs = (
        ascii(one)[1:-1] if unicodedata.category(one)[0] in "CZ" else one
        for one in text.replace(" ", "␣")
    )
    return "".join(signs)
