"""Drafting rules: propose them from a sample, try them on every row, and write those that hold."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from backcheck.checks.catalogue import CHECKS
from backcheck.checks.history.check import History
from backcheck.checks.learned import Checks
from backcheck.detect.cuts import Cut
from backcheck.detect.learner import FIT_ROWS
from backcheck.engines.choice import connected, open_engine
from backcheck.errors import InputError, warn
from backcheck.evidence.protocols import Places
from backcheck.rules.drafting.draft import Draft, Tried
from backcheck.rules.drafting.evidence import LEAST_ROWS, Evidence
from backcheck.series.panel import Panel
from backcheck.table.formats.options import ReadOptions
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.addresses import address_of, shown
from backcheck.table.sources.batches import Batch
from backcheck.table.sources.stores import exists, fetched
from backcheck.table.write.atomic import replacing
from backcheck.workflows.options import ModelOptions
from backcheck.workflows.outputs import check_outputs
from backcheck.workflows.training_rows import training_rows


def draft_rules(
    table: Any,
    out: Path | None = None,
    model: ModelOptions | None = None,
    reading: ReadOptions | None = None,
    scheduler: str | None = None,
) -> str:
    """The text of the file, which is also written to `out`."""
    check_outputs([out], [table])
    with connected(scheduler) as client:
        engine = open_engine(table, reading or ReadOptions(), client)
        detector = (model or ModelOptions()).learner(Cut(), novelty=False)
        schema, rows, _ = training_rows(engine, detector, FIT_ROWS)
        if len(rows) < LEAST_ROWS:
            raise InputError(
                f"rules take {LEAST_ROWS} rows to draft, and the table has {len(rows)}"
            )
        sample = schema.encode(rows)
        history = History.learn(sample)
        panel = Panel(history.clock, history.by) if history else None
        draft = Draft.of(Evidence(sample, Checks.of_rows_alone(sample, CHECKS), panel))
        shares = engine.fetch(engine.each("Trying rules", _try, *map(engine.hold, (schema, draft))))
    text = draft.written([trial for share in shares for trial in share], schema.rows)
    if out:
        with replacing(out) as file:
            file.write_text(text, encoding="utf-8")
            _keep_earlier(out, file.read_bytes())
    return text


def _keep_earlier(out: Path, drafted: bytes) -> None:
    """People edit this file by hand. Its copy takes a name that nothing else has."""
    if not (earlier := _content(out)) or earlier == drafted:
        return
    for number in count(1):
        kept = f"{out}.bak" if number == 1 else f"{out}.{number}.bak"
        if _created(kept, earlier) or (not Path(kept).is_symlink() and _holds(kept, earlier)):
            break
    warn(f"the earlier rules are kept in {shown(kept)}")


def _content(place: str | Path) -> bytes | None:
    if not (exists(address) if (address := address_of(place)) else Path(place).is_file()):
        return None
    with fetched(place) as file:
        return Path(file).read_bytes()


def _holds(place: str, content: bytes) -> bool:
    with suppress(PermissionError):  # it is someone else's copy
        return _content(place) == content
    return False


def _created(place: str, content: bytes) -> bool:
    """False if the name is taken."""
    if address := address_of(place):
        if exists(address):
            return False
    else:
        try:
            # For its owner alone: the original's mode could mean more under another group.
            Path(place).touch(0o600, exist_ok=False)
        except FileExistsError:
            return False
    with replacing(place) as copy:
        copy.write_bytes(content)
    return True


def _try(batches: Iterable[Batch], schema: Schema, draft: Draft) -> list[Tried]:
    return [
        draft.tried(schema.encode(batch.table), Places(0, batch.lines.to_numpy(), ""))
        for batch in batches
    ]
