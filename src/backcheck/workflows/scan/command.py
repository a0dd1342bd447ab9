"""The `fix` command that sees a table as a scan saw it, for the page to show."""

import os
import shlex
from dataclasses import asdict
from typing import Any

from backcheck.detect.learner import Learner
from backcheck.table.frames import is_path
from backcheck.table.sources.addresses import shown
from backcheck.workflows.options import RunOptions

_FLAGS = {"from_table": "table"}


def fix_command(table: Any, reference: Any, detector: Learner, run: RunOptions) -> str:
    """Without `--verdicts` and `--out`. A query may hold data, so the user must repeat it."""
    reading = asdict(run.reading) | {"query": run.reading.query and "SQL", "day_first": None}
    order = {None: [], True: ["--day-first"], False: ["--month-first"]}[run.reading.day_first]
    ignored = [detector.ignore] if isinstance(detector.ignore, str) else detector.ignore or ()
    options: list[tuple[str, Any]] = [
        *((_FLAGS.get(name, name).replace("_", "-"), value) for name, value in reading.items()),
        ("reference", _file(reference)),
        *((name, _file(getattr(run, name))) for name in ("accepted", "rules")),
        *(("by", name) for name in run.series.by),
        ("time", run.series.time),
        *(("ignore", name) for name in ignored),
        *(("kind", f"{name}={kind}") for name, kind in (detector.kinds or {}).items()),
        ("seed", detector.random_state or None),
    ]
    flags = [f"--{name}={value}" for name, value in options if value is not None]
    name = _file(table) or "TABLE"
    name = os.curdir + os.sep + name if name.startswith("-") and name != "-" else name
    return shlex.join(["backcheck", "fix", name, *flags, *order])


def _file(given: Any) -> str | None:
    return shown(given) if is_path(given) else None
