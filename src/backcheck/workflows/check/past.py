"""A baseline held against today's tables, which may have been renamed, added or left out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.links.across import Across
from backcheck.links.orphans import ORPHAN
from backcheck.links.profile import Profile
from backcheck.links.reference import Copy, Reference
from backcheck.links.tables import Placed, judged
from backcheck.links.totals import LINES_TOTAL
from backcheck.parts import lazy
from backcheck.table.sources.folders import names_table
from backcheck.workflows.check.baseline import view_of
from backcheck.workflows.check.baseline_file import OldReference, OldTable
from backcheck.workflows.check.gathering import Gathering, Table, relative

DEFAULT_NAME = "backcheck-baseline.csv"

_LEAST_SHARED = 0.6  # of its columns, for a new table to be one that is gone


@dataclass(frozen=True)
class Past:
    path: Path
    tables: dict[str, OldTable]  # by their names from its folder

    @property
    def root(self) -> Path:
        return self.path.absolute().parent

    def key(self, table: Table) -> str:
        return table.key(self.root)


@dataclass(frozen=True)
class Since:
    """What has become of the baseline's tables."""

    past: Past
    gathering: Gathering
    profiles: Mapping[str, Profile]

    @lazy
    def keys(self) -> dict[str, str]:
        return {name: self.past.key(table) for name, table in self.gathering.tables.items()}

    @lazy
    def gone(self) -> list[str]:
        """A table that this run merely left out is not gone."""
        here, tables = set(self.keys.values()), self.gathering.tables
        wholes = {
            key.removesuffix(tables[n].part) for n, key in self.keys.items() if tables[n].part
        }
        wholes = set() if self.gathering.schema else wholes
        return [key for key in self.past.tables if key not in here and self._is_gone(key, wholes)]

    @lazy
    def matched(self) -> dict[str, str]:
        """For each table that it knows, its key. A new table may be one that is gone, renamed."""
        matched = {name: key for name, key in self.keys.items() if key in self.past.tables}
        new = [name for name in self.profiles if name not in matched]
        pairs = [(self._likeness(name, key), name, key) for name in new for key in self.gone]
        for (shared, *_), name, key in sorted(pairs, reverse=True):
            if shared >= _LEAST_SHARED and name not in matched and key not in matched.values():
                matched[name] = key
        return matched

    def references(self) -> Iterator[Reference]:
        """Those that held then are held to, however far an edit has broken them."""
        for key in self._names:
            for one in self.past.tables[key].references:
                left = [own for own in one.tables if own not in self._lost]
                if left and {*left} <= self._names.keys() and (now := self._today(key, one, left)):
                    yield now

    def losses(self) -> Iterator[Placed]:
        """Where the other side of what held is no longer there at all."""
        for key, old in self.past.tables.items():
            for one in old.references:
                yield from self._lost_target(key, one) if key in self._names else ()
                yield from self._lost_lines(key, one) if key in self._lost else ()

    def recorded(self, name: str, across: Across) -> list[OldReference]:
        return [
            OldReference(
                one.columns,
                tuple(self.keys[target] for target in one.targets),
                one.target_columns,
                tuple(sorted(across.copies.get(one, ()))),
                tuple(sorted(across.sums.get(one, ()))),
            )
            for one in (held.reference for held in across.references if held.is_firm)
            if one.table == name
        ]

    def lasting(self, is_whole_run: bool, context: set[str]) -> dict[str, OldTable]:
        """What a new baseline takes over, for tables that this run did not judge."""
        unread = {
            self.keys.get(name) or relative(Path(name), self.past.root)
            for name in (*self.gathering.failures, *context)
        }
        return {
            key: old
            for key, old in self.past.tables.items()
            if any(key == one or key.startswith(f"{one}/") for one in unread)
            or not (is_whole_run or key in self.gone)
        }

    @lazy
    def _names(self) -> dict[str, str]:
        """By key, of the tables that were read."""
        return {key: name for name, key in self.matched.items() if name in self.profiles}

    @lazy
    def _lost(self) -> set[str]:
        return {*self.gone} - {*self.matched.values()}

    def _columns(self, key: str, old: Sequence[str]) -> tuple[str, ...]:
        """Today's names for them, or none if one is missing."""
        profile = self.profiles[self._names[key]]
        view = view_of(self.past.tables[key].columns, list(profile.columns))
        today = {then: now for now, then in view.items()}
        found = [today.get(name) if profile.rows else name for name in old]
        return () if None in found else tuple(name for name in found if name is not None)

    def _today(self, key: str, one: OldReference, targets: Sequence[str]) -> Reference | None:
        columns, (to, *others) = self._columns(key, one.columns), self._to(one, targets)
        if not (columns and to and self.profiles[self._names[key]].rows) or {*others} - {to}:
            return None
        copies = (
            self._columns(key, [own.column]) + self._columns(targets[0], [own.original])
            for own in one.copies
        )
        sums = (
            own._replace(total=total[0], factors=factors)
            for own in one.sums
            if (total := self._columns(targets[0], [own.total]))
            and len(factors := self._columns(key, own.factors)) == len(own.factors)
        )
        return Reference(
            self._names[key],
            columns,
            tuple(self._names[own] for own in targets),
            to,
            "it held when the baseline was written",
            "baseline",
            copies=tuple(Copy(*pair) for pair in copies if pair[1:]),
            sums=tuple(sums),
        )

    def _to(self, one: OldReference, targets: Sequence[str]) -> list[tuple[str, ...]]:
        return [self._columns(own, one.to) for own in targets]

    def _lost_target(self, key: str, one: OldReference) -> Iterator[Placed]:
        left = [own for own in one.tables if own not in self._lost]
        if not {*left} <= self._names.keys() or any(self._to(one, left)):
            return
        lack = f"{left[0]} has no {words.listed(one.to)}" if left else f"{one.tables[0]} is gone"
        if columns := self._columns(key, one.columns):
            yield from self._loss(key, columns[0], ORPHAN, "has lost its target", lack)

    def _lost_lines(self, key: str, one: OldReference) -> Iterator[Placed]:
        """While a file of the same header is left, the totals themselves tell."""
        header = self.past.tables[key].columns
        if not any(list(own.columns) == header for own in self.profiles.values()):
            for target in (own for own in one.tables if own in self._names):
                for total in (name for own in one.sums for name in self._columns(target, own[:1])):
                    lack = f"{key} is gone"
                    yield from self._loss(target, total, LINES_TOTAL, "has lost its rows", lack)

    def _loss(self, key: str, column: str, kind: str, what: str, lack: str) -> Iterator[Placed]:
        reason = f"{column} {what}: {lack}; if that is meant, write the baseline again"
        if self.profiles[name := self._names[key]].rows:
            yield Placed(
                name, judged(Suspects(None, column, f"{column} {what}", reason), kind, True)
            )

    def _is_gone(self, key: str, wholes: set[str]) -> bool:
        """`wholes` are the workbooks, archives and databases that were read."""
        path, root = PurePosixPath(key), self.past.root
        if parts := [key.removeprefix(whole) for whole in wholes if key.startswith(whole)]:
            return not ((root / path).exists() or self.gathering.settings.excludes([key, *parts]))
        is_there = any((root / one).is_file() for one in (path, *path.parents))
        return "://" not in key and any(map(names_table, (path, *path.parents))) and not is_there

    def _likeness(self, name: str, key: str) -> tuple[float, bool, int]:
        old, profile = self.past.tables[key], self.profiles[name]
        shared = len(profile.columns.keys() & {*old.columns})
        is_moved = PurePosixPath(key).name == PurePosixPath(self.keys[name]).name
        further = abs(old.rows.total() - profile.rows)
        return shared / max(len(old.columns), len(profile.columns), 1), is_moved, -further
