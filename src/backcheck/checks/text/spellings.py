"""One thing that a column spells in several ways."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import compress, islice
from typing import Self

import numpy as np
import polars as pl

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import names_country
from backcheck.parts import Part, lazy, require
from backcheck.regularities.differences import bare
from backcheck.regularities.readings import column_of
from backcheck.regularities.sketches import Sketches
from backcheck.regularities.spelling_groups import (
    Spelling,
    by_key,
    keys_of,
    short_forms,
    spelling_of,
)
from backcheck.regularities.texts import Texts, column_texts, columns_of
from backcheck.regularities.witnesses import Witnesses
from backcheck.table.schema.encoded import EncodedTable, State

_MOST_TEXTS = 20_000  # whose counts are kept, as for a column's levels
_MOST_GROUPS = 2000  # for which other columns are asked
_FEW_TEXTS = 2000  # are looked up in the time that it takes to rule most of them out
_DOMINANT = 5  # times; a less common leader is often the worse spelling
_MOST_RIVALS = 20  # of one text, as marks alone may tell thousands apart


class Column(Part, tag="spelt_column", frozen=True):
    counts: dict[str, int]  # commonest first
    # By text: 1 if other columns tie it to its leader, and -1 if they part the two.
    witnessed: dict[str, int]
    is_repeating: bool
    is_of_countries: bool  # by its header, since CA and IN are also states

    def __post_init__(self) -> None:
        require(all(0 < count < 2**62 for count in self.counts.values()), "a count is out of range")

    def spelling(self, text: str) -> Spelling | None:
        if text in self.counts:
            return self._spellings.get(text)
        return self._among(
            [one for key in keys_of(text) for one in self._by_key.get(key, [])[:_MOST_RIVALS]], text
        )

    def misspelt_among(self, texts: Texts) -> Iterator[int]:
        """Their places."""
        if texts.size <= _FEW_TEXTS or not texts.are_many:
            return compress(range(texts.size), map(self.spelling, texts.texts))
        places = np.flatnonzero(texts.sketches.may_share(bare, self._sums)).tolist()
        return compress(places, map(self.spelling, texts.at(places)))

    @lazy
    def _sums(self) -> np.ndarray:
        return Sketches(pl.Series(list(self.counts), dtype=pl.String)).sums(bare)

    @lazy
    def groups(self) -> dict[str, list[str]]:
        """By leader, its other spellings."""
        found = defaultdict(list)
        for text, own in self._spellings.items():
            found[own.leader].append(text)
        return found

    def _among(self, rivals: list[str], text: str) -> Spelling | None:
        own = spelling_of(text, rivals, self.counts) if rivals else None
        return self._short_forms.get(own.leader if own else text) or own

    @lazy
    def _spellings(self) -> dict[str, Spelling]:
        rivals: dict[str, list[str]] = {text: [] for text in self._short_forms}
        for texts in self._by_key.values():
            for text in texts if len(texts) > 1 else ():
                rivals[text] = rivals.get(text, []) + texts[:_MOST_RIVALS]
        return {text: one for text, own in rivals.items() if (one := self._among(own, text))}

    @lazy
    def _by_key(self) -> dict[str, list[str]]:
        return by_key(self.counts)

    @lazy
    def _short_forms(self) -> dict[str, Spelling]:
        return short_forms(self.counts, self.is_of_countries) if self.is_repeating else {}


class Spellings(Part, tag="spelling", frozen=True):
    """Texts differ only in case, accents, marks or the order of words, or one abbreviates another.

        country is US; one thing seems to be spelt in 2 ways: UNITED STATES (79) and US (5)

    Each group is one finding, also where no spelling dominates. The tidiest and commonest is
    suggested, and is a fix only if it is five times commoner.
    """

    columns: dict[str, Column]

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        columns = {name: one for name in columns_of(table) if (one := _column(table, name))}
        return cls(columns) if columns else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        for name, column in self.columns.items():
            own = column_texts(table, name)
            places = set(column.misspelt_among(own))
            # Where the schema reads a text as a far commoner level, the check of variants says so.
            for at in table.features_of.get(name, ()) if places else ():
                places -= set(own.written.codes[table.states[:, at] == int(State.VARIANT)].tolist())
            yield from own.reported(sorted(places), partial(_report, name, column))


def _column(table: EncodedTable, name: str) -> Column | None:
    counts = column_texts(table, name).counts
    is_repeating = 2 * sum(count for count in counts.values() if count > 1) >= sum(counts.values())
    # A model keeps no text that stands once, such as a name, unless the schema has it as a level.
    least = 1 if column_of(table, name).kind == "category" else 2
    if not (kept := dict(islice(((t, n) for t, n in counts.items() if n >= least), _MOST_TEXTS))):
        return None
    column, witnesses = Column(kept, {}, is_repeating, names_country(name)), Witnesses(table, name)
    groups = column.groups
    pairs = islice(((text, leader) for leader, own in groups.items() for text in own), _MOST_GROUPS)
    said = {text: int(np.sign(witnesses.tie(text, leader))) for text, leader in pairs}
    column.witnessed.update((text, own) for text, own in said.items() if own)
    return column


def _report(name: str, column: Column, text: str) -> Suspects | None:
    if not (own := column.spelling(text)):
        return None
    leader = own.leader
    group = {
        one: column.counts.get(one, 1) for one in (leader, *column.groups.get(leader, ()), text)
    }
    witnessed = column.witnessed.get(text, 0)
    return Suspects(
        None,
        name,
        cause=f"{name} is a variant of {words.text(leader)}",
        reason=f"{name} is {words.text(text)}; {words.spellings(group)}",
        measures=own.measures
        | {
            "outnumbered": min(max(math.log(group[leader] / group[text]), -1), 3),
            "is_among_repeats": column.is_repeating,
            "is_tied_by_others": witnessed > 0,
            "is_not_parted_by_others": witnessed >= 0,
        },
        sort=own.sort,
        is_notable=own.sort in ("short", "country") and witnessed >= 0,
        expected=leader,
        proposal=leader,
        is_choice=group[leader] < _DOMINANT * group[text],
        peers=sum(group.values()),
        matches=group[leader],
        usual=f"are {leader}",
        is_of_form=True,
        is_of_wording=True,
        former=None if own.sort else f"{name} is misspelt",
    )
