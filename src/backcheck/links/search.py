"""Finding which column refers to which key, from their names and their values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from backcheck.links import naming
from backcheck.links.codes import are_among, are_whole
from backcheck.links.naming import ENOUGH, Said
from backcheck.links.profile import Profile, Values, is_nearly_unique
from backcheck.links.reference import Reference
from backcheck.links.tables import Tables
from backcheck.parts import Ints, lazy

# These were chosen on the tuning sets of the benchmark of references.
_PROBED = 24  # values of each column, which are looked for in every key
_LEAST_SHARE = 0.5  # of the different values are in the key
_LEAST_OF_COUNTERS = 0.8  # the same, where any small number would be
_LEAST_UNNAMED = 0.9  # and where only the values speak
_FEWEST_UNNAMED, _FEWEST_UNREPEATED = 3, 10  # different values
_MOST_OF_VALUES = 12.0  # bits
_MISSING = 20.0  # bits against a key that lacks every value, when it has rivals
_LONG_COUNTER, _NEAR_TOP = 24, 0.01  # rows, and a share of them
_OF_FAR_COUNTER, _FAR_OUT, _YEARS = 4.0, 10, range(1800, 2100)  # bits, and times its length
_NOTHING = Said(0)
_NEIGHBOURS = np.array([-3, -2, -1, 1, 2, 3])


@dataclass(frozen=True, eq=False)
class _Key:
    profiles: Sequence[Profile]
    values: Values  # of the first
    codes: Ints

    @lazy
    def is_primary(self) -> bool:
        return self.profiles[0].primary is self.values

    @lazy
    def things(self) -> set[naming.Words]:
        """Files that share the rows out may be named by their folder, or by their common words."""
        folders = self.profiles[0].path[-2:-1] if self.profiles[1:] else ()
        own = [one.thing for one in self.profiles]
        shared = tuple(word for word in own[0] if all(word in other for other in own))
        return {*own, shared, *map(naming.thing_of, folders)} - {()} or {()}

    @lazy
    def clips(self) -> set[str]:
        return naming.clips(sum(self.things, self.values.name.stem))

    @lazy
    def lists_people(self) -> bool:
        return self.is_primary and any(
            naming.lists_people(t, self.values.name) for t in self.things
        )

    @lazy
    def is_counter(self) -> bool:
        return self.values.is_whole and 2 * np.sum(np.diff(self.codes) == 1) >= len(self.codes) - 1

    @lazy
    def is_far_out(self) -> bool:
        """Few columns lie between 5001 and 5020 by chance."""
        first = int(self.codes[are_whole(self.codes)][0])
        return first >= _FAR_OUT * max(len(self.codes), _FAR_OUT) and first not in _YEARS


class _Claim(NamedTuple):
    rank: tuple[float, ...]
    key: _Key
    said: Said
    held: int


def find_references(tables: Tables) -> list[Reference]:
    """At most one for each column."""
    columns = [
        (profile, own)
        for profile in tables.profiles.values()
        for own in profile.columns.values()
        if own.may_be_label
    ]
    claims: dict[int, list[_Claim]] = {}
    for key, places in _overlapping([own for _, own in columns], list(_keys(tables))):
        for at in places:
            if claim := _claim(*columns[at], key, tables):
                claims.setdefault(at, []).append(claim)
    best = {at: max(own, key=lambda claim: claim.rank) for at, own in sorted(claims.items())}
    onward = {columns[at][1]: claim.key for at, claim in best.items()}
    # A key that itself refers to a list may hold only some of it.
    return [
        _reference(
            *columns[at],
            next((c for c in claims[at] if c.key is onward.get(claim.key.values)), claim),
        )
        for at, claim in best.items()
    ]


def _keys(tables: Tables) -> Iterator[_Key]:
    for name, profile in tables.profiles.items():
        siblings = [tables.profiles[one] for one in tables.siblings[name]]
        for own in profile.keys:
            yield _Key([profile], own, own.codes)
        for own in list(profile.columns.values())[:1]:  # such as the shape of a table of points
            is_named = own.name.is_keyed and own.name.stem == profile.thing
            if is_named and own.is_complete and own not in profile.keys:
                yield _Key([profile], own, own.codes)
        for own in profile.keys if siblings[1:] and siblings[0] is profile else ():
            parts = [one.columns[own.column.name] for one in siblings]
            codes = np.unique(np.concatenate([part.codes for part in parts]))
            if is_nearly_unique(len(codes), sum(part.filled for part in parts)):
                yield _Key(siblings, own, codes)


def _overlapping(
    columns: Sequence[Values], keys: Sequence[_Key]
) -> Iterator[tuple[_Key, list[int]]]:
    """For each key, the columns of which it may hold enough."""
    if not columns:
        return
    probes = [own.codes[:: len(own.codes) // _PROBED + 1] for own in columns]
    sizes = np.array(list(map(len, probes)))
    distinct, owners = np.unique(np.concatenate(probes), return_inverse=True)
    starts = np.cumsum(sizes) - sizes
    for key in keys:
        held = np.add.reduceat(are_among(distinct, key.codes)[owners], starts, dtype=np.int64)
        yield key, np.flatnonzero(held >= 0.7 * _LEAST_SHARE * sizes).tolist()


def _claim(profile: Profile, own: Values, key: _Key, tables: Tables) -> _Claim | None:
    home = key.profiles[0]
    if own.column.name == key.values.column.name and home.name in tables.siblings[profile.name]:
        return None
    is_inside = profile in key.profiles
    if is_inside and own is profile.primary:
        return None
    said = _said(profile, own, key, is_inside)
    may_fill = own.name.is_id and _LONG_COUNTER <= len(key.codes) <= 2 * own.distinct
    if not said.bits and (own.is_date or not key.is_primary or (key.is_counter and not may_fill)):
        return None
    is_held = are_among(own.codes, key.codes)
    if (share := (held := int(np.count_nonzero(is_held))) / len(is_held)) < _LEAST_SHARE:
        return None
    least = _LEAST_OF_COUNTERS if key.is_counter else _LEAST_SHARE
    least = (
        least if said.bits >= ENOUGH - 1 and (said.is_owned or key.is_primary) else _LEAST_UNNAMED
    )
    is_one_slip = len(is_held) - held == 1 and said.bits >= ENOUGH
    if share < least and not is_one_slip and own.counts[is_held].sum() / own.counts.sum() < least:
        return None
    of_values = _of_values(own, own.codes[is_held], key)
    if said.bits + of_values < ENOUGH or not _may_depend(profile, own, key, said):
        return None
    nearness = len(
        list(
            takewhile(
                lambda pair: pair[0] == pair[1],
                zip(profile.path[:-1], home.path[:-1], strict=False),
            )
        )
    )
    strength = (
        said.bits + of_values / 4 + key.is_primary / 2 + 2 * nearness - _MISSING * (1 - share)
    )
    size = -len(key.codes) if said.is_owned else len(key.codes)
    return _Claim(
        (round(strength, 1), -len(key.profiles), size), key, said, round(share * own.distinct)
    )


def _said(profile: Profile, own: Values, key: _Key, is_inside: bool) -> Said:
    name, said = key.values.name, [_NOTHING]
    if own.name.plain == name.plain or not key.clips.isdisjoint(naming.clips(own.name.stem)):
        said += [
            naming.of_pair(own.name, profile.thing, name, one, own.is_whole) for one in key.things
        ]
    if key.lists_people:
        said.append(naming.of_doer(own.name))
    if is_inside and key.is_primary:
        said.append(naming.of_kin(own.name))
    return max(said)


def _of_values(own: Values, held: Ints, key: _Key) -> float:
    """How unlikely it is that these values are in the key by chance, in bits."""
    if own.is_date or len(held) < _FEWEST_UNNAMED:
        return 0.0
    if not own.is_whole:
        return min(len(held) * (own.length - 1) * 2, _MOST_OF_VALUES)
    some = held[are_whole(held)][:: len(held) // _PROBED + 1]
    if not len(some):
        return 0.0
    chance = (are_among(some[:, None] + _NEIGHBOURS, key.codes).sum() + 2) / (6 * len(some) + 2)
    of_gaps = -len(some) * math.log2(min(2 * chance, 1))
    of_gaps = _OF_FAR_COUNTER * key.is_far_out if key.is_counter else of_gaps
    return min(of_gaps + _of_filling(own, held, key), _MOST_OF_VALUES)


def _of_filling(own: Values, held: Ints, key: _Key) -> float:
    """Two counters seldom stop at the same number, and the larger that is the more it says."""
    size, below_top = len(key.codes), len(key.codes) - key.codes.searchsorted(held[-1], "right")
    if own.is_unique or not key.is_primary or below_top > _NEAR_TOP * size or 2 * len(held) < size:
        return 0.0
    if size < _LONG_COUNTER:
        return 4.0 * (len(held) == size == own.distinct)
    return ENOUGH if own.name.is_id else 4.0


def _may_depend(profile: Profile, own: Values, key: _Key, said: Said) -> bool:
    """Two tables with a row for each of the same things are peers, unless one is the list."""
    if not own.is_unique or (said.is_owned and said.bits >= ENOUGH):
        is_rival = own is profile.primary and own.name.plain == key.values.name.plain
        return not (is_rival and own.name.stem == profile.thing)
    if own is not profile.primary:
        return key.is_primary and (said.bits >= ENOUGH or own.distinct >= _FEWEST_UNREPEATED)
    is_list = naming.owns(profile.thing, own.name)
    return (
        key.is_primary
        and not (is_list or own.is_date)
        and own.distinct < len(key.codes)
        and said.bits >= ENOUGH
    )


def _reference(profile: Profile, own: Values, claim: _Claim) -> Reference:
    key, said = claim.key, claim.said
    share = "all" if claim.held == own.distinct else f"{claim.held:,} of"
    about = "" if own.is_complete or claim.held == own.distinct else "about "
    of_values = f"{about}{share} its {own.distinct:,} values are there"
    return Reference(
        profile.name,
        (own.column.name,),
        tuple(one.name for one in key.profiles),
        (key.values.column.name,),
        f"it {said.why}, and {of_values}" if said.why else f"{of_values}, too many for chance",
        is_listing=not own.is_date
        and key.values.is_unique
        and (said.bits >= ENOUGH - 1 or not key.is_counter)
        and (said.is_owned or (key.is_primary and not own.is_unique)),
    )
