"""A scan's last pass: reasons for the rows that need one, and the output file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.detect import conformal
from backcheck.detect.base import FittedDetector
from backcheck.errors import InputError
from backcheck.parts import Floats
from backcheck.table.batches import Batch
from backcheck.table.values import texts_of
from backcheck.workflows.accepted import as_listed
from backcheck.workflows.outputs import RowWriter
from backcheck.workflows.scan.digest import Digest
from backcheck.workflows.scan.verdicts import Verdicts

_WORDS = ("column", "reason", "expected")
_NO_REASONS = pl.DataFrame(
    schema={"row": pl.Int64, "flagged": pl.Boolean, **dict.fromkeys(_WORDS, pl.String)}
)


@dataclass(frozen=True)
class Plan:
    id_column: str | None
    accepted: frozenset[str]
    renamed: dict[str, str]
    verbatim: bool
    keeps_reasons: bool


class Explained(NamedTuple):
    digest: Digest | None
    reasons: pl.DataFrame  # of every explained row, if the plan keeps them


def explain(
    batches: Iterable[Batch],
    fitted: FittedDetector,
    plan: Plan,
    verdicts: Verdicts,
    target: Path | None,
) -> Explained:
    digests: list[Digest] = []
    kept, done = [_NO_REASONS], 0
    with RowWriter(target, plan.renamed, plan.verbatim) as writer:
        for batch in batches:
            part = verdicts.part(done, done := done + len(batch))
            _check_rows(len(batch), part)
            reasons = _NO_REASONS
            if part.explained.any():
                explained = _explained_rows(batch, part, fitted, plan)
                digest = Digest.of(explained, batch.cells.filter(part.explained))
                digests = [Digest.merged([*digests, digest])]
                reasons = explained.select(_NO_REASONS.columns)
                kept += [reasons] * plan.keeps_reasons
            if target:
                writer.write(batch.cells, our_columns(part, reasons, fitted.held_out))
        _check_rows(done, verdicts)
    return Explained(digests[0] if digests else None, pl.concat(kept))


def our_columns(verdicts: Verdicts, reasons: pl.DataFrame, held_out: Floats) -> pl.DataFrame:
    places = reasons["row"].to_numpy() - verdicts.first_row
    flagged = verdicts.flagged.copy()
    flagged[places] = reasons["flagged"].to_numpy()
    which = np.full(len(flagged), len(reasons), np.uint32)
    which[places] = np.arange(len(reasons))
    words = {name: reasons[name].extend_constant(None, 1).gather(which) for name in _WORDS}
    ours = {"score": verdicts.scores, "rank": verdicts.ranks, "flagged": flagged, **words}
    return pl.DataFrame(ours | _p_values(verdicts.scores, held_out))


def _explained_rows(
    batch: Batch, verdicts: Verdicts, fitted: FittedDetector, plan: Plan
) -> pl.DataFrame:
    chosen = verdicts.explained
    reasons = fitted.reasons(fitted.schema.encode(batch.table.filter(chosen)))
    accepted = np.array([as_listed(cause) in plan.accepted for cause in reasons["cause"]])
    identifiers = texts_of(batch.cells[plan.id_column].filter(chosen)) if plan.id_column else None
    places = {
        "row": verdicts.first_row + np.flatnonzero(chosen),
        "rank": verdicts.ranks[chosen],
        "score": verdicts.scores[chosen],
        **_p_values(verdicts.scores[chosen], fitted.held_out),
        "flagged": verdicts.flagged[chosen] & ~accepted,
        "past_cut": verdicts.flagged[chosen],
        "accepted": accepted,
        "file": batch.file,
        "line": batch.lines.filter(chosen),
        "id": identifiers,
    }
    return pl.DataFrame(places, schema_overrides={"id": pl.String}).hstack(reasons)


def _p_values(scores: Floats, held_out: Floats) -> dict[str, Floats]:
    return {"p_value": conformal.p_values(scores, held_out)} if len(held_out) else {}


def _check_rows(rows: int, verdicts: Verdicts) -> None:
    if rows != len(verdicts.scores):
        raise InputError("the table changed while it was being scanned")
