"""The values that a condition spells out, in the type that their place calls for."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from sqlglot import exp

from backcheck.errors import InputError
from backcheck.rules import cells
from backcheck.rules.inference import NAMES, NUMBER, Type, seconds_in
from backcheck.rules.sql import times, values
from backcheck.rules.sql.exact import Written
from backcheck.table.parse.values import ANSWERS
from backcheck.table.text import quoted


def listed(literals: Sequence[exp.Expr], wanted: Type, is_loose: bool = False) -> values.Value:
    texts = [f"-{one.this.name}" if isinstance(one, exp.Neg) else one.name for one in literals]
    if wanted == "text":
        spellings = cells.YES_OR_NO if is_loose else {}
        return pl.Series([spellings.get(text.lower(), text) for text in texts])
    if wanted == "span":
        raise InputError("write a length of time as INTERVAL '3 days'")
    parse: Any = {"number": NUMBER.fullmatch, "date": seconds_in, "truth": _answer}[wanted]
    read = list(map(parse, texts))
    if None in read:
        advice = "; write one as '2026-01-31'" * (wanted == "date")
        raise InputError(f"{quoted(texts[read.index(None)])} is not {NAMES[wanted]}{advice}")
    if wanted == "number":
        found = Written.plain(pl.Series(texts))
        is_float = any("e" in one.sql().lower() for one in literals if not one.is_string)
        return found.near if is_float else found
    if wanted == "date":
        return times.refined(pl.Series(read), pl.Series(texts)).seconds
    return pl.Series(read)


def is_literal(node: exp.Expr) -> bool:
    is_negative = isinstance(node, exp.Neg) and isinstance(node.this, exp.Literal)
    return isinstance(node, exp.Literal) or (is_negative and not node.this.is_string)


def _answer(text: str) -> bool | None:
    return ANSWERS.get(text.lower())


def null(wanted: Type) -> values.Value:
    if wanted in ("text", "truth"):
        return pl.Series([None], dtype=pl.String if wanted == "text" else pl.Boolean)
    return Written(pl.Series([None], dtype=pl.Float64))
