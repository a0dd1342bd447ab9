"""A column that copies one of the table that its row refers to, and the cells that differ."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.links.codes import BLANK, are_among, combined, rows_named
from backcheck.links.profile import Values
from backcheck.links.reference import Copy, Reference
from backcheck.links.tables import Placed, Tables, by_code, judged

LOOKUP = "lookup"

_LEAST_OVERLAP = 0.5  # of its different values are in the other column at all
_FEWEST_KEYS = 4  # that agree
_LEAST_AGREEING = 0.8  # of the rows
_MOST_BY_CHANCE = 0.5
_MOST_FURTHER = 0.1  # values for each key; with more, the column names its own rows
_FIRM, _FEW = 0.95, 2  # of the rows agree, or all but so many, where a difference is an error
_FIRM_ID = 0.995  # a second key often goes with the first, and need not
# These stay as they were on the day, whatever the other table says now.
_OF_THEIR_DAY = {"ship", "shipping", "billing", "bill", "delivery", "address", "city", "phone"}
_OF_THEIR_DAY |= {"email", "status", "old", "former", "previous", "original"}


class Lookup(NamedTuple):
    copy: Copy
    agreeing: float  # a share of the rows
    is_firm: bool
    found: list[Placed]


def find_lookups(tables: Tables, reference: Reference) -> Iterator[Lookup]:
    profile, target = tables.profiles[reference.table], tables.profiles[reference.targets[0]]
    if reference.table in reference.targets:
        return
    pairs = [
        (own, theirs)
        for name, own in profile.columns.items()
        for other, theirs in target.columns.items()
        if Copy(name, other) in reference.copies or _may_copy(tables, reference, own, theirs)
    ]
    if not pairs:
        return
    key = tables.key([reference.table], reference.columns)
    rows = rows_named(key, their_key := tables.key(reference.targets, reference.target_columns))
    distinct, counts = np.unique(their_key, return_counts=True)
    rows[are_among(key, distinct[counts > 1])] = -1
    rows[tables.damaged([reference.table])] = -1
    rows[np.isin(rows, tables.damaged(reference.targets))] = -1
    yield from filter(None, (_compared(tables, reference, rows, *pair) for pair in pairs))


def _may_copy(tables: Tables, reference: Reference, own: Values, theirs: Values) -> bool:
    column, other = own.column.name, theirs.column.name
    if column in reference.columns or other in reference.target_columns:
        return False
    are_texts = _is_text(own) and _is_text(theirs)
    return are_texts and _overlap(tables, reference, own, other) >= _LEAST_OVERLAP


def _is_text(values: Values) -> bool:
    return values.distinct >= _FEWEST_KEYS - 1 and values.column.kind not in ("number", "date")


def _overlap(tables: Tables, reference: Reference, own: Values, column: str) -> float:
    theirs = [tables.profiles[name].columns[column] for name in reference.targets]
    if not all(one.is_complete for one in theirs):
        return 1.0
    return float(np.any([are_among(own.codes, one.codes) for one in theirs], axis=0).mean())


def _compared(
    tables: Tables, reference: Reference, rows: np.ndarray, own: Values, theirs: Values
) -> Lookup | None:
    column, other = own.column.name, theirs.column.name
    cells, listed = tables.key([reference.table], [column]), tables.key(reference.targets, [other])
    meant = np.where(rows < 0, BLANK, listed[rows])
    compared = (cells != BLANK) & (meant != BLANK)
    agrees, differs = compared & (cells == meant), compared & (cells != meant)
    keys = len(np.unique(rows[compared]))
    counts = np.unique(cells[agrees], return_counts=True)[1]
    has_held = (copy := Copy(column, other)) in reference.copies
    if not has_held and (
        len(np.unique(rows[agrees])) < _FEWEST_KEYS
        or np.sum((counts / counts.sum()) ** 2) > _MOST_BY_CHANCE
        or agrees.sum() < _LEAST_AGREEING * compared.sum()
        or len(np.unique(cells[compared])) > keys + max(_FEW, _MOST_FURTHER * keys)
    ):
        return None
    share = float(agrees.sum() / max(compared.sum(), 1))
    is_steady = share >= (_FIRM_ID if own.name.is_id else _FIRM) or differs.sum() <= _FEW
    is_firm = has_held or (bool(is_steady) and _is_name(reference, tables, own, theirs))
    if not differs.any():
        return Lookup(copy, share, is_firm, [])
    (texts,), (their_texts,) = (
        tables.texts([reference.table], [column]),
        tables.texts(reference.targets, [other]),
    )
    basis = f"{agrees.sum():,} of {words.rows(int(compared.sum()))} agree with it"
    found = []
    for some in by_code(combined([rows, cells]), np.flatnonzero(differs)):
        row = int(rows[some[0]])
        one = Suspects(
            some,
            column,
            f"{column} disagrees with {reference.target}",
            f"{column} is {words.text(texts[int(some[0])])}, but for this "
            f"{words.listed(reference.columns)}, {tables.place(reference.targets, row)} has "
            f"{words.text(their_texts[row])}; {basis}",
            expected=their_texts[row],
            proposal=their_texts[row],
            is_choice=True,  # the key may be the cell that is wrong
        )
        found.append(Placed(reference.table, judged(one, LOOKUP, is_firm)))
    return Lookup(copy, share, is_firm, found)


def _is_name(reference: Reference, tables: Tables, own: Values, theirs: Values) -> bool:
    """Whether the column is meant as a copy, going by its header."""
    stem = set(own.name.stem)
    kin = {*theirs.name.stem, *tables.profiles[reference.targets[0]].thing}
    is_related = own.name.plain == theirs.name.plain or not stem.isdisjoint(kin)
    return reference.is_listing and is_related and stem.isdisjoint(_OF_THEIR_DAY)
