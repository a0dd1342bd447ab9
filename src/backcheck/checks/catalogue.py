"""The list of checks, and running them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from backcheck.checks.batch.batch_size import BatchSize
from backcheck.checks.batch.blank_jump import BlankJump
from backcheck.checks.batch.extra_column import ExtraColumn
from backcheck.checks.batch.missing_time import MissingTime
from backcheck.checks.batch.seen_before import SeenBefore
from backcheck.checks.columns.broken_sum import BrokenSum
from backcheck.checks.columns.mixed_units import MixedUnits
from backcheck.checks.columns.out_of_order import OutOfOrder
from backcheck.checks.columns.outvoted import Outvoted
from backcheck.checks.dates.date_layout import DateLayout
from backcheck.checks.dates.date_slip import DateSlip
from backcheck.checks.history.check import History
from backcheck.checks.numbers.off_constant import OffConstant
from backcheck.checks.numbers.other_unit import OtherUnit
from backcheck.checks.numbers.placeholder import Placeholder
from backcheck.checks.numbers.stray_text import StrayText
from backcheck.checks.numbers.too_precise import TooPrecise
from backcheck.checks.numbers.wrong_scale import WrongScale
from backcheck.checks.numbers.year_slip import YearSlip
from backcheck.checks.rows.repeated_key import RepeatedKey
from backcheck.checks.rows.repeated_row import RepeatedRow
from backcheck.checks.rows.shifted import Shifted
from backcheck.checks.text.damaged_text import DamagedText
from backcheck.checks.text.misshapen import Misshapen
from backcheck.checks.text.misspelt import Misspelt
from backcheck.checks.text.stray_symbol import StraySymbol
from backcheck.checks.text.variant import Variant
from backcheck.evidence.decision import ERROR_FROM, Weighing
from backcheck.evidence.protocols import Check, RowCheck
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Mask, Part, tag_of
from backcheck.table.schema.encoded import EncodedTable

# The cells that could not be read as they should. These are all that a guard's reasons need.
READING_CHECKS: list[type[Check]] = [StrayText, Variant, DateSlip]
# Where two are equally sure of a cell, the earlier one speaks for it.
CHECKS: list[type[Check]] = [
    *READING_CHECKS,
    Shifted,
    DamagedText,
    Misspelt,
    Misshapen,
    OtherUnit,
    StraySymbol,
    Placeholder,
    YearSlip,
    OffConstant,
    TooPrecise,
    WrongScale,
    MixedUnits,
    BrokenSum,
    OutOfOrder,
    Outvoted,
    DateLayout,
    RepeatedRow,
    RepeatedKey,
    History,
]
# Table checks too, for a table that is not the fitted one.
BATCH_CHECKS: list[type[Check]] = [SeenBefore, MissingTime, BatchSize, BlankJump, ExtraColumn]


def learn_checks(
    protocol: Any, table: EncodedTable, checks: Sequence[type[Check]]
) -> tuple[Any, ...]:
    """The row checks, or the table checks, that have something to check in this table."""
    learned = (check.learn(table) for check in checks if issubclass(check, protocol))
    return tuple(check for check in learned if check is not None)


class RowChecks(Part, tag="row_checks", frozen=True):
    checks: tuple[RowCheck, ...]
    weighing: Weighing

    @classmethod
    def learn(cls, table: EncodedTable, checks: Sequence[type[Check]]) -> "RowChecks":
        learned = learn_checks(RowCheck, table, checks)
        weighing = Weighing.fit(_signs(learned, table), table)
        heeding = (one.heeding(weighing) if isinstance(one, Outvoted) else one for one in learned)
        return cls(tuple(heeding), weighing)

    @property
    def identities(self) -> list[set[str]]:
        """The sets of columns that are bound by an exact sum or product."""
        own = (check.identities for check in self.checks if isinstance(check, BrokenSum))
        return [set(one.columns) for some in own for one in some]

    def find(self, table: EncodedTable) -> list[Suspects]:
        return self.weighing.weigh(_signs(self.checks, table))


def _signs(checks: Iterable[RowCheck], table: EncodedTable) -> list[Suspects]:
    """Without those that a sure fault elsewhere in the row explains, the surest going first."""
    signs = [one for check in checks for one in credited(check, check.find(table))]
    if any(one.column is None or one.relies_on for one in signs):
        wrong: defaultdict[str | None, Mask] = defaultdict(lambda: np.zeros(len(table), np.bool_))
        for one in sorted(
            signs, key=lambda one: (one.column is not None, bool(one.relies_on), -one.log_odds)
        ):
            rows = np.asarray(one.rows)
            for column in () if one.column is None else (None, *one.relies_on):
                rows = rows[~wrong[column][rows]]
            wrong[one.column][rows] |= one.severity == "error" and one.log_odds >= ERROR_FROM
            one.rows = rows
    return signs


def credited(check: Check, found: Iterable[Suspects]) -> Iterator[Suspects]:
    for one in found:
        one.kind = tag_of(check)
        yield one
