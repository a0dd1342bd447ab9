"""Real commits, each checked against a baseline of its parent.

The errors of each commit that fails go to build/replay.csv. labels/replay.csv says of each whether
one of them is a mistake; those labels are model-labelled.
"""

import os
import tempfile
from collections import Counter
from pathlib import Path

import polars as pl

import backcheck as bc
from benchmarks.common.histories import histories, lay_out
from benchmarks.common.markdown import print_table
from benchmarks.common.related import rows_of

COMMITS = 40  # of each repository, evenly through its history
OUTCOMES = ["passed", "mistake", "false", "unlabelled"]


def run(data: Path) -> None:
    labels = {(one["repository"], one["commit"]): one["label"] for one in rows_of("replay.csv")}
    rows, failures = [], []
    with tempfile.TemporaryDirectory() as name:
        folder, baseline = Path(name, "tables"), Path(name, "baseline.csv")
        for history in histories(data):
            if history.use not in os.environ.get("USES", "tuning held_out"):
                continue
            commits, outcomes = history.commits(), Counter()
            for at in sorted({at * len(commits) // COMMITS for at in range(COMMITS)}):
                commit, subject = commits[at]
                before, after = history.files(f"{commit}^"), history.files(commit)
                if not before or not after:
                    continue
                baseline.unlink(missing_ok=True)
                lay_out(folder, before)
                unread = bc.check(folder, baseline=baseline, write_baseline=True).unreadable
                lay_out(folder, after)
                checked = bc.check(folder, baseline=baseline)
                errors = checked.cells.filter(severity="error")["table", "line", "kind", "reason"]
                broken = [
                    (t, 0, "unreadable", why)
                    for t, why in checked.unreadable.items()
                    if t not in unread
                ]
                errors = pl.concat([errors, pl.DataFrame(broken, errors.schema, orient="row")])
                label = labels.get((history.repository, commit[:10]), "unlabelled")
                outcomes[label if len(errors) else "passed"] += 1
                about = {
                    "repository": history.repository,
                    "commit": commit[:10],
                    "subject": subject,
                }
                failures.append(
                    errors.with_columns(pl.lit(one).alias(key) for key, one in about.items())
                )
            rows.append(
                (
                    history.repository,
                    history.use,
                    outcomes.total(),
                    *map(outcomes.__getitem__, OUTCOMES),
                )
            )
    header = [
        "Repository",
        "Use",
        "Commits",
        "Pass",
        "Fail for a mistake",
        "Fail for none",
        "Unlabelled",
    ]
    print_table(header, rows)
    Path("build").mkdir(exist_ok=True)
    pl.concat(failures).write_csv("build/replay.csv")
