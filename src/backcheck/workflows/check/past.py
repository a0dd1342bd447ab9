"""A baseline held against today's tables, which may have been renamed, added or left out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from backcheck.links.orphans import Held
from backcheck.links.profile import Profile
from backcheck.links.reference import Reference
from backcheck.table.sources.folders import names_table
from backcheck.workflows.check.baseline_file import OldReference, OldTable
from backcheck.workflows.check.gathering import Table

DEFAULT_NAME = "backcheck-baseline.csv"


@dataclass(frozen=True)
class Past:
    path: Path
    tables: dict[str, OldTable]  # by their names from its folder

    def key(self, table: Table) -> str:
        return table.key(self.path.absolute().parent)

    def matched(
        self, tables: Mapping[str, Table], profiles: Mapping[str, Profile]
    ) -> dict[str, str]:
        """For each table that it knows, its key. A new file may be one that is gone, renamed."""
        keys = {name: self.key(table) for name, table in tables.items()}
        matched = {name: key for name, key in keys.items() if key in self.tables}
        gone = [key for key in self.tables if key not in matched.values() and self._is_gone(key)]
        for name in [name for name in profiles if name not in matched]:
            alike = [
                key for key in gone if self.tables[key].columns == list(profiles[name].columns)
            ]
            if alike:
                matched[name] = max(
                    alike, key=lambda key: self._likeness(key, keys[name], profiles[name])
                )
                gone.remove(matched[name])
        return matched

    def references(
        self, matched: Mapping[str, str], profiles: Mapping[str, Profile]
    ) -> Iterator[Reference]:
        """Those that held then are held to, however far an edit has broken them."""
        names = {key: name for name, key in matched.items() if name in profiles}
        for key, name in names.items():
            for one in self.tables[key].references:
                if one.tables and set(one.tables) <= names.keys():
                    targets = tuple(names[own] for own in one.tables)
                    sides = [
                        (name, one.columns),
                        *((own, one.to) for own in targets if profiles[own].rows),
                    ]
                    if all(c in profiles[table].columns for table, own in sides for c in own):
                        why = "it held when the baseline was written"
                        yield Reference(name, one.columns, targets, one.to, why, "baseline")

    def reference(self, held: Held, tables: Mapping[str, Table]) -> OldReference:
        one = held.reference
        targets = tuple(self.key(tables[name]) for name in one.targets)
        return OldReference(one.columns, targets, one.target_columns)

    def lasting(self, is_whole_run: bool, unread: set[str]) -> dict[str, OldTable]:
        """What a new baseline takes over, for tables that this run did not see."""
        return {
            key: old
            for key, old in self.tables.items()
            if any(key == one or key.startswith(f"{one}/") for one in unread)
            or not (is_whole_run or self._is_gone(key))
        }

    def _is_gone(self, key: str) -> bool:
        path = PurePosixPath(key)
        return (
            "://" not in key
            and names_table(path)
            and not any((self.path.parent / one).is_file() for one in (path, *path.parents))
        )

    def _likeness(self, key: str, new_key: str, profile: Profile) -> tuple[bool, int]:
        is_moved = PurePosixPath(key).name == PurePosixPath(new_key).name
        return is_moved, -abs(self.tables[key].rows.total() - profile.rows)
