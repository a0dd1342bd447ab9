"""Which table checks a run applies: the model's, those on a batch, and the user's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from backcheck.checks.catalogue import credited
from backcheck.detect.fitted import FittedDetector
from backcheck.errors import warn
from backcheck.evidence.protocols import TableCheck
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats
from backcheck.table.sources.source import Source
from backcheck.workflows.options import RunOptions


@dataclass(frozen=True)
class Checking:
    of_table: Sequence[TableCheck] = ()
    of_batch: Sequence[TableCheck] = ()
    rules: Sequence[Any] = ()

    @classmethod
    def plan(
        cls, source: Source, fitted: FittedDetector, run: RunOptions, is_fitted_table: bool
    ) -> "Checking":
        rules = []
        if file := run.rules_file:
            from backcheck.rules.check import Rules

            renames = fitted.schema.renames(source.names)
            kinds = {column.name: column.kind for column in fitted.schema.columns}
            names = [renames.get(name, name) for name in source.names]
            digits = {renames.get(name, name): own for name, own in source.digits.items()}
            rules.append(Rules.bound(file, names, kinds, digits))
        return cls(fitted.table_checks, () if is_fitted_table else fitted.batch_checks, rules)

    @property
    def checks(self) -> list[TableCheck]:
        return [*self.rules, *self.of_table, *self.of_batch]

    def conclude(
        self, shares: Sequence[list[Any]], fitted: FittedDetector, scores: Floats
    ) -> list[Suspects]:
        """From each share's summaries."""
        found = [
            check.conclude(check.merge([share[at] for share in shares if share]))
            for at, check in enumerate(self.checks)
        ]
        breaches = [one for own in found[: len(self.rules)] for one in own]
        heard = list(self.of_table)
        if self.of_batch and _is_fitted_table(fitted, scores):
            warn("this is the table that the model was fitted on, so it is not judged as a batch")
        else:
            heard += self.of_batch
        pairs = zip(heard, found[len(self.rules) :], strict=False)
        learned = [one for check, own in pairs for one in credited(check, own)]
        weighed = fitted.scorer.explainer.checks.weighing.weigh(learned)
        # Two checks can miss one and the same stretch of time.
        of_table = {one.cause: one for one in reversed(weighed) if one.rows is None}
        learned = [one for one in weighed if one.rows is not None or of_table[one.cause] is one]
        return breaches + learned


def _is_fitted_table(fitted: FittedDetector, scores: Floats) -> bool:
    """Trusted rows that come again were sent twice, but a dirty table may well be scored again."""
    if len(fitted.held_out) or len(scores) != fitted.schema.rows:
        return False
    own, ascending = fitted.scores[np.isfinite(fitted.scores)], np.sort(scores)
    return bool(
        np.allclose(ascending.take(ascending.searchsorted(own - 1e-4), mode="clip"), own, 0, 2e-4)
    )
