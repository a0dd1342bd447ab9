"""A condition in DuckDB's SQL, with each column spelt so that it is read as a rule reads it."""

import datetime as dt
from collections.abc import Iterable

from sqlglot import exp, parse_one

from backcheck.rules import cells as read
from backcheck.rules.aggregates import BatchPlanner
from backcheck.rules.cells import Cells
from backcheck.rules.conditions import Condition
from backcheck.rules.inference import Type
from backcheck.rules.steps import Step
from backcheck.table.parse.values import BLANKS_AND_NA, spread
from backcheck.table.schema.levels import blank_words

DIALECT = "duckdb"
_OUTER_SPACES = r"^[\s\pZ]+|[\s\pZ]+$"


class _Readings(BatchPlanner):
    """Notes what each column and literal is read as, by its place in the tree."""

    def __init__(self, condition: Condition, cells: Cells, is_loose: bool) -> None:
        holds = {column: cells.holds(column) for column in condition.columns}
        super().__init__(holds, dt.datetime.now().astimezone(), is_loose)
        self.types: dict[int, set[Type]] = {}
        self.days_between: set[int] = set()
        self.moments: set[int] = set()  # from which another is taken, beside an INTERVAL
        self.days_added: set[int] = set()
        self.condition(condition.tree)

    def _plan(self, node: exp.Expr, wanted: Type) -> Step:
        self.types.setdefault(id(node), set()).add(wanted)
        return super()._plan(node, wanted)

    def _sum(self, node: exp.Expr, made: Type) -> Step:
        likely = self._types.likely(node.this), self._types.likely(node.expression)
        if made == "number" and isinstance(node, exp.Sub) and "date" in likely:
            self.days_between.add(id(node))
        is_span = made == "span" and isinstance(node, exp.Sub) and likely[0] == "date"
        if is_span and (node.find_ancestor(exp.Predicate) or node).find(exp.Interval):
            self.moments.add(id(node.this))
        return super()._sum(node, made)

    def _moved(self, date: exp.Expr, by: exp.Expr, sign: int) -> Step:
        if self._types.likely(by.unnest()) != "span":
            self.days_added.add(id(by))
        return super()._moved(date, by, sign)


def in_sql(node: exp.Expr) -> str:
    return node.sql(DIALECT, identify=True, comments=False, normalize_functions="lower")


def respelt(condition: Condition, cells: Cells, is_loose: bool) -> exp.Expr:
    """`cells` are some rows of the table."""
    tree = condition.tree.copy()
    readings = _Readings(Condition(condition.text, tree), cells, is_loose)
    whole = exp.Paren(this=tree)  # so that a lone column can be replaced too
    for node in list(whole.walk()):
        wanted = readings.types.get(id(node))
        # DuckDB counts in days between plain dates, and only there.
        if id(node) in readings.moments and not node.is_string:
            _wrap(node, "(_ + INTERVAL 0 SECOND)")
        if id(node) in readings.days_added:
            _wrap(node, "to_seconds(CAST(_ AS DOUBLE) * 86400)")
        if id(node) in readings.days_between:
            for side in (node.this, node.expression):
                _wrap(side, "epoch(CAST(_ AS TIMESTAMPTZ))" if side.is_string else "epoch(_)")
            _wrap(node, "((_) / 86400)")
        if isinstance(node, exp.Div):
            node.set("typed", False)  # PostgreSQL's, which the parser assumes, drops the fraction
        elif (
            isinstance(node, exp.Column) and wanted is None
        ):  # it is only counted, or asked if null
            node.replace(value_of(node.name, cells, is_loose))
        elif isinstance(node, exp.Column) and wanted == {"text"}:
            node.replace(_tidy(node.name) if is_loose else _text(node.name))
        elif isinstance(node, exp.Column):
            node.replace(_without_nan(node.name, cells))
        elif is_loose and node.is_string:
            node.replace(exp.Literal.string(read.YES_OR_NO.get(node.name.lower(), node.name)))
    return whole


def _wrap(node: exp.Expr, template: str) -> None:
    """The node itself takes the place of `_`, so that it can still be respelt."""
    around = parse_one(template, dialect=DIALECT)
    (hole,) = around.find_all(exp.Column)
    node.replace(around)
    hole.replace(node)


def value_of(column: str, cells: Cells, is_loose: bool) -> exp.Expr:
    """As a key has it: a number or a date by its value, and anything else as text."""
    if is_loose:
        return _tidy(column)
    return _without_nan(column, cells) if cells.holds(column) else _text(column)


def is_blank(column: str, cells: Cells) -> exp.Expr:
    """As `[filled]` has it."""
    texts = cells.read(column, read.text).value.str.strip_chars()
    met = texts.filter(cells.read(column, read.is_blank).value).drop_nulls().unique()
    usual = BLANKS_AND_NA if cells.holds(column) else blank_words(spread(texts))
    given = exp.func("coalesce", _stripped(column), exp.Literal.string(""))
    return _among(given, sorted({*usual, *met}))


def _column(name: str) -> exp.Column:
    return exp.column(name, quoted=True)


def _text(column: str) -> exp.Expr:
    """A database may hold a code as a number, and tells an empty text from a null."""
    return exp.Nullif(this=exp.cast(_column(column), "text"), expression=exp.Literal.string(""))


def _without_nan(column: str, cells: Cells) -> exp.Expr:
    if not cells.given(column).dtype.is_float():
        return _column(column)
    # Not nullif, which DuckDB skips where a Parquet file's statistics show no NaN.
    return exp.case().when(exp.not_(exp.func("isnan", _column(column))), _column(column))


def _stripped(column: str) -> exp.Expr:
    arguments = map(exp.Literal.string, [_OUTER_SPACES, "", "g"])
    given = exp.cast(_column(column), "text")
    return exp.Anonymous(this="regexp_replace", expressions=[given, *arguments])


def _tidy(column: str) -> exp.Expr:
    text = _stripped(column)
    choice = exp.case().when(_among(text, BLANKS_AND_NA), exp.null())
    for truth in ("true", "false"):
        spellings = [word for word, meant in read.YES_OR_NO.items() if meant == truth]
        choice = choice.when(
            _among(exp.Lower(this=text.copy()), spellings), exp.Literal.string(truth)
        )
    return choice.else_(text)


def _among(value: exp.Expr, texts: Iterable[str]) -> exp.Expr:
    return exp.In(this=value.copy(), expressions=list(map(exp.Literal.string, texts)))
