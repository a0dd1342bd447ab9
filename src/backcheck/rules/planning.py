"""From a condition's tree to the steps that answer it."""

import datetime as dt
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl
from sqlglot import exp

from backcheck.errors import InputError
from backcheck.rules import cells, conditions, literals
from backcheck.rules.inference import (
    NAMES,
    Inference,
    Type,
    alternatives,
)
from backcheck.rules.sql import exact, numbers, strings, times, values
from backcheck.rules.sql.exact import Scaled
from backcheck.rules.steps import Call, Case, Column, Constant, Junction, Step
from backcheck.table.parse.dates import DAY

_COMPARISONS: dict[type, Callable[..., pl.Series]] = {
    **{exp.EQ: operator.eq, exp.NEQ: operator.ne, exp.NullSafeEQ: values.same},
    **{exp.LT: operator.lt, exp.LTE: operator.le, exp.GT: operator.gt, exp.GTE: operator.ge},
}
_UNORDERED = operator.eq, operator.ne, values.same
# Each function, with the types of its arguments.
_FUNCTIONS: dict[type, tuple[Callable[..., Any], dict[str, Type]]] = {
    exp.Like: (strings.like, {"this": "text", "expression": "text"}),
    exp.ILike: (strings.like_in_any_case, {"this": "text", "expression": "text"}),
    exp.RegexpLike: (strings.matches, {"this": "text", "expression": "text"}),
    exp.StartsWith: (strings.starts_with, {"this": "text", "expression": "text"}),
    exp.DPipe: (operator.add, {"this": "text", "expression": "text"}),
    exp.Lower: (strings.lower, {"this": "text"}),
    exp.Upper: (strings.upper, {"this": "text"}),
    exp.Substring: (strings.part, {"this": "text", "start": "number", "length": "number"}),
    exp.Left: (strings.left, {"this": "text", "expression": "number"}),
    exp.Right: (strings.right, {"this": "text", "expression": "number"}),
    exp.Pow: (numbers.power, {"this": "number", "expression": "number"}),
    exp.Sqrt: (numbers.root, {"this": "number"}),
    exp.Ln: (numbers.logarithm, {"this": "number"}),
    exp.Floor: (partial(numbers.rounded, rounding="ROUND_FLOOR"), {"this": "number"}),
    exp.Ceil: (partial(numbers.rounded, rounding="ROUND_CEILING"), {"this": "number"}),
    exp.Not: (operator.invert, {"this": "truth"}),
}
_SCALING: dict[type, Callable[..., Any]] = {exp.Neg: numbers.negative, exp.Abs: numbers.absolute}
_SCALING |= {exp.Mul: numbers.multiply, exp.Div: numbers.divide}
_READERS: dict[Type, cells.Reader] = {
    "number": cells.number,
    "text": cells.text,
    "truth": cells.truth,
    "date": cells.date,
}
_LOOSE_READERS = _READERS | {"number": cells.nearest_float, "text": cells.tidy_text}
_MOST_PLACES = 300  # that a float can be scaled by


class Planner:
    def __init__(self, holds: Mapping[str, cells.Holds], now: dt.datetime, is_loose: bool) -> None:
        self._holds, self._now, self._is_loose = holds, now, is_loose
        self._types = Inference({} if is_loose else holds)
        self._readers = _LOOSE_READERS if is_loose else _READERS

    def condition(self, tree: exp.Expr) -> Step:
        if {self._types.made_by(one) for one in alternatives(tree)} - {"truth", None}:
            raise InputError("the condition gives a value, and must give true or false")
        return self._plan(tree, "truth")

    def _plan(self, node: exp.Expr, wanted: Type) -> Step:
        if isinstance(node, exp.Paren):
            return self._plan(node.this, wanted)
        if isinstance(node, exp.Column):
            return self._column(node.name, wanted)
        if isinstance(node, exp.Null):
            return Constant(literals.null(wanted))
        if literals.is_literal(node) and (node.is_string or wanted in ("number", "text")):
            return Constant(literals.listed([node], wanted, self._is_loose))
        if isinstance(node, exp.Case | exp.If):
            return self._case(node, wanted)
        if isinstance(node, exp.Coalesce | exp.Least | exp.Greatest | exp.Nullif):
            return self._choice(node, wanted)
        made = self._types.made_by(node) or (wanted if wanted in ("date", "span") else "number")
        if (made, wanted) == ("span", "number") and not node.find(exp.Interval):
            made = "number"  # of days
        step = self._made(node, made)
        if (made, wanted) == ("text", "number"):
            return Call(numbers.from_text, [step], numbers.is_no_number)
        if (made, wanted) == ("number", "text"):
            return Call(numbers.as_text, [step])
        if (made, wanted) == ("truth", "number"):
            return Call(numbers.from_truth, [step])
        if (made, wanted) == ("number", "truth") and node.sql() in ("0", "1"):
            return Constant(pl.Series([node.name == "1"]))
        is_seconds = (made, wanted) == ("number", "span") and self._types.has_duration(node)
        if made == wanted or is_seconds:
            return step
        raise _mismatch(made, wanted)

    def _column(self, name: str, wanted: Type) -> Step:
        if wanted != "span":
            return Column(name, self._readers[wanted], NAMES[wanted])
        if self._holds.get(name) in ("number", "date"):
            raise _mismatch(self._holds[name], wanted)
        return self._column(name, "number" if self._holds.get(name) == "span" else "date")

    def _made(self, node: exp.Expr, made: Type) -> Step:
        if type(node) in _FUNCTIONS:
            step = self._call(node, *_FUNCTIONS[type(node)])
            return _negated(step, node.args.get("negate"))
        if made == "truth":
            return self._test(node)
        if isinstance(node, exp.Add | exp.Sub):
            return self._sum(node, made)
        if type(node) in _SCALING:
            own = [
                self._plan(side, made if self._types.shared([side]) == made else "number")
                for side in node.iter_expressions()
            ]
            return Call(_SCALING[type(node)], own)
        if isinstance(node, exp.Mod):
            step = self._call(node, numbers.remainder, {"this": "number", "expression": "number"})
            return step._replace(is_undefined=numbers.has_no_remainder)
        if isinstance(node, exp.Round):
            return self._call(
                node, partial(numbers.rounded, places=_places(node)), {"this": "number"}
            )
        if isinstance(node, exp.Length):
            return Call(Scaled.of, [self._call(node, strings.length, {"this": "text"})])
        if isinstance(node, exp.Trim):
            trim = partial(strings.trimmed, side=node.args.get("position") or "BOTH")
            return self._call(node, trim, {"this": "text", "expression": "text"})
        if isinstance(node, exp.Literal):
            return Constant(literals.listed([node], "number"))
        return self._of_time(node)

    def _call(
        self, node: exp.Expr, function: Callable[..., Any], types: Mapping[str, Type]
    ) -> Call:
        given = [(node.args.get(name), wanted) for name, wanted in types.items()]
        return Call(function, [self._plan(one, wanted) for one, wanted in given if one])

    def _test(self, node: exp.Expr) -> Step:
        if isinstance(node, exp.Boolean):
            return Constant(pl.Series([node.this]))
        if isinstance(node, exp.And | exp.Or):
            sides = [self._plan(one, "truth") for one in node.flatten()]
            return Junction(isinstance(node, exp.Or), sides)
        if isinstance(node, exp.Is):
            return _negated(self._is(node.this.unnest(), node.expression), node.args.get("negate"))
        if isinstance(node, exp.In):
            return self._among(node.this, node.expressions)
        if isinstance(node, exp.Between):
            ends = node.args["low"], node.args["high"]
            ways = [ends, ends[::-1]] if node.args.get("symmetric") else [ends]
            return Junction(True, [self._between(node.this, *way) for way in ways])
        if isinstance(node, exp.NullSafeNEQ):
            return _negated(self._compared(values.same, node.this, node.expression), True)
        return self._compared(_COMPARISONS[type(node)], node.this, node.expression)

    def _between(self, node: exp.Expr, low: exp.Expr, high: exp.Expr) -> Step:
        if wanted := self._types.shared([node, low, high], is_ordered=True):
            return Call(values.is_between, [self._plan(one, wanted) for one in (node, low, high)])
        sides = self._compared(operator.ge, node, low), self._compared(operator.le, node, high)
        return Junction(False, sides)

    def _is(self, node: exp.Expr, what: exp.Expr) -> Step:
        if isinstance(what, exp.Boolean):
            sides = self._plan(node, "truth"), Constant(pl.Series([what.this]))
            return Call(values.same, sides)
        if isinstance(node, exp.Column):
            return Column(node.name, cells.is_blank if self._is_loose else cells.is_null)
        return Call(values.is_null, [self._plan(node, self._types.shared([node]) or "text")])

    def _compared(self, compare: Callable[..., pl.Series], *sides: exp.Expr) -> Step:
        def step(wanted: Type) -> Step:
            return Call(partial(values.compared, compare), [self._plan(s, wanted) for s in sides])

        if wanted := self._types.shared(sides, is_ordered=compare not in _UNORDERED):
            return step(wanted)
        parts = [one for side in sides for one in alternatives(side)]
        names = [one.name for one in parts if isinstance(one, exp.Column)]
        if not names:
            return step("text")
        # Codes such as 9 and 10 are in the order of their numbers, as a database would hold them.
        readers, self._readers = self._readers, self._readers | {"number": cells.plain_number}
        as_numbers, self._readers = step("number"), readers
        are_numbers = Junction(False, [Column(name, cells.is_plain_number) for name in names])
        return Case([self._of_rows(are_numbers, in_all=True)], [as_numbers, step("text")])

    def _among(self, node: exp.Expr, listed: Sequence[exp.Expr]) -> Step:
        """Each is compared in its own way, so that a list can hold numbers and a word."""
        types = {self._types.shared([node, one]) for one in listed}
        if types == {"number"} and not all(map(literals.is_literal, listed)):
            return Call(values.is_any_of, [self._plan(one, "number") for one in (node, *listed)])
        groups: dict[Type, list[exp.Expr]] = {}
        sides = []
        for one in listed:
            wanted = self._types.shared([node, one])
            if wanted and literals.is_literal(one) and (one.is_string or wanted == "number"):
                groups.setdefault(wanted, []).append(one)
            else:
                sides.append(self._compared(operator.eq, node, one))
        for wanted, own in groups.items():
            known = Constant(literals.listed(own, wanted, self._is_loose))
            sides.append(Call(values.is_among, [self._plan(node, wanted), known]))
        return Junction(True, sides)

    def _case(self, node: exp.Expr, wanted: Type) -> Step:
        branches = node.args.get("ifs") or [node]
        subject = node.this if isinstance(node, exp.Case) else None
        tests = [
            self._compared(operator.eq, subject, one.this)
            if subject
            else self._plan(one.this, "truth")
            for one in branches
        ]
        last = node.args.get("default") or node.args.get("false") or exp.Null()
        results = [*(one.args["true"] for one in branches), last]
        return Case(tests, [self._plan(one, wanted) for one in results])

    def _choice(self, node: exp.Expr, wanted: Type) -> Step:
        if isinstance(node, exp.Nullif):
            is_same = self._compared(operator.eq, node.this, node.expression)
            return Case([is_same], [Constant(literals.null(wanted)), self._plan(node.this, wanted)])
        parts = [self._plan(one, wanted) for one in node.iter_expressions()]
        if isinstance(node, exp.Coalesce):
            return Call(values.first_filled, parts)
        better = operator.lt if isinstance(node, exp.Least) else operator.gt
        return Call(partial(values.extreme, better), parts)

    def _sum(self, node: exp.Expr, made: Type) -> Step:
        function = numbers.add if isinstance(node, exp.Add) else numbers.subtract
        left, right = node.this, node.expression
        likely = self._types.likely(left), self._types.likely(right)
        if made == "date":
            if (
                isinstance(node, exp.Add)
                and likely[0] != "date"
                and (likely[1] == "date" or likely[0] == "span")
            ):
                left, right = right, left
            return self._moved(left, right, 1 if isinstance(node, exp.Add) else -1)
        if isinstance(node, exp.Sub) and (
            "date" in likely or (made == "span" and "span" not in likely)
        ):
            span = Call(function, [self._plan(left, "date"), self._plan(right, "date")])
            return span if made == "span" else Call(times.in_days, [span])
        return Call(function, [self._plan(left, made), self._plan(right, made)])

    def _moved(self, date: exp.Expr, by: exp.Expr, sign: int) -> Step:
        start, by = self._plan(date, "date"), by.unnest()
        if isinstance(by, exp.Interval) and _unit(by.unit) in times.MONTHS:
            months = sign * int(by.name) * times.MONTHS[_unit(by.unit)]
            return Call(partial(times.months_later, months=months), [start])
        if any(_unit(one.unit) in times.MONTHS for one in by.find_all(exp.Interval)):
            raise InputError(
                "months differ in length, so add them to a date one INTERVAL at a time"
            )
        if self._types.likely(by) == "date":
            raise InputError("two dates cannot be added")
        if self._types.likely(by) == "span":
            span = self._plan(by, "span")
        else:
            span = Call(numbers.multiply, [self._plan(by, "number"), Constant(exact.whole(DAY))])
        moved = Call(numbers.add if sign > 0 else numbers.subtract, [start, span])
        is_time = {self._holds.get(one.name) for one in date.find_all(exp.Column)} == {"time"}
        return Call(times.time_of_day, [moved]) if is_time else moved

    def _of_time(self, node: exp.Expr) -> Step:
        if isinstance(node, exp.Interval):
            unit = _unit(node.unit)
            seconds = times.SECONDS.get(unit) or times.MONTHS[unit] * times.MONTH
            return Constant(exact.whole(int(node.name) * seconds))
        if isinstance(node, exp.Extract):
            unit = _unit(node.this)
            if self._types.likely(node.expression) != "span":
                return self._call(
                    node, partial(times.part_of_date, unit=unit), {"expression": "date"}
                )
            if unit not in ("day", "hour", "minute", "second"):
                raise InputError("a length of time has only days, hours, minutes and seconds")
            return self._call(node, partial(times.part_of_span, unit=unit), {"expression": "span"})
        if isinstance(node, exp.AtTimeZone):
            sides = self._plan(node.this, "date"), Column(node.this.name, cells.is_zoned)
            return Call(partial(times.at_zone, zone=node.text("zone")), sides)
        return self._present(node)

    def _present(self, node: exp.Expr) -> Step:
        """In UTC beside a date that has a zone. One that has none is on this machine's clock."""
        moments = []
        for clock in (self._now.astimezone(dt.UTC), self._now):
            is_day = isinstance(node, exp.CurrentDate)
            text = (clock.date() if is_day else clock.replace(tzinfo=None)).isoformat()
            moments.append(Constant(literals.listed([exp.Literal.string(text)], "date")))
        around = node.find_ancestor(*conditions.COMPARING) or node
        zoned: list[Step] = [Constant(pl.Series([False]))]
        for one in around.find_all(exp.Column):
            if self._holds.get(one.name) == "date":
                own = Column(one.name, cells.is_zoned)
                zoned.append(_negated(own, isinstance(one.parent, exp.AtTimeZone)))
        return Case([self._of_rows(Junction(True, zoned), in_all=False)], moments)

    def _of_rows(self, truths: Step, in_all: bool) -> Step:
        """A fact about each row, which a condition on the batch asks of all rows, or of any."""
        return truths


def _negated(step: Step, is_negated: Any) -> Step:
    return Call(operator.invert, [step]) if is_negated else step


def _unit(node: Any) -> str:
    return node.name.lower().removesuffix("s")


def _places(node: exp.Expr) -> int:
    places = node.args.get("decimals") or exp.Literal.number(0)
    if not places.is_int or abs(count := int(places.to_py())) > _MOST_PLACES:
        raise InputError("round takes a fixed, whole number of places, as in round(price, 2)")
    return count


def _mismatch(made: str, wanted: str) -> InputError:
    if {made, wanted} == {"date", "number"}:
        return InputError(
            "a date is compared with a number; write '2026-01-31', or INTERVAL '3 days'"
        )
    return InputError(f"the condition has {NAMES[made]} where it needs {NAMES[wanted]}")
