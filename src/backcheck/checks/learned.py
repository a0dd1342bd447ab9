"""The checks, as they were learned from one table. They need nothing else to judge any table."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, TypeVar

from msgspec.structs import replace

from backcheck.checks.catalogue import BATCH_CHECKS, CHECKS
from backcheck.evidence.decision import Dirt, decide, dirt_in
from backcheck.evidence.protocols import Check, Places, RowCheck, Screens, TableCheck
from backcheck.evidence.screening import rows_in_doubt
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.table import EvidenceTable
from backcheck.parts import Part, require, tag_of
from backcheck.regularities.upkeep import Upkeep
from backcheck.table.distinct import MANY_ROWS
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
        # These rows are judged again. Others keep no reports, as those may refer back to them.
        table.shared.setdefault(Checks, {})
        columns = [column.name for column in table.columns if column.kind != "ignored"]
        rows = max(len(table), min(table.fitted_rows, _SMALL_BATCH))
        # Dirt is measured from what is suspect in a clean table, and most tables are.
        if len(table) >= MANY_ROWS and not dirt_in(self.of_doubtful_rows(table), columns, rows):
            return replace(self, dirt={})
        return replace(self, dirt=dirt_in(self.in_rows(table), columns, rows))

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        return [one for one in (*self.of_rows, *self.of_table) if isinstance(one, kind)]

    def in_rows(self, table: EncodedTable) -> list[Suspects]:
        """What the row checks report."""
        if Checks not in table.shared:  # as for a row that is served
            return self._with_upkeep([o for c in self.of_rows for o in credited(c, c.find(table))])
        return [one for check in self.of_rows for one in self._found(check, table)]

    def of_doubtful_rows(self, table: EncodedTable, *dirts: Dirt) -> list[Suspects]:
        """All that they report of the rows in which a decision with such dirt may show anything."""
        if len(table) < MANY_ROWS:
            return self.in_rows(table)
        own = [self._found(check, table, isinstance(check, Screens)) for check in self.of_rows]
        if not len(rows := rows_in_doubt(list(chain(*own)), dirts)):
            return []
        some, reports = table.take(rows), list[Suspects]()
        for check, found in zip(self.of_rows, own, strict=True):
            if isinstance(check, Screens):
                found = self._found(check, some)
            else:
                found = EvidenceTable.of(found).among(rows) if found else []
            reports += (one.of_rows(rows[one.rows]) for one in found)
        return reports

    def _found(self, check: Any, table: EncodedTable, are_leads: bool = False) -> list[Suspects]:
        known = table.shared.get(Checks, {})
        asked, found = known.get((type(check), are_leads), (None, []))
        if asked is not check:
            own = check.leads(table) if are_leads else check.find(table)
            found = self._with_upkeep(credited(check, own))
            known[type(check), are_leads] = check, found
        return found

    def _with_upkeep(self, reports: list[Suspects]) -> list[Suspects]:
        for one in reports:
            if one.is_of_wording and one.column:
                one.measures = {**one.measures, **self.upkeep.measures(one.column)}
                one.ceiling = self.upkeep.ceiling(one.column)
        return reports

    def in_table(self, table: EncodedTable, places: Places) -> list[Suspects]:
        """What the row and table checks report of a table that is all in one batch."""
        found = ((one, one.conclude(one.summarise(table, places))) for one in self.of_table)
        return self.in_rows(table) + [one for pair in found for one in credited(*pair)]

    def suspects(self, table: EncodedTable) -> list[Suspects]:
        """The decision on each row by itself, which is what a detector's score hears."""
        return decide(self.of_doubtful_rows(table, self.dirt), self.dirt)


def credited(check: Check, found: Iterable[Suspects]) -> list[Suspects]:
    reports = list(found)
    for one in reports:
        one.kind, one.compares_rows = tag_of(check), hasattr(check, "conclude")
    return reports


def _learned(protocol: Any, table: EncodedTable, kinds: Sequence[type[Check]]) -> tuple[Any, ...]:
    """Those that have something to check in this table."""
    learned = (kind.learn(table) for kind in kinds if issubclass(kind, protocol))
    return tuple(check for check in learned if check is not None)
