"""Checks that users write as plain functions, and that other packages offer by an entry point."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib.metadata import entry_points
from numbers import Integral
from typing import Any

import polars as pl

from backcheck.errors import InputError, first_line
from backcheck.evidence.suspects import Suspects
from backcheck.links.tables import numbers_in
from backcheck.table.names import check_known
from backcheck.table.parse.values import text_of
from backcheck.table.schema.columns import Column
from backcheck.table.text import encodable, printable, quoted

GROUP = "backcheck.checks"

OwnCheck = Callable[..., Iterable[Sequence[Any]] | None]


def own_checks(given: Iterable[OwnCheck], taken: Sequence[str]) -> dict[str, OwnCheck]:
    """By their names, which are the `kind` of their findings."""
    named: list[tuple[str, Any]] = []
    for point in entry_points(group=GROUP):
        try:
            named.append((point.name, point.load()))
        except Exception as error:
            raise InputError(
                f"the check {quoted(point.name)} cannot be loaded: {_said(error)}"
            ) from error
    for check in [given] if callable(given) else given:
        name = getattr(getattr(check, "func", check), "__name__", type(check).__name__)
        named.append((name.strip("<>"), check))
    checks: dict[str, OwnCheck] = {}
    for name, check in named:
        if not callable(check):
            raise InputError(f"a check must be a function, not {quoted(repr(check))}")
        if check not in checks.values():
            free = (f"{name}_{count}" for count in range(2, len(named) + 3))
            is_used = {*checks, *taken}.__contains__
            checks[next(one for one in (name, *free) if not is_used(one))] = check
    return checks


def with_numbers(cells: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    """A file's table as a check gets it. A cell that is no number, among numbers, is null."""
    typed = {own.name: own for own in cells}
    for column in columns:
        if column.kind == "number" and typed[column.name].dtype == pl.String:
            numbers = numbers_in(typed[column.name].alias(""), column.decimal)
            typed[column.name] = pl.Series(numbers, dtype=pl.Float64, nan_to_null=True)
    return pl.DataFrame(typed)


def run_checks(
    checks: Mapping[str, OwnCheck], table: Any, name: str, rows: int, columns: Sequence[str]
) -> Iterator[Suspects]:
    for kind, check in checks.items():
        try:
            found = check(table, name) if _takes_name(check) else check(table)
            yield from [_suspects(kind, one, rows, columns) for one in found or ()]
        except Exception as error:
            said = f"the check {quoted(kind)} failed on {printable(name)}: {_said(error)}"
            raise CheckFailed(said) from error


class CheckFailed(InputError):
    """The table is not at fault, so this ends the run."""


def _takes_name(check: OwnCheck) -> bool:
    parameters = list(inspect.signature(check).parameters.values())[1:2]
    return any(
        one.default is one.empty or one.name == "name"
        for one in parameters
        if one.kind <= one.POSITIONAL_OR_KEYWORD
    )


def _suspects(kind: str, one: Any, rows: int, columns: Sequence[str]) -> Suspects:
    if not isinstance(one, tuple | list) or len(one) not in (3, 4):
        raise InputError(f"it must yield (row, column, reason), not {quoted(repr(one))}")
    row, column, reason, *offer = one
    if row is not None and not (isinstance(row, Integral) and 0 <= int(row) < rows):
        raise InputError(f"{quoted(repr(row))} is not the position of one of the {rows:,} rows")
    check_known([] if column is None else [column], columns)
    return Suspects(
        None if row is None else [int(row)],
        column,
        f"{column or ('the table' if row is None else 'the row')} fails {kind}",
        encodable(str(reason)),
        proposal=text_of(offer[0]) if offer else None,
        is_choice=True,
        kind=kind,
        compares_rows=True,
        probability=1.0,
        is_stated=True,
    )


def _said(error: Exception) -> str:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return printable(kind + first_line(error))
