"""A correction as a rewrite that other cells can take, such as `12.0 oz.` to `12`."""

import re
from typing import NamedTuple

import polars as pl
from rapidfuzz.distance import OSA, Postfix, Prefix

_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
_MEASURE = re.compile(
    rf"([^\w\s.-]{{0,3}}|[A-Za-z]{{1,3}} )?({_NUMBER})(\s*)([^\W\d]+|[^\w\s.,:/-]|)([^0-9]*)", re.S
)
_LETTERS_AN_EDIT = 4  # a correction this near is a spelling, and holds wherever that text stands


class Rewrite(NamedTuple):
    pattern: str  # for a whole cell
    template: str
    tidies: bool = False  # the result is a number, without the zeros or the noise at its end
    cut: str = ""  # a template for the piece that it cuts off, which another column may want

    def matches(self, texts: pl.Series) -> pl.Series:
        """Of the cells that it would change."""
        return (self.applied(texts) != texts).fill_null(False)

    def applied(self, texts: pl.Series, template: str | None = None) -> pl.Series:
        """Null where the pattern does not fit."""
        pattern = f"(?s)^{self.pattern}$"
        results = texts.str.replace(pattern, template or self.template).set(
            ~texts.str.contains(pattern), None
        )
        if not self.tidies or template:
            return results
        numbers = results.drop_nulls().unique()
        return results.replace(numbers, pl.Series(list(map(_tidied, numbers)), dtype=pl.String))


def rewrite_of(was: str, value: str) -> Rewrite | None:
    """None for a correction that says nothing of any other cell, as with another number."""
    if not was or was == value or len(was) > 1000:
        return None
    are_numbers = all(re.fullmatch(r"[-+]?[0-9.,]+([eE][-+]?[0-9]+)?", one) for one in (was, value))
    for learn in () if are_numbers else (_of_measure, _of_end, _of_marks, _of_spelling):
        if (found := learn(was, value)) and found.applied(pl.Series([was])).item() == value:
            return found
    return None


def _of_measure(was: str, value: str) -> Rewrite | None:
    """A number loses its unit. Another unit is another matter: 355 ml are not 355 oz."""
    if not (found := _MEASURE.fullmatch(was)) or not (found[1] or found[4]):
        return None
    before, after = (f"(?i:{pl.escape_regex(found[at] or '')})" for at in (1, 4))
    rest = r"(?:[\W][^0-9]*)?" if found[4] else ""
    return Rewrite(rf"{before}({_NUMBER})\s*{after}{rest}", "${1}", tidies=value != found[2])


def _of_end(was: str, value: str) -> Rewrite | None:
    """A piece is cut from one end. Codes and numbers in it stand for their like."""
    if not value or not (was.startswith(value) or was.endswith(value)):
        return None
    at_end = was.startswith(value)
    piece = was[len(value) :] if at_end else was[: -len(value)]
    if (piece[0] if at_end else piece[-1]).isalnum():
        return None
    parts = re.split(r"(\b[A-Z]{2,3}\b|[0-9]+)", core := piece.strip(" ,"))
    general = "".join(
        pl.escape_regex(part)
        if at % 2 == 0
        else "[0-9]+"
        if part.isdigit()
        else f"[A-Z]{{{len(part)}}}"
        for at, part in enumerate(parts)
    )
    before, _, after = map(pl.escape_regex, piece.partition(core) if core else (piece, "", ""))
    if at_end:
        return Rewrite(f"(.+?){before}({general}){after}", "${1}", cut="${2}")
    return Rewrite(f"{before}({general}){after}(.+)", "${2}", cut="${1}")


def _of_marks(was: str, value: str) -> Rewrite | None:
    """The same runs of digits or letters, with other marks between them or in another order."""
    old, new = (re.split(r"([0-9]+|[^\W\d_]+)", text) for text in (was, value))
    runs = old[1::2]
    if len(runs) < 2 or sorted(runs) != sorted(new[1::2]):
        return None
    if runs != new[1::2] and (len(set(runs)) < len(runs) or old[::2] == new[::2]):
        return None  # the order is in doubt, or right cells have the same form
    classes = (f"([0-9]{{{len(run)}}})" if run.isdigit() else r"([^\W\d_]+)" for run in runs)
    places = range(len(runs)) if runs == new[1::2] else map(runs.index, new[1::2])
    pattern = "".join(
        pl.escape_regex(mark) + run for mark, run in zip(old[::2], [*classes, ""], strict=True)
    )
    groups = [*(f"${{{place + 1}}}" for place in places), ""]
    return Rewrite(pattern, "".join(_literal(m) + g for m, g in zip(new[::2], groups, strict=True)))


def _of_spelling(was: str, value: str) -> Rewrite | None:
    start = Prefix.similarity(was, value)
    end = Postfix.similarity(was[start:], value[start:])
    changed = was[start : len(was) - end] + value[start : len(value) - end]
    is_near = OSA.distance(was.casefold(), value.casefold()) <= len(value) // _LETTERS_AN_EDIT
    if (
        not is_near
        or (changed and not re.search(r"[^\W\d]|\s", changed))
        or re.search(r"[0-9]:[0-9]", was)
    ):
        return None
    return Rewrite(pl.escape_regex(was), _literal(value))


def _literal(text: str) -> str:
    return text.replace("$", "$$")


def _tidied(number: str) -> str:
    whole, _, fraction = number.partition(".")
    if len(fraction) >= 15 and len(whole) <= 3:  # as a float prints
        return f"{float(number):.12f}".rstrip("0").removesuffix(".")
    return f"{whole}.{fraction}".rstrip("0").removesuffix(".")
