"""For each rule, a query that returns nothing unless the rule is broken."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from sqlglot import exp

from backcheck.errors import InputError
from backcheck.rules.aggregates import label_of
from backcheck.rules.cells import Cells
from backcheck.rules.export.conditions import in_sql, is_blank, respelt, value_of
from backcheck.rules.file import Rule, RulesFile
from backcheck.table.text import printable

_OPENING = """\
-- Exported by `backcheck rules`, in DuckDB's SQL. A query returns no row unless its rule is broken.
"""


class Query(NamedTuple):
    rule: Rule
    pieces: list[str]  # the table's name goes between them

    @property
    def comment(self) -> str:
        return f"-- {printable(self.rule.title)} ({self.rule.severity})\n"


def queries(file: RulesFile, cells: Cells) -> Iterator[Query]:
    """`cells` are some rows of the table, which show what its columns hold."""
    for rule in file.rules:
        with file.at(rule.section, rule.name):
            pieces = _breaches(rule, cells)
            if "\0" in "".join(pieces):
                raise InputError("SQL cannot hold the character NUL")
        yield Query(rule, _too_many(rule, *pieces) if rule.mostly else pieces)


def script(found: list[Query], table: str) -> str:
    name = ".".join(in_sql(exp.to_identifier(part)) for part in name_parts(table))
    return _OPENING + "".join(f"\n{one.comment}{name.join(one.pieces)};\n" for one in found)


def name_parts(table: str) -> list[str]:
    if not all(parts := table.split(".")) or printable(table) != table:
        raise InputError("give the table's name as orders, or with its schema as shop.orders")
    return parts


def _breaches(rule: Rule, cells: Cells) -> list[str]:
    if rule.section == "filled":
        return ["SELECT * FROM ", f"\nWHERE {in_sql(is_blank(rule.columns[0], cells))}"]
    if not rule.condition:
        key = [in_sql(value_of(column, cells, rule.is_loose)) for column in rule.columns]
        filled = " AND ".join(f"{one} IS NOT NULL" for one in key)
        later = f"row_number() OVER (PARTITION BY {', '.join(key)}) > 1"
        return ["SELECT * FROM ", f"\nWHERE {filled}\nQUALIFY {later}"]
    tree = respelt(rule.condition, cells, rule.is_loose)
    if not rule.condition.is_of_batch:
        return ["SELECT * FROM ", f"\nWHERE NOT {in_sql(tree)}"]
    stated = zip(_aggregates(rule.condition.tree), _aggregates(tree), strict=True)
    shown = {label_of(one): in_sql(own) for one, own in stated}
    listed = ", ".join(f"{own} AS {in_sql(exp.to_identifier(one))}" for one, own in shown.items())
    return [f"SELECT {listed} FROM ", f"\nHAVING NOT {in_sql(tree)}"]


def _aggregates(tree: exp.Expr) -> list[exp.Expr]:
    found = tree.find_all(exp.AggFunc, exp.Filter, bfs=False)
    return [one for one in found if not isinstance(one.parent, exp.Filter)]


def _too_many(rule: Rule, before: str, after: str) -> list[str]:
    after, share = f"{after}\n", Decimal(str(rule.mostly))
    return [
        f"SELECT breaches, total FROM (SELECT count(*) AS breaches FROM (\n{before}",
        f"{after}) AS breaching) AS broken, (SELECT count(*) AS total FROM ",
        f") AS whole\nWHERE total - breaches < {share:f} * total",
    ]
