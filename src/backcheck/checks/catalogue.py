"""The list of checks."""

from backcheck.checks.batch.batch_size import BatchSize
from backcheck.checks.batch.blank_jump import BlankJump
from backcheck.checks.batch.extra_column import ExtraColumn
from backcheck.checks.batch.missing_time import MissingTime
from backcheck.checks.batch.seen_before import SeenBefore
from backcheck.checks.columns.mixed_units import MixedUnits
from backcheck.checks.columns.out_of_order import OutOfOrder
from backcheck.checks.columns.outvoted import Outvoted
from backcheck.checks.columns.swapped import Swapped
from backcheck.checks.dates.century import Century
from backcheck.checks.dates.clock_change import ClockChange
from backcheck.checks.dates.date_layout import DateLayout
from backcheck.checks.dates.date_part import DatePart
from backcheck.checks.dates.date_slip import DateSlip
from backcheck.checks.dates.overlap import Overlap
from backcheck.checks.dates.sequence import DateSequence
from backcheck.checks.exports.converted import Converted
from backcheck.checks.exports.cut_off import CutOff
from backcheck.checks.exports.damaged_text import DamagedText
from backcheck.checks.exports.dragged import Dragged
from backcheck.checks.exports.repeated_header import RepeatedHeader
from backcheck.checks.history.check import History
from backcheck.checks.numbers.impossible import Impossible
from backcheck.checks.numbers.notation import Notation
from backcheck.checks.numbers.off_constant import OffConstant
from backcheck.checks.numbers.other_unit import OtherUnit
from backcheck.checks.numbers.placeholder import Placeholder
from backcheck.checks.numbers.stray_text import StrayText
from backcheck.checks.numbers.too_precise import TooPrecise
from backcheck.checks.numbers.unconverted import Unconverted
from backcheck.checks.numbers.wrong_scale import WrongScale
from backcheck.checks.numbers.year_slip import YearSlip
from backcheck.checks.rows.composite_key import CompositeKey
from backcheck.checks.rows.near_repeat import NearRepeat
from backcheck.checks.rows.repeated_key import RepeatedKey
from backcheck.checks.rows.repeated_row import RepeatedRow
from backcheck.checks.rows.shifted import Shifted
from backcheck.checks.text.invalid import Invalid
from backcheck.checks.text.misshapen import Misshapen
from backcheck.checks.text.misspelt import Misspelt
from backcheck.checks.text.punctuation import Punctuation
from backcheck.checks.text.spellings import Spellings
from backcheck.checks.text.stray_space import StraySpace
from backcheck.checks.text.stray_symbol import StraySymbol
from backcheck.checks.text.unknown_word import UnknownWord
from backcheck.checks.text.variant import Variant
from backcheck.checks.totals.broken_sum import BrokenSum
from backcheck.checks.totals.running_total import RunningTotal
from backcheck.checks.totals.shares import Shares
from backcheck.checks.totals.total_row import TotalRow
from backcheck.evidence.protocols import Check
from backcheck.parts import tag_of

# The cells that could not be read as they should. These are all that a guard's reasons need.
READING_CHECKS: list[type[Check]] = [StrayText, Variant, DateSlip]
# Where two are equally sure of a cell, the earlier one speaks for it.
CHECKS: list[type[Check]] = [
    *READING_CHECKS,
    RepeatedHeader,
    Shifted,
    Swapped,
    DamagedText,
    Converted,
    CutOff,
    Spellings,
    Misspelt,
    UnknownWord,
    Invalid,
    Misshapen,
    StraySpace,
    Punctuation,
    OtherUnit,
    Notation,
    StraySymbol,
    Placeholder,
    Unconverted,
    Impossible,
    Century,
    YearSlip,
    OffConstant,
    TooPrecise,
    WrongScale,
    MixedUnits,
    BrokenSum,
    Shares,
    DatePart,
    OutOfOrder,
    Outvoted,
    DateLayout,
    DateSequence,
    ClockChange,
    Overlap,
    TotalRow,
    RunningTotal,
    Dragged,
    RepeatedRow,
    RepeatedKey,
    CompositeKey,
    NearRepeat,
    History,
]
ROW_KINDS = [tag_of(check) for check in CHECKS if hasattr(check, "find")]
# Table checks too, for a table that is not the fitted one.
BATCH_CHECKS: list[type[Check]] = [SeenBefore, MissingTime, BatchSize, BlankJump, ExtraColumn]
