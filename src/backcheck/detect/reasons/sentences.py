"""The wording of each kind of reason that the detector gives."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from backcheck import words
from backcheck.checks.columns.outvoted import CLEAR_MAJORITY
from backcheck.checks.dates import date_slip
from backcheck.detect.reasons import conditions
from backcheck.detect.reasons.conditions import Condition
from backcheck.detect.reasons.evidence import Evidence
from backcheck.detect.reasons.formulas import Formula
from backcheck.evidence.suspects import WHOLE_ROW
from backcheck.parts import Floats

_SCARCE = 0.05  # so that a firm sentence can say 95% or more
_FEW_LEVELS = 50  # past this, a column's rare levels are one cause and not one each


class Cell(NamedTuple):
    feature: int
    name: str
    value: float
    text: str


@dataclass
class Reason:
    """`matches` of `peers` rows hold the usual range, or else the cell's own value."""

    kind: str
    cause: str
    reason: str
    peers: int
    matches: int
    where: str | None = None
    low: float | None = None
    high: float | None = None
    usual: str | None = None
    proposal: str | None = None

    @property
    def is_firm(self) -> bool:
        """Whether hardly any peer is as the cell is."""
        exceptions = self.matches if self.low is None else self.peers - self.matches
        return exceptions <= 2 + _SCARCE * self.peers

    def misses_by(self, value: float, widths: float) -> bool:
        """Whether `value` is outside the usual range by this many times its width."""
        low, high = self.low or 0.0, self.high or 0.0
        return max(low - value, value - high) > widths * (high - low)


def out_of_range(evidence: Evidence, cell: Cell, where: Sequence[Condition]) -> Reason | None:
    ascending = evidence.peer_values(cell.feature, tuple(where))
    if len(ascending) == 0:
        return None
    usual = _usual_range(ascending, cell.value)
    if usual.low <= cell.value <= usual.high:
        return None
    kind = "high" if cell.value > usual.high else "low"
    with_blanks = usual.peers < conditions.count(evidence.meeting(where))
    rows = evidence.rows(usual.peers) + (" with a value" if with_blanks else "")
    claim = f"{words.share(usual.inside, usual.peers)} of {rows} are {words.span(*usual[:2])}"
    return Reason(
        kind,
        f"{cell.name} is {kind}{_context(cell, where)}",
        f"{cell.name} is {cell.text}; {_where(where)}{claim}",
        usual.peers,
        usual.inside,
        _filter(where),
        usual.low,
        usual.high,
    )


def clash(evidence: Evidence, cell: Cell, where: Sequence[Condition]) -> Reason:
    """A value, or a blank, that is scarce among its peers."""
    own = None if math.isnan(cell.value) else cell.value
    peers, commonest, commonest_count = evidence.peer_counts(cell.feature, tuple(where))
    same = int(conditions.count(evidence.meeting([*where, evidence.equal_to(cell.feature, own)])))
    blank = cell.text == "blank"
    claim = f"{words.have(same, evidence.rows(peers))} {'a blank' if blank else 'that'}"
    levels, proposal = evidence.features[cell.feature].levels, None
    if where and commonest != own and 2 * commonest_count > peers:
        if (
            levels
            and not blank
            and (commonest or 0) > 0
            and commonest_count >= CLEAR_MAJORITY * peers
        ):
            proposal = levels[int(commonest or 0)]
        usual = evidence.show(cell.feature, commonest)
        claim += f" and {commonest_count:,} have {'a blank' if usual == 'blank' else usual}"
    kind = "blank" if blank else "clash" if where else "rare"
    named = blank or 0 < len(evidence.features[cell.feature].levels) <= _FEW_LEVELS
    return Reason(
        kind,
        f"{cell.name} is {cell.text if named else 'unusual'}{_context(cell, where)}",
        f"{cell.name} is {cell.text}; {_where(where)}{claim}",
        peers,
        same,
        _filter(where),
        proposal=proposal,
    )


def rare_level(evidence: Evidence, cell: Cell) -> Reason:
    """Levels are counted over all rows, also where the others' evidence is a sample."""
    counts = evidence.features[cell.feature].counts
    same, rows = counts[int(cell.value)] if cell.value >= 0 else 0, sum(counts)
    kind = "rare" if same else "new"
    cause = f"is {cell.text}" if len(counts) <= _FEW_LEVELS else f"has a {kind} level"
    sentence = (
        f"{cell.name} is {cell.text}, a {kind} level; {words.have(same, f'{rows:,} rows')} it"
    )
    return Reason(kind, f"{cell.name} {cause}", sentence, rows, same)


def odd_date(evidence: Evidence, cell: Cell) -> Reason:
    """A date that no check calls a slip, as in a column that is nearly always blank."""
    usual = _usual_range(np.floor(evidence.peer_values(cell.feature, ())), cell.value)
    sampled = evidence.size < evidence.counted
    wording = date_slip.cause_and_reason(cell.name, cell.text, cell.value, usual, sampled)
    return Reason("date", *wording, usual.peers, usual.inside, usual=date_slip.USUAL)


def broken_relation(evidence: Evidence, cell: Cell, formula: Formula, row: Floats) -> Reason | None:
    totals, logged = formula.of(row[None]), formula.logged
    total, gap = float(totals[0]), float(formula.gap(np.array([cell.value]), totals)[0])
    if len(formula.gaps) == 0 or not math.isfinite(gap):
        return None
    usual = _usual_range(formula.gaps, gap)
    if usual.low <= gap <= usual.high:
        return None
    if usual.low == usual.high == float(logged):
        claim = "the two are equal"
    else:
        claim = f"the {'ratio' if logged else 'difference'} is {words.span(usual.low, usual.high)}"
    low, high = (words.rounded(total * end if logged else total + end) for end in usual[:2])
    share, result = words.share(usual.inside, usual.peers), words.number(words.rounded(total, 5))
    return Reason(
        "relation",
        f"{cell.name} does not match {words.listed(formula.columns)}",
        f"{cell.name} is {cell.text}, but {formula.text} is {result}; "
        f"in {share} of {evidence.rows(usual.peers)} {claim}",
        usual.peers,
        usual.inside,
        low=low,
        high=high,
    )


def whole_row(evidence: Evidence, where: Sequence[Condition]) -> Reason:
    same = int(conditions.count(evidence.meeting(where)))
    return Reason(
        WHOLE_ROW,
        f"odd as a whole, most of all in {where[0].name}",
        f"odd as a whole: {_filter(where)}; "
        f"{words.of(same, evidence.rows(evidence.size))} {'is' if same <= 1 else 'are'} like that",
        evidence.size,
        same,
        _filter(where),
    )


def _usual_range(ascending: Floats, value: float) -> words.Range:
    return words.usual_range(words.central_ranges(ascending), value)


def _filter(where: Sequence[Condition]) -> str | None:
    return " and ".join(condition.phrase for condition in where) or None


def _where(where: Sequence[Condition]) -> str:
    return f"where {_filter(where)}, " if where else ""


def _context(cell: Cell, where: Sequence[Condition]) -> str:
    """A cause names no ranges, which move from one month's table to the next."""
    others = [condition for condition in where if condition.name != cell.name]
    if not others:
        return ""
    return f" where {others[0].phrase}" if others[0].is_level else " for its row"
