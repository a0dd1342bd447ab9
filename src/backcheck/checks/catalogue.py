"""The list of checks, and running them all."""

from collections.abc import Iterable, Iterator
from typing import Any

from backcheck.checks.date_slip import DateSlip
from backcheck.checks.protocols import Check, RowCheck
from backcheck.checks.stray_text import StrayText
from backcheck.checks.suspects import Suspects
from backcheck.checks.variant import Variant
from backcheck.parts import tag_of
from backcheck.table.schema.encoded import EncodedTable

# Where two are equally sure of a cell, the earlier one speaks for it.
CHECKS: list[type[Check]] = [
    StrayText,
    Variant,
    DateSlip,
]


def learn_checks(protocol: Any, table: EncodedTable) -> tuple[Any, ...]:
    """The row checks, or the table checks, that have something to check in this table."""
    learned = (check.learn(table) for check in CHECKS if issubclass(check, protocol))
    return tuple(check for check in learned if check is not None)


def run_row_checks(checks: Iterable[RowCheck], table: EncodedTable) -> list[Suspects]:
    """The strongest first, and then by column."""
    found = [one for check in checks for one in credited(check, check.find(table))]
    found.sort(key=lambda one: one.column or "")
    return sorted(found, key=lambda one: one.strength, reverse=True)


def credited(check: Check, found: Iterable[Suspects]) -> Iterator[Suspects]:
    for one in found:
        one.kind = tag_of(check)
        yield one
