"""Finding references of several columns, which two tables must have under like names."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from backcheck.links.codes import BLANK, are_among, combined
from backcheck.links.naming import is_general
from backcheck.links.profile import Profile, Values
from backcheck.links.reference import Reference
from backcheck.links.tables import Tables
from backcheck.parts import Ints

_MOST_SHARED, _MOST_PARTS = 8, 4  # columns
_LEAST_SHARE = 0.9  # of a part's values, and of their combinations, are in the target
_FEWEST = 8  # different combinations
_REPEATS = 0.001  # of a key's rows may be mistakes


class _Key(NamedTuple):
    columns: tuple[str, ...]
    codes: Ints


def find_composite_references(tables: Tables) -> Iterator[Reference]:
    key_among = cache(partial(_key_among, tables))
    by_name: dict[str, list[tuple[Profile, Values]]] = {}
    for target in tables.profiles.values():
        if not target.primary or not target.primary.name.is_keyed:  # or that would be used
            for one in target.columns.values():
                if one.may_be_label and one.is_complete and one.distinct > 1:
                    # What its own table calls `id`, another calls after that table.
                    prefix = "".join(target.thing) * is_general(one.name)
                    for name in {one.name.plain, prefix + one.name.plain}:
                        by_name.setdefault(name, []).append((target, one))
    for profile in tables.profiles.values():
        shared: dict[Profile, dict[str, str]] = {}
        for name, own in profile.columns.items():
            for target, theirs in by_name.get(own.name.plain, ()):
                if target.name not in tables.siblings[profile.name] and _is_within(own, theirs):
                    shared.setdefault(target, {})[theirs.column.name] = name
        best: dict[frozenset[str], tuple[tuple[float, int], Reference]] = {}
        for target, names in shared.items():
            theirs_shared = tuple(name for name in target.columns if name in names)[:_MOST_SHARED]
            if theirs_shared[1:] and (key := key_among(target.name, theirs_shared)):
                columns = tuple(names[name] for name in key.columns)
                if claim := _claim(tables, profile, columns, target, key):
                    rivals = [claim, best.get(frozenset(columns), claim)]
                    best[frozenset(columns)] = max(rivals, key=lambda pair: pair[0])
        yield from (reference for _, reference in best.values())


def _is_within(own: Values, theirs: Values) -> bool:
    held = are_among(own.codes, theirs.codes)
    return own.filled > 0 and own.counts[held].sum() >= _LEAST_SHARE * own.counts.sum()


def _key_among(tables: Tables, name: str, columns: Sequence[str]) -> _Key | None:
    """The fewest of them that tell its rows apart. Those with few values are dropped first."""
    profile = tables.profiles[name]
    sizes = {column: profile.columns[column].distinct for column in columns}
    if math.prod(sizes.values()) < profile.rows or max(sizes.values()) == profile.rows:
        return None
    parts = dict(zip(columns, tables.codes([name], columns), strict=True))
    if not _is_key(combined(list(parts.values()))):
        return None
    for column in sorted(columns, key=sizes.__getitem__):
        others = {other: codes for other, codes in parts.items() if other != column}
        parts = others if others and _is_key(combined(list(others.values()))) else parts
    codes = np.unique(combined(list(parts.values())))
    return _Key(tuple(parts), codes) if 1 < len(parts) <= _MOST_PARTS else None


def _is_key(codes: Ints) -> bool:
    repeats = len(codes) - len(np.unique(codes[codes != BLANK]))
    return repeats <= max(_REPEATS * len(codes), len(codes) >= 50)


def _claim(
    tables: Tables, profile: Profile, columns: tuple[str, ...], target: Profile, key: _Key
) -> tuple[tuple[float, int], Reference] | None:
    codes = tables.key([profile.name], columns)
    distinct = np.unique(filled := codes[codes != BLANK])
    held = int(are_among(distinct, key.codes).sum())
    # With a row for each combination it is the target's peer, as names are of descriptions.
    if held < max(_LEAST_SHARE * len(distinct), _FEWEST) or _is_key(filled):
        return None
    share = "all" if held == len(distinct) else f"{held:,} of"
    why = f"they have those names, and {share} their {len(distinct):,} combinations are there"
    is_series = any(target.columns[name].is_date for name in key.columns)  # which has gaps
    reference = Reference(
        profile.name, columns, (target.name,), key.columns, why, is_listing=not is_series
    )
    return (held / len(distinct), len(target.columns)), reference
