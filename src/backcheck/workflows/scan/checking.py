"""What a run checks besides single rows: table checks, batch checks, and the user's rules."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from backcheck.checks.batch.batch_size import CUT_OFF, BatchSize
from backcheck.checks.batch.blank_jump import BlankJump
from backcheck.checks.learned import credited
from backcheck.detect.fitted import FittedDetector
from backcheck.detect.learner import Learner
from backcheck.engines.base import Engine
from backcheck.errors import warn
from backcheck.evidence.decision import Dirt
from backcheck.evidence.protocols import TableCheck
from backcheck.evidence.suspects import Suspects
from backcheck.feeds.findings import with_cut_off
from backcheck.feeds.usual_errors import Sort
from backcheck.parts import Floats
from backcheck.table.sources.sampling import FIT_ROWS, sample_size
from backcheck.workflows.feed.gate import Gate
from backcheck.workflows.options import RunOptions


@dataclass(frozen=True)
class Checking:
    dirt: Dirt  # of the table in hand, wherever the checks were learned
    of_table: Sequence[TableCheck] = ()
    of_batch: Sequence[TableCheck] = ()
    rules: Sequence[Any] = ()
    of_feed: Sequence[Suspects] = ()  # what the earlier batches say of this one
    usual: Collection[Sort] = ()
    knows_feed: bool = False

    @classmethod
    def plan(
        cls, engine: Engine, detector: Learner, run: RunOptions, is_fitted_table: bool
    ) -> "Checking":
        schema, checks, source = detector.fitted_.schema, detector.fitted_.checks, engine.source
        rules = []
        if file := run.rules_file:
            from backcheck.rules.check import Rules

            renames = schema.renames(source.names)
            kinds = {column.name: column.kind for column in schema.columns}
            names = [renames.get(name, name) for name in source.names]
            digits = {renames.get(name, name): own for name, own in source.digits.items()}
            rules.append(Rules.bound(file, names, kinds, digits))
        if is_fitted_table:
            return cls(checks.dirt, checks.of_table, (), rules)
        seed = detector.random_state if isinstance(detector.random_state, int) else 0
        sample, _ = engine.sample(sample_size(FIT_ROWS, len(source.names)), seed)
        dirt = checks.for_dirt_in(schema.encode(sample)).dirt
        return cls(dirt, checks.of_table, checks.of_batch, rules)

    def with_gate(self, gate: Gate | None) -> "Checking":
        """A feed's own past knows better how far its size and its blanks may move."""
        if gate is None:
            return self
        return replace(self, of_feed=gate.findings, usual=gate.usual, knows_feed=gate.is_trusted)

    @property
    def checks(self) -> list[TableCheck]:
        return [*self.rules, *self.of_table, *self.of_batch]

    def conclude(
        self, shares: Sequence[list[Any]], fitted: FittedDetector, scores: Floats
    ) -> list[Suspects]:
        """What they report, from each share's summaries."""
        checks = self.checks
        if self.of_batch and _is_fitted_table(fitted, scores):
            warn("this is the table that the model was fitted on, so it is not judged as a batch")
            checks = checks[: -len(self.of_batch)]
        of_feed, reports = list(self.of_feed), list[Suspects]()
        for at, check in enumerate(checks):
            found = check.conclude(check.merge([share[at] for share in shares if share]))
            if self.knows_feed and isinstance(check, BatchSize | BlankJump):
                found = (one for one in found if one.cause == CUT_OFF)
            reports += found if at < len(self.rules) else credited(check, found)
        if cut := next((one for one in reports if one.cause == CUT_OFF), None):
            of_feed = with_cut_off(of_feed, cut)
        return [*of_feed, *reports]


def _is_fitted_table(fitted: FittedDetector, scores: Floats) -> bool:
    """Trusted rows that come again were sent twice, but a dirty table may well be scored again."""
    if len(fitted.held_out) or len(scores) != fitted.schema.rows:
        return False
    own, ascending = fitted.scores[np.isfinite(fitted.scores)], np.sort(scores)
    return bool(
        np.allclose(ascending.take(ascending.searchsorted(own - 1e-4), mode="clip"), own, 0, 2e-4)
    )
