"""Functions on text. They count in code points."""

import re
from functools import cache

import numpy as np
import polars as pl

from backcheck.rules.sql.values import Value, as_floats, each_row

# Unicode's category Zs, which has no tab and no line break.
SPACES = " \u00a0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_FAR = 2**32  # past the end of any text
# DuckDB's patterns are RE2's, where these are ASCII. polars' are Rust's, where they are not.
_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t\n\f\r "}
_ESCAPES = {
    **{f"\\{letter}": f"[{own}]" for letter, own in _CLASSES.items()},
    **{f"\\{letter.upper()}": f"[^{own}]" for letter, own in _CLASSES.items()},
    **{r"\b": r"(?-u:\b)", r"\<": "<", r"\>": ">"},
}
_IN_BRACKETS = re.compile(r"\\.|\[:\^?[a-z]+:\]|[\[&~]", re.S)
_PIECES = re.compile(r"\\.|\[(\^?+\]?+(?:\\.|\[:\^?[a-z]+:\]|[^\]\\])*+)\]", re.S)


def lower(texts: pl.Series) -> pl.Series:
    """Letter by letter, so that no text changes its length."""
    if texts.str.contains("[İΣ]").any():
        texts = texts.str.replace_many(["İ", "Σ"], ["i", "\N{GREEK SMALL LETTER SIGMA}"])
    return texts.str.to_lowercase()


def upper(texts: pl.Series) -> pl.Series:
    """
    >>> upper(pl.Series(["Straße"])).item()
    'STRAẞE'
    """
    found = texts.str.to_uppercase()
    rows = (found.str.len_chars() != texts.str.len_chars()).arg_true()
    own = ("".join(map(_capital, text)) for text in texts.gather(rows))
    return found.scatter(rows, pl.Series(own, dtype=pl.String))


@cache
def _capital(letter: str) -> str:
    forms = (letter.replace("ß", "ẞ").upper(), letter.title(), letter)
    return next(form for form in forms if len(form) == 1)


def trimmed(texts: pl.Series, marks: pl.Series | None = None, side: str = "BOTH") -> pl.Series:
    method = {"LEADING": "strip_chars_start", "TRAILING": "strip_chars_end"}.get(
        side, "strip_chars"
    )
    if marks is None:
        return getattr(texts.str, method)(SPACES)
    found = pl.when(pl.nth(1).is_not_null()).then(getattr(pl.nth(0).str, method)(pl.nth(1)))
    return each_row(found, texts, marks)


def length(texts: pl.Series) -> pl.Series:
    return texts.str.len_chars()


def starts_with(texts: pl.Series, start: pl.Series) -> pl.Series:
    return each_row(pl.nth(0).str.starts_with(pl.nth(1)), texts, start)


def part(texts: pl.Series, start: Value, count: Value | None = None) -> pl.Series:
    """A start below zero counts from the end, and a count below zero takes what comes before."""
    first = _counts(start)
    first = np.where(first < 0, _sizes(texts) + first, first - 1)
    last = first + (_FAR * 2 if count is None else _counts(count))
    return _between(texts, np.minimum(first, last), np.maximum(first, last))


def left(texts: pl.Series, count: Value) -> pl.Series:
    kept = _counts(count)
    return _between(texts, np.zeros(1), np.where(kept < 0, _sizes(texts) + kept, kept))


def right(texts: pl.Series, count: Value) -> pl.Series:
    kept, sizes = _counts(count), _sizes(texts)
    return _between(texts, np.where(kept < 0, -kept, sizes - kept), sizes)


def _counts(value: Value) -> np.ndarray:
    return np.trunc(as_floats([value])[0].to_numpy().astype(np.float64)).clip(-_FAR, _FAR)


def _sizes(texts: pl.Series) -> np.ndarray:
    return length(texts).cast(pl.Float64).to_numpy()


def _between(texts: pl.Series, first: np.ndarray, last: np.ndarray) -> pl.Series:
    first = first.clip(0, _FAR / 4)
    sizes = (last - first).clip(0, _FAR / 4)
    bounds = (pl.Series(one, nan_to_null=True).cast(pl.Int64) for one in (first, sizes))
    found = pl.when(pl.nth(2).is_not_null()).then(pl.nth(0).str.slice(pl.nth(1), pl.nth(2)))
    return each_row(found, texts, *bounds)


def like(texts: pl.Series, patterns: pl.Series) -> pl.Series:
    """A backslash is a character like any other."""
    regexes = patterns.str.escape_regex().str.replace_many(["%", "_"], [".*", "."])
    return _contains(texts, "(?s)^" + regexes + "$")


def like_in_any_case(texts: pl.Series, patterns: pl.Series) -> pl.Series:
    return like(lower(texts), lower(patterns))


def matches(texts: pl.Series, patterns: pl.Series) -> pl.Series:
    """Anywhere in the text."""
    own = {one: _PIECES.sub(_as_re2_means, one) for one in patterns.drop_nulls().unique()}
    return _contains(texts, patterns.replace(own))


def _contains(texts: pl.Series, regexes: pl.Series) -> pl.Series:
    if len(regexes) == 1 and regexes.item() is not None:
        return texts.str.contains(regexes.item())
    return each_row(pl.nth(0).str.contains(pl.nth(1)), texts, regexes)


def _as_re2_means(piece: re.Match[str]) -> str:
    if piece.lastindex:
        return f"[{_IN_BRACKETS.sub(_as_re2_means, piece[1])}]"
    return f"\\{piece[0]}" if len(piece[0]) == 1 else _ESCAPES.get(piece[0], piece[0])
