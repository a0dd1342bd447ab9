"""A rule's breaches, in words: of cells, or of the table as a whole."""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal

import polars as pl

from backcheck import words
from backcheck.evidence.suspects import RULE, Suspects
from backcheck.parts import Ints
from backcheck.regularities.repeats import Hashed, by_original
from backcheck.rules.file import Rule

_QUOTED = 160  # characters of a condition
_MOST_SENTENCES = 10_000  # for one rule; with more, they are made without their values


def broken(rule: Rule, cells: pl.DataFrame) -> Iterator[Suspects]:
    is_spelt_out, stated = cells["value"].n_unique() <= _MOST_SENTENCES, _stated(rule)
    alike = cells.group_by(
        "column",
        "unread",
        pl.col("value") if is_spelt_out else pl.lit(None, pl.String).alias("value"),
        maintain_order=True,
    )
    for (column, unread, value), own in alike:
        cell = f"{column} is {words.text(str(value))}, which" if value is not None else column
        fault = f"is not {unread} and so breaks" if unread else "breaks"
        yield _of_cells(rule, own["row"].to_numpy(), str(column), f"{cell} {fault} {stated}")


def repeated(
    rule: Rule, hashed: Sequence[Hashed], rows: Ints, originals: Ints
) -> Iterator[Suspects]:
    is_spelt_out = len(rows) <= _MOST_SENTENCES
    subject = words.listed(rule.columns) + (
        " are also those" if rule.columns[1:] else " is also that"
    )
    for place, own in (
        by_original(hashed, rows, originals) if is_spelt_out else [("an earlier row", rows)]
    ):
        reason = f"{subject} of {place}, which breaks {_stated(rule)}"
        yield _of_cells(rule, own, rule.columns[0], reason)


def too_often(rule: Rule, breaches: int, rows: int, ignored: Collection[str]) -> Suspects:
    wanted = Decimal(str(rule.mostly)).scaleb(2).normalize()
    places = max(-int(wanted.as_tuple().exponent), 0) + 1
    # Rounded down, so that it never seems to reach the share that is wanted.
    met = Decimal((rows - breaches) * 10 ** (places + 2) // rows).scaleb(-places).normalize()
    reason = (
        f"{met:f}% of the rows ({rows - breaches:,} of {rows:,}), where {wanted:f}% must, "
        f"meet {_stated(rule)}"
    )
    cause = f"{rule.columns[0]} breaks the rule {rule.name} too often"
    return _of_table(rule, cause, reason, ignored)


def of_batch(rule: Rule, aggregates: Sequence[str], ignored: Collection[str]) -> Suspects:
    subject = f"{words.listed(aggregates)}, which" if aggregates else "the table"
    cause = f"the table breaks the rule {rule.name}"
    return _of_table(rule, cause, f"{subject} breaks {_stated(rule)}", ignored)


def _stated(rule: Rule) -> str:
    if not rule.condition:
        return f'the rule "{rule.name}"'
    condition = " ".join(rule.condition.text.split())
    condition = condition if len(condition) <= _QUOTED else condition[: _QUOTED - 1] + "…"
    return f'the rule "{rule.name}": {condition}'


def _of_cells(rule: Rule, rows: Ints, column: str, reason: str) -> Suspects:
    is_error = rule.severity == "error" and not rule.mostly
    return _suspects(rows, column, f"{column} breaks the rule {rule.name}", reason, is_error)


def _of_table(rule: Rule, cause: str, reason: str, ignored: Collection[str]) -> Suspects:
    column = next((one for one in rule.columns[:1] if one not in ignored), None)
    return _suspects(None, column, cause, reason, rule.severity == "error")


def _suspects(
    rows: Ints | None, column: str | None, cause: str, reason: str, is_error: bool
) -> Suspects:
    return Suspects(
        rows,
        column,
        cause,
        reason,
        kind=RULE,
        compares_rows=True,
        probability=1.0 if is_error else None,
        is_stated=True,
    )
