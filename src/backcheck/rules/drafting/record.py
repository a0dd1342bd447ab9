"""What a proposal's record on past batches makes of it.

A rule that is drafted from all the batches passes them by construction. So one that takes its
limits from the data has a forerunner, drafted in the same way from the earlier half, and is judged
by how that fared on the later half.
"""

from typing import NamedTuple

import numpy as np

from backcheck.parts import Ints, Mask
from backcheck.rules.backtest import failures
from backcheck.rules.drafting.evidence import Proposal
from backcheck.rules.file import Rule

LEAST_BATCHES = 8  # so that a forerunner has four to learn from, and four to be tried on
FAILS_ONE_IN = 30  # batches, which is as often as the gate may fail a plain one
_SHARES = 0.999, 0.995, 0.99, 0.98, 0.95, 0.9  # below the last, a rule says too little


class Record(NamedTuple):
    """Counts of rows, by batch."""

    sizes: Ints
    broken: Ints
    of_forerunner: Ints | None = None


def earlier(batches: int) -> int:
    """How many of them a forerunner is drafted from."""
    return batches // 2


def held(
    rule: Rule, one: Proposal, whole: Proposal | None, record: Record
) -> tuple[Proposal, int] | None:
    """With the batches that it fails. `whole` is what the table, taken as one, makes of it."""
    failing = np.count_nonzero(record.broken)
    is_kept = whole is not None and whole.severity == "error"
    # A few failures, all on cells that look wrong anyway, are what a rule is for.
    if one.severity == "error" and not (is_kept and failing <= _allowed(record) + (failing == 1)):
        share = _share(rule, record)
        whole = one._replace(mostly=share) if share else whole and whole._replace(severity="odd")
    if whole is None:
        return None
    rule = rule._replace(mostly=whole.mostly)
    failed, unseen = (
        None if own is None else failures(rule, own, record.sizes) for own in record[1:]
    )
    assert failed is not None
    if 2 * failed.sum() > len(failed):
        return None
    return with_record(whole, failed, unseen), int(failed.sum())


def with_record(one: Proposal, failed: Mask, of_forerunner: Mask | None) -> Proposal:
    said = (
        f"{one.evidence}; held in {np.sum(~failed):,} of the {len(failed):,} batches drafted from"
    )
    if of_forerunner is None:
        return one._replace(evidence=said)
    first = earlier(len(failed))
    later = of_forerunner[first:]
    said += f"; drafted from the first {first:,}, in {np.sum(~later):,} of the next {len(later):,}"
    # Its limits were outgrown once, and so may be again.
    is_outgrown = bool(np.any(later & ~failed[first:]))
    return one._replace(evidence=said, severity="odd" if is_outgrown else one.severity)


def _allowed(record: Record) -> int:
    return len(record.sizes) // FAILS_ONE_IN


def _share(rule: Rule, record: Record) -> float | None:
    """The highest that leaves room for twice the breaches of a batch, and two more."""
    for share in _SHARES:
        failed = failures(rule._replace(mostly=share), 2 * record.broken + 2, record.sizes)
        if failed.sum() <= _allowed(record):
            return share
    return None
