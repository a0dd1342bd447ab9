"""Fitting and cutting a detector. scikit-learn takes longer to import than a small scan to run, so
jobs use this, and `base.py` adds the estimator's shell to it.
"""

from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from backcheck.checks.learned import Checks
from backcheck.detect import conformal
from backcheck.detect.checks_alone import ChecksAlone
from backcheck.detect.cuts import Cut, checked_share
from backcheck.detect.fitted import FittedDetector, Scorer
from backcheck.detect.profile import Profile
from backcheck.detect.sampling import shuffled
from backcheck.errors import InputError
from backcheck.parts import Floats, Ints
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema

MIN_ROWS = 10  # with fewer, no spread or share means anything


class Learner:
    """Subclasses take these settings, and add `_learn`."""

    fitted_: FittedDetector[Any]
    contamination: Any
    ignore: Any
    kinds: Any
    random_state: Any

    @property
    def _can_run_uncompiled(self) -> bool:
        """Whether all its kernels have NumPy versions, so that a small table needs no compiler."""
        return False

    def _held_out(self, order: Ints) -> Ints:
        """The rows that teach nothing, so that their scores can set a cut."""
        return order[:0]

    def _learn(
        self, encoded: EncodedTable, checks: Checks, seed: int
    ) -> tuple[Scorer, dict[str, Floats]]:
        """The scorer, and its members' scores of these rows."""
        raise NotImplementedError

    def _cut(self) -> Cut:
        """The cut that the parameters ask for, which also checks them."""
        return Cut(contamination=checked_share("contamination", self.contamination))

    def _seed(self) -> int:
        return int(np.random.RandomState(self.random_state).randint(2**31 - 1))

    def _fit_rows(self, schema: Schema, rows: Any, needs_detector: bool = True) -> Self:
        """Everything but the cut: until one is applied, nothing is flagged."""
        encoded, seed = schema.encode(rows), self._seed()
        if needs_detector:
            require_learnable(schema, len(encoded))
        scorer: Scorer
        if schema.features and len(encoded) >= MIN_ROWS:
            held_out = self._held_out(shuffled(encoded, seed))
            known = np.setdiff1d(np.arange(len(encoded)), held_out)
            checks = Checks.learn(encoded, encoded.take(known) if len(held_out) else encoded)
            scorer, members = self._learn(encoded, checks, seed)
        else:
            checks, scorer, held_out = Checks.learn(encoded), ChecksAlone(), np.empty(0, np.int64)
            members = scorer.member_scores(encoded, checks.suspects(encoded))
        self.fitted_ = FittedDetector(
            schema,
            Profile.of(encoded),
            checks,
            scorer,
            members,
            held_out=np.sort(scorer.combine(members)[held_out]),
            threshold=conformal.NOTHING_FLAGGED,
            flags_errors=False,
        )
        return self

    def _apply(self, cut: Cut, threshold: float | None = None) -> Self:
        """`threshold` is where this cut fell among more rows than were fitted on."""
        threshold = self.fitted_.threshold_for(cut) if threshold is None else threshold
        self.fitted_ = replace(self.fitted_, threshold=threshold, flags_errors=not cut.given)
        return self


def require_learnable(schema: Schema, rows: int) -> None:
    schema.require_features(reads_text=False)
    if rows < MIN_ROWS:
        raise InputError(
            f"Too few rows to tell what is usual: {rows} sample(s), "
            f"and at least {MIN_ROWS} are needed."
        )
