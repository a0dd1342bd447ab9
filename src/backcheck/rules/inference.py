"""The type in which a condition's parts meet. Text has none, so the condition gives it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from sqlglot import exp

from backcheck.rules import conditions
from backcheck.rules.cells import Holds
from backcheck.table.parse.dates import parse_date, parse_time
from backcheck.table.parse.values import ANSWERS

Type = Literal["number", "text", "truth", "date", "span"]
NAMES = {"number": "a number", "date": "a date", "span": "a length of time", "text": "text"}
NAMES["truth"] = "true or false"

NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_OF_COLUMN: dict[str, Type] = {"number": "number", "date": "date", "time": "date", "span": "span"}


def alternatives(node: exp.Expr) -> Iterator[exp.Expr]:
    """The parts whose value this may take as its own."""
    if isinstance(node, exp.Paren | exp.Coalesce | exp.Least | exp.Greatest):
        parts = list(node.iter_expressions())
    elif isinstance(node, exp.Nullif | exp.Min | exp.Max | exp.Filter):
        parts = [node.this]
    elif isinstance(node, exp.Case | exp.If):
        parts = [one.args["true"] for one in node.args.get("ifs") or [node]]
        parts += filter(None, [node.args.get("default") or node.args.get("false")])
    else:
        yield node
        return
    for part in parts:
        yield from alternatives(part)


class Inference:
    def __init__(self, holds: Mapping[str, Holds]) -> None:
        self.holds = holds
        self._known: dict[int, Type | None] = {}  # or a long sum would take exponential time

    def shared(self, nodes: Sequence[exp.Expr], is_ordered: bool = False) -> Type | None:
        """None if only the cells can tell whether they are numbers or text."""
        parts = [part for node in nodes for part in alternatives(node)]
        made = {self.made_by(one) for one in parts}
        held = {self.holds.get(one.name, "") for one in parts if isinstance(one, exp.Column)}
        quoted = [one.name for one in parts if one.is_string]
        are_numbers = all(map(NUMBER.fullmatch, quoted))
        if "span" in made and ("number" in made or "number" in held):
            return "span" if any(map(self.has_duration, parts)) else "number"  # of days
        for own in ("truth", "date", "span"):
            if own in made:
                return own
        if "text" in made and "number" not in made:
            return "text"
        has_dates = bool(held & {"date", "time"})
        if has_dates and (is_ordered or all(re.search("[0-9]", text) for text in quoted)):
            return "date"
        if "number" in made:
            return "number"
        if "clock" in held and quoted and None not in map(parse_time, quoted):
            return "date"
        if "truth" in held and all(text.lower() in ANSWERS for text in quoted):
            return "truth"
        if held & {"number", "span", "clock"} and are_numbers:
            return "number"
        if any(isinstance(one, exp.Add | exp.Sub) for one in parts):
            return "number"
        return None if are_numbers and (is_ordered or not quoted) else "text"

    def has_duration(self, node: exp.Expr) -> bool:
        """Such a column is a number of seconds, and a length of time too."""
        return any(self.holds.get(one.name) == "span" for one in node.find_all(exp.Column))

    def made_by(self, node: exp.Expr) -> Type | None:
        """None for what may be read in several ways: a column, a null, or text in quotes."""
        if isinstance(node, exp.Column | exp.Null) or node.is_string:
            return None
        if isinstance(node, exp.Add | exp.Sub | exp.Neg | exp.Abs | exp.Mul | exp.Div):
            if id(node) not in self._known:
                is_sum = isinstance(node, exp.Add | exp.Sub)
                self._known[id(node)] = self._of_sum(node) if is_sum else self._of_product(node)
            return self._known[id(node)]
        if isinstance(node, exp.Filter):
            return self.made_by(node.this)
        if isinstance(node, exp.AggFunc):
            is_span = isinstance(node, exp.Sum | exp.Avg) and self.shared([node.this]) == "span"
            return "span" if is_span else "number"
        if isinstance(node, exp.Interval):
            return "span"
        if isinstance(node, (exp.AtTimeZone, *conditions.NOW)):
            return "date"
        if isinstance(node, (exp.Literal, exp.Length, exp.Extract, *conditions.ON_NUMBERS)):
            return "number"
        return "text" if isinstance(node, conditions.MAKING_TEXT) else "truth"

    def likely(self, node: exp.Expr) -> Type | None:
        """Of one side of a sum."""
        found = set()
        for one in alternatives(node):
            if isinstance(one, exp.Column):
                found.add(_OF_COLUMN.get(self.holds.get(one.name, "")))
            elif one.is_string:
                is_date = not NUMBER.fullmatch(one.name) and seconds_in(one.name) is not None
                found.add("date" if is_date else "number")
            else:
                found.add(self.made_by(one))
        types: tuple[Type, ...] = "date", "span", "number"
        return next((own for own in types if own in found), None)

    def _of_product(self, node: exp.Expr) -> Type:
        are_spans = [self.shared([side]) == "span" for side in node.iter_expressions()]
        is_span = sum(are_spans) == 1 and (are_spans[0] or isinstance(node, exp.Mul))
        return "span" if is_span else "number"

    def _of_sum(self, node: exp.Expr) -> Type | None:
        left, right = self.likely(node.this), self.likely(node.expression)
        if isinstance(node, exp.Sub) and "date" in (left, right) and right in ("date", None):
            return "span"
        if "date" in (left, right):
            return "date"
        if left == right or not node.find(exp.Interval):
            is_span = left == right == "span" and any(
                self.made_by(part)
                for side in node.iter_expressions()
                for part in alternatives(side)
            )
            return "span" if is_span else "number" if left or right else None
        return "date" if "span" in (left, right) else "number"


def seconds_in(text: str) -> int | None:
    seconds = parse_date(text)
    return parse_time(text) if seconds is None else seconds
