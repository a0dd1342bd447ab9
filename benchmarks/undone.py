"""Real corrections undone one at a time, against a baseline of the corrected tables."""

import difflib
import os
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import backcheck as bc
from benchmarks.common import cells
from benchmarks.common.histories import History, histories, lay_out
from benchmarks.common.markdown import print_table

_CORRECTS = re.compile(r"(?i)\b(fix|typo|correct|wrong|misspel|spelling|error|mistake)")
_MOST_LINES = 20  # that a commit changes; with more it is an overhaul
_OF_A_COMMIT, _OF_A_HISTORY, _OF_A_TABLE = 2, 30, 4

Case = tuple[dict[str, bytes], list[tuple[str, bytes]]]  # the files, and each with one undone


def run(data: Path) -> None:
    rows = []
    for use in os.environ.get("USES", "tuning held_out").split():
        cases = (case for one in histories(data) if one.use == use for case in _of_history(one))
        rows.append((f"Lines that a commit calls a fix, {use}", *_failing(cases)))
    for basis in ("visible", "hidden"):
        rows.append((f"Cells of `corrected/`, {basis}", *_failing(_of_tables(data, basis))))
    print_table(
        ["Corrections", "Undone", "Fail the build", "With --fail-on odd", "frictionless"], rows
    )


def _of_history(history: History) -> Iterator[Case]:
    count = 0
    for commit, subject in history.commits():
        if count >= _OF_A_HISTORY or not _CORRECTS.search(subject):
            continue
        before, after, undone = history.files(f"{commit}^"), history.files(commit), []
        for name in sorted(
            name for name in before.keys() & after.keys() if before[name] != after[name]
        ):
            old, new = (own[name].splitlines(keepends=True) for own in (before, after))
            for tag, start, stop, first, last in difflib.SequenceMatcher(
                None, old, new
            ).get_opcodes():
                if tag == "replace" and stop - start == last - first:
                    undone += [
                        (name, new, first + at, old[start + at])
                        for at in range(stop - start)
                        if first + at
                        and old[start + at].rstrip(b"\r\n") != new[first + at].rstrip(b"\r\n")
                    ]
        if 0 < len(undone) <= _MOST_LINES:
            some = random.Random(0).sample(undone, min(_OF_A_COMMIT, len(undone)))
            count += len(some)
            yield (
                after,
                [
                    (name, b"".join([*new[:at], line, *new[at + 1 :]]))
                    for name, new, at, line in some
                ],
            )


def _of_tables(data: Path, basis: str) -> Iterator[Case]:
    for path in sorted(data.glob("corrected/*/table.csv")):
        table, labels = cells.read(path), cells.read(path.with_name("labels.csv"))
        mended = labels.filter(labels["basis"].str.starts_with("corrected"))
        own = mended["row", "column", "value", "right", "basis"].rows()
        for row, column, _, right, _ in own:
            table[int(row), column] = right
        wanted = [one for one in own if one[-1].endswith(basis)]
        undone = []
        for row, column, value, _, _ in random.Random(0).sample(
            wanted, min(_OF_A_TABLE, len(wanted))
        ):
            spoilt = table.with_columns(table[column].clone().scatter(int(row), value))
            undone.append(("table.csv", spoilt.write_csv().encode()))
        if undone:
            yield {"table.csv": table.write_csv().encode()}, undone


def _failing(cases: Iterator[Case]) -> tuple[int, int, int, int]:
    from frictionless import Detector, Resource

    count = errors = odd = theirs = 0
    with tempfile.TemporaryDirectory() as top:
        folder, baseline = Path(top, "tables"), Path(top, "baseline.csv")
        for files, undone in cases:
            lay_out(folder, files)
            baseline.unlink(missing_ok=True)
            unread = bc.check(folder, baseline=baseline, write_baseline=True).unreadable
            for name, content in undone:
                # Its types come from every row of the corrected table, and it too gets a baseline.
                detector = Detector(sample_size=10**6, field_confidence=1)
                resource = Resource(name, basepath=str(folder), detector=detector)
                resource.infer()
                described = resource.to_descriptor()

                def faults(described: dict = described) -> int:
                    return (
                        Resource(described, basepath=str(folder))
                        .validate(limit_errors=10**6)
                        .stats["errors"]
                    )

                known = faults()
                (folder / name).write_bytes(content)
                checked = bc.check(folder, baseline=baseline)
                is_broken = len(checked.unreadable) > len(unread)
                count += 1
                errors += is_broken or "error" in checked.cells["severity"]
                odd += is_broken or len(checked.cells) > 0
                theirs += faults() > known
                (folder / name).write_bytes(files[name])
    return count, errors, odd, theirs
