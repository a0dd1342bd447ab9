"""Cells that refer to a row that is not there, and keys that name two rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.links.codes import BLANK, are_among, coded
from backcheck.links.reference import Reference
from backcheck.links.tables import Placed, Tables, by_code, judged
from backcheck.parts import Ints
from backcheck.regularities.placeholders import CODES
from backcheck.regularities.repeats import repeats
from backcheck.table.parse.values import is_gap, texts_of
from backcheck.table.schema.levels import folded

ORPHAN, REPEATED_KEY, BLANK_KEY = "orphan", "repeated_key", "blank_key"

# With more missing than this, of the rows and of the values, the target lists only some.
_MOST_MISSING, _FEW_VALUES = 0.1, 2
_MOST_SENTENCES = 10_000
_SELDOM_REPEATED = 0.01
_NO_ROW = {"0", "-1", "unknown", "other", "others", "all", "total", "various", "tbd", "tba"}
_NO_ROW |= {str(int(code)) for code in CODES if abs(code) < 1e10}
_LISTING = re.compile(r"\s*[,;|]\s*|\s+")

Orphan = tuple[Sequence[str], Ints]  # its cells, and the rows that have them


class Held(NamedTuple):
    """How far a reference holds."""

    reference: Reference
    rows: int
    orphans: int
    is_firm: bool  # an orphan is an error
    found: list[Placed]


def find_orphans(tables: Tables, reference: Reference) -> Held:
    is_stated = reference.basis != "found"
    if (rows := _rows_if_sound(tables, reference)) is not None:
        return Held(reference, rows, 0, is_stated or reference.is_listing, [])
    codes = tables.key([reference.table], reference.columns)
    known = np.unique(tables.key(reference.targets, reference.target_columns))
    filled = codes != BLANK
    groups = by_code(codes, np.flatnonzero(filled & ~are_among(codes, known)))
    firsts = [int(own[0]) for own in groups]
    cells = [own.gather(firsts) for own in tables.texts([reference.table], reference.columns)]
    orphans: list[Orphan] = [
        (texts, own)
        for texts, own in zip(zip(*cells, strict=True), groups, strict=True)
        if not _means_none(texts, len(own), reference)
    ]
    orphans = _without_lists(orphans, known) if reference.basis != "declared" else orphans
    rows, missing = int(filled.sum()), sum(len(own) for _, own in orphans)
    is_tight = missing <= _MOST_MISSING * rows or len(orphans) <= max(
        _FEW_VALUES, _MOST_MISSING * len(np.unique(codes[filled]))
    )
    is_firm = is_stated or (reference.is_listing and is_tight)
    found = [
        Placed(reference.table, judged(one, ORPHAN, is_firm, reference.basis == "declared"))
        for one in _suspects(tables, reference, orphans, rows, rows - missing)
    ]
    return Held(reference, rows, missing, is_firm, found)


def find_repeats(
    tables: Tables, stack: Sequence[str], columns: Sequence[str], why: str, is_declared: bool
) -> Iterator[Placed]:
    """In a key that is declared, or that another table refers to."""
    only = tables.profiles[stack[0]].columns.get(columns[0])
    if len(stack) == len(columns) == 1 and only and len(only.codes) == only.filled:
        return
    rows, originals = repeats(_as_written(tables, stack, columns))
    if not tables.profiles[stack[0]].is_typed:
        # 01 beside 1 is a slip if it is rare, and otherwise a key that tells them apart.
        by_value = repeats((tables.key(stack, columns) ^ BLANK).view(np.uint64))  # a blank is 0
        if len(by_value[0]) <= len(rows) + _FEW_VALUES:
            rows, originals = by_value
    size = sum(tables.profiles[name].rows for name in stack)
    is_error = are_slips(len(rows), size)
    subject = words.listed(columns) + (" are also those" if columns[1:] else " is also that")
    for at in by_code(originals, np.arange(len(rows))):
        reason = f"{subject} of {tables.place(stack, int(originals[at[0]]))}, and {why}"
        one = Suspects(rows[at], columns[0], f"{words.listed(columns)} is repeated", reason)
        yield from tables.placed(stack, judged(one, REPEATED_KEY, is_error, is_declared))


def find_blanks(tables: Tables, table: str, columns: Sequence[str]) -> Iterator[Placed]:
    """In a key that is declared. A word such as NA may be a code there."""
    profile = tables.profiles[table]
    for column in (name for name in columns if profile.columns[name].filled < profile.rows):
        (cells,) = tables.texts([table], [column])
        rows = (cells.str.strip_chars().fill_null("") == "").arg_true().to_numpy()
        reason = f"{column} is blank, but it is {'in ' * (len(columns) > 1)}the table's key"
        if len(rows):
            one = Suspects(rows.astype(np.int64), column, f"{column} is blank", reason)
            yield Placed(table, judged(one, BLANK_KEY, True, True))


def are_slips(repeats: int, rows: int) -> bool:
    """Whether a column that repeats so often may still be meant as a key."""
    return repeats <= max(_FEW_VALUES, _SELDOM_REPEATED * rows)


def _as_written(tables: Tables, stack: Sequence[str], columns: Sequence[str]) -> np.ndarray:
    """Codes take 01 for 1, which a key may well tell apart. A blank key is 0."""
    texts = tables.texts(stack, columns)
    hashes = pl.DataFrame(
        {str(at): own.str.strip_chars() for at, own in enumerate(texts)}
    ).hash_rows()
    return np.where(tables.key(stack, columns) == BLANK, np.uint64(0), hashes.to_numpy())


def _rows_if_sound(tables: Tables, reference: Reference) -> int | None:
    """The rows that refer, if what was kept of the tables shows that none is an orphan."""
    if reference.columns[1:]:
        return None
    own = tables.profiles[reference.table].columns[reference.columns[0]]
    is_held = np.zeros(len(own.codes), np.bool_)
    for name in reference.targets:
        if key := tables.profiles[name].columns.get(reference.target_columns[0]):
            is_held |= are_among(own.codes, key.codes)
    return own.filled if own.is_complete and is_held.all() else None


def _means_none(texts: Sequence[str], rows: int, reference: Reference) -> bool:
    """A lone 0 or 9999 is as likely a slip, unless it marks the top of a hierarchy."""
    if reference.basis == "declared":
        return any(text in reference.blanks for text in texts)
    is_habit = rows > _FEW_VALUES or reference.table in reference.targets
    plain = [text.strip().lower() for text in texts]
    return any(is_gap(t) or (t in _NO_ROW and (is_habit or t.isalpha())) for t in plain)


def _without_lists(orphans: list[Orphan], known: Ints) -> list[Orphan]:
    """A cell may name several rows."""
    lists = {
        at: _LISTING.split(own[0].strip()) for at, (own, _) in enumerate(orphans) if not own[1:]
    }
    lists = {at: items for at, items in lists.items() if items[1:]}
    if len(lists) <= _FEW_VALUES:
        return orphans
    (codes,) = coded([pl.Series(list(chain(*lists.values())), dtype=pl.String)])
    owners = np.repeat(list(lists), list(map(len, lists.values())))
    whole = lists.keys() - set(owners[~are_among(codes, known) & (codes != BLANK)].tolist())
    return [one for at, one in enumerate(orphans) if at not in whole]


def _suspects(
    tables: Tables,
    reference: Reference,
    orphans: Sequence[Orphan],
    rows: int,
    held: int,
) -> Iterator[Suspects]:
    columns, theirs = reference.columns, words.listed(reference.target_columns)
    cause = f"{words.listed(columns)} {'are' if columns[1:] else 'is'} not in {reference.target}"
    basis = f"{held:,} of {words.rows(rows)} find theirs"
    lack = f"no row of {reference.target} has that {theirs}; {basis}"
    if len(orphans) > _MOST_SENTENCES:
        yield Suspects(np.concatenate([own for _, own in orphans]), columns[0], cause, lack)
        return
    spelt = _by_spelling(tables, reference) if orphans else {}
    for texts, own in orphans:
        cells = [f"{name} is {words.text(text)}" for name, text in zip(columns, texts, strict=True)]
        meant = spelt.get(folded(texts[0]))
        reason = f"{words.listed(cells)}, but {lack}"
        yield Suspects(
            own, columns[0], cause, reason, expected=meant, proposal=meant, is_choice=True
        )


def _by_spelling(tables: Tables, reference: Reference) -> dict[str, str]:
    """The target's keys without their case and spaces, where that leaves no doubt."""
    own = tables.profiles[reference.table].columns[reference.columns[0]]
    if reference.columns[1:] or own.is_whole or own.is_date:
        return {}
    (keys,) = tables.texts(reference.targets, reference.target_columns)
    texts = texts_of(keys).drop_nulls().unique().to_list()
    rivals = Counter(plain := list(map(folded, texts)))
    return {one: text for one, text in zip(plain, texts, strict=True) if rivals[one] == 1}
