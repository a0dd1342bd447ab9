"""What is kept of a table once it has been read: its columns' different values, as codes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from backcheck.evidence.protocols import Places
from backcheck.knowledge.headers import names_own_key, names_part
from backcheck.links.codes import are_whole
from backcheck.links.naming import Name, name_of, thing_of
from backcheck.parts import Ints, lazy
from backcheck.regularities.repeats import place_of
from backcheck.table.schema.columns import Column

_REPEATS, _FEW_ROWS = 0.03, 5  # of a key's cells may be mistakes, or up to two, one in so many
_OF_AN_ID = 0.8  # of the cells of a bare `id` are different
_WHOLE = 0.9  # of the different values, in a column of whole numbers with a few slips


@dataclass(frozen=True, eq=False)
class Values:
    column: Column
    codes: Ints  # ascending
    counts: Ints
    distinct: int
    filled: int
    length: float  # of a usual cell, in characters

    @lazy
    def name(self) -> Name:
        return name_of(self.column.name)

    @property
    def is_complete(self) -> bool:
        return len(self.codes) == self.distinct

    @property
    def is_unique(self) -> bool:
        is_bare_id = self.name.is_id and not self.name.stem
        is_mostly = is_bare_id and self.distinct >= _OF_AN_ID * self.filled
        return is_mostly or is_nearly_unique(self.distinct, self.filled)

    @lazy
    def is_whole(self) -> bool:
        return bool(self.distinct and are_whole(self.codes).mean() >= _WHOLE)

    @property
    def is_date(self) -> bool:
        return self.column.kind == "date" and not self.is_whole

    @property
    def may_be_label(self) -> bool:
        is_measured = self.column.kind == "number" and not self.is_whole
        return self.distinct > 0 and (self.name.is_keyed or not is_measured)


class Stretch(NamedTuple):
    places: Places


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    path: Sequence[str]  # its folders or its database, and last its own name with no suffix
    rows: int = 0
    columns: dict[str, Values] = field(default_factory=dict)
    stated_key: Sequence[str] = ()
    stretches: Sequence[Stretch] = ()
    codes: dict[str, Ints] = field(default_factory=dict)  # of every cell, if the table is short
    damaged: Sequence[int] = ()  # rows
    is_typed: bool = False  # by a database, which writes one number in one way

    @lazy
    def thing(self) -> tuple[str, ...]:
        """What each row is, going by the table's name."""
        return thing_of(self.path[-1])

    @lazy
    def keys(self) -> list[Values]:
        filled = (one for one in self.columns.values() if 2 * one.filled >= self.rows)
        return [one for one in filled if one.is_unique and one.may_be_label and one.is_complete]

    @lazy
    def primary(self) -> Values | None:
        """The column that names its rows."""
        if self.stated_key:
            return None if self.stated_key[1:] else self.columns.get(self.stated_key[0])

        def claim(one: Values) -> tuple[bool, ...]:
            is_first = one is next(iter(self.columns.values()))
            is_named = names_own_key(one.column.name) or one.name.stem == self.thing
            return is_named and one.name.is_keyed, is_first, one.name.is_keyed, not one.is_whole

        whole = [one for one in self.keys if is_nearly_unique(one.filled, self.rows)]
        return best if whole and any(claim(best := max(whole, key=claim))) else None

    @property
    def has_own_id(self) -> bool:
        """Its first column is `id`, or is named after it, and no other numbers parts of a row."""
        first = next(iter(self.columns.values()), None)
        if first is None or first is not self.primary or any(map(names_part, self.columns)):
            return False
        return first.name.is_id and first.name.stem in ((), self.thing)

    @property
    def size(self) -> int:
        """About its bytes."""
        return sum(one.codes.nbytes + one.counts.nbytes for one in self.columns.values())

    def place(self, row: int) -> str:
        return place_of(self.stretches, row)


def is_nearly_unique(distinct: int, filled: int) -> bool:
    return filled - distinct <= max(_REPEATS * filled, min(filled // _FEW_ROWS, 2))
