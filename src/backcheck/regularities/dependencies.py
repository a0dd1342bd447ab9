"""Finding the keys, of one column or two, whose rows agree on another column."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations

import numpy as np

from backcheck.kernels.threads import in_threads
from backcheck.parts import (
    Floats,
    Indices,
    Ints,
    Part,
    lazy,
    require,
    require_array,
    require_within,
)
from backcheck.table.distinct import MANY_ROWS, distinct_numbers, slots_of

BLANK, OTHER = -2, -1  # codes of a cell that is empty, and of a value that does not repeat

_MOST_KEYS = 48  # columns that are tried as a key; each costs a sort
_MOST_PAIRED = 10  # and in pairs
_SCREENED_PAIRS = 1000  # of rows that share a key; enough to tell 40% agreement from chance
_KEYS_A_COLUMN = 3  # more would only repeat each other
_LEAST_VOTES = 2
_LEAST_SAMPLED_VOTES = 4  # a sample easily misses a small group's other values
_LEAST_VOTERS = 20
_LEAST_LIFT = 0.5  # the share of a blind guess's mistakes that the key must save
# Rows that dissent together show a key that only mostly holds, as when a timetable changes.
_FEW_TOGETHER, _MANY_TOGETHER = 4, 34
_LEAST_STRENGTH = 1.0  # weaker ones are countless


class Dependency(Part, tag="dependency", frozen=True):
    """Columns are numbered as the check's vocabularies are. The arrays are by group."""

    key: tuple[int, ...]
    target: int
    groups: Ints  # the key's codes as one number, ascending
    usual: Indices  # the target's code that most of the group's filled cells have
    votes: Indices
    sizes: Indices  # of the filled cells
    holds: float  # the log of a blind guess's mistakes, for each that the key leaves
    variety: float  # of the target's values: rows seldom agree on one of many unless they must
    together: float  # rows that dissent with the same value as another; slips fall one by one
    filled: float  # the log of the dissents for each blank, up to 0

    def __post_init__(self) -> None:
        require_array(self.groups, np.int64, None)
        require(len(self.groups) and 1 <= len(self.key) <= 2, "a dependency is empty")
        for array in (self.usual, self.votes, self.sizes):
            require_array(array, np.int32, len(self.groups))
        require_within(self.votes, 1, 2**31)
        require(self.together >= 0, "a count is out of range")
        require(np.all(self.votes <= self.sizes), "a count is out of range")

    @property
    def is_loose(self) -> bool:
        return self.together > _MANY_TOGETHER

    @lazy
    def measures(self) -> dict[str, float]:
        return {
            "holds": min(self.holds, 6.0),  # one in 400; a key that does better is no surer
            "variety": self.variety,
            "one_by_one": -math.log1p(min(self.together, _MANY_TOGETHER) / _FEW_TOGETHER),
            "is_one_column": len(self.key) == 1,  # there are many more pairs to find by chance
        }

    @lazy
    def strength(self) -> float:
        """Roughly how well it holds: enough to choose between keys."""
        own = self.measures
        return own["holds"] + own["variety"] / 2 + own["one_by_one"] / 4 + own["is_one_column"] - 1

    def allows(self, codes: Mapping[int, int]) -> bool:
        first, last, own = codes[self.key[0]], codes[self.key[-1]], codes[self.target]
        group = first if len(self.key) == 1 else first << 31 | last
        return self._usual_by_group.get(group, own) == own

    @lazy
    def _usual_by_group(self) -> dict[int, int]:
        return dict(zip(self.groups.tolist(), self.usual.tolist(), strict=True))

    def key_codes(self, group: int) -> list[int]:
        code = int(self.groups[group])
        return [code] if len(self.key) == 1 else [code >> 31, code & (2**31 - 1)]

    def menders(self, column: int, codes: Mapping[int, Ints], row: int) -> set[int]:
        """The values of this key column under which the row's target would be the usual one."""
        is_last = column == self.key[-1]
        other = codes[self.key[0 if is_last else -1]].item(row) if self.key[1:] else 0
        wanted, (held, values) = codes[self.target].item(row) << 31 | other, self._menders[is_last]
        return set(values[slice(*held.searchsorted((wanted, wanted + 1)))].tolist())

    @lazy
    def _menders(self) -> list[tuple[Ints, Ints]]:
        """For each key column: the rest of a group as one number, and that column's value."""
        parts, found = (self.groups >> 31, self.groups & (2**31 - 1)), []
        for own, other in (parts, parts[::-1]):
            order = np.argsort(held := self.usual.astype(np.int64) << 31 | other)
            found.append((held[order], own[order]))
        return found


def places_in(ascending: np.ndarray, values: np.ndarray) -> Ints:
    """Each value's position, or `OTHER`. Both are of one type, of eight bytes."""
    if len(values) < MANY_ROWS:
        places = ascending[:-1].searchsorted(values)
    else:
        # Each has a slot by its hash, and only those that share one are searched for.
        bits = len(ascending).bit_length() + 4
        slots, table = slots_of(ascending + 0, bits), np.zeros(1 << bits, np.int32)
        table[slots] = np.arange(len(slots))
        table[slots[table[slots] != np.arange(len(slots))]] = -1
        places = table.take(slots_of(values + 0, bits)).astype(np.int64)  # as -0.0 + 0 is 0.0
        shared = np.flatnonzero(places < 0)
        places[shared] = ascending[:-1].searchsorted(values[shared])
    return np.where(ascending.take(places) == values, places, OTHER)


def joined(codes: Ints | Mapping[int, Ints], key: tuple[int, ...]) -> Ints:
    """`codes` are columns by rows. Negative where a cell of the key is blank or does not repeat."""
    first, last = codes[key[0]], codes[key[-1]]
    return first if len(key) == 1 else first << 31 | last


def dependencies(codes: Ints, may_be_key: Sequence[bool], scale: float) -> Iterator[Dependency]:
    """`codes` are columns by rows, each of which stands for `scale` rows of the whole table."""
    # In an order that does not depend on the table's.
    codes = codes[
        :,
        np.argsort(
            np.random.default_rng(0).integers(1, 2**40, len(codes)) @ codes**2 % 1_000_003,
            kind="stable",
        ),
    ]
    guessed = np.array(
        [
            np.bincount(own[own >= 0], minlength=1).max() / max((own != BLANK).sum(), 1)
            for own in codes
        ]
    )
    by_variety = np.argsort(guessed, kind="stable").tolist()
    usable = [
        at
        for at in by_variety
        if may_be_key[at] and guessed[at] < 0.95 and np.mean(codes[at] >= 0) > 0.3
    ]
    found: dict[int, list[Dependency]] = {at: [] for at in range(len(codes))}
    singles = [(at,) for at in sorted(usable[:_MOST_KEYS])]

    def of_key(key: tuple[int, ...]) -> list[Dependency]:
        groups, numbers = _numbered(joined(codes, key))
        needed = guessed + (1 - guessed) * (0.25 if len(key) == 1 else 0.8)
        targets = np.flatnonzero((_agreement(codes, numbers) > needed) & (guessed < 0.95)).tolist()
        own = (
            _dependency(key, at, groups, numbers, codes[at], scale)
            for at in targets
            if at not in key
        )
        return list(filter(None, own))

    keys = [*singles, *combinations(sorted(usable[:_MOST_PAIRED]), 2)]
    for one in chain(*in_threads(of_key, keys)):
        # A pair adds nothing where one of its columns does nearly as well alone.
        rivals = [other.strength for other in found[one.target] if set(other.key) < set(one.key)]
        if one.strength > max([_LEAST_STRENGTH, *rivals]):
            found[one.target].append(one)
    for own in found.values():
        yield from sorted(own, key=lambda one: -one.strength)[:_KEYS_A_COLUMN]


def _numbered(keys: Ints) -> tuple[Ints, Ints]:
    """The different keys, and each row's place among them. A row that has no key gets -1."""
    distinct, codes = distinct_numbers(np.maximum(keys, -1))
    groups = np.sort(distinct)
    numbers = places_in(groups, distinct).take(codes)
    return (groups[1:], numbers - 1) if groups[0] < 0 else (groups, numbers)


def _agreement(codes: Ints, groups: Ints) -> Floats:
    """For each column, how often two filled cells that share the key are the same."""
    placed = np.sort(groups << 32 | np.arange(len(groups)))  # far quicker than a stable argsort
    ascending, order = placed >> 32, placed & (2**32 - 1)
    places = np.flatnonzero((ascending[1:] == ascending[:-1]) & (ascending[1:] >= 0))
    places = places[:: len(places) // _SCREENED_PAIRS + 1]
    one, other = codes[:, order[places]], codes[:, order[places + 1]]
    filled = ((one != BLANK) & (other != BLANK)).sum(axis=1)
    return ((one == other) & (one >= 0)).sum(axis=1) / np.maximum(filled, 1)


def _dependency(
    key: tuple[int, ...], target: int, groups: Ints, keys: Ints, values: Ints, scale: float
) -> Dependency | None:
    """`keys` are each row's place among the `groups`."""
    filled = (keys >= 0) & (values != BLANK)
    group_of, own = (keys, values) if filled.all() else (keys[filled], values[filled])
    sizes = np.bincount(group_of, minlength=len(groups))
    cells, counts = np.unique(group_of << 31 | own, return_counts=True)
    cells, counts = cells[cells >= 0], counts[cells >= 0]
    order = np.lexsort((counts, cells >> 31))  # the last of each group is its commonest
    usual, votes = np.zeros(len(groups), np.int32), np.minimum(sizes, 1).astype(np.int32)
    usual[cells[order] >> 31], votes[cells[order] >> 31] = cells[order] & (2**31 - 1), counts[order]
    # One row of each group only sets its value, so it says nothing for or against.
    voters, misses = int(np.maximum(sizes - 1, 0).sum()), int((sizes - votes).sum())
    if voters < _LEAST_VOTERS or not (shared := sizes[cells >> 31] > 1).any():
        return None
    guessed = (
        np.bincount(cells[shared] & (2**31 - 1), counts[shared]).max() / sizes[sizes > 1].sum()
    )
    left = (misses + 1) / (voters * (1 - guessed) + 1)
    decided = (votes >= (_LEAST_SAMPLED_VOTES if scale > 1.5 else _LEAST_VOTES)) & (
        2 * votes > sizes
    )
    if left > 1 - _LEAST_LIFT or not decided.any():
        return None
    together = scale * counts[(counts > 1) & (cells & (2**31 - 1) != usual[cells >> 31])].sum()
    blanks = int(decided[keys[(values == BLANK) & (keys >= 0)]].sum())
    arrays = usual[decided], votes[decided], sizes[decided].astype(np.int32)
    holds, variety = -math.log(left), -math.log(max(guessed, 0.02))
    filled_share = min(math.log((misses + 1) / (blanks + 1)), 0.0)
    return Dependency(
        key, target, groups[decided], *arrays, holds, variety, float(together), filled_share
    )
