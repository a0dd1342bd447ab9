"""A rule's SQL condition: parsed, and held to what one row or one batch can answer."""

import logging
import re
import zoneinfo
from typing import NamedTuple

import polars as pl
import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError

from backcheck.errors import InputError
from backcheck.rules.sql import strings
from backcheck.table.names import closest
from backcheck.table.text import quoted

DIALECT = "postgres"
Nodes = tuple[type[exp.Expr], ...]

COMPARING: Nodes = (
    *(exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE),
    *(exp.Between, exp.In, exp.NullSafeEQ, exp.NullSafeNEQ),
)
MAKING_TEXT: Nodes = exp.DPipe, exp.Lower, exp.Upper, exp.Trim, exp.Substring, exp.Left, exp.Right
_ON_TEXT: Nodes = exp.Like, exp.ILike, exp.RegexpLike, exp.Length, exp.StartsWith, *MAKING_TEXT
ON_NUMBERS: Nodes = (
    *(exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil),
    *(exp.Pow, exp.Sqrt, exp.Ln),
)
_KEEPING_TYPE: Nodes = (
    exp.Paren,
    exp.Coalesce,
    exp.Nullif,
    exp.Least,
    exp.Greatest,
    exp.Add,
    exp.Sub,
)
NOW: Nodes = exp.CurrentDate, exp.CurrentTimestamp
_OTHERS = exp.And, exp.Or, exp.Not, exp.Is, exp.Case, exp.If, exp.Extract, exp.Interval, exp.Var
_LEAVES = exp.Column, exp.Identifier, exp.Literal, exp.Null, exp.Boolean
_ALLOWED = {*COMPARING, *_ON_TEXT, *ON_NUMBERS, *_KEEPING_TYPE, *NOW, *_OTHERS, *_LEAVES}
AGGREGATES: dict[type, str] = {
    **{exp.Count: "count", exp.Sum: "sum", exp.Avg: "avg", exp.Min: "min", exp.Max: "max"},
    **{exp.Stddev: "stddev_samp", exp.StddevSamp: "stddev_samp", exp.StddevPop: "stddev_pop"},
    **{exp.Variance: "var_samp", exp.VariancePop: "var_pop"},
}
# These stand only in an aggregate, each under its own parent.
_PARENTS: dict[type, type] = {exp.Star: exp.Count, exp.Distinct: exp.Count, exp.Where: exp.Filter}
_ALLOWED |= {exp.AtTimeZone, exp.Filter, *AGGREGATES}

_FUNCTIONS = [
    *("abs", "round", "floor", "ceil", "power", "sqrt", "ln", "least", "greatest", "coalesce"),
    *("nullif", "length", "lower", "upper", "trim", "substr", "left", "right", "starts_with"),
    *("count", "sum", "avg", "min", "max", "stddev", "variance"),
]
# The parser takes these arguments, which other databases have.
_SPARE: dict[type, tuple[str, ...]] = {
    **dict.fromkeys([exp.Floor, exp.Ceil], ("decimals", "to")),
    exp.Round: ("truncate",),
    exp.Length: ("encoding",),
    exp.RegexpLike: ("flag",),
    exp.Trim: ("collation",),
    **dict.fromkeys(NOW, ("this",)),
}
_UNITS = re.compile("(year|quarter|month|week|day|hour|minute|second)s?|dow|doy", re.I)
_LONGEST = 20_000  # characters
_DEEPEST = 100  # planning and running a condition both recurse
# These may work out their parts several times over, so nesting them multiplies the work.
_REPEATING: Nodes = exp.Nullif, exp.Case, *COMPARING
_MOST_REPEATING = 7

logging.getLogger("sqlglot").addHandler(logging.NullHandler())


class Condition(NamedTuple):
    text: str
    tree: exp.Expression

    @property
    def columns(self) -> list[str]:
        """In the order in which the text names them."""
        return list(dict.fromkeys(one.name for one in self.tree.find_all(exp.Column, bfs=False)))

    @property
    def reads_clock(self) -> bool:
        return self.tree.find(*NOW) is not None

    @property
    def is_of_batch(self) -> bool:
        return self.tree.find(exp.AggFunc) is not None


def parse_condition(text: str) -> Condition:
    if len(text) > _LONGEST:
        raise InputError(f"the condition has {len(text):,} characters; the limit is {_LONGEST:,}")
    try:
        trees = sqlglot.parse(text, read=DIALECT)
    except ParseError as error:
        near = (error.errors or [{}])[0].get("highlight") or text
        raise InputError(
            f"the condition is not SQL, near {quoted(near)}; text goes in 'single quotes', "
            'and a column with spaces in "double quotes"'
        ) from None
    except (SqlglotError, RecursionError, ValueError, IndexError, TypeError):
        raise InputError("the condition has a quote left open, or is nested too deeply") from None
    if len(trees) != 1 or not isinstance(tree := trees[0], exp.Expression):
        raise InputError("give one condition; join several with AND")
    for node in tree.walk():
        _check(node)
    if tree.find(exp.AggFunc):
        _check_no_bare_column(tree)
    elif not tree.find(exp.Column):
        raise InputError('the condition names no column; put a column\'s name in "double quotes"')
    return Condition(text, tree)


def _check(node: exp.Expr) -> None:
    shown = quoted(node.name if isinstance(node, exp.Anonymous) else node.key)
    if isinstance(node, exp.Query | exp.Table | exp.Command) or node.args.get("query"):
        raise InputError("a condition cannot hold a query, so it cannot read a file or a table")
    if isinstance(node, exp.Window):
        raise InputError("a condition is about one row or the whole batch, so it cannot use OVER")
    if isinstance(node, exp.AggFunc | exp.Filter):
        _check_aggregate(node)
    if isinstance(node, exp.Anonymous) and (close := closest(node.name, _FUNCTIONS)):
        raise InputError(f"there is no function {shown}; did you mean {quoted(close)}?")
    if isinstance(node, exp.Cast):
        raise InputError("a condition needs no casts; write a date as '2026-01-31'")
    if type(node) not in _ALLOWED and _PARENTS.get(type(node)) is not type(node.parent):
        snippet = quoted(node.sql(DIALECT, unsupported_level=ErrorLevel.IGNORE))
        raise InputError(f"a condition cannot use {snippet}; the manual lists what it can")
    if isinstance(node, COMPARING) and not isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ):
        _check_comparison(list(node.iter_expressions()))
    if isinstance(node, exp.Column) and node.table:
        raise InputError('put a column whose name holds a point in "double quotes"')
    if isinstance(node, exp.In) and not node.expressions:
        raise InputError("IN takes a list in brackets, as in IN ('a', 'b')")
    if isinstance(node, exp.Var) and not _UNITS.fullmatch(node.name):
        raise InputError(f"{quoted(node.name)} is not a unit of time")
    if isinstance(node, exp.Interval) and not (
        isinstance(node.this, exp.Literal)
        and re.fullmatch(r"[0-9]{1,6}", node.this.name)
        and node.unit
        and node.unit.name.lower() not in ("dow", "doy")
    ):
        raise InputError("write a length of time as INTERVAL '3 days'")
    _check_arguments(node)
    if isinstance(node, _REPEATING) and _repeats(node) > _MOST_REPEATING:
        raise InputError("the condition has comparisons nested too deeply; split it")
    if node.depth > _DEEPEST:
        raise InputError(f"the condition is more than {_DEEPEST} levels deep; split it")


def _check_aggregate(node: exp.Expr) -> None:
    if isinstance(node, exp.Median | exp.PercentileCont | exp.PercentileDisc | exp.Quantile):
        raise InputError(
            "a median or a quantile would keep every row; "
            "write count(*) FILTER (WHERE tip < 5) > count(*) / 2"
        )
    if isinstance(node, exp.Filter):
        if not isinstance(node.this, exp.AggFunc):
            raise InputError("FILTER follows an aggregate, as in count(*) FILTER (WHERE tip > 0)")
        return
    if node.find_ancestor(exp.AggFunc, exp.Where):
        raise InputError("an aggregate cannot hold another")
    if type(node) not in AGGREGATES:
        return
    is_distinct = isinstance(node.this, exp.Distinct)
    if is_distinct and not isinstance(node, exp.Count):
        raise InputError("only count takes DISTINCT")
    if node.expressions or (is_distinct and len(node.this.expressions) != 1):
        raise InputError(f"{quoted(node.sql(DIALECT))} has the wrong number of arguments")


def _check_no_bare_column(tree: exp.Expr) -> None:
    for column in tree.find_all(exp.Column, bfs=False):
        if not column.find_ancestor(exp.AggFunc, exp.Filter):
            raise InputError(
                "a condition is about one row or the whole batch, but this one has an aggregate "
                f"and also {quoted(column.name)} outside one; put it in one, such as min or max"
            )


def _repeats(node: exp.Expr | None) -> int:
    if node is None:
        return 0
    is_repeating = isinstance(node, _REPEATING) and bool(node.this)  # not a plain CASE WHEN
    return is_repeating + _repeats(node.parent)


def _check_arguments(node: exp.Expr) -> None:
    is_spare = any(node.args.get(name) for name in _SPARE.get(type(node), ()))
    if is_spare or (isinstance(node, exp.Substring) and not node.args.get("start")):
        raise InputError(f"{quoted(node.sql(DIALECT))} has the wrong number of arguments")
    if isinstance(node, exp.Is) and not isinstance(node.expression, exp.Null | exp.Boolean):
        raise InputError("IS takes NULL, TRUE or FALSE; compare values with =")
    if isinstance(node, exp.Extract) and not _UNITS.fullmatch(node.this.name):
        raise InputError(f"{quoted(node.this.name)} is not a unit of time")
    if isinstance(node, exp.AtTimeZone) and not (
        isinstance(node.this, exp.Column)
        and node.args["zone"].is_string
        and node.text("zone") in zoneinfo.available_timezones()
    ):
        raise InputError("write a column and a known zone, as in sent AT TIME ZONE 'Europe/Paris'")
    if isinstance(node, exp.RegexpLike) and node.expression.is_string:
        try:
            strings.matches(pl.Series([""]), pl.Series([node.expression.name]))
        except pl.exceptions.PolarsError:
            pattern = quoted(node.expression.name)
            raise InputError(
                f"the condition cannot be run, since {pattern} is no pattern"
            ) from None


def _check_comparison(sides: list[exp.Expr]) -> None:
    """These are SQL, but never mean what their writer did."""
    if any(isinstance(side, COMPARING) for side in sides):
        raise InputError("comparisons cannot be chained; write x BETWEEN 0 AND 9, or use AND")
    is_empty = any(side.is_string and not side.name for side in sides)
    is_bare = all(isinstance(side, exp.Column | exp.Literal) for side in sides)
    if (is_empty and is_bare) or any(isinstance(side, exp.Null) for side in sides):
        raise InputError("a blank meets every comparison; write IS NOT NULL, or use [filled]")


def name_in_sql(column: str) -> str:
    """
    >>> print(*map(name_in_sql, ["price", "unit price", "end", 'a"b']))
    price "unit price" "end" "a""b"
    """
    try:
        is_plain = column.isidentifier() and parse_condition(f"{column} IS NULL").columns == [
            column
        ]
    except InputError:
        is_plain = False
    is_plain &= column.upper() not in sqlglot.Dialect.get_or_raise(DIALECT).tokenizer_class.KEYWORDS
    return exp.to_identifier(column, quoted=not is_plain).sql(DIALECT)


def text_in_sql(text: str) -> str:
    return exp.Literal.string(text).sql(DIALECT)
