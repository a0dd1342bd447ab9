"""A cell that the rows which share its key contradict."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace
from rapidfuzz.distance import OSA

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.headers import name_one_thing
from backcheck.parts import Floats, Indices, Ints, Part, lazy, require, require_within
from backcheck.regularities.dependencies import (
    BLANK,
    OTHER,
    Dependency,
    dependencies,
    joined,
    places_in,
)
from backcheck.regularities.differences import form_measures
from backcheck.regularities.texts import columns_of
from backcheck.regularities.vocabulary import Vocabulary
from backcheck.table.schema.encoded import EncodedTable

_MOST_COLUMNS = 200  # every key is screened against them all
_FIRM_MARGIN = 4.0  # votes to each dissent, at which a group neither adds nor takes away
_MOST_MARGIN = 3.5  # nats past that, or 130 votes to one
BY_DEFINITION = 4.0  # nats: a key that leaves one mistake in 55 does more than tend
_REMEMBERED = 20_000  # pairs of texts
_FEW_DISSENT = 12  # more rows than this in one group are a minority, and not slips
# In the benchmark of cells, the value of a smaller majority is right about half the time at best.
CLEAR_MAJORITY = 0.7


class _Dissent(NamedTuple):
    strength: float
    dependency: Dependency
    group: int
    code: int  # the cell's own


class Outvoted(Part, tag="outvoted", frozen=True):
    """Rows that share a key, of one column or two, agree on a column, and this cell does not.

        currency is USD; where country is Switzerland, 375 of 378 values are CHF

    The evidence grows with how well the key holds elsewhere, and with the size of the vote. Real
    keys have true exceptions, so it takes a dirty table or a second sign to make an error. Where
    each of two cells contradicts the other, the one with more against it is named, or the sentence
    says both. Cells that one slip in their key would explain are left to the detector. It suggests
    the majority's value, where the majority is clear or two keys agree on it.
    """

    rows: int
    vocabularies: tuple[Vocabulary, ...]
    dependencies: tuple[Dependency, ...]

    def __post_init__(self) -> None:
        for one in self.dependencies:
            require(
                all(0 <= at < len(self.vocabularies) for at in (*one.key, one.target)), "a bad key"
            )
            require_within(one.usual, 0, len(self.vocabularies[one.target]))
            parts = one.groups & (2**31 - 1), one.groups >> 31
            for at, own in zip(one.key[::-1], parts, strict=False):
                require_within(own, 0, len(self.vocabularies[at]))

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        columns = columns_of(table, ["category", "text", "date", "number"])[:_MOST_COLUMNS]
        known = [one for column in columns if (one := Vocabulary.learn(table, column))]
        if len(known) < 2:
            return None
        # Rows that share a measurement, such as 1.386, do so by chance.
        may_be_key = [bool(np.all(one.numbers % 1 == 0)) for one in known]
        found = list(
            dependencies(
                np.array([one.codes(table) for one in known]),
                may_be_key,
                table.fitted_rows / len(table),
            )
        )
        used = sorted({at for one in found for at in (*one.key, one.target)})
        renumbered = (
            replace(one, key=tuple(map(used.index, one.key)), target=used.index(one.target))
            for one in found
        )
        return (
            cls(len(table), tuple(known[at] for at in used), tuple(renumbered)) if found else None
        )

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        if len(table) == 1 and self._agrees(table):
            return
        codes = {at: self.vocabularies[at].codes(table) for at in self._used}
        by_row: dict[int, dict[int, list[_Dissent]]] = {}
        for one, *found in self._dissents(table, codes):
            for row, nats, group, code in zip(*(some.tolist() for some in found), strict=True):
                dissents = by_row.setdefault(row, {}).setdefault(one.target, [])
                dissents.append(_Dissent(nats, one, group, code))
        alike: dict[tuple[tuple[_Dissent, ...], bool, int | None], list[int]] = {}
        for row, cells in by_row.items():
            for dissents, is_alone in self._blamed(codes, row, cells):
                # Cells that do not repeat differ from each other too.
                own_row = row if dissents[0].code == OTHER else None
                alike.setdefault((tuple(dissents), is_alone, own_row), []).append(row)
        for (against, is_alone, _), own_rows in alike.items():
            yield self._report(table, own_rows, against, is_alone)

    def leads(self, table: EncodedTable) -> Iterator[Suspects]:
        """Every dissent, before any is excused by another."""
        codes = {at: self.vocabularies[at].codes(table) for at in self._used}
        found = list(self._dissents(table, codes))
        singles = {one.target: np.zeros(len(table), np.uint8) for one, *_ in found}
        for one, rows, *_ in found:
            singles[one.target][rows] += len(one.key) == 1
        for one, rows, _, groups, own in found:
            target = self.vocabularies[one.target]
            measures: dict[str, Any] = self._measures(one, groups, own) | {
                "keys": np.log(np.maximum(singles[one.target][rows], 1.0)),
                "is_alone": True,
                "is_told_from_its_key": True,
                "is_respelling": _may_be_respelt(target, own, one.usual[groups]),
            }
            is_notable = _is_notable(one, groups, own)
            yield Suspects(rows[is_notable], target.column, "", "", is_notable=True)
            for sort, at in [("blank", own == BLANK), ("value", own != BLANK)]:
                some = {name: m[at] if np.ndim(m) else m for name, m in measures.items()}
                yield Suspects(rows[at], target.column, "", "", some, sort)

    def _dissents(
        self, table: EncodedTable, codes: dict[int, Ints]
    ) -> Iterator[tuple[Dependency, Ints, Floats, Ints, Ints]]:
        """For each dependency, the rows that go against it: their strengths, groups and codes."""
        for one in self.dependencies:
            groups, own = places_in(one.groups, joined(codes, one.key)), codes[one.target]
            rows = np.flatnonzero((groups != OTHER) & (one.usual.take(groups) != own))
            if not len(rows) or table.given(self.vocabularies[one.target].column) is None:
                continue
            vote = _of_vote(one, groups[rows], own[rows])
            strength = (
                one.strength + vote["margin"] + vote["few"] + vote["few_blanks"] - vote["is_blank"]
            )
            rows, strength = rows[strength > 0], strength[strength > 0]
            yield one, rows, strength, groups[rows], own[rows]

    def _measures(self, one: Dependency, groups: Any, codes: Any) -> dict[str, Any]:
        """Those that follow from one dissent, or from arrays of them."""
        target, *keys = (self.vocabularies[at].column for at in (one.target, *one.key))
        return (
            one.measures
            | _of_vote(one, groups, codes)
            | {
                "is_lone_dissent": one.sizes[groups] - one.votes[groups] <= 1,
                "is_mutual": (one.key, one.target) in self._mutual,
                "is_named_as_its_key": any(name_one_thing(key, target) for key in keys),
                "is_seen_nowhere_else": codes == OTHER,
            }
        )

    def _agrees(self, row: EncodedTable) -> bool:
        """Whether a single row has no dissent, without the fixed cost of arrays."""
        codes = {at: self.vocabularies[at].code_of(row) for at in self._used}
        return all(one.allows(codes) for one in self.dependencies)

    @lazy
    def _mutual(self) -> set[tuple[tuple[int, ...], int]]:
        """Keys with their targets, where each names the other, as a code and its label do."""
        return {((one.target,), one.key[0]) for one in self.dependencies if len(one.key) == 1}

    @lazy
    def _used(self) -> set[int]:
        return {at for one in self.dependencies for at in (*one.key, one.target)}

    def _blamed(
        self, codes: dict[int, Ints], row: int, cells: dict[int, list[_Dissent]]
    ) -> list[tuple[list[_Dissent], bool]]:
        """With whether each is alone in its row to go against its key.

        A wrong key makes right cells look wrong, so a cell that is blamed loses its vote, and
        cells that one other value of their key would mend are not blamed at all.
        """
        wrong: set[int] = set()
        blamed = []
        for target in sorted(cells, key=lambda target: -_joint_strength(cells[target])):
            if dissents := [one for one in cells[target] if wrong.isdisjoint(one.dependency.key)]:
                wrong.add(target)
                blamed.append(dissents)
        against = [one.dependency for dissents in blamed for one in dissents]
        shared = set.intersection(*(set(one.key) for one in against)) if blamed[1:] else set()
        if any(
            set.intersection(*(one.menders(at, codes, row) for one in against)) for at in shared
        ):
            return []
        return [(dissents, not shared) for dissents in blamed]

    def _report(
        self, table: EncodedTable, rows: list[int], dissents: Sequence[_Dissent], is_alone: bool
    ) -> Suspects:
        _, one, group, code = max(dissents, key=lambda dissent: dissent.strength)
        target, keys = self.vocabularies[one.target], [self.vocabularies[at] for at in one.key]
        usual, votes, size = (
            target.written(one.usual[group]),
            int(one.votes[group]),
            int(one.sizes[group]),
        )
        codes = one.key_codes(group)
        where = " and ".join(
            f"{key.column} is {words.text(key.written(at))}"
            for key, at in zip(keys, codes, strict=True)
        )
        agreeing = sum(d.dependency.usual[d.group] == one.usual[group] for d in dissents)
        is_settled = votes >= CLEAR_MAJORITY * size or agreeing == len(dissents) > 1

        own = target.written(code) if code >= 0 else table.written(rows[0], target.column)
        own = "" if code == BLANK else (own or "").strip()
        is_respelling = _is_respelling(own, usual)
        is_told = len(dissents) > 1 or is_respelling
        is_mutual = (one.key, one.target) in self._mutual
        # Each of the two cells is then as much against the other.
        doubt = f", so it or {keys[0].column} is wrong" * (is_mutual and code >= 0 and not is_told)

        def reason() -> str:
            values = f"{votes:,} of {size:,} {'sampled ' * (self.rows < table.fitted_rows)}values"
            peers = f"where {where}, {values} are {words.text(usual)}"
            return f"{target.column} is {words.text(own)}; {peers}{doubt}"

        measures = {name: float(own) for name, own in self._measures(one, group, code).items()} | {
            "keys": _witnesses(dissents),
            "is_alone": is_alone,
            "is_told_from_its_key": not doubt,
            "is_respelling": bool(target.texts) and is_respelling,
        }
        return Suspects(
            rows,
            target.column,
            cause=f"{target.column} disagrees with its {words.listed([k.column for k in keys])}",
            reason=reason,
            measures=measures,
            sort="blank" if code == BLANK else "value",
            expected=usual,
            proposal=usual if is_settled else None,
            peers=size,
            matches=votes,
            usual=f"are {usual}",
            where=where,
            is_notable=bool(_is_notable(one, group, code)),
            relies_on=[key.column for key in keys],
        )


def _of_vote(one: Dependency, groups: Any, codes: Any) -> dict[str, Any]:
    """The measurements of a cell with its code in its group, or of arrays of them."""
    votes = one.votes[groups]
    dissent = np.maximum(one.sizes[groups] - votes, 1)
    return {
        "margin": np.minimum(np.log(votes / dissent / _FIRM_MARGIN), _MOST_MARGIN),
        "few": np.minimum(-np.log(dissent / _FEW_DISSENT), 0),
        "is_blank": codes == BLANK,
        "few_blanks": one.filled * (codes == BLANK),
    }


def _is_notable(one: Dependency, groups: Any, codes: Any) -> Any:
    votes, sizes = one.votes[groups], one.sizes[groups]
    return (
        (votes >= _FIRM_MARGIN * (sizes - votes)) & (codes != BLANK) & (one.holds >= BY_DEFINITION)
    )


def _may_be_respelt(target: Vocabulary, codes: Ints, usual: Indices) -> Any:
    if not target.texts:
        return False
    pairs, owners = np.unique(codes << 31 | usual, return_inverse=True)
    named = zip((pairs >> 31).tolist(), (pairs & (2**31 - 1)).tolist(), strict=True)
    found = [a < 0 or _is_respelling(target.texts[a].strip(), target.texts[b]) for a, b in named]
    return np.array(found, np.bool_)[owners]


@lru_cache(_REMEMBERED)
def _is_respelling(text: str, usual: str) -> bool:
    if form_measures(text, usual):
        return True
    is_near = OSA.distance(text, usual) <= min(len(usual) // 5, 2)
    return is_near and re.sub(r"\D", "", text) == re.sub(r"\D", "", usual)


def _witnesses(dissents: Sequence[_Dissent]) -> float:
    """Keys that share a column are hardly separate witnesses, so only single ones add up."""
    return math.log(max(sum(len(one.dependency.key) == 1 for one in dissents), 1))


def _joint_strength(dissents: Sequence[_Dissent]) -> float:
    return max(one.strength for one in dissents) + _witnesses(dissents)
