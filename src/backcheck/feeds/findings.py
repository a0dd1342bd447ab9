"""What is wrong with a batch as a whole, as the findings of a scan."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import ODD_AT_MOST, Suspects
from backcheck.feeds.faults import Diagnosis, Fault
from backcheck.feeds.summaries import Summaries, Summary
from backcheck.feeds.yardstick import LEAST_BATCHES, is_share
from backcheck.table.schema.columns import Column

KIND = "batch_change"

_SIZE = "batch_size"  # this and the next, as where no earlier batches are known
_KINDS = {"rows": _SIZE, "covers": _SIZE, "blank": "blank_jump"}
_SURE = 0.99  # nothing is trained for these; each next one has a little less, to keep their order
_FEW_BATCHES = 10


def of_faults(faults: Sequence[Fault]) -> Iterator[Suspects]:
    for at, (column, excess, said, move, _) in enumerate(faults):
        name = move.statistic.name
        values = np.append(move.past, move.now) * (100 if is_share(name) else 1)
        *past, now = (f"{value:.4g}" for value in values)
        one = _finding(column or None, *said, _KINDS.get(name, KIND), excess >= 1, at)
        one.trace = " ".join([*past, f"*{now}"]) if np.isfinite(values).all() else None
        yield one


def with_cut_off(findings: Sequence[Suspects], cut: Suspects) -> list[Suspects]:
    """That the batch stops early is the cause of whatever else was said of its size."""
    of_size = [one for one in findings if one.kind == _SIZE]
    if not of_size:
        return list(findings)
    told = replace(of_size[0], column=cut.column, cause=cut.cause, reason=cut.reason)
    return [told, *(one for one in findings if one.kind != _SIZE)]


def of_columns(past: Summaries, columns: Sequence[Column]) -> Iterator[Suspects]:
    before, now = ([one.name for one in own] for own in (past.columns, columns))
    for name in (name for name in before if name not in now):
        yield _finding(
            name,
            f"{name} is missing",
            f"the batch lacks the column {name}, which the earlier ones had",
            KIND,
            True,
        )
    for name in (name for name in now if name not in before):
        reason = f"the earlier batches had no column {name}"
        yield _finding(name, f"{name} is a new column", reason, "extra_column", False)


def of_sending(past: Summaries, batch: Summary) -> Iterator[Suspects]:
    """A batch that has come before, or that is no later than the last."""
    about, marks = batch.about, [one.contents for one in past.batches if one.contents]
    times = np.array([one.time for one in past.batches[-_FEW_BATCHES:]])
    if about.contents in marks and len(set(marks)) == len(marks):
        twin = next(one for one in past.batches if one.contents == about.contents)
        when = "" if np.isnan(twin.time) else f", with rows of {words.day(twin.time)}"
        reason = f"the batch has the very rows of an earlier one: {words.text(twin.name)}{when}"
        yield _finding(None, "the batch was sent before", reason, "seen_before", True)
    elif about.time <= times[-1] and np.all(np.diff(times) > 0):
        now, then = words.moment(about.time), words.moment(times[-1])
        reason = f"the middle of {past.time} is {now}, and in the last batch it was {then}"
        yield _finding(past.time, "the batch is no later than the last", reason, KIND, False)


def caveat(diagnosis: Diagnosis) -> str | None:
    """How little a short past can tell."""
    count = len(diagnosis.past.batches)
    known = f"{count} earlier batch{'es' * (count != 1)}"
    if count < LEAST_BATCHES:
        return f"with {known}, nothing can be told of how batches vary; that takes {LEAST_BATCHES}"
    if count >= _FEW_BATCHES:
        return None
    said, moves = f"with only {known}, little can be told", diagnosis.moves
    sizes = [one for one in moves if one.statistic.name == "size"]
    if factors := sorted(
        (
            diagnosis.yardstick.factor_at(one, 1 / max(moves.for_each_sigma(one), 1e-9)),
            one.statistic.column,
        )
        for one in sizes
    ):
        factor, column = factors[len(factors) // 2]
        times = words.number(words.rounded(factor, 2))
        said += f": {column} could be {times} times its usual size, and pass"
    return said


def _finding(
    column: str | None, cause: str, reason: str, kind: str, is_error: bool, place: int = 0
) -> Suspects:
    probability = round((_SURE if is_error else ODD_AT_MOST) - min(place, 100) / 1000, 3)
    return Suspects(
        None,
        column,
        cause,
        reason,
        kind=kind,
        compares_rows=True,
        probability=probability,
        is_stated=True,
    )
