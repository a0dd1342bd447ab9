"""How a table's columns are read: learned once, then held to for every later table."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_args

import numpy as np
import polars as pl
from msgspec.structs import replace

from backcheck.errors import InputError, warn
from backcheck.parts import Part, lazy, require
from backcheck.table.distinct import FactoredColumns
from backcheck.table.frames import as_array, as_frame, is_row
from backcheck.table.names import check_known, is_saved_index, positional, respelled_names
from backcheck.table.parse.notation import Evidence, Notation
from backcheck.table.parse.values import holds_text
from backcheck.table.schema.columns import Column, Feature, Kind
from backcheck.table.schema.counts import Counts
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.encoder import Encoder
from backcheck.table.schema.inference import learn_column
from backcheck.table.schema.kinds import Verdict, guess_kind
from backcheck.table.text import quoted
from backcheck.table.threads import require_threads

KINDS: tuple[str, ...] = get_args(Kind)
_ROLES: dict[str, list[tuple[str, ...]]] = {
    "number": [("number",)],
    "category": [("category",)],
    "date": [
        ("hour",),
        ("moment",),
        ("hour", "moment"),
        ("weekday", "moment"),
        ("hour", "weekday", "moment"),
    ],
}


class Schema(Part, tag="schema", frozen=True):
    columns: tuple[Column, ...]  # in the table's order
    features: tuple[Feature, ...]  # by column name
    rows: int  # that the levels were counted over
    named: bool = True  # False for an array, or a file with no header

    def __post_init__(self) -> None:
        roles: dict[str, tuple[str, ...]] = {column.name: () for column in self.columns}
        require(len(roles) == len(self.columns), "a column name is repeated")
        owners = [feature.column for feature in self.features]
        require(owners == sorted(owners), "the features are out of order")
        for feature in self.features:
            require(feature.column in roles, "a feature has no column")
            require(feature.levels[:1] in ((), ("",)), "the first level is not the blank")
            roles[feature.column] += (feature.role,)
        for column in self.columns:
            require(roles[column.name] in _ROLES.get(column.kind, [()]), "a feature is amiss")
            require(min(column.blanks, column.distinct) >= 0, "a count is out of range")
            require(max(column.blanks, column.distinct) < 2**62, "a count is out of range")
        require(0 < self.rows < 2**62, "a count is out of range")

    @classmethod
    def infer(
        cls,
        table: Any,
        *,
        kinds: Mapping[str, str] | None = None,
        ignore: Iterable[str] = (),
        notation: Notation | None = None,
        total: int | None = None,
        say: Callable[[str], None] = warn,
    ) -> "Schema":
        """Learn from a table, or from a sample, in order, of a table of `total` rows.

        `say` is called with each guess at a notation.
        """
        require_threads()
        frame = as_frame(table)
        if frame.is_empty():
            raise InputError("the table has no rows")
        if pl.Binary in frame.dtypes:
            frame = frame.with_columns(c.cast(pl.String) for c in frame if holds_text(c))
        named = frame.columns != positional(frame.width)
        verdicts = _stated_kinds(frame.columns, kinds or {}, ignore)
        evidence = Evidence(frame, notation or Notation(), say)
        columns: list[Column] = []
        features: list[Feature] = []
        for cells in frame.get_columns():
            if is_saved_index(cells.name):
                verdicts.setdefault(cells.name, ("ignored", "the index"))
            if not named and cells.dtype.is_numeric():
                verdicts.setdefault(cells.name, ("number", ""))
            if named and cells.name == f"x{len(columns)}" and not cells.count():
                verdicts.setdefault(cells.name, ("ignored", "has no name and no values"))
            verdict = verdicts.get(cells.name) or guess_kind(cells, total or len(frame))
            column, given = learn_column(cells, *verdict, evidence)
            columns.append(column)
            features += given
        features.sort(key=lambda feature: feature.column)
        return cls(tuple(columns), tuple(features), len(frame), named)

    def require_features(self, reads_text: bool) -> None:
        """For a model. If it `reads_text`, free text is enough, though that gives no feature."""
        if not self.features and not (reads_text and any(c.kind == "text" for c in self.columns)):
            first, *others = self.columns
            raise InputError(
                f"no column is left to judge rows by: {quoted(first.name)} is set aside "
                f"({first.note}){', like the others' * bool(others)}; "
                "give a column a kind to keep it"
            )

    def count(self, frames: Iterable[pl.DataFrame | FactoredColumns]) -> Counts:
        """Count the levels in some rows, such as one worker's share, in bounded memory."""
        counts = Counts(self.columns, self.features)
        for frame in frames:
            counts.add_rows(self._named(frame))
        return counts

    def scaled_to(self, rows: int) -> "Schema":
        """For a table of this many rows, of which the counted ones were a sample."""
        columns = (replace(c, blanks=round(c.blanks * rows / self.rows)) for c in self.columns)
        return replace(self, columns=tuple(columns), rows=rows)

    def with_counts(self, parts: Iterable[Counts]) -> "Schema":
        """A copy whose levels and their counts are those of all these parts."""
        counts = Counts(self.columns, self.features)
        for part in parts:
            counts.add(part)
        if not counts.rows:
            return self
        features = tuple(map(counts.recounted, self.features))
        categories = {f.column: f.counts for f in features if f.role == "category"}
        columns = tuple(
            replace(column, blanks=found[0], distinct=len(found) - 1)
            if (found := categories.get(column.name))
            else column
            for column in self.scaled_to(counts.rows).columns
        )
        return Schema(columns, features, counts.rows, self.named)

    def encode(self, table: Any) -> EncodedTable:
        """Read a table as this schema says: by name, or by position where names are lacking."""
        if is_row(table):
            return self._encoder.row(table)
        if isinstance(table, np.ndarray) and self._encoder.all_numbers:
            array = as_array(table)
            if array.dtype.kind in "fiub":
                return self._encoder.numbers(array)
        return self._encoder.frame(self._named(table))

    def with_names(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with its columns under the names that this schema knows them by."""
        renames = self.renames(frame.columns)
        if not renames:
            return frame
        # Not `frame.rename`, which needs the threads that a forked child lacks.
        return pl.DataFrame([cells.alias(renames.get(cells.name, cells.name)) for cells in frame])

    def renames(self, given: list[str]) -> dict[str, str]:
        """Columns match by name, or by position if either table came without names."""
        unnamed = given[0] == "x0" and given == positional(len(given))
        if self._used.issubset(given) and (self.named or not unnamed):
            return {}
        if self.named and not unnamed:
            return respelled_names(self.names, given)
        self._encoder.check_width(len(given))
        return {name: meant for name, meant in zip(given, self.names, strict=True) if name != meant}

    def describe(self) -> pl.DataFrame:
        """A row for each column: column, kind, note, blanks, distinct."""
        rows = [(c.name, c.kind, c.remark, c.blanks, c.distinct) for c in self.columns]
        return pl.DataFrame(rows, ["column", "kind", "note", "blanks", "distinct"], orient="row")

    def _named(self, table: Any) -> FactoredColumns:
        own = table if isinstance(table, FactoredColumns) else FactoredColumns(as_frame(table))
        return FactoredColumns(self.with_names(own.frame)) if self.renames(own.names) else own

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @lazy
    def _used(self) -> frozenset[str]:
        return frozenset(feature.column for feature in self.features)

    @lazy
    def _encoder(self) -> Encoder:
        return Encoder(self.columns, self.features, self.rows)


def _stated_kinds(
    names: list[str], kinds: Mapping[str, Any], ignore: Iterable[str]
) -> dict[str, Verdict]:
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    check_known([*kinds, *ignored], names)
    for name, kind in kinds.items():
        if kind not in KINDS:
            raise InputError(
                f"{quoted(str(kind))} is not a kind for column {quoted(name)}; "
                f"choose from {', '.join(KINDS)}"
            )
    stated = {**kinds, **dict.fromkeys(ignored, "ignored")}
    return {name: (kind, "as asked") for name, kind in stated.items()}
