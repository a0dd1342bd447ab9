"""A check's cells, references and tables, gathered for the page and the other outputs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from backcheck.links.orphans import Held
from backcheck.report.check import CELLS, REFERENCES, TABLES, CheckSummary
from backcheck.table.sources.folders import suffix_of
from backcheck.workflows.check.reading import Library


def summary_of(
    library: Library,
    names: Sequence[str],
    cells: Mapping[str, pl.DataFrame],
    references: Sequence[Held],
    baseline: Path | None,
    is_written: bool,
) -> CheckSummary:
    gathering = library.gathering
    parts, tables = [pl.DataFrame(schema=CELLS)], []
    for name in names:
        table, profile, counts = gathering.tables[name], library.profiles[name], [0, 0, 0]
        if (own := cells.get(name)) is not None:
            is_error, is_new = own["severity"] == "error", ~own["is_known"]
            counts = [
                int(one.sum())
                for one in (is_error & is_new, ~is_error & is_new, is_error & ~is_new)
            ]
            file = pl.lit(table.file and table.file.as_posix(), pl.String)
            is_folder = table.file is not None and table.file.is_dir()
            has_lines = (
                library.units[name] == "line" and not table.part and not _is_packed(table.file)
            )
            own = own.filter(is_new).with_columns(
                table=pl.lit(name),
                file=pl.coalesce("part", file) if is_folder else file,
                unit=pl.lit(library.units[name]),
                is_in_text=pl.lit(has_lines),
            )
            parts.append(own.select(CELLS.names()))
        tables.append((name, profile.rows, len(library.columns[name]), *counts))
    return CheckSummary(
        cells=pl.concat(parts, how="vertical_relaxed"),
        references=pl.DataFrame(
            [_described(one) for one in references if one.reference.table in names],
            REFERENCES,
            orient="row",
        ),
        tables=pl.DataFrame(tables, TABLES, orient="row"),
        unreadable=dict(gathering.failures),
        notices=list(dict.fromkeys(gathering.notices)),
        baseline=baseline.as_posix() if baseline else None,
        is_baseline_new=is_written,
    )


def _is_packed(file: Path | None) -> bool:
    return file is None or file.suffix.lower() != suffix_of(file)


def _described(held: Held) -> tuple[object, ...]:
    one = held.reference
    sides = one.table, ", ".join(one.columns), ", ".join(one.targets), ", ".join(one.target_columns)
    return *sides, one.basis, held.rows, held.orphans, one.why
