"""How many rows a batch has, within wide limits."""

import math
from typing import NamedTuple

import numpy as np

from backcheck.parts import Ints, Mask
from backcheck.rules.drafting.evidence import Proposal
from backcheck.rules.drafting.record import FAILS_ONE_IN, earlier, with_record

NAME = "a usual number of rows"
_MARGIN = 3  # times, as a range has it. The gate's own check of a batch's size is the close one


class Batching(NamedTuple):
    """How a table was cut."""

    period: str | None = None  # such as "day", unless each file is a batch
    is_guessed: bool = False


def row_count(sizes: Ints, batching: Batching) -> Proposal | None:
    """A table that was cut by time may also be scanned whole, so it gets no upper limit."""
    (low, high), first = _limits(sizes, batching), earlier(len(sizes))
    if batching.period and low < 2:
        return None
    says = f"count(*) >= {low}" if batching.period else f"count(*) BETWEEN {low} AND {high}"
    batch = f"a batch of one {batching.period}" if batching.period else "a batch"
    seen = f"{batch} has {sizes.min():,} to {sizes.max():,} rows"
    one = Proposal(NAME, says, seen, "odd" if batching.is_guessed else "error")
    return with_record(
        one, _outside(sizes, low, high), _outside(sizes, *_limits(sizes[:first], batching))
    )


def _limits(sizes: Ints, batching: Batching) -> tuple[int, float]:
    """A few of the smallest batches may be broken ones, which the rule should fail."""
    least = int(np.sort(sizes)[len(sizes) // FAILS_ONE_IN]) // _MARGIN
    most = int(sizes.max()) * _MARGIN
    low, high = least // _unit(least) * _unit(least), -(-most // _unit(most)) * _unit(most)
    return max(low, 1), math.inf if batching.period else high


def _unit(count: int) -> int:
    return 10 ** (len(str(count)) - 1)


def _outside(sizes: Ints, low: int, high: float) -> Mask:
    return (sizes < low) | (sizes > high)
