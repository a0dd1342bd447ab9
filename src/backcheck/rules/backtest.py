"""How rules would have fared on each of a table's past batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from backcheck.parts import Ints, Mask
from backcheck.rules import keys
from backcheck.rules.check import Breaches, Rules
from backcheck.rules.evaluation import Totals
from backcheck.rules.file import Rule

Parts = Sequence[tuple[int, Ints]]  # of some rows: a batch's number, and the places of its own


class Stretch(NamedTuple):
    """Some or all of one batch's rows."""

    batch: int
    rows: int
    broken: Ints  # rows, by rule
    hashes: Mapping[str, np.ndarray]
    totals: Mapping[int, Totals]


def stretches(rules: Rules, found: Breaches, parts: Parts) -> Iterator[Stretch]:
    """`found` has its totals by these parts."""
    part_of = np.full(found.rows, len(parts))  # the last is for rows of no batch
    for at, (_, rows) in enumerate(parts):
        part_of[rows] = at
    cells, broken = (
        found.cells["rule", "row"].unique(),
        np.zeros((len(parts) + 1, len(rules.rules)), np.int64),
    )
    places = cells["row"].to_numpy() - found.keys.places.first_row
    np.add.at(broken, (part_of[places], cells["rule"].to_numpy()), 1)
    for at, (batch, rows) in enumerate(parts):
        hashes = {name: own[rows] for name, own in found.keys.hashes.items()}
        totals = {rule: own[at] for rule, own in found.totals.items()}
        yield Stretch(batch, len(rows), broken[at], hashes, totals)


@dataclass(frozen=True)
class Backtest:
    """Of the batches that have rows, in their order."""

    batches: Sequence[int]
    sizes: Ints
    broken: Ints  # rows, by rule and batch
    failed: Mask  # by rule and batch

    @classmethod
    def of(cls, rules: Rules, found: Iterable[Stretch]) -> "Backtest":
        by_batch: dict[int, list[Stretch]] = {}
        for one in found:
            by_batch.setdefault(one.batch, []).append(one)
        batches = sorted(by_batch)
        sizes = np.array([sum(one.rows for one in by_batch[batch]) for batch in batches], np.int64)
        broken = np.zeros((len(rules.rules), len(batches)), np.int64)
        failed = np.zeros(broken.shape, np.bool_)
        for place, own in enumerate(map(by_batch.__getitem__, batches)):
            broken[:, place] = sum(one.broken for one in own)
            for at, rule in enumerate(rules.rules):
                if not rule.condition:
                    hashes = np.concatenate([one.hashes[rule.name] for one in own])
                    broken[at, place] = len(keys.repeated(hashes)[0])
                elif at in own[0].totals:
                    totals = [one.totals[at] for one in own]
                    failed[at, place] = rules.of_batch(at, totals) is not None
        for at, rule in enumerate(rules.rules):
            failed[at] |= failures(rule, broken[at], sizes)
        return cls(batches, sizes, broken, failed)


def failures(rule: Rule, broken: Ints, sizes: Ints) -> Mask:
    """By batch, whether more of its rows break the rule than may."""
    counts = zip(broken.tolist(), sizes.tolist(), strict=True)
    return np.array([count > 0 and not rule.tolerates(count, rows) for count, rows in counts], bool)
