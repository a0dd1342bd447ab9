"""The checks, as they were learned from one table. They need nothing else to judge any table."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from backcheck.checks.catalogue import BATCH_CHECKS, CHECKS
from backcheck.evidence.decision import decide, dirt_in
from backcheck.evidence.protocols import Check, Places, RowCheck, TableCheck
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, require, tag_of
from backcheck.regularities.upkeep import Upkeep
from backcheck.table.schema.encoded import EncodedTable

Kind = TypeVar("Kind")
_SMALL_BATCH = 500  # rows; a few slips do not make a shorter batch of a long table dirty


class Checks(Part, tag="checks", frozen=True):
    of_rows: tuple[RowCheck, ...]
    of_table: tuple[TableCheck, ...]
    of_batch: tuple[TableCheck, ...]  # for a table that is not the one that they were learned from
    dirt: dict[str, float]
    upkeep: Upkeep

    def __post_init__(self) -> None:
        require(all(0 <= own < 100 for own in self.dirt.values()), "the dirt is out of range")

    @classmethod
    def learn(cls, table: EncodedTable, known: EncodedTable | None = None) -> "Checks":
        """Row checks learn from the `known` rows alone, so that the others can test a score."""
        own = cls.of_rows_alone(known or table, CHECKS)
        of_table, of_batch = (_learned(TableCheck, table, some) for some in (CHECKS, BATCH_CHECKS))
        return replace(own, of_table=of_table, of_batch=of_batch)

    @classmethod
    def of_rows_alone(cls, table: EncodedTable, kinds: Sequence[type[Check]]) -> "Checks":
        own = cls(_learned(RowCheck, table, kinds), (), (), {}, Upkeep.learn(table))
        return own.for_dirt_in(table)

    def for_dirt_in(self, table: EncodedTable) -> "Checks":
        columns = [column.name for column in table.columns if column.kind != "ignored"]
        rows = max(len(table), min(table.fitted_rows, _SMALL_BATCH))
        return replace(self, dirt=dirt_in(self.in_rows(table), columns, rows))

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [one for one in (*self.of_rows, *self.of_table) if isinstance(one, kind)]

    def in_rows(self, table: EncodedTable) -> list[Suspects]:
        """What the row checks report."""
        asked, known = table.shared.get(Checks, ((), []))
        if asked is self.of_rows:
            return list(known)
        reports = [one for check in self.of_rows for one in credited(check, check.find(table))]
        for one in reports:
            if one.is_of_wording and one.column:
                one.measures = {**one.measures, **self.upkeep.measures(one.column)}
                one.ceiling = self.upkeep.ceiling(one.column)
        table.shared[Checks] = self.of_rows, reports
        return list(reports)

    def in_table(self, table: EncodedTable, places: Places) -> list[Suspects]:
        """What the row and table checks report of a table that is all in one batch."""
        found = ((one, one.conclude(one.summarise(table, places))) for one in self.of_table)
        return self.in_rows(table) + [one for pair in found for one in credited(*pair)]

    def suspects(self, table: EncodedTable) -> list[Suspects]:
        """The decision on each row by itself, which is what a detector's score hears."""
        return decide(self.in_rows(table), self.dirt)


def credited(check: Check, found: Iterable[Suspects]) -> list[Suspects]:
    reports = list(found)
    for one in reports:
        one.kind, one.compares_rows = tag_of(check), hasattr(check, "conclude")
    return reports


def _learned(protocol: Any, table: EncodedTable, kinds: Sequence[type[Check]]) -> tuple[Any, ...]:
    """Those that have something to check in this table."""
    learned = (kind.learn(table) for kind in kinds if issubclass(kind, protocol))
    return tuple(check for check in learned if check is not None)
