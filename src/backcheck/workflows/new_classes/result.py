"""What `new_classes` returns."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from backcheck.report.wording import counted, percent, shortened
from backcheck.workflows.inputs import GuardedPage
from backcheck.workflows.new_classes.traits import Trait

GROUPS = pl.Schema(
    {"group": pl.Int64(), "size": pl.Int64(), "description": pl.String(), "typical": pl.List(int)}
)


class Candidate(NamedTuple):
    size: int
    unfamiliar: int
    traits: list[Trait]
    typical: list[int]
    cells: pl.DataFrame  # of the typical rows

    def shown(self, most: int = 30) -> pl.DataFrame:
        """The typical rows, with the columns that set them apart first."""
        names = dict.fromkeys([*(trait.column for trait in self.traits), *self.cells.columns])
        return pl.DataFrame([self.cells[name] for name in names][:most])


@dataclass(frozen=True, eq=False, repr=False)
class NewClasses(GuardedPage):
    """`members` has each `row` that is `unfamiliar` or in a `group`, by its position from 0.

    For a file it also has the `file` and the `line`, which is the line or row (see `unit`) that the
    file's own program shows. A class of fewer rows than `least_size` may have been missed.
    """

    table: str
    rows: int
    unfamiliar: int
    least_size: int
    members: pl.DataFrame
    unit: str
    notices: list[str]
    _files: list[str]
    _candidates: list[Candidate]

    _template = "new_classes.html"

    @property
    def groups(self) -> pl.DataFrame:
        """Largest first: `group`, `size`, `description`, and the positions of `typical` rows."""
        rows = [
            (group, found.size, "; ".join(map(str, found.traits)), found.typical)
            for group, found in enumerate(self._candidates, 1)
        ]
        return pl.DataFrame(rows, GROUPS, orient="row")

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        figures = {"table": self.table, "rows": self.rows, "unfamiliar": self.unfamiliar}
        figures["least_size"] = self.least_size
        tables = {"groups": self.groups.to_dicts(), "members": self.members.to_dicts()}
        return figures | tables | {"unit": self.unit, "notices": self.notices}

    def __repr__(self) -> str:
        return f"{self._headline}. {self._summary}"

    @property
    def _named_by(self) -> str:
        return "id" if "id" in self.members else self.unit

    def _places(self, rows: list[int]) -> list[str]:
        """Where a person finds these members: by `unit`, and by file if there are several."""
        if not self._files:
            return list(map(str, rows))
        found = self.members[self.members["row"].search_sorted(pl.Series(rows, dtype=pl.Int64))]
        if "id" in found:
            return [shortened(own or "(blank)", 60) for own in found["id"]]
        if len(self._files) == 1:
            return list(map(str, found["line"]))
        # Parts in different folders often have one name.
        shared = os.path.commonpath(self._files)
        return [
            f"{line} of {shortened(os.path.relpath(file, shared), 60)}"
            for line, file in found.select("line", "file").rows()
        ]

    def _rows_of(self, group: int) -> list[int]:
        return self.members.filter(group=group)["row"].to_list()

    @property
    def _headline(self) -> str:
        count = len(self._candidates)
        return (
            counted(count, "candidate class", "candidate classes")
            if count
            else "No new class found"
        )

    @property
    def _summary(self) -> str:
        grouped = min(sum(found.unfamiliar for found in self._candidates), self.unfamiliar)
        opening = f"Unfamiliar: {self.unfamiliar:,} of {counted(self.rows, 'row')}."
        if not self._candidates:
            return f"{opening}{' They form no group.' * (self.unfamiliar > 1)} {self._limits}"
        rest = ", and the rest are scattered" * (grouped < self.unfamiliar)
        together = f" Of those, {grouped:,} lie in a group{rest}." * (grouped > 0)
        others = sum(found.size - found.unfamiliar for found in self._candidates)
        passed = f" {others:,} of the grouped rows passed as familiar." * (others > 0)
        return opening + together + passed

    @property
    def _limits(self) -> str:
        if self.least_size > self.rows:
            return (
                f"This batch is too small to tell: a class needs {self.least_size:,} rows to show."
            )
        return (
            f"A class of under {self.least_size:,} rows ({percent(self.least_size / self.rows)} of "
            "this batch) could have been missed, and so could one of any size that lies among the "
            "known rows."
        )
