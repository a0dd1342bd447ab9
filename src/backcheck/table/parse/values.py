"""What single cells mean whatever their column: blanks, booleans, and a value's text."""

import datetime as dt
import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from backcheck.table.distinct import Distinct, Factored
from backcheck.table.names import workable
from backcheck.table.parse.moments import is_ordinary, nanoseconds_in, seconds_text
from backcheck.table.parse.typed import values_of
from backcheck.table.text import encodable

# Blank in any column. Case counts, because Nan and Null are names.
BLANKS = frozenset({
    "", "?", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N",
    "(null)", "(blank)",
})  # fmt: skip
# For code that does not know whether NA is a value in its column, as Namibia's code is.
BLANKS_AND_NA = (*sorted(BLANKS), "NA")
# Blank among numbers or dates, where they cannot be a value.
_GAPS = {word.lower() for word in BLANKS} | {
    "na", "n.a.", "none", "nil", "missing", "-", "--", "\u2013", "\u2014", ".", "-nan", "+nan",
}  # fmt: skip

_ANY_GAP = f"(?i)^(?:{'|'.join(map(re.escape, sorted(_GAPS - {''})))})$"
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))

# A spreadsheet writes a boolean in the language of its user.
BOOLEANS = {
    **dict.fromkeys(["true", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "falsch", "faux", "falso"], False),
}
ANSWERS = {
    **BOOLEANS,
    **dict.fromkeys(["yes", "y", "t", "1", "1.0"], True),
    **dict.fromkeys(["no", "n", "f", "0", "0.0"], False),
}
# Control codes mark bytes that are no text. So does the sign that we put before such bytes.
_NOT_TEXT = r"[\x00-\x08\x0b\x0c\x0e-\x1f]|^\\x"
_LONGEST_NUMBER = 400  # digits, which is more than any float has


def is_gap(text: str) -> bool:
    return text.strip().lower() in _GAPS


def without_gaps(texts: pl.Series) -> pl.Series:
    """Without the spaces around them, as Python strips those, and empty where `is_gap`."""
    bare = texts.str.strip_chars(_SPACES)
    places = [at for at in bare.str.contains(_ANY_GAP).arg_true() if is_gap(bare[at])]
    return bare.scatter(places, "") if places else bare


def text_of(value: Any) -> str | None:
    """A value as a file would hold it.

    >>> text_of(3.0), text_of(True), text_of(float("nan"))
    ('3', 'true', None)
    """
    if value is None or isinstance(value, str):
        return value and encodable(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        if value != value:
            return None
        return str(int(value)) if abs(float(value)) < 1e18 and value.is_integer() else str(value)
    if isinstance(value, bytes):
        return _text_in(value)
    if isinstance(value, Decimal):
        is_short = abs(value.adjusted()) < _LONGEST_NUMBER
        return None if value.is_nan() else format(value, "f" if is_short else "e")
    if isinstance(value, dt.timedelta | np.timedelta64):
        return seconds_text(nanoseconds_in(value)) if value == value else None
    if isinstance(value, list | tuple | dict):
        return encodable(json.dumps(as_json(value), ensure_ascii=False))
    text = str(value)
    return None if text in ("<NA>", "NaT") else text


def texts_of(cells: pl.Series) -> pl.Series:
    """`text_of` for a whole column."""
    cells = workable(cells)
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Null):
        return cells.cast(pl.String)
    if cells.dtype.is_integer() or (cells.dtype == pl.Date and is_ordinary(cells).all()):
        return cells.cast(pl.String)
    if cells.dtype.is_float():
        numbers = cells.cast(pl.Float64).fill_nan(None)
        distinct = numbers.unique()
        texts = [text_of(number) for number in distinct.to_list()]
        return numbers.replace_strict(distinct, pl.Series(texts, dtype=pl.String))
    return pl.Series(cells.name, [text_of(value) for value in values_of(cells)], pl.String)


def as_json(value: Any) -> Any:
    """What JSON has no form for, such as a date or an infinity, becomes text."""
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        return {text_of(key): as_json(item) for key, item in value.items()}
    is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_number else text_of(value)


def holds_text(cells: pl.Series) -> bool:
    """Whether a column of bytes is text that its writer did not mark as such."""
    if cells.dtype != pl.Binary or not cells.count():
        return False
    try:
        return not workable(cells).cast(pl.String).str.contains(_NOT_TEXT).any()
    except pl.exceptions.ComputeError:
        return False


def spread(texts: pl.Series, most: int = 100) -> list[str]:
    """A few of the filled cells, taken evenly from first to last."""
    texts = texts.drop_nulls() if texts.has_nulls() else texts
    return (texts if len(texts) <= most else texts.gather_every(len(texts) // most + 1)).to_list()


def distinct_texts(texts: pl.Series) -> tuple[list[str], np.ndarray]:
    """The different texts in order of first appearance, and each cell's place among them."""
    found = Distinct.of(Factored(texts))
    return found.texts, found.codes


def each_distinct(texts: pl.Series, read: Callable[[str], Any]) -> np.ndarray:
    """`read` of every cell, called once for each distinct one."""
    distinct, places = distinct_texts(texts)
    return np.array([read(text) for text in distinct])[places]


def tally(texts: pl.Series, counts: np.ndarray | None = None) -> pl.DataFrame:
    """Each distinct `text` and its `count`, in order of first appearance. A null is empty text."""
    counted = (
        texts.fill_null("").to_frame("text").with_columns(count=1 if counts is None else counts)
    )
    return counted.group_by("text", maintain_order=True).agg(pl.col("count").cast(pl.Int64).sum())


def _text_in(data: bytes) -> str:
    """Bytes that are no text are written in hexadecimal, as PostgreSQL writes them."""
    try:
        if not re.search(_NOT_TEXT, text := data.decode()):
            return text
    except UnicodeDecodeError:
        pass
    return f"\\x{data.hex()}"
