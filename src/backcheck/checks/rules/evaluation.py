"""Running a condition on a table's rows.

A column is read as the condition uses it: as a number beside a number, and as text beside text. So
a rule means the same in every batch, whatever kind a few rows may suggest for the column.
"""

import datetime as dt
import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from sqlglot import exp

from backcheck.checks.readings import cells_of, days_in, numbers_in
from backcheck.checks.rules import conditions
from backcheck.checks.rules.conditions import Condition
from backcheck.errors import InputError
from backcheck.parts import Mask
from backcheck.table.parse.dates import DAY, parse_date, parse_time
from backcheck.table.parse.values import ANSWERS, BLANKS_AND_NA, BOOLEANS, texts_of
from backcheck.table.schema.encoded import EncodedTable, State
from backcheck.table.text import printable, quoted

# An instant is a date that is compared with another, and presence is for `IS NULL` alone.
Type = Literal["number", "date", "instant", "text", "truth", "presence"]
Read = tuple[str, Type]

_DTYPES = {
    "number": pl.Float64(),
    "date": pl.Datetime("us"),
    "instant": pl.Datetime("us"),
    "truth": pl.Boolean(),
    "text": pl.String(),
    "presence": pl.String(),
}
_OF_KIND: dict[str, Type] = {"number": "number", "date": "date"}
_STRONGEST_FIRST: tuple[Type, ...] = ("truth", "date", "text", "number")
_START = dt.datetime(1970, 1, 1)
_YES_OR_NO = {word: str(value).lower() for word, value in BOOLEANS.items()}


class Test(NamedTuple):
    sql: str  # over columns named c0, c1 and so on
    reads: tuple[Read, ...]

    @classmethod
    def of(cls, condition: Condition, kinds: Mapping[str, str]) -> "Test":
        tree = exp.Paren(this=condition.tree.copy())
        types = [(node, _type_of(node, kinds)) for node in _leaves(tree)]
        if (
            len(
                {node.name for node, own in types if isinstance(node, exp.Column) and own == "date"}
            )
            > 1
        ):
            types = [
                (n, "instant" if own == "date" and isinstance(n, exp.Column) else own)
                for n, own in types
            ]
        reads = tuple(dict.fromkeys((n.name, own) for n, own in types if isinstance(n, exp.Column)))
        for node, own in types:
            if isinstance(node, exp.Column):
                node.replace(exp.column(f"c{reads.index((node.name, own))}"))
            else:
                node.replace(_literal(node, own))
        test = cls(tree.sql(conditions.DIALECT, comments=False), reads)
        blank = [pl.Series([None], dtype=_DTYPES[own]) for _, own in reads]
        test._run(blank)
        return test

    def breaches(self, cells: "Cells") -> Mask:
        """As in SQL, a condition that a blank leaves undecided is met."""
        met = self._run([cells.read(*one)[0] for one in self.reads]).fill_null(True).to_numpy()
        return np.broadcast_to(~met, len(cells.table))

    def _run(self, columns: list[pl.Series]) -> pl.Series:
        frame = pl.DataFrame({f"c{at}": cells for at, cells in enumerate(columns)})
        try:
            result = frame.select(pl.sql_expr(self.sql)).to_series()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            read = ", ".join(f"{name} as {own}" for name, own in self.reads if own != "presence")
            cause = " ".join(str(error).split("\n\n")[0].split())[:200]
            raise InputError(
                printable(f"the condition cannot be run with {read}: {cause}")
            ) from None
        if result.dtype not in (pl.Boolean, pl.Null):
            raise InputError("the condition gives a value, and must give true or false")
        return result.cast(pl.Boolean)


class Cells:
    """One batch's columns, each read once for all the rules."""

    def __init__(self, table: EncodedTable) -> None:
        self.table = table
        self._read: dict[Read, tuple[pl.Series, Mask]] = {}

    def read(self, column: str, own: Type) -> tuple[pl.Series, Mask]:
        """The cells, with nulls for blanks, and which of them are not of that type."""
        if (column, own) not in self._read:
            self._read[column, own] = self._typed(column, own)
        return self._read[column, own]

    def _typed(self, column: str, own: Type) -> tuple[pl.Series, Mask]:
        table = self.table
        if own in ("number", "date", "instant"):
            values, states = (numbers_in if own == "number" else days_in)(table, column)
            cells = pl.Series(values, nan_to_null=True)
            if own == "instant":
                cells -= _offsets(cells_of(table, column)) / DAY
            if own != "number":
                cells = (
                    ((cells * DAY).round() * 1e6).cast(pl.Int64, strict=False).cast(_DTYPES[own])
                )
            return cells, states == int(State.STRAY)
        features = table.features_of.get(column)
        if own == "presence" and features and not table.features[features[-1]].is_coded:
            is_blank = pl.Series(table.states[:, features[-1]] == int(State.BLANK))
            return is_blank.replace_strict({False: ""}, default=None), np.zeros(
                len(table), np.bool_
            )
        texts = texts_of(cells_of(table, column)).str.strip_chars()
        if own == "truth":
            truths = texts.str.to_lowercase().replace_strict(ANSWERS, default=None)
            is_stray = truths.is_null() & ~texts.is_in(BLANKS_AND_NA).fill_null(True)
            return truths, is_stray.to_numpy()
        word = texts.str.to_lowercase().replace_strict(_YES_OR_NO, default=None)
        texts = word.zip_with(word.is_not_null(), texts)
        return texts.set(texts.is_in(BLANKS_AND_NA), None), np.zeros(len(table), np.bool_)


def _offsets(cells: pl.Series) -> pl.Series:
    """In seconds from UTC, or 0 where a cell names no zone."""
    if getattr(cells.dtype, "time_zone", None):
        return (cells.dt.base_utc_offset() + cells.dt.dst_offset()).dt.total_seconds().fill_null(0)
    parts = texts_of(cells).str.extract_groups(r":\d\d\S* ?([+-])([01]\d):?([0-5]\d)?\s*$").struct
    hours, minutes = (parts[at].cast(pl.Int64, strict=False).fill_null(0) for at in (1, 2))
    return (3600 * hours + 60 * minutes) * parts[0].replace_strict({"-": -1}, default=1)


def _leaves(tree: exp.Expr) -> Iterator[exp.Expr]:
    for node in tree.find_all(exp.Column, exp.Literal, bfs=False):
        if not isinstance(node.parent, exp.Interval):
            yield node


def _type_of(node: exp.Expr, kinds: Mapping[str, str]) -> Type:
    """From the expressions that it is compared with."""
    while isinstance(node.parent, conditions.KEEPING_TYPE) and node.parent.parent:
        node = node.parent
    parent = node.parent
    if (
        isinstance(parent, exp.Is)
        and isinstance(node, exp.Column)
        and isinstance(parent.expression, exp.Null)
    ):
        return "presence"
    assert parent  # the whole condition stands in brackets
    is_test = isinstance(parent, exp.If) and node.arg_key == "this"
    is_test = is_test and not (parent.parent and parent.parent.this)
    if is_test or isinstance(parent, exp.And | exp.Or | exp.Not | exp.Is) or not parent.parent:
        is_alone = isinstance(node.unnest(), exp.Column)
        return (
            "truth"
            if is_alone and not isinstance(parent.expression, exp.Null)
            else _by_hints([node], kinds)
        )
    if isinstance(parent, exp.Extract):
        return "date"
    if isinstance(parent, conditions.ON_NUMBERS):
        return "number"
    if isinstance(parent, conditions.ON_TEXT):
        return "number" if node.is_number else "text"
    case = parent.parent if isinstance(parent, exp.If) and node.arg_key == "this" else parent
    if isinstance(case, exp.Case) and case.this and node.arg_key == "this":
        together = [case.this, *(one.this for one in case.args["ifs"])]
    else:
        together = (
            list(parent.iter_expressions()) if isinstance(parent, conditions.COMPARING) else [node]
        )
    # A number in quotes is still a number, where sizes are compared.
    is_ordered = isinstance(parent, exp.LT | exp.LTE | exp.GT | exp.GTE | exp.Between)
    if is_ordered and all(_is_quoted_number(one) for one in together if one.is_string):
        together = [one for one in together if not one.is_string]
    return _by_hints(together, kinds)


def _is_quoted_number(node: exp.Expr) -> bool:
    return bool(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", node.name))


def _by_hints(together: list[exp.Expr], kinds: Mapping[str, str]) -> Type:
    hints = {hint for one in together for hint in _hints(one, kinds)}
    return next((own for own in _STRONGEST_FIRST if own in hints), "text")


def _hints(node: exp.Expr, kinds: Mapping[str, str]) -> Iterator[str]:
    if isinstance(node, conditions.KEEPING_TYPE):
        for child in node.iter_expressions():
            yield from _hints(child, kinds)
        if isinstance(node, exp.Add | exp.Sub):
            yield "number"
    elif isinstance(node, exp.Column):
        yield _OF_KIND.get(kinds.get(node.name, ""), "")
    elif isinstance(node, (exp.Interval, *conditions.NOW)):
        yield "date"
    elif node.is_number or isinstance(node, (exp.Length, exp.Extract, *conditions.ON_NUMBERS)):
        yield "number"
    elif isinstance(node, exp.Boolean):
        yield "truth"
    elif node.is_string or isinstance(node, conditions.ON_TEXT):
        yield "text"


def _literal(node: exp.Expr, own: Type) -> exp.Expr:
    is_compared = isinstance(node.parent, conditions.COMPARING) or (
        isinstance(node.parent, exp.If) and node.arg_key == "this"
    )
    if node.is_string and own == "number" and _is_quoted_number(node):
        return exp.Literal.number(node.name)
    if node.is_string and own == "date":
        read = (parse_date(node.name), parse_time(node.name))
        if (seconds := next((one for one in read if one is not None), None)) is None:
            raise InputError(f"{quoted(node.name)} is not a date; write one as '2026-01-31'")
        return exp.cast(
            exp.Literal.string((_START + dt.timedelta(seconds=seconds)).isoformat()), "TIMESTAMP"
        )
    if node.is_number and own == "date":
        raise InputError(
            "a date is compared with a number; write '2026-01-31', or INTERVAL '3 days'"
        )
    holder = node.parent.parent if isinstance(node.parent, exp.Neg) else node.parent
    if node.is_number and isinstance(holder, exp.In):  # polars wants one type in a list
        return exp.Literal.number(repr(float(node.name)))
    if node.is_string and is_compared:
        return exp.Literal.string(_YES_OR_NO.get(node.name.lower(), node.name))
    return node
