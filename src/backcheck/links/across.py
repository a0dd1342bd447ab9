"""All the checks across tables, from the references to the cells that break them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from backcheck.links.composite import find_composite_references
from backcheck.links.lookups import LOOKUP, Lookup, find_lookups
from backcheck.links.orphans import (
    BLANK_KEY,
    ORPHAN,
    REPEATED_KEY,
    Held,
    are_slips,
    find_blanks,
    find_orphans,
    find_repeats,
)
from backcheck.links.profile import Profile
from backcheck.links.reference import Copy, Reference, Sum
from backcheck.links.search import find_references
from backcheck.links.tables import Placed, Tables
from backcheck.links.totals import LINES_TOTAL, find_totals

KINDS = [ORPHAN, LOOKUP, LINES_TOTAL, BLANK_KEY]


@dataclass
class Across:
    references: list[Held] = field(default_factory=list)
    found: list[Placed] = field(default_factory=list)
    # The table, kind and column of each thing that holds so well that a breach is an error.
    firm: set[tuple[str, str, str]] = field(default_factory=set)
    copies: dict[Reference, list[Copy]] = field(default_factory=dict)  # the firm ones
    sums: dict[Reference, list[Sum]] = field(default_factory=dict)
    # The table and column of each reference that repeats, as a key of its own would not.
    many_to_one: set[tuple[str, str]] = field(default_factory=set)


def check_across(tables: Tables, stated: Sequence[Reference]) -> Across:
    """A `stated` reference takes the place of any that would be found for its columns."""
    across, chosen = Across(), sorted(_chosen(tables, stated), key=lambda one: _rank(tables, one))
    for _, references in groupby(chosen, lambda one: one.table):
        _check_table(tables, list(references), across)
    _check_totals(tables, across)
    _check_keys(tables, across)
    order = {name: at for at, name in enumerate(tables.profiles)}
    across.references.sort(key=lambda held: order[held.reference.table])
    return across


def _check_table(tables: Tables, references: Sequence[Reference], across: Across) -> None:
    held: list[Held] = []
    lookups: dict[str, tuple[Lookup, Reference]] = {}  # a column is a copy of one other at most
    for one in references:
        is_copy = one.basis == "found" and not one.columns[1:] and one.columns[0] in lookups
        if is_copy and any(_is_beside(one, other.reference) for other in held):
            continue  # a customer's name beside its id refers to no further row
        held.append(own := find_orphans(tables, one))
        across.found += _not_yet_orphans(own, held[:-1])
        across.firm.update([(one.table, ORPHAN, one.columns[0])] * own.is_firm)
        if not one.columns[1:] and not _names_rows(tables.profiles[one.table], one.columns[0]):
            across.many_to_one.add((one.table, one.columns[0]))
        for lookup in find_lookups(tables, one) if _has_rows(tables, one) else ():
            rivals = [lookups.get(lookup.copy.column, (lookup, one)), (lookup, one)]
            lookups[lookup.copy.column] = max(rivals, key=lambda pair: _strength(*pair))
    across.references += held
    for lookup, one in lookups.values():
        across.found += lookup.found
        if lookup.is_firm:
            across.firm.add((one.table, LOOKUP, lookup.copy.column))
            across.copies.setdefault(one, []).append(lookup.copy)


def _strength(lookup: Lookup, reference: Reference) -> tuple[bool, float, bool]:
    return lookup.copy in reference.copies, lookup.agreeing, lookup.is_firm


def _is_beside(one: Reference, other: Reference) -> bool:
    return one.targets == other.targets and one.target_columns != other.target_columns


def _chosen(tables: Tables, stated: Sequence[Reference]) -> list[Reference]:
    found = [*find_references(tables), *find_composite_references(tables)]
    chosen = {(one.table, frozenset(one.columns)): [one] for one in found}
    declared: dict[tuple[str, frozenset[str]], list[Reference]] = {}
    for one in stated:
        subject = one.table, frozenset(one.columns)
        if one.basis == "declared":
            declared.setdefault(subject, []).append(one)
            continue
        (today,) = chosen.get(subject, [one])
        # Its target may have gained a sibling since.
        is_same = {*one.targets} <= {*today.targets} and one.target_columns == today.target_columns
        chosen[subject] = [replace(one, targets=today.targets, why=today.why) if is_same else one]
    for subject, own in declared.items():
        chosen[subject] = [_with_what_held(one, chosen.get(subject, ())) for one in own]
    return [one for own in chosen.values() for one in own]


def _with_what_held(declared: Reference, others: Sequence[Reference]) -> Reference:
    for one in others:
        if (one.targets, one.target_columns) == (declared.targets, declared.target_columns):
            return replace(declared, copies=one.copies, sums=one.sums)
    return declared


def _rank(tables: Tables, reference: Reference) -> tuple[str, int, bool]:
    """A table's references stand together, so that a large one is read again but once."""
    target = tables.profiles[reference.targets[0]]
    keys = (target.columns.get(name) for name in reference.target_columns)
    is_by_id = all(key and (key is target.primary or key.name.is_id) for key in keys)
    return reference.table, len(reference.columns), not is_by_id


def _names_rows(profile: Profile, column: str) -> bool:
    own = profile.columns[column]
    is_seldom = are_slips(own.filled - own.distinct, profile.rows)
    return column in profile.stated_key or (own is profile.primary and is_seldom)


def _has_rows(tables: Tables, reference: Reference) -> bool:
    return all(tables.profiles[name].rows for name in reference.targets)


def _not_yet_orphans(held: Held, earlier: Sequence[Held]) -> Iterator[Placed]:
    """A key of several columns is bound to be missing where one of its parts is."""
    own = held.reference
    of_parts = [
        one.suspects.rows
        for other in (earlier if held.found and own.columns[1:] else ())
        if other.reference.table == own.table and {*other.reference.columns} < {*own.columns}
        for one in other.found
        if one.suspects.probability and one.suspects.rows is not None
    ]
    known = np.concatenate([np.empty(0, np.int64), *of_parts])
    for table, one in held.found:
        rows = np.setdiff1d(np.asarray(one.rows), known) if len(known) else np.asarray(one.rows)
        if len(rows):
            yield Placed(table, replace(one, rows=rows))


def _check_totals(tables: Tables, across: Across) -> None:
    groups: dict[tuple[object, ...], list[Reference]] = {}
    for one in (held.reference for held in across.references):
        if _has_rows(tables, one):
            same = tables.siblings[one.table][0], one.columns, one.targets, one.target_columns
            groups.setdefault(same, []).append(one)
    for own in groups.values():
        # Files of one header may share the lines out, or each may hold them all.
        together = list(find_totals(tables, own[0], [one.table for one in own]))
        apart = (total for one in own for total in find_totals(tables, one, [one.table]))
        for total in together or (apart if own[1:] else ()):
            across.found += total.found
            if total.is_firm:
                across.firm.update((name, LINES_TOTAL, total.sum.total) for name in own[0].targets)
        for one in own:
            across.sums[one] = [total.sum for total in together if total.is_firm]


def _check_keys(tables: Tables, across: Across) -> None:
    keys: dict[tuple[tuple[str, ...], tuple[str, ...]], tuple[str, bool]] = {
        ((name,), tuple(profile.stated_key)): ("it is the table's key", True)
        for name, profile in tables.profiles.items()
        if profile.stated_key and profile.rows
    }
    for held in across.references:
        one = held.reference
        key = tables.profiles[one.targets[0]].columns.get(one.target_columns[0])
        is_name = key and not (key.name.is_keyed or key is tables.profiles[one.targets[0]].primary)
        is_key = key and key.is_unique and (one.basis == "declared" or not is_name)
        if held.is_firm and key and (is_key or one.target_columns[1:]):
            keys.setdefault((one.targets, one.target_columns), (f"{one.table} refers to it", False))
    for name, profile in tables.profiles.items():
        if (
            profile.has_own_id
            and profile.primary
            and (name, profile.primary.column.name) not in across.many_to_one
        ):
            keys.setdefault(((name,), (profile.primary.column.name,)), ("it names the rows", False))
    for (stack, columns), (why, is_declared) in keys.items():
        across.found += find_repeats(tables, stack, columns, why, is_declared)
        across.found += find_blanks(tables, stack[0], columns) if is_declared else ()
        across.firm.update((name, REPEATED_KEY, columns[0]) for name in stack)
